//! Size prefixes and headers.

use bytes::Bytes;

use crate::encode::saturate;
use crate::field::Field;
use crate::{ApiKey, DecodeError, Decoder, Encoder, Message, Request};

/// The heap memory that one decoded request may take, apart from its frame: a Fetch of half a million partitions.
pub const REQUEST_BUDGET: usize = 32 << 20;
/// Each element of a request is answered by a larger one, so even a number counts for this much.
const ELEMENT_COST: usize = 64;
/// A response can describe a whole cluster.
const RESPONSE_BUDGET: usize = 256 << 20;
/// Holds a Produce or Fetch response for a few partitions without growing.
const FIRST_CAPACITY: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RequestHeader {
    pub api_key: ApiKey,
    pub version: i16,
    pub correlation_id: i32,
    pub client_id: Option<String>,
}

/// An encoded response, with gaps for the records that are sent straight from the log.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Frame {
    /// Starts with the size prefix, which counts the external records too.
    pub bytes: Bytes,
    /// The position in `bytes` before which each `Records::External` goes, in message order, empty ones included.
    pub splices: Vec<usize>,
}

/// Splits a frame, without its size prefix, into header and body.
///
/// An unknown key or version is no error here, since the answer to it needs the correlation id.
pub fn decode_header(frame: Bytes) -> Result<(RequestHeader, Bytes), DecodeError> {
    let mut r = Decoder::new(frame, REQUEST_BUDGET);
    let header = RequestHeader {
        api_key: ApiKey(i16::read(&mut r)?),
        version: i16::read(&mut r)?,
        correlation_id: i32::read(&mut r)?,
        // Never compact, so that a broker can read the header of a request that is newer than itself.
        client_id: r.string()?,
    };
    let first_flexible = header.api_key.first_flexible();
    r.flexible = first_flexible != i16::MAX && header.version >= first_flexible;
    r.tagged_fields(&mut |_, _| Ok(()))?;
    Ok((header, r.into_rest()))
}

/// Bytes after the last field are ignored, as Kafka ignores them: librdkafka pads some Metadata requests.
pub fn decode_request<R: Request>(body: Bytes, version: i16) -> Result<R, DecodeError> {
    decode_request_within(body, version, REQUEST_BUDGET).map(|(request, _)| request)
}

/// Also returns how much of `budget` the request has taken.
pub fn decode_request_within<R: Request>(body: Bytes, version: i16, budget: usize) -> Result<(R, usize), DecodeError> {
    let mut r = Decoder::new(body, budget);
    r.element_cost = ELEMENT_COST;
    R::decode(&mut r, version).map(|request| (request, budget - r.budget))
}

pub fn encode_response<R: Request>(correlation_id: i32, version: i16, response: &R::Response) -> Frame {
    let mut w = start_frame();
    correlation_id.write(&mut w);
    w.flexible = response_header_is_flexible::<R>(version);
    w.tag_count(0);
    response.encode(&mut w, version);
    finish_frame(w)
}

/// The whole frame, size prefix included.
///
/// # Panics
/// If the request holds `Records::External`, which only responses may.
pub fn encode_request<R: Request>(correlation_id: i32, client_id: &str, version: i16, request: &R) -> Bytes {
    let mut w = start_frame();
    R::KEY.0.write(&mut w);
    version.write(&mut w);
    correlation_id.write(&mut w);
    w.string(Some(client_id));
    w.begin::<R>(version);
    w.tag_count(0);
    request.encode(&mut w, version);
    assert!(w.splices.is_empty(), "a request cannot hold external records");
    finish_frame(w).bytes
}

/// Takes a frame without its size prefix, and returns its correlation id and its body.
pub fn decode_response<R: Request>(frame: Bytes, version: i16) -> Result<(i32, R::Response), DecodeError> {
    let mut r = Decoder::new(frame, RESPONSE_BUDGET);
    let correlation_id = i32::read(&mut r)?;
    r.flexible = response_header_is_flexible::<R>(version);
    r.tagged_fields(&mut |_, _| Ok(()))?;
    Ok((correlation_id, R::Response::decode(&mut r, version)?))
}

/// A client reads the ApiVersions response before it knows what the broker speaks, so that header never changes.
fn response_header_is_flexible<R: Request>(version: i16) -> bool {
    version >= R::FIRST_FLEXIBLE && R::KEY != ApiKey::API_VERSIONS
}

fn start_frame() -> Encoder {
    let mut w = Encoder::with_capacity(FIRST_CAPACITY);
    w.put(&[0; 4]);
    w
}

fn finish_frame(mut w: Encoder) -> Frame {
    let size = saturate((w.bytes.len() - 4).saturating_add(w.external_len));
    w.bytes[..4].copy_from_slice(&size.to_be_bytes());
    Frame { bytes: w.bytes.into(), splices: w.splices }
}
