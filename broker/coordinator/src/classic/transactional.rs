//! Who may commit offsets inside a transaction.

use klamm_wire::ErrorCode;

use super::Classic;
use crate::Commit;

impl Classic {
    /// Before KIP-447 a producer named no member, and only its transactional id fenced it.
    pub fn admit_transactional_commit(&mut self, commit: &Commit<'_>) -> Result<(), ErrorCode> {
        let names_nobody = commit.member.member.is_empty() && commit.member.instance.is_none();
        match commit.generation {
            None if names_nobody || self.is_empty() => Ok(()),
            generation => self.member_in(commit.member, generation.unwrap_or(-1)).map(drop),
        }
    }
}
