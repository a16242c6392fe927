//! Kafka's messages and framing.
//!
//! Decoding treats its input as hostile: it never panics, and allocates only for what the input really holds.

#[macro_use]
mod macros;

mod codes;
mod decode;
mod encode;
mod field;
mod frame;
/// One module per API. `macros.rs` explains the notation.
#[path = "generated/mod.rs"]
#[rustfmt::skip]
pub mod messages;
#[cfg(test)]
mod tests;

use std::ops::RangeInclusive;

pub use codes::{ApiKey, ErrorCode};
pub use decode::{DecodeError, Decoder};
pub use encode::Encoder;
pub use field::Records;
pub use frame::{
    Frame, REQUEST_BUDGET, RequestHeader, decode_header, decode_request, decode_request_within, decode_response,
    encode_request, encode_response,
};

/// The body of a request or a response.
pub trait Message: Sized {
    /// Fields that `version` lacks get their defaults.
    fn decode(r: &mut Decoder, version: i16) -> Result<Self, DecodeError>;

    /// Fields that `version` lacks are left out, and a `None` that it does not allow is written as an empty value.
    fn encode(&self, w: &mut Encoder, version: i16);

    /// The field of that name, in the responses that have one.
    fn throttle_time_ms(&mut self) -> Option<&mut i32> {
        None
    }
}

pub trait Request: Message {
    const KEY: ApiKey;
    const VERSIONS: RangeInclusive<i16>;
    /// The first version with compact lengths and tagged fields, or `i16::MAX`.
    const FIRST_FLEXIBLE: i16 = Self::KEY.first_flexible();
    type Response: Message;
}
