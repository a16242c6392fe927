//! SCRAM credentials. They verify a password, and cannot stand in for one.

use std::collections::BTreeMap;
use std::fmt;

use klamm_types::Uuid;

use super::coded;

coded!(ScramMechanism { Sha256 = 1, Sha512 = 2 });

/// Bytes that stay out of logs.
#[derive(Clone, Default, PartialEq, Eq)]
pub struct Hidden(pub Vec<u8>);

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScramCredential {
    pub salt: Hidden,
    pub iterations: u32,
    pub stored_key: Hidden,
    pub server_key: Hidden,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct ScramUser {
    /// Survives a new password. A user that is deleted and made again gets another, so its old sessions end even on a
    /// node that sees both changes at once.
    pub id: Uuid,
    pub credentials: BTreeMap<ScramMechanism, ScramCredential>,
}

/// Applied wholly or not at all.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct ScramChange {
    pub user: String,
    pub set: BTreeMap<ScramMechanism, ScramCredential>,
    pub remove: Vec<ScramMechanism>,
}

impl ScramMechanism {
    pub fn name(self) -> &'static str {
        match self {
            ScramMechanism::Sha256 => "SCRAM-SHA-256",
            ScramMechanism::Sha512 => "SCRAM-SHA-512",
        }
    }
}

impl fmt::Debug for Hidden {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[hidden]")
    }
}
