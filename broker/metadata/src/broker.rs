//! What the cluster knows about a broker.

use std::collections::BTreeMap;
use std::fmt;

use klamm_types::{Address, BrokerEpoch, DirId, NodeId, Uuid};

use crate::FORMAT_LEVEL;

/// One life of a broker: from a registration to the next.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broker {
    pub id: NodeId,
    pub epoch: BrokerEpoch,
    pub incarnation: Uuid,
    pub state: BrokerState,
    /// This life has begun to shut down. It outlasts fencing, so that a late heartbeat cannot revive the broker.
    pub stopping: bool,
    pub rack: Option<String>,
    /// Advertised addresses, by listener name.
    pub listeners: BTreeMap<String, Address>,
    pub dirs: Vec<DirId>,
    pub formats: FormatLevels,
    pub defaults: BrokerDefaults,
    pub capacity: Option<Capacity>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum BrokerState {
    /// Registered, and expected to be active in a moment. In all else it counts as fenced.
    Starting,
    /// Silent or stopped. Clients are not told about it.
    Fenced,
    Active,
    /// Still answers clients, but leads nothing and is in no ISR.
    ShuttingDown,
}

/// What a starting broker says about itself.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Registration {
    pub id: NodeId,
    /// Random for each start, so that a repeated request does not count as another restart.
    pub incarnation: Uuid,
    pub rack: Option<String>,
    pub listeners: BTreeMap<String, Address>,
    /// The log directories that work.
    pub dirs: Vec<DirId>,
    /// One that is configured does not. It may yet be repaired.
    pub has_failed_dir: bool,
    /// The epoch of the previous life, if that life synced every log before it ended.
    pub clean_epoch: Option<BrokerEpoch>,
    pub formats: FormatLevels,
    pub defaults: BrokerDefaults,
    pub capacity: Option<Capacity>,
}

/// What a broker has memory for. The controller gives it no more, and it loads whatever it already has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Capacity {
    pub replicas: u32,
    /// For [`crate::Image::weight`].
    pub metadata_bytes: i64,
}

/// The levels of stored formats that a node can read and write. The default is this program's range.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct FormatLevels {
    pub min: u32,
    pub max: u32,
}

/// The topic defaults in a broker's properties file on which the controller and the leaders must agree.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct BrokerDefaults {
    pub min_isr: u32,
    pub unclean_election: bool,
}

impl Broker {
    pub fn is_active(&self) -> bool {
        self.state == BrokerState::Active
    }

    pub fn is_fenced(&self) -> bool {
        matches!(self.state, BrokerState::Starting | BrokerState::Fenced)
    }

    pub(crate) fn max_replicas(&self) -> usize {
        self.capacity.map_or(usize::MAX, |capacity| capacity.replicas as usize)
    }

    /// Where a new replica must be, if the broker has no choice.
    pub(crate) fn only_dir(&self) -> Option<DirId> {
        match self.dirs[..] {
            [dir] => Some(dir),
            _ => None,
        }
    }
}

impl FormatLevels {
    pub fn contains(self, level: u32) -> bool {
        (self.min..=self.max).contains(&level)
    }
}

impl fmt::Display for FormatLevels {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let FormatLevels { min, max } = self;
        if min == max { write!(f, "only level {min}") } else { write!(f, "levels {min} to {max}") }
    }
}

impl Default for FormatLevels {
    fn default() -> FormatLevels {
        FormatLevels { min: 1, max: FORMAT_LEVEL }
    }
}

impl BrokerDefaults {
    pub fn from_properties(properties: &BTreeMap<String, String>) -> BrokerDefaults {
        use crate::settings::{MIN_ISR, UNCLEAN_ELECTION, is_true};
        BrokerDefaults {
            min_isr: properties.get(MIN_ISR).and_then(|value| value.trim().parse().ok()).unwrap_or(1),
            unclean_election: properties.get(UNCLEAN_ELECTION).is_some_and(|value| is_true(value)),
        }
    }
}

impl Default for BrokerDefaults {
    fn default() -> BrokerDefaults {
        BrokerDefaults { min_isr: 1, unclean_election: false }
    }
}
