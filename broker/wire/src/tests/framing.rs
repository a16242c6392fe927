//! What the independent codecs have no counterpart for.

use bytes::Bytes;

use super::{AnyMessage, Sampler};
use crate::messages::fetch::{FetchRequest, FetchResponse};
use crate::messages::heartbeat::HeartbeatRequest;
use crate::messages::join_group::{JoinGroupRequest, JoinGroupResponse};
use crate::{ApiKey, Records, Request, decode_header, decode_request, decode_response, encode_response};

#[test]
fn spliced_records_make_the_same_frame_as_records_in_place() {
    for version in FetchRequest::VERSIONS {
        let mut response: FetchResponse = Sampler::full(version, 1).sample();
        let whole = encode_response::<FetchRequest>(1, version, &response).bytes;
        let mut taken = Vec::new();
        for partition in response.responses.iter_mut().flat_map(|topic| &mut topic.partitions) {
            let Records::Bytes(records) = partition.records.clone() else { unreachable!() };
            partition.records = Records::External(records.len());
            taken.push(records);
        }
        let frame = encode_response::<FetchRequest>(1, version, &response);
        let mut spliced = frame.bytes.to_vec();
        for (&at, records) in frame.splices.iter().zip(taken).rev() {
            spliced.splice(at..at, records);
        }
        assert_eq!(spliced, whole, "v{version}");
    }
}

#[test]
fn unknown_tagged_fields_and_trailing_bytes_are_skipped() {
    let body =
        Bytes::from_static(&[2, b'g', 0, 0, 0, 5, 1, 0, /* tags */ 2, 8, 1, 0xaa, 9, 0, /* padding */ 0xbb]);
    let expected = HeartbeatRequest { group_id: "g".to_owned(), generation_id: 5, ..Default::default() };
    assert_eq!(decode_request(body, 4), Ok(expected));
}

#[test]
fn the_header_of_an_unknown_api_still_gives_its_correlation_id() {
    let (header, body) = decode_header(Bytes::from_static(&[0x10, 0, 0, 9, 0, 0, 0, 42, 0xff, 0xff, 1])).unwrap();
    assert_eq!((header.api_key, header.correlation_id, header.client_id), (ApiKey(0x1000), 42, None));
    assert_eq!(body, [1][..]);
}

#[test]
fn a_null_is_sent_as_empty_to_a_version_that_has_no_null() {
    let response = JoinGroupResponse { protocol_name: None, ..Default::default() };
    let seen = |version| decode_response::<JoinGroupRequest>(response.frame(version), version).unwrap().1.protocol_name;
    assert_eq!([seen(6), seen(7)], [Some(String::new()), None]);
}

#[test]
fn an_overlong_string_is_cut_between_characters() {
    let response = JoinGroupResponse { leader: "ß".repeat(20_000), ..Default::default() };
    for version in [0, 9] {
        let seen = decode_response::<JoinGroupRequest>(response.frame(version), version).unwrap().1;
        assert_eq!(seen.leader, "ß".repeat(16_383));
    }
}
