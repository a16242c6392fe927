//! Builds a shard from its log.

use std::collections::BTreeMap;

use klamm_types::{Marker, Producer};

use crate::classic::Classic;
use crate::consumer::Consumer;
use crate::consumer::stored::{MemberKey, StoredConsumer};
use crate::group::Group;
use crate::membership::Membership;
use crate::pending::Transactions;
use crate::record::{Change, StoredGroup};
use crate::{Now, Record, RecordError, Settings, Shard};

#[derive(Default)]
pub struct Loader {
    groups: BTreeMap<String, Group>,
    memberships: BTreeMap<String, StoredGroup>,
    members: BTreeMap<String, BTreeMap<MemberKey, StoredConsumer>>,
    transactions: Transactions,
}

impl Loader {
    /// Takes the committed records in log order.
    pub fn replay(&mut self, record: &Record) -> Result<(), RecordError> {
        let Some((id, change)) = record.decode()? else { return Ok(()) };
        match &change {
            Change::Membership(Some(stored)) => drop(self.memberships.insert(id.to_owned(), stored.clone())),
            Change::Membership(None) => drop(self.memberships.remove(id)),
            Change::Member(key, Some(stored)) => {
                self.members.entry(id.to_owned()).or_default().insert(key.clone(), (**stored).clone());
            }
            Change::Member(key, None) => {
                self.members.get_mut(id).and_then(|members| members.remove(key));
                if self.members.get(id).is_some_and(BTreeMap::is_empty) {
                    self.members.remove(id);
                }
            }
            Change::Offset(..) => {}
        }
        self.groups.entry(id.to_owned()).or_default().apply(change);
        self.drop_if_vacant(id);
        Ok(())
    }

    pub fn replay_in_transaction(&mut self, record: &Record, producer: Producer) -> Result<(), RecordError> {
        let Some((id, change)) = record.decode()? else { return Ok(()) };
        self.transactions.hold(producer.id, id, self.groups.entry(id.to_owned()).or_default(), change);
        Ok(())
    }

    pub fn replay_marker(&mut self, marker: Marker) {
        for id in self.transactions.end(marker, &mut self.groups) {
            self.drop_if_vacant(&id);
        }
    }

    fn drop_if_vacant(&mut self, id: &str) {
        if let Some(group) = self.groups.get(id).filter(|group| group.is_vacant()) {
            self.transactions.forget(id, group);
            self.groups.remove(id);
        }
    }

    /// Every member's session starts afresh, since it may have spent the last one looking for this coordinator.
    pub fn finish(mut self, settings: Settings, now: Now) -> Shard {
        for (id, stored) in self.memberships {
            let members = self.members.remove(&id).unwrap_or_default();
            self.groups.entry(id).or_default().membership = if stored.is_consumer_group {
                Membership::Consumer(Consumer::restore(&stored, members, now.instant))
            } else {
                Membership::Classic(Classic::restore(stored, now.instant))
            };
        }
        Shard::new(self.groups, self.transactions, settings, now)
    }
}
