//! The credentials of a user who logs in with SCRAM.

use std::num::NonZeroU32;

use klamm_api::DynamicObject;
use ring::{digest, pbkdf2};

use super::credentials::Content;
use super::{Proof, WantedUser};
use crate::names::key;
use crate::pki::new_password;
use crate::{Problem, Reason, secret};

/// The value is copied to where the user can read it, so a listener's key must never be taken for a password.
pub(super) fn password_source<'a>(name: &str, found: Option<&'a DynamicObject>) -> Result<&'a DynamicObject, Problem> {
    let source = secret::referenced(name, found)?;
    if secret::keys(source).any(|key| secret::text(Some(source), key).contains("PRIVATE KEY-----")) {
        return Err(Reason::InvalidSpec.because(format!("Secret {name} holds a private key, and cannot be named")));
    }
    Ok(source)
}

pub(super) fn with_password(user: &WantedUser, given: String) -> Result<Content, Problem> {
    let password = if given.is_empty() { new_password()? } else { given };
    let jaas = format!(
        r#"org.apache.kafka.common.security.scram.ScramLoginModule required username="{}" password="{}";"#,
        user.username,
        quoted(&password),
    );
    let entries = [(key::PASSWORD, password.clone()), (key::JAAS, jaas)];
    let entries = entries.into_iter().map(|(key, text)| (key.to_owned(), text.into_bytes())).collect();
    Ok(Content { entries, seals: Vec::new(), proof: Proof::Password(password), renewal: None })
}

/// As Java's `StreamTokenizer`, which reads JAAS lines, takes it between double quotes.
fn quoted(text: &str) -> String {
    let escape = |c: char| match c {
        '"' | '\\' => format!("\\{c}"),
        _ if c.is_ascii_control() => format!("\\{:03o}", u32::from(c)),
        _ => c.to_string(),
    };
    text.chars().map(escape).collect()
}

/// The same for as long as the resource lasts, so that sending a password again changes nothing in the cluster.
pub fn salt(user: &WantedUser) -> Vec<u8> {
    digest::digest(&digest::SHA256, user.owner.uid.as_bytes()).as_ref().to_vec()
}

/// SCRAM's `SaltedPassword`, for SHA-512.
pub fn salted_password(password: &str, salt: &[u8], iterations: NonZeroU32) -> Vec<u8> {
    let mut salted = vec![0; digest::SHA512_OUTPUT_LEN];
    pbkdf2::derive(pbkdf2::PBKDF2_HMAC_SHA512, iterations, salt, password.as_bytes(), &mut salted);
    salted
}
