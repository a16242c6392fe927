//! PLAIN, RFC 4616.

use std::collections::BTreeMap;

use klamm_metadata::access::Hidden;
use ring::digest::{SHA256, digest};
use subtle::ConstantTimeEq;

use super::{Identity, Realm, Refusal, Step};

/// Digests are compared, so that the time taken tells nothing of a password's length.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Passwords(BTreeMap<String, Hidden>);

impl Passwords {
    pub fn insert(&mut self, user: &str, password: &str) {
        self.0.insert(user.to_owned(), Hidden(digest(&SHA256, password.as_bytes()).as_ref().to_vec()));
    }

    pub fn is_empty(&self) -> bool {
        self.0.is_empty()
    }
}

pub(super) fn check(message: &str, realm: &Realm) -> Result<Step, Refusal> {
    let [acting, user, password] = message.splitn(4, '\0').collect::<Vec<_>>()[..] else {
        return Err(Refusal::MALFORMED);
    };
    let known = realm.passwords.and_then(|passwords| passwords.0.get(user));
    let expected = known.map_or(&[0; 32][..], |known| &known.0);
    let is_right = bool::from(digest(&SHA256, password.as_bytes()).as_ref().ct_eq(expected));
    match known {
        None => Err(Refusal::of(user, "there is no such user")),
        Some(_) if !is_right || password.is_empty() => Err(Refusal::of(user, "the password is wrong")),
        Some(_) if !acting.is_empty() && acting != user => Err(Refusal::of(user, Refusal::IMPERSONATION)),
        Some(_) => Ok(Step::Done(Vec::new(), Identity { user: user.to_owned(), scram_id: None, expires: None })),
    }
}
