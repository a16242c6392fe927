//! How the coordinators of one node share its memory.
//!
//! Each group or transaction reserves somewhat more than it weighs, and keeps that for a while after it has shrunk.
//! Within its reserve it needs nobody's leave, so a client that takes all the rest cannot stop it.

/// A reserve is a quarter more than the weight, and this.
const HEADROOM_BYTES: usize = 1 << 10;

/// In bytes.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub struct Usage {
    /// Groups, or transactional ids.
    pub lasting: usize,
    /// Writes on their way to the log, or open transactions. They have a part of the allowance to themselves, so that
    /// they go on when the rest is full.
    pub passing: usize,
}

#[derive(Clone, Copy, Debug)]
pub struct Allowance {
    /// For all of the node's shards together. What their logs already hold is loaded, however much it is.
    pub bytes: usize,
    /// What the other shards use.
    pub elsewhere: Usage,
}

impl Allowance {
    pub const fn of(bytes: usize) -> Allowance {
        Allowance { bytes, elsewhere: Usage { lasting: 0, passing: 0 } }
    }
}

/// One part of an allowance, as one shard sees it.
#[derive(Default)]
pub(crate) struct Pool {
    pub limit: usize,
    pub elsewhere: usize,
    /// The sum of the allotments' charges. They change only through this pool.
    here: usize,
}

/// What one group or transaction has of a [`Pool`].
#[derive(Clone, Copy, Default)]
pub(crate) struct Allotment {
    weight: usize,
    reserved: usize,
    /// The most that it has weighed since the last review.
    peak: usize,
}

impl Allotment {
    pub fn weight(&self) -> usize {
        self.weight
    }

    /// What it would count for at this weight.
    pub fn charge_at(&self, weight: usize) -> usize {
        weight.max(self.reserved)
    }

    fn charge(&self) -> usize {
        self.charge_at(self.weight)
    }
}

impl Pool {
    pub fn here(&self) -> usize {
        self.here
    }

    /// Whether it may grow by so much.
    pub fn admits(&mut self, allotment: &mut Allotment, growth: usize) -> bool {
        let weight = allotment.weight + growth;
        growth == 0 || weight <= allotment.reserved || self.reserve(allotment, padded(weight), self.limit)
    }

    /// Takes note of a weight, whether or not there is room for it, and restores the headroom if there is.
    pub fn weigh(&mut self, allotment: &mut Allotment, weight: usize) {
        self.note(allotment, weight);
        self.reserve(allotment, padded(weight), self.limit);
    }

    /// The same, but it reserves nothing.
    pub fn note(&mut self, allotment: &mut Allotment, weight: usize) {
        self.set(allotment, Allotment { weight, peak: allotment.peak.max(weight), ..*allotment });
    }

    /// For what has been loaded. It needs its headroom even on a node that a failover has overfilled, but not without
    /// end, or each restart would let a greedy client grow by another quarter.
    pub fn inherit(&mut self, allotment: &mut Allotment) {
        self.set(allotment, Allotment { reserved: allotment.charge(), ..*allotment });
        self.reserve(allotment, padded(allotment.weight), self.limit.saturating_mul(2));
    }

    /// Takes back what it has not needed since the last review.
    pub fn review(&mut self, allotment: &mut Allotment) {
        let Allotment { weight, reserved, peak } = *allotment;
        self.set(allotment, Allotment { weight, reserved: reserved.min(padded(peak)), peak: weight });
    }

    pub fn release(&mut self, mut allotment: Allotment) {
        self.set(&mut allotment, Allotment::default());
    }

    /// The large are refused first, so that one of them never leaves nothing to the rest. Newcomers are refused before
    /// those that are here, so that a client that keeps inventing names leaves them room to grow.
    fn reserve(&mut self, allotment: &mut Allotment, wanted: usize, limit: usize) -> bool {
        if wanted > allotment.reserved {
            let left_free = (wanted / 4).max(if allotment.reserved == 0 { limit / 8 } else { 0 });
            if self.elsewhere + self.here - allotment.charge() + wanted + left_free > limit {
                return false;
            }
            self.set(allotment, Allotment { reserved: wanted, ..*allotment });
        }
        true
    }

    fn set(&mut self, allotment: &mut Allotment, new: Allotment) {
        self.here = self.here - allotment.charge() + new.charge();
        *allotment = new;
    }
}

fn padded(weight: usize) -> usize {
    if weight == 0 { 0 } else { weight + weight / 4 + HEADROOM_BYTES }
}
