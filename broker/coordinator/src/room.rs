//! Keeps a shard's groups and its writes within the node's allowance.

use crate::allowance::{Allowance, Usage};
use crate::group::{Group, producer_weight};
use crate::record::Change;
use crate::shard::{Frame, Write};
use crate::weight::Weigh;
use crate::{Notice, Now, Shard};

/// A commit of a hundred partitions is about this large.
const SMALL_WRITE_BYTES: usize = 48 << 10;

impl Shard {
    pub fn set_allowance(&mut self, allowance: Allowance) {
        self.settings.allowance = allowance;
        (self.pool.limit, self.pool.elsewhere) = (allowance.bytes - self.queue_limit(), allowance.elsewhere.lasting);
    }

    pub fn usage(&self) -> Usage {
        Usage { lasting: self.pool.here(), passing: self.queued_bytes }
    }

    /// What [`Shard::usage`] must be, found by weighing everything anew.
    pub fn recount(&self) -> Usage {
        let charge = |(id, group): (&String, &Group)| {
            let promised = self.writes_in_flight(id).map(|write: &Write| write.growth).sum();
            group.allotment.charge_at(group.recount(id, promised))
        };
        Usage { lasting: self.groups.iter().map(charge).sum(), passing: self.writes.iter().map(|it| it.bytes).sum() }
    }

    /// Call it after any change to a group.
    pub(crate) fn settle(&mut self, id: &str) {
        let Some(group) = self.groups.get_mut(id) else { return };
        if group.is_vacant() {
            self.transactions.forget(id, group);
            self.pool.release(group.allotment);
            self.groups.remove(id);
            self.retention_check_at.take_if(|_| self.groups.is_empty());
        } else {
            let weight = group.weight(id);
            self.pool.weigh(&mut group.allotment, weight);
        }
    }

    /// Whether a write of this size has to be tried again later. Small ones are put off last, and not at all for
    /// the sake of another partition, whose log may be stuck.
    pub(crate) fn is_backed_up(&self, bytes: usize) -> bool {
        let limit = match (bytes <= SMALL_WRITE_BYTES, self.writes.is_empty()) {
            (true, true) => return false,
            (false, false) => self.queue_limit() / 4,
            _ => self.queue_limit(),
        };
        self.settings.allowance.elsewhere.passing + self.queued_bytes > limit
    }

    /// What the offsets will add to their group, or `None` if there is no room for that.
    pub(crate) fn room_for_offsets(&mut self, id: &str, changes: &[Change], frame: Frame, now: Now) -> Option<usize> {
        self.found(id, now);
        let group = self.groups.get_mut(id).expect("just founded");
        let (mut whole, mut lasting) = (0, 0);
        for change in changes {
            let Change::Offset(partition, Some(offset)) = change else { continue };
            let old = group.offsets.get_key_value(partition).map_or(0, |old| old.weight() + id.len());
            let new = (partition, offset).weight() + id.len();
            (whole, lasting) = (whole + new, lasting + new.saturating_sub(old));
        }
        let (growth, needed) = match frame {
            Frame::Transactional(..) => {
                let growth = whole + producer_weight(id);
                (growth, if group.may_overdraw(id, growth) { lasting } else { growth })
            }
            Frame::Plain | Frame::Marker(_) => (lasting, lasting),
        };
        if self.pool.admits(&mut group.allotment, needed) {
            return Some(growth);
        }
        self.work.notices.push((id.to_owned(), Notice::NoRoom { what: "new offsets" }));
        self.settle(id);
        None
    }

    fn queue_limit(&self) -> usize {
        self.settings.allowance.bytes / 4
    }
}

/// A write is held as changes, and as a batch.
pub(crate) fn write_weight(records: usize, bytes: usize) -> usize {
    size_of::<Write>() + records * size_of::<Change>() + 2 * bytes
}
