use std::collections::{BTreeMap, BTreeSet};
use std::time::Duration;

use klamm_log::{Batch, LogConfig, Rejected};
use klamm_types::Verdict::{Abort, Commit};
use klamm_types::{LeaderEpoch, Marker, Offset, Permit, Producer, Verdict};

use crate::harness::*;

const P: Producer = Producer { id: 1, epoch: 0 };
const Q: Producer = Producer { id: 2, epoch: 0 };

fn marker(producer: Producer, verdict: Verdict) -> Marker {
    Marker { producer, verdict, coordinator: LeaderEpoch(0), is_bumped: false }
}

fn compacting() -> LogConfig {
    let (delete_retention, min_cleanable_ratio) = (Duration::ZERO, 0.0);
    LogConfig { compact: true, delete: false, delete_retention, min_cleanable_ratio, ..segments_of(400) }
}

impl Node {
    fn add(&mut self, batch: Batch) -> Offset {
        self.log.append_as_leader(&mut [batch], LeaderEpoch(0), NOW).unwrap().remove(0).unwrap().base
    }

    fn write_in(&mut self, producer: Producer, key: &str) -> Offset {
        self.add(Batch::build(NOW, [(Some(key.as_bytes()), Some(&b"value"[..]))]).in_transaction_of(producer))
    }

    fn end(&mut self, producer: Producer, verdict: Verdict) -> Offset {
        self.add(Batch::of_marker(marker(producer, verdict), NOW))
    }

    fn stable(&self) -> i64 {
        self.log.last_stable_offset(self.log.end_offset()).0
    }

    /// The records that a consumer of committed records is given, in fetches of at most `max_bytes`.
    fn committed_from(&self, start: Offset, max_bytes: usize) -> Vec<i64> {
        let (mut from, stable, mut found) = (start, Offset(self.stable()), Vec::new());
        while let Some(slice) = self.slice(from, stable, max_bytes, true).unwrap() {
            let aborted = self.log.aborted_in(&self.log.read(from, stable, max_bytes, true).unwrap(), from);
            let (mut aborted, mut aborting) = (aborted.into_iter().peekable(), BTreeSet::new());
            for batch in Batch::split(slice.read().unwrap()).unwrap() {
                aborting.extend(
                    std::iter::from_fn(|| aborted.next_if(|it| it.first < batch.next_offset())).map(|it| it.producer),
                );
                match (batch.marker(), batch.transaction()) {
                    (Some(marker), _) => aborting.retain(|&id| id != marker.producer.id || marker.verdict == Commit),
                    (_, Some(producer)) if aborting.contains(&producer.id) => {}
                    _ => found.extend(batch.records().unwrap().iter().map(|record| record.offset.0)),
                }
            }
            from = slice.next_offset;
        }
        found
    }

    fn committed(&self) -> Vec<i64> {
        self.committed_from(self.log.start_offset(), usize::MAX)
    }

    fn markers(&self) -> Vec<i64> {
        self.batches().iter().filter(|batch| batch.marker().is_some()).map(|batch| batch.base_offset().0).collect()
    }

    fn clean(&mut self, floor: Offset) {
        self.checkpoint();
        let job = self.log.compaction(self.log.end_offset(), floor, NOW);
        self.log.complete(job).unwrap();
    }

    /// Fills the active segment, so that compaction reaches what was written before.
    fn pad(&mut self) {
        (0..7).for_each(|_| drop(self.append(&Sent::of("pad", "x"))));
    }
}

#[test]
fn a_transaction_is_stable_once_its_marker_is_committed() {
    let mut node = Node::new(LogConfig::default());
    node.fill(1, 1);
    node.write_in(P, "a");
    node.write_in(Q, "b");
    node.end(P, Commit);
    node.end(Q, Abort);
    assert_eq!(
        [0, 1, 2, 3, 4, 5].map(|committed| node.log.last_stable_offset(Offset(committed)).0),
        [0, 1, 1, 1, 2, 5]
    );
    assert_eq!(node.committed(), [0, 1]);
}

