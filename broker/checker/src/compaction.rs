//! What compaction may discard, and what it must not bring back.

use std::collections::{BTreeMap, BTreeSet};

use crate::partition::{Partition, Stretch};
use crate::records::Truth;
use crate::transactions::Fate;
use crate::{Offset, Rule, Value};

pub(crate) struct Keys<'a> {
    partition: &'a Partition<'a>,
    newest: BTreeMap<u64, (Offset, Value)>,
    /// Keys with a tombstone that may have come and gone unseen.
    perhaps_deleted: BTreeSet<u64>,
}

impl<'a> Keys<'a> {
    pub(crate) fn of(partition: &'a Partition<'a>, truth: &Truth) -> Self {
        let mut keys = Self { partition, newest: BTreeMap::new(), perhaps_deleted: BTreeSet::new() };
        if partition.compacted {
            keys.newest = truth.iter().filter_map(|(&at, &value)| Some((keys.key(value)?, (at, value)))).collect();
            let placed: BTreeSet<&Value> = truth.values().collect();
            let unplaced = partition.writes.iter().filter(|(value, _)| !placed.contains(value)).map(|(_, write)| write);
            let deleting =
                unplaced.filter(|write| write.tombstone && !write.refused && write.fate != Some(Fate::Aborted));
            keys.perhaps_deleted = deleting.filter_map(|write| write.key).collect();
        }
        keys
    }

    fn key(&self, value: Value) -> Option<u64> {
        self.partition.writes.get(&value)?.key
    }

    fn is_tombstone(&self, value: Value) -> bool {
        self.partition.writes.get(&value).is_some_and(|write| write.tombstone)
    }

    pub(crate) fn may_discard(&self, offset: Offset, value: Value) -> bool {
        let Some(key) = self.key(value).filter(|_| self.partition.compacted) else { return false };
        self.is_tombstone(value)
            || self.newest.get(&key).is_some_and(|(newest, _)| *newest > offset)
            || self.perhaps_deleted.contains(&key)
    }

    /// Whoever replays `log` must not end up with a value that a later tombstone deleted.
    pub(crate) fn stay_deleted(&self, holder: &str, log: &Stretch, broken: &mut impl FnMut(Rule, String)) {
        let replayed: BTreeMap<u64, (Offset, Value)> =
            log.records.iter().filter_map(|&(offset, value)| Some((self.key(value)?, (offset, value)))).collect();
        for (key, (offset, value)) in replayed {
            if let Some(&(deleted_at, newest)) = self.newest.get(&key)
                && deleted_at > offset
                && self.is_tombstone(newest)
                && !self.is_tombstone(value)
            {
                let detail =
                    format!("key {key} was deleted at offset {deleted_at}, yet {holder} ends with offset {offset}");
                broken(Rule::Resurrected, detail);
            }
        }
    }
}
