//! Checks that cover every version of every API.

mod allocations;
mod differential;
mod fields;
mod framing;
mod hostile;
mod sample;

use std::fmt::Debug;
use std::ops::RangeInclusive;

use bytes::Bytes;

use crate::{
    ApiKey, DecodeError, Request, decode_header, decode_request, decode_response, encode_request, encode_response,
};
pub(crate) use sample::{Sample, Sampler};

const CORRELATION_ID: i32 = 7;
const CLIENT_ID: &str = "tests";

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Direction {
    Request,
    Response,
}

/// A message of any type, so that the checks are compiled once and not once for each API.
trait AnyMessage: Debug {
    /// Header and body, without the size prefix.
    fn frame(&self, version: i16) -> Bytes;
}

struct Codec {
    key: ApiKey,
    direction: Direction,
    versions: RangeInclusive<i16>,
    sample: fn(&mut Sampler) -> Box<dyn AnyMessage>,
    decode: fn(Bytes, i16) -> Result<Box<dyn AnyMessage>, DecodeError>,
}

macro_rules! codecs {
    ($($module:ident::{$request:ident, $response:ident},)*) => {
        $(impl AnyMessage for crate::messages::$module::$request {
            fn frame(&self, version: i16) -> Bytes {
                without_size(encode_request(CORRELATION_ID, CLIENT_ID, version, self))
            }
        }

        impl AnyMessage for crate::messages::$module::$response {
            fn frame(&self, version: i16) -> Bytes {
                without_size(encode_response::<crate::messages::$module::$request>(CORRELATION_ID, version, self).bytes)
            }
        })*

        const CODECS: &[[Codec; 2]] = &[$(codecs_of::<crate::messages::$module::$request>()),*];
    };
}

crate::messages::with_every_api!(codecs);

const fn codecs_of<R>() -> [Codec; 2]
where
    R: Request<Response: AnyMessage + Sample> + AnyMessage + Sample + 'static,
{
    [
        Codec {
            key: R::KEY,
            direction: Direction::Request,
            versions: R::VERSIONS,
            sample: |sampler| Box::new(sampler.sample::<R>()),
            decode: |frame, version| Ok(Box::new(decode_request::<R>(decode_header(frame)?.1, version)?)),
        },
        Codec {
            key: R::KEY,
            direction: Direction::Response,
            versions: R::VERSIONS,
            sample: |sampler| Box::new(sampler.sample::<R::Response>()),
            decode: |frame, version| Ok(Box::new(decode_response::<R>(frame, version)?.1)),
        },
    ]
}

fn every_version() -> impl Iterator<Item = (&'static Codec, i16)> {
    CODECS.iter().flatten().flat_map(|codec| codec.versions.clone().map(move |version| (codec, version)))
}

fn without_size(frame: Bytes) -> Bytes {
    assert_eq!(frame[..4], (frame.len() as u32 - 4).to_be_bytes());
    frame.slice(4..)
}

impl Codec {
    fn name(&self, version: i16) -> String {
        format!("{}{:?} v{version}", self.key, self.direction)
    }
}