#[test]
fn a_permit_holds_until_a_marker_or_a_newer_coordinator_has_come() {
    let mut node = Node::new(LogConfig::default());
    let permit =
        |asked_at, coordinator| Some(Permit { asked_at: Offset(asked_at), coordinator: LeaderEpoch(coordinator) });
    assert!(!node.log.admits(P, None) && node.log.admits(P, permit(0, 0)));
    node.write_in(P, "a");
    assert!(node.log.admits(P, None) && !node.log.admits(Producer { epoch: 1, ..P }, None));
    node.add(Batch::of_marker(Marker { coordinator: LeaderEpoch(3), ..marker(P, Abort) }, NOW));
    node.kill_and_restart();
    let permits = [None, permit(1, 3), permit(2, 2), permit(2, 3)];
    assert_eq!(permits.map(|permit| node.log.admits(P, permit)), [false, false, false, true]);
}

#[test]
fn an_open_transaction_takes_no_plain_batch_and_keeps_its_producer_from_expiring() {
    let mut node = Node::new(LogConfig::default());
    let sent = |sequence| Sent::of("k", "v").by(P.id, 0, sequence);
    node.append(&Sent { attributes: 0x10, ..sent(0) }).unwrap();
    assert_eq!(node.append(&sent(1)), Err(Rejected::InTransaction { producer: P.id }));
    node.retain(Offset(0), after(2 * DAY));
    assert!(node.log.knows_producer(P.id));
    node.log.append_as_leader(&mut [Batch::of_marker(marker(P, Commit), NOW)], LeaderEpoch(0), after(2 * DAY)).unwrap();
    node.retain(Offset(0), after(3 * DAY - 1));
    assert!(node.log.knows_producer(P.id));
    node.retain(Offset(0), after(3 * DAY));
    assert!(!node.log.knows_producer(P.id));
}

#[test]
fn a_replica_that_has_seen_only_a_marker_takes_any_sequence_in_that_epoch() {
    let mut node = Node::new(LogConfig::default());
    node.end(Producer { epoch: 1, ..P }, Commit);
    assert!(matches!(node.append(&Sent::of("k", "v").by(P.id, 0, 0)), Err(Rejected::StaleEpoch { .. })));
    node.append(&Sent::of("k", "v").by(P.id, 1, 7)).unwrap();
    node.end(Producer { epoch: 2, ..P }, Commit);
    assert!(matches!(node.append(&Sent::of("k", "v").by(P.id, 2, 8)), Err(Rejected::OutOfOrder { expected: 0, .. })));
}

#[test]
fn compaction_stops_at_an_open_transaction() {
    let mut node = Node::new(compacting());
    node.append(&Sent::of("a", "old")).unwrap();
    node.write_in(P, "a");
    node.pad();
    node.clean(END);
    assert_eq!(node.offsets()[..2], [0, 1]);
    node.end(P, Abort);
    node.pad();
    node.clean(Offset(0));
    assert_eq!((node.offsets()[0], node.offsets().contains(&1)), (0, false));
}

#[test]
fn a_marker_goes_at_the_floor_and_a_crash_does_not_bring_its_abort_back() {
    let mut node = Node::new(compacting());
    for (key, verdict) in [("a", Abort), ("b", Commit), ("c", Commit)] {
        node.write_in(P, key);
        node.end(P, verdict);
    }
    node.pad();
    // The first pass takes away what depends on the markers, and no other replica has come that far.
    (0..2).for_each(|_| node.clean(Offset(0)));
    assert_eq!(node.markers(), [1, 3, 5]);
    assert!(node.batches().iter().all(|batch| batch.transaction().is_none()));

    // The producer's last marker stays, since it fences older epochs.
    node.clean(END);
    assert_eq!(node.markers(), [5]);
    for _ in 0..2 {
        let read = node.log.read(Offset(0), END, usize::MAX, true).unwrap();
        assert_eq!((node.log.aborted_in(&read, Offset(0)), &node.committed()[..2]), (vec![], &[2, 4][..]));
        node.kill_and_restart();
    }
}

