use klamm_checker::Rule::*;
use klamm_checker::{Event, Offset, Transaction, Value};

use crate::history::History;

impl History {
    fn write_in(self, transaction: Transaction, key: u64, value: Value, offset: Offset, tombstone: bool) -> Self {
        let (partition, producer, key) = ("t-0".into(), "p".into(), Some(key));
        self.then(Event::Send { partition, producer, value, key, tombstone, transaction: Some(transaction) })
            .ack(value, offset)
    }

    /// Transaction 1 has written values 10 and 11.
    fn open() -> Self {
        History::default().write_in(1, 1, 10, 0, false).write_in(1, 2, 11, 1, false)
    }

    fn commit_in(self, transaction: Transaction, offset: Offset) -> Self {
        self.then(Event::Commit { group: "g".into(), partition: "t-0".into(), offset, transaction: Some(transaction) })
    }

    fn committing(self) -> Self {
        self.then(Event::Committing { transaction: 1 })
    }

    fn ended(self, committed: bool) -> Self {
        self.committing().then(Event::Ended { transaction: 1, committed })
    }

    fn claim(self, member: &str, generation: i32) -> Self {
        self.then(Event::Claim { group: "g".into(), member: member.into(), generation })
    }

    fn granted(self, member: &str) -> Self {
        self.then(Event::Granted { group: "g".into(), member: member.into() })
    }

    fn owned(self, member: &str, generation: i32) -> Self {
        self.claim(member, generation).granted(member)
    }
}

const BOTH: &[(Offset, Value)] = &[(0, 10), (1, 11)];

#[test]
fn aborted_or_open_transaction_must_not_be_read() {
    History::open().ending(0, &[]).passes();
    History::open().ended(false).ending(0, &[]).passes();
    History::open().ending(0, BOTH).breaks(&[AbortedRead]);
    History::open().ended(false).ending(0, BOTH).breaks(&[AbortedRead]);
    History::open().read(0, BOTH).ended(true).ending(0, BOTH).breaks(&[AbortedRead]);
}

#[test]
fn committed_transaction_must_be_whole() {
    History::open().ended(true).ending(0, BOTH).passes();
    History::open().ended(true).ending(0, &BOTH[1..]).breaks(&[Torn]);
    History::open().ended(true).read(0, &BOTH[1..]).ending(0, BOTH).breaks(&[Skipped]);
}

#[test]
fn transaction_with_no_outcome_is_there_wholly_or_not_at_all() {
    History::open().committing().ending(0, BOTH).passes();
    History::open().committing().ending(0, &[]).passes();
    History::open().committing().ending(0, &BOTH[..1]).breaks(&[Torn]);
}

#[test]
fn offsets_share_the_fate_of_their_transaction() {
    let history = History::open().commit_in(1, 7);
    history.clone().ending(0, &[]).fetched(None).passes();
    history.clone().ending(0, &[]).fetched(Some(7)).breaks(&[AbortedRead, CommitLost]);
    history.clone().committing().ending(0, BOTH).fetched(Some(7)).passes();
    history.clone().committing().ending(0, BOTH).fetched(None).breaks(&[CommitLost]);
    history.committing().send(12).ack(12, 2).ending(0, &[(2, 12)]).fetched(Some(7)).breaks(&[Torn]);
}

#[test]
fn aborted_write_gives_compaction_no_right_to_discard() {
    for tombstone in [false, true] {
        let history = History::default().policy(true, None).put(1, 10, 0, false).write_in(1, 1, 11, 1, tombstone);
        history.clone().ending(0, &[(0, 10)]).passes();
        history.ending(0, &[]).breaks(&[Lost]);
    }
}

#[test]
fn last_stable_offset_must_reach_the_high_watermark() {
    let stable = |last_stable| Event::Stable { partition: "t-0".into(), node: 1, last_stable, high_watermark: 3 };
    History::open().ending(0, &[]).then(stable(3)).passes();
    History::open().ending(0, &[]).then(stable(0)).breaks(&[Hanging]);
}

#[test]
fn group_must_fence_its_earlier_owner() {
    let history = History::default().ending(0, &[]).owned("a", 1);
    history.clone().owned("b", 2).claim("a", 1).passes();
    history.clone().claim("a", 1).owned("b", 2).granted("a").passes();
    history.clone().owned("b", 2).owned("a", 1).breaks(&[TwoOwners]);
    history.owned("b", 1).breaks(&[TwoOwners]);
    History::default().owned("a", 1).ending(0, &[]).breaks(&[Stalled]);
}
