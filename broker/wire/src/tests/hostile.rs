//! Input that no client would send: decoding must neither panic nor allocate on the strength of a claim.

use bytes::Bytes;

use super::allocations::bytes_allocated_by;
use super::{Codec, Sampler, every_version};
use crate::messages::describe_groups::DescribeGroupsRequest;
use crate::messages::heartbeat::HeartbeatRequest;
use crate::{ApiKey, DecodeError, Decoder, Message, REQUEST_BUDGET, decode_request};

/// The largest lengths, and the ones that mean null, in plain and compact form.
const LENGTHS: &[&[u8]] = &[
    &[0x7f, 0xff],
    &[0x7f, 0xff, 0xff, 0xff],
    &[0xff, 0xff, 0xff, 0xff],
    &[0xff, 0xff, 0xff, 0xff, 0x07],
    &[0xff, 0xff, 0xff, 0xff, 0x0f],
    &[0],
];

fn assert_harmless(codec: &Codec, version: i16, frame: Vec<u8>) {
    let frame = Bytes::from(frame);
    let (allocated, decoded) = bytes_allocated_by(|| (codec.decode)(frame.clone(), version));
    assert!(allocated <= 8192 + 64 * frame.len(), "{} took {allocated} bytes for {frame:?}", codec.name(version));
    // What is accepted must be something that can be sent on, and mean the same then.
    if let Ok(message) = decoded {
        let normalized = message.frame(version);
        assert_eq!((codec.decode)(normalized.clone(), version).unwrap().frame(version), normalized);
    }
}

#[test]
fn a_message_cut_short_anywhere_is_refused() {
    for (codec, version) in every_version() {
        let frame = (codec.sample)(&mut Sampler::full(version, 1)).frame(version);
        for len in 0..frame.len() {
            let error = (codec.decode)(frame.slice(..len), version).err();
            assert_eq!(error, Some(DecodeError::Truncated), "{} cut to {len} bytes", codec.name(version));
        }
    }
}

#[test]
fn damaged_messages_cost_memory_only_in_proportion_to_their_size() {
    for (codec, version) in every_version() {
        let mut sampler = Sampler::full(version, 2);
        let frame = (codec.sample)(&mut sampler).frame(version);
        for _ in 0..150 {
            let mut damaged = frame.to_vec();
            let at = sampler.below(damaged.len());
            match LENGTHS.get(sampler.below(2 * LENGTHS.len())) {
                Some(length) => drop(damaged.splice(at..at + 1, length.iter().copied())),
                None => damaged[at] = sampler.sample(),
            }
            assert_harmless(codec, version, damaged);
        }
    }
}

#[test]
fn a_valid_start_followed_by_noise_is_harmless() {
    for (codec, version) in every_version() {
        let mut sampler = Sampler::full(version, 3);
        let frame = (codec.sample)(&mut sampler).frame(version);
        for _ in 0..50 {
            let mut noisy = frame[..sampler.below(frame.len())].to_vec();
            // Mostly small bytes, since a large one soon ends the decoding as an impossible length.
            noisy.extend((0..64).map(|_| sampler.sample::<u8>() >> sampler.below(8)));
            assert_harmless(codec, version, noisy);
        }
    }
}

#[test]
fn an_array_that_claims_two_billion_elements_allocates_nothing() {
    let body = Bytes::from_static(&[0x7f, 0xff, 0xff, 0xff]);
    let outcome = bytes_allocated_by(|| decode_request::<DescribeGroupsRequest>(body, 0));
    assert_eq!(outcome, (0, Err(DecodeError::Truncated)));
}

#[test]
fn many_tiny_elements_exhaust_the_budget_and_not_the_memory() {
    let count = REQUEST_BUDGET / size_of::<String>() + 1;
    let body = Bytes::from([&(count as u32).to_be_bytes()[..], &vec![0; 2 * count]].concat());
    let (allocated, decoded) = bytes_allocated_by(|| decode_request::<DescribeGroupsRequest>(body, 0));
    assert_eq!(decoded.err(), Some(DecodeError::OverBudget));
    assert!(allocated <= 2 * REQUEST_BUDGET, "{allocated}");
}

#[test]
fn malformed_fields_are_refused_by_name() {
    let decode = |body: &'static [u8], version| {
        HeartbeatRequest::decode(&mut Decoder::new(Bytes::from_static(body), 1024), version).unwrap_err()
    };
    assert_eq!(decode(&[0xff, 0xff], 0), DecodeError::UnexpectedNull);
    assert_eq!(decode(&[0xff, 0xff, 0xff, 0xff, 0x7f], 4), DecodeError::VarintTooLong);
    assert_eq!(decode(&[0x81, 0x80, 0x02], 4), DecodeError::StringTooLong);
    assert_eq!(decode(&[], 5), DecodeError::UnsupportedVersion { api_key: ApiKey::HEARTBEAT, version: 5 });
}
