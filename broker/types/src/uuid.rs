//! Kafka's 128-bit identifier, and its 22-character text form.

use std::fmt;
use std::str::FromStr;

use base64::Engine;
use base64::engine::general_purpose::URL_SAFE_NO_PAD;

#[derive(Clone, Copy, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Uuid(pub u128);

#[derive(Debug, thiserror::Error)]
#[error("`{0}` is not 16 bytes in URL-safe base64")]
pub struct InvalidUuid(String);

impl Uuid {
    /// Means "no id" on the wire.
    pub const ZERO: Uuid = Uuid(0);

    /// Makes a version 4 id of random bits. Its text never starts with `-`, which tools would read as a flag.
    pub fn from_random(bits: u128) -> Uuid {
        let fixed = (1 << 127) | (0xf << 76) | (0b11 << 62);
        Uuid(bits & !fixed | (4 << 76) | (0b10 << 62))
    }

    pub fn from_bytes(bytes: [u8; 16]) -> Uuid {
        Uuid(u128::from_be_bytes(bytes))
    }

    pub fn from_slice(bytes: &[u8]) -> Option<Uuid> {
        bytes.try_into().ok().map(Uuid::from_bytes)
    }

    pub fn to_bytes(self) -> [u8; 16] {
        self.0.to_be_bytes()
    }
}

impl fmt::Display for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(&URL_SAFE_NO_PAD.encode(self.to_bytes()))
    }
}

impl fmt::Debug for Uuid {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Display::fmt(self, f)
    }
}

impl FromStr for Uuid {
    type Err = InvalidUuid;

    fn from_str(text: &str) -> Result<Uuid, InvalidUuid> {
        let bytes = URL_SAFE_NO_PAD.decode(text).ok();
        bytes.as_deref().and_then(Uuid::from_slice).ok_or_else(|| InvalidUuid(text.to_owned()))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn text_form_is_kafkas() {
        assert_eq!(Uuid(1).to_string(), "AAAAAAAAAAAAAAAAAAAAAQ");
        assert_eq!("AAAAAAAAAAAAAAAAAAAAAQ".parse::<Uuid>().unwrap(), Uuid(1));
        assert!("short".parse::<Uuid>().is_err());
    }

    #[test]
    fn random_ids_are_never_zero_and_never_look_like_a_flag() {
        assert_ne!(Uuid::from_random(0), Uuid::ZERO);
        assert!(!Uuid::from_random(0xf8 << 120).to_string().starts_with('-'));
    }
}
