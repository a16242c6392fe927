//! Client quotas, as they are stored.

use std::collections::BTreeMap;

use super::coded;

coded!(QuotaKind { Produce = 1, Fetch = 2, RequestTime = 3, Mutations = 4, Connections = 5 });

pub type Quotas = BTreeMap<QuotaKind, Rate>;

/// A positive number for each second, as its bits, so that records can be compared.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Rate(pub(crate) i64);

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Who {
    /// Each one that has no quota of its own.
    Default,
    Named(String),
}

/// A user, a client id, a client id of a user, or an address.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub struct QuotaEntity {
    pub user: Option<Who>,
    pub client_id: Option<Who>,
    pub ip: Option<Who>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct QuotaChange {
    pub entity: QuotaEntity,
    pub set: Quotas,
    pub remove: Vec<QuotaKind>,
}

impl Rate {
    pub fn new(value: f64) -> Rate {
        Rate(value.to_bits() as i64)
    }

    pub fn get(self) -> f64 {
        f64::from_bits(self.0 as u64)
    }
}

impl QuotaKind {
    pub fn name(self) -> &'static str {
        match self {
            QuotaKind::Produce => "producer_byte_rate",
            QuotaKind::Fetch => "consumer_byte_rate",
            QuotaKind::RequestTime => "request_percentage",
            QuotaKind::Mutations => "controller_mutation_rate",
            QuotaKind::Connections => "connection_creation_rate",
        }
    }
}
