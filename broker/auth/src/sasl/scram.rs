//! SCRAM's arithmetic, RFC 5802. As in Kafka, a password is its UTF-8 bytes, with no normalization.

use std::num::NonZeroU32;
use std::ops::RangeInclusive;

use klamm_metadata::access::{Hidden, ScramCredential, ScramMechanism};
use ring::{digest, hmac, pbkdf2};

pub const ITERATIONS: RangeInclusive<u32> = 4096..=16384;

/// Takes milliseconds.
pub fn salted_password(scram: ScramMechanism, password: &[u8], salt: &[u8], iterations: u32) -> Vec<u8> {
    let algorithm = match scram {
        ScramMechanism::Sha256 => pbkdf2::PBKDF2_HMAC_SHA256,
        ScramMechanism::Sha512 => pbkdf2::PBKDF2_HMAC_SHA512,
    };
    let mut salted = vec![0; key_size(scram)];
    pbkdf2::derive(algorithm, NonZeroU32::new(iterations).unwrap_or(NonZeroU32::MIN), salt, password, &mut salted);
    salted
}

pub fn credential(scram: ScramMechanism, salted_password: &[u8], salt: &[u8], iterations: u32) -> ScramCredential {
    ScramCredential {
        salt: Hidden(salt.to_vec()),
        iterations,
        stored_key: Hidden(hash(scram, &client_key(scram, salted_password))),
        server_key: Hidden(sign(scram, salted_password, b"Server Key")),
    }
}

pub fn key_size(scram: ScramMechanism) -> usize {
    algorithm(scram).digest_algorithm().output_len()
}

pub(super) fn client_key(scram: ScramMechanism, salted_password: &[u8]) -> Vec<u8> {
    sign(scram, salted_password, b"Client Key")
}

pub(super) fn sign(scram: ScramMechanism, key: &[u8], message: &[u8]) -> Vec<u8> {
    hmac::sign(&hmac::Key::new(algorithm(scram), key), message).as_ref().to_vec()
}

pub(super) fn hash(scram: ScramMechanism, bytes: &[u8]) -> Vec<u8> {
    digest::digest(algorithm(scram).digest_algorithm(), bytes).as_ref().to_vec()
}

pub(super) fn xor(one: &[u8], other: &[u8]) -> Vec<u8> {
    one.iter().zip(other).map(|(one, other)| one ^ other).collect()
}

fn algorithm(scram: ScramMechanism) -> hmac::Algorithm {
    match scram {
        ScramMechanism::Sha256 => hmac::HMAC_SHA256,
        ScramMechanism::Sha512 => hmac::HMAC_SHA512,
    }
}
