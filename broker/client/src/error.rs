//! What can go wrong, by what the caller knows afterwards.

use std::{fmt, io};

use klamm_types::Address;
use klamm_wire::{ApiKey, ErrorCode};

#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request was not sent.
    #[error("cannot connect to {address}: {cause}")]
    Connect { address: Address, cause: io::Error },
    /// The request was not sent.
    #[error("{address} offers no version of {api} that this client can use")]
    Unsupported { address: Address, api: ApiKey },
    /// The request may have taken effect. The cause's kind is `TimedOut` for silence and `InvalidData` for nonsense.
    #[error("{api} to {address} failed: {cause}")]
    NoAnswer { address: Address, api: ApiKey, cause: io::Error },
    #[error(transparent)]
    Refused(#[from] Refusal),
}

/// An error code in a response, for a whole request or for one topic.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub struct Refusal {
    pub code: ErrorCode,
    pub message: Option<String>,
}

impl Refusal {
    pub fn check(code: ErrorCode, message: Option<String>) -> Result<(), Refusal> {
        if code.is_error() { Err(Refusal { code, message: message.filter(|text| !text.is_empty()) }) } else { Ok(()) }
    }
}

impl fmt::Display for Refusal {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &self.message {
            Some(message) => write!(f, "{}: {message}", self.code),
            None => write!(f, "{}", self.code),
        }
    }
}

pub(crate) fn invalid(cause: impl Into<Box<dyn std::error::Error + Send + Sync>>) -> io::Error {
    io::Error::new(io::ErrorKind::InvalidData, cause)
}
