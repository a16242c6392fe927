//! Builds a shard from its log.

use std::collections::BTreeMap;

use crate::classic::Classic;
use crate::group::Group;
use crate::record::{Change, StoredGroup};
use crate::{Now, Record, RecordError, Settings, Shard};

#[derive(Default)]
pub struct Loader {
    groups: BTreeMap<String, Group>,
    memberships: BTreeMap<String, StoredGroup>,
}

impl Loader {
    /// Takes the committed records in log order.
    pub fn replay(&mut self, record: &Record) -> Result<(), RecordError> {
        let Some((id, change)) = record.decode()? else { return Ok(()) };
        match &change {
            Change::Membership(Some(stored)) => drop(self.memberships.insert(id.to_owned(), stored.clone())),
            Change::Membership(None) => drop(self.memberships.remove(id)),
            Change::Offset(..) => {}
        }
        let group = self.groups.entry(id.to_owned()).or_default();
        group.apply(change);
        if group.is_vacant() {
            self.groups.remove(id);
        }
        Ok(())
    }

    /// Every member's session starts afresh, since it may have spent the last one looking for this coordinator.
    pub fn finish(mut self, settings: Settings, now: Now) -> Shard {
        for (id, stored) in self.memberships {
            self.groups.entry(id).or_default().membership = Classic::restore(stored, now.instant);
        }
        Shard::new(self.groups, settings, now)
    }
}