#[test]
fn a_new_replica_of_a_compacted_log_is_left_with_no_open_transaction() {
    let mut leader = Node::new(compacting());
    leader.write_in(P, "a");
    leader.end(P, Commit);
    leader.pad();
    leader.clean(Offset(0));
    let mut follower = Node::new(compacting());
    follower.log.append_as_follower(&leader.batches()[..1], NOW).unwrap();
    leader.retain(END, after(2 * DAY));
    leader.clean(END);
    follower.copy_from(&leader);
    assert_eq!((follower.markers(), follower.stable()), (vec![], leader.log.end_offset().0));
}

/// Every batch that the log has had, and the state that follows from all of them.
#[derive(Default)]
struct Model(Vec<(Offset, Option<i64>, Option<Verdict>)>);

impl Model {
    /// The last stable offset, and the committed records below it.
    fn view(&self, start: Offset) -> (i64, Vec<i64>) {
        let (mut open, mut committed) = (BTreeMap::<i64, Vec<i64>>::new(), Vec::new());
        for &(Offset(offset), producer, verdict) in &self.0 {
            match (producer, verdict) {
                (None, _) => committed.push(offset),
                (Some(producer), None) => open.entry(producer).or_default().push(offset),
                (Some(producer), Some(verdict)) => {
                    committed.extend(open.remove(&producer).filter(|_| verdict == Commit).unwrap_or_default());
                }
            }
        }
        let end = self.0.last().map_or(0, |(offset, ..)| offset.0 + 1);
        let stable = open.values().map(|offsets| offsets[0]).fold(end, i64::min).max(start.0);
        committed.retain(|offset| (start.0..stable).contains(offset));
        committed.sort_unstable();
        (stable, committed)
    }
}

#[test]
fn transactions_survive_crashes_truncation_and_retention() {
    for seed in 0..40 {
        let (mut dice, mut model) = (Dice(seed), Model::default());
        let mut node = Node::new(segments_of([400, 1_500, 1 << 20][seed as usize % 3]));
        for step in 0..150 {
            let producer = Producer { id: dice.below(3) as i64, epoch: 0 };
            let (start, end) = (node.log.start_offset(), node.log.end_offset());
            match dice.below(24) {
                0..9 => model.0.push((node.write_in(producer, "k"), Some(producer.id), None)),
                9..15 => {
                    let verdict = Verdict::commit_if(dice.below(2) == 0);
                    model.0.push((node.end(producer, verdict), Some(producer.id), Some(verdict)));
                }
                15 => model.0.push((node.append(&Sent::of("k", "v")).unwrap().base, None, None)),
                16 | 17 => node.log.note_committed(dice.between(start, end)),
                18 => node.checkpoint(),
                19 => node.kill_and_restart(),
                20 => {
                    node.disk.lose_power(dice.below(1 << 20) as u64);
                    node = Node::start(node.disk.clone(), node.config.clone()).unwrap();
                }
                // A cut is synced at once, or a power loss could bring back what the model has dropped.
                21 | 22 if end - start > 1 => {
                    node.log.truncate_to(dice.between((start + 1).max(end + -15), end)).unwrap();
                    node.checkpoint();
                }
                _ => {
                    // As DeleteRecords does. It stays below open transactions, whose start a replay could not know.
                    node.log.advance_start(dice.between(start, Offset(node.stable()).min(start + 10)));
                    node.checkpoint();
                    node.retain(end, NOW);
                    node.checkpoint();
                }
            }
            let (start, end) = (node.log.start_offset(), node.log.end_offset());
            model.0.retain(|(offset, ..)| *offset < end);
            let (stable, committed) = model.view(start);
            let from = dice.between(start, Offset(stable));
            let expected: Vec<i64> = committed.into_iter().filter(|&offset| offset >= from.0).collect();
            let found = (node.stable(), node.committed_from(from, [1, 300, usize::MAX][dice.below(3)]));
            assert_eq!(found, (stable, expected), "seed {seed}, step {step}");
        }
    }
}
