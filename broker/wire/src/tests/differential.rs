//! Agreement with two independent codecs: the kafka-protocol crate and, where that lacks a version, Apache Kafka's.

use std::fmt::Debug;

use bytes::Bytes;
use kafka_protocol::messages as theirs;
use kafka_protocol::protocol::{Decodable, Encodable, HeaderVersion, Message, Request, VersionRange};

use super::fields::{Fields, fields_of};
use super::{CLIENT_ID, CORRELATION_ID, Codec, Direction, Sampler, every_version};

/// Ours, in versions that the crate lacks.
const ONLY_OURS: &[&str] = &["ack_when_committed", "is_cordoned", "transaction_version"];
/// The crate's, in a version of InitProducerId that Kafka marks as unstable.
const ONLY_THEIRS: &[&str] =
    &["enable_2_pc", "keep_prepared_txn", "ongoing_txn_producer_id", "ongoing_txn_producer_epoch"];

struct CrateCodec {
    key: i16,
    direction: Direction,
    versions: VersionRange,
    /// Decodes a frame, and returns what it found and that encoded again.
    echo: fn(Bytes, i16) -> (String, Vec<u8>),
}

macro_rules! crate_codecs {
    ($($module:ident::{$request:ident, $response:ident},)*) => {
        const CRATE_CODECS: &[&[CrateCodec]] = &[$(crate_codecs!(@one $request)),*];
    };
    (@one CheckStopRequest) => { &[] };
    (@one DescribeCertificatesRequest) => { &[] };
    (@one RevokeCertificatesRequest) => { &[] };
    (@one $request:ident) => { &crate_codecs_of::<theirs::$request>() };
}

crate::messages::with_every_api!(crate_codecs);

const fn crate_codecs_of<R: Request<Response: Debug> + Debug>() -> [CrateCodec; 2] {
    [
        CrateCodec {
            key: R::KEY,
            direction: Direction::Request,
            versions: R::VERSIONS,
            echo: |mut frame, version| {
                let mut echo = Vec::new();
                let header: theirs::RequestHeader = copy(&mut frame, R::header_version(version), &mut echo);
                assert_eq!((header.request_api_key, header.request_api_version), (R::KEY, version));
                assert_eq!((header.correlation_id, header.client_id.as_deref()), (CORRELATION_ID, Some(CLIENT_ID)));
                (format!("{:?}", copy::<R>(&mut frame, version, &mut echo)), echo)
            },
        },
        CrateCodec {
            key: R::KEY,
            direction: Direction::Response,
            versions: <R::Response>::VERSIONS,
            echo: |mut frame, version| {
                let mut echo = Vec::new();
                let header: theirs::ResponseHeader =
                    copy(&mut frame, <R::Response>::header_version(version), &mut echo);
                assert_eq!(header.correlation_id, CORRELATION_ID);
                (format!("{:?}", copy::<R::Response>(&mut frame, version, &mut echo)), echo)
            },
        },
    ]
}

fn copy<M: Decodable + Encodable>(from: &mut Bytes, version: i16, to: &mut Vec<u8>) -> M {
    let message = M::decode(from, version).unwrap();
    message.encode(to, version).unwrap();
    message
}

fn crate_codec(ours: &Codec, version: i16) -> Option<&'static CrateCodec> {
    CRATE_CODECS.iter().copied().flatten().find(|theirs| {
        (theirs.key, theirs.direction) == (ours.key.0, ours.direction)
            && (theirs.versions.min..=theirs.versions.max).contains(&version)
    })
}

fn java_frames(ours: &Codec, version: i16) -> Vec<(Bytes, Fields)> {
    let prefix = format!("{} {version} {:?} ", ours.key.0, ours.direction).to_lowercase();
    let lines = include_str!("../generated/java_frames.txt").lines().filter_map(|line| line.strip_prefix(&prefix));
    let frames = lines.map(|line| {
        let (hex, fields) = line.split_once(' ').unwrap();
        let bytes = (0..hex.len()).step_by(2).map(|at| u8::from_str_radix(&hex[at..at + 2], 16).unwrap());
        let fields = fields.split_whitespace().map(|field| field.split_once('=').unwrap());
        (bytes.collect(), fields.map(|(path, value)| (path.to_owned(), value.to_owned())).collect())
    });
    frames.collect()
}

fn without(mut fields: Fields, names: &[&str]) -> Fields {
    fields.retain(|path, _| !names.contains(&path.rsplit('.').next().unwrap()));
    fields
}

#[test]
fn every_version_has_an_independent_codec() {
    let unchecked = every_version()
        .filter(|&(codec, version)| crate_codec(codec, version).is_none() && java_frames(codec, version).is_empty());
    let unchecked: Vec<String> = unchecked.map(|(codec, version)| codec.name(version)).collect();
    assert!(unchecked.is_empty(), "add these to generator/WriteFrames.java: {unchecked:?}");
}

#[test]
fn the_kafka_protocol_crate_reads_what_we_write_and_writes_what_we_read() {
    for (codec, version) in every_version() {
        let Some(other) = crate_codec(codec, version) else { continue };
        for seed in 0..16 {
            let case = format!("{}, seed {seed}", codec.name(version));
            let mut sampler = if seed < 4 { Sampler::full(version, seed) } else { Sampler::mixed(version, seed) };
            let message = (codec.sample)(&mut sampler);
            let (written, frame) = (format!("{message:?}"), message.frame(version));

            let (understood, echo) = (other.echo)(frame.clone(), version);
            assert_eq!(without(fields_of(&understood), ONLY_THEIRS), without(fields_of(&written), ONLY_OURS), "{case}");
            assert_eq!(echo, frame, "{case}");
            assert_eq!(format!("{:?}", (codec.decode)(echo.into(), version).unwrap()), written, "{case}");
        }
    }
}

#[test]
fn we_read_what_apache_kafka_writes_and_write_the_same_bytes() {
    for (codec, version) in every_version() {
        for (frame, written) in java_frames(codec, version) {
            let message = (codec.decode)(frame.clone(), version).unwrap();
            let mut understood = fields_of(&format!("{message:?}"));
            understood.retain(|path, _| written.contains_key(path));
            assert_eq!(understood, written, "{}", codec.name(version));
            assert_eq!(message.frame(version), frame, "{}", codec.name(version));
        }
    }
}
