use std::io::Write;
use std::time::Duration;

use bytes::Bytes;
use klamm_log::{Batch, Codec, Levels, LogConfig, Rejected};
use klamm_types::Offset;
use lz4_flex::frame::{BlockMode, BlockSize, FrameEncoder, FrameInfo};

use crate::harness::*;

fn three() -> Sent {
    Sent::of("a", &"x".repeat(40_000)).record(None, Some("y"), 9).record(Some("c"), None, -5)
}

fn check(bytes: Bytes) -> Result<Batch, Rejected> {
    Batch::from_producer(bytes, &LogConfig::default(), NOW)
}

fn lz4(plain: &[u8], frame: FrameInfo) -> Vec<u8> {
    let mut encoder = FrameEncoder::with_frame_info(frame, Vec::new());
    encoder.write_all(plain).unwrap();
    encoder.finish().unwrap()
}

/// `sent` in each form that clients send.
fn compressed(sent: &Sent) -> Vec<Sent> {
    let snappy = |plain| snap::raw::Encoder::new().compress_vec(plain).unwrap();
    let mut xerial = b"\x82SNAPPY\0\0\0\0\x01\0\0\0\x01".to_vec();
    for block in sent.body.chunks(30_000).map(snappy) {
        xerial.extend((block.len() as u32).to_be_bytes().into_iter().chain(block));
    }
    let mut gzip = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::fast());
    gzip.write_all(&sent.body).unwrap();
    let checked = FrameInfo::new().block_checksums(true).content_checksum(true);
    let forms = [
        (1, gzip.finish().unwrap()),
        (2, snappy(&sent.body)),
        (2, xerial),
        (3, lz4(&sent.body, FrameInfo::new())),
        (3, lz4(&sent.body, checked.content_size(Some(sent.body.len() as u64)))),
        (4, zstd::encode_all(&sent.body[..], 1).unwrap()),
    ];
    forms.into_iter().map(|(attributes, body)| Sent { attributes, body, ..sent.clone() }).collect()
}

#[test]
fn every_codec_is_read_and_its_body_is_not_copied() {
    for sent in compressed(&three()).into_iter().chain([three()]) {
        let bytes = sent.bytes();
        let batch = check(bytes.clone()).unwrap();
        assert_eq!(batch.records(), three().batch().records());
        assert_eq!(batch.parts().1.as_ptr(), bytes[61..].as_ptr());
        assert_eq!(batch.max_timestamp(), after(9));
        assert_eq!(Batch::split(stored(&batch)), Ok(vec![batch]));
    }
}

#[test]
fn a_topics_codec_replaces_the_producers() {
    for codec in Codec::ALL {
        for sent in compressed(&three()).into_iter().chain([three()]) {
            let config = LogConfig { compression: Some(codec), ..LogConfig::default() };
            let batch = check(stored(&Batch::from_producer(sent.bytes(), &config, NOW).unwrap())).unwrap();
            assert_eq!((batch.codec(), batch.records()), (codec, three().batch().records()));
        }
    }
}

#[test]
fn the_size_limit_holds_before_and_after_recompression() {
    let config = LogConfig { max_message_bytes: 5000, compression: Some(Codec::None), ..LogConfig::default() };
    for sent in [three(), compressed(&three()).remove(0)] {
        let refusal = Batch::from_producer(sent.bytes(), &config, NOW).unwrap_err();
        assert!(matches!(refusal, Rejected::TooLarge { max: 5000, .. }), "{refusal}");
    }
}

#[test]
fn zstd_with_a_short_window_gives_the_same_records() {
    let (value, levels) = ("v".repeat(300_000), Levels { zstd: 19, zstd_window_log: 17, ..Levels::default() });
    let config = LogConfig { compression: Some(Codec::Zstd), levels, ..LogConfig::default() };
    let sent = Sent::default().record(None, Some(&value), 0).batch();
    let packed = Batch::from_producer(stored(&sent), &config, NOW).unwrap();
    assert_eq!((packed.codec(), packed.records()), (Codec::Zstd, sent.records()));
}

#[test]
fn zstd_is_found_far_into_a_slice() {
    let mut node = Node::new(LogConfig::default());
    node.fill(200, 1000);
    node.fill(2, 100_000);
    let holds_zstd = |node: &Node| node.slice(Offset(0), END, usize::MAX, true).unwrap().unwrap().holds_zstd().unwrap();
    assert!(!holds_zstd(&node));
    let sent = Sent::default().record(None, Some("v"), 0);
    node.append(&Sent { attributes: 4, body: zstd::encode_all(&sent.body[..], 1).unwrap(), ..sent }).unwrap();
    assert!(holds_zstd(&node));
}

#[test]
fn a_compression_bomb_is_refused() {
    let frame = zstd::encode_all(&vec![0; 1 << 20][..], 1).unwrap();
    let snappy_claim = vec![0x80, 0x80, 0x80, 0x80, 0x04, 0];
    let one_block = lz4(&vec![0; 1 << 20], FrameInfo::new().block_size(BlockSize::Max1MB));
    let (start, block) = one_block[..one_block.len() - 4].split_at(7);
    let many_blocks = [start, &block.repeat(100), &[0; 4]].concat();
    for (attributes, body) in [(4, frame.repeat(100)), (2, snappy_claim), (3, many_blocks)] {
        let refusal = check(Sent { attributes, body, ..three() }.bytes()).unwrap_err();
        assert_eq!(refusal, Rejected::ExpandsTooFar { max: 64 << 20 });
    }
}

#[test]
fn compressed_records_that_a_consumer_could_not_read_are_refused() {
    let linked = lz4(&three().body, FrameInfo::new().block_mode(BlockMode::Linked));
    assert_eq!(check(Sent { attributes: 3, body: linked, ..three() }.bytes()).unwrap_err().code(), 87);
    for mut sent in compressed(&three()) {
        sent.body.truncate(sent.body.len() - 4);
        assert_eq!(check(sent.bytes()).unwrap_err().code(), 87, "codec {}", sent.attributes);
    }
}

#[test]
fn lz4_is_read_in_blocks_of_every_size_whether_they_shrank_or_not() {
    let noise =
        (1..=100_000u64).map(|it| char::from(b'!' + (it.pow(3).wrapping_mul(0x9e37_79b9_7f4a_7c15) >> 58) as u8));
    let sent = Sent::of("a", &noise.collect::<String>()).record(None, Some(&"x".repeat(300_000)), 0);
    for size in [BlockSize::Max64KB, BlockSize::Max256KB, BlockSize::Max1MB, BlockSize::Max4MB] {
        let body = lz4(&sent.body, FrameInfo::new().block_size(size).content_checksum(true));
        assert_eq!(
            check(Sent { attributes: 3, body, ..sent.clone() }.bytes()).unwrap().records(),
            sent.batch().records()
        );
    }
}

#[test]
fn no_byte_of_an_lz4_frame_with_checksums_can_change_unnoticed() {
    let sent = Sent::of("a", &"x".repeat(100));
    let checked = FrameInfo::new().block_checksums(true).content_checksum(true);
    let frame = lz4(&sent.body, checked.content_size(Some(sent.body.len() as u64)));
    for (at, bit) in (0..frame.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut body = frame.clone();
        body[at] ^= 1 << bit;
        assert!(check(Sent { attributes: 3, body, ..sent.clone() }.bytes()).is_err(), "bit {bit} of byte {at}");
    }
}

#[test]
fn an_lz4_block_cannot_copy_what_an_earlier_batch_left_in_the_buffer() {
    let sent = Sent::of("a", &"x".repeat(100));
    let earlier = lz4(&sent.body, FrameInfo::new());
    check(Sent { attributes: 3, body: earlier.clone(), ..sent.clone() }.bytes()).unwrap();
    for distance in [0, 1] {
        // One match that stands for all but the last byte, and then that byte.
        let block = [0x0f, distance, 0, sent.body.len() as u8 - 20, 0x10, 0];
        let body = [&earlier[..7], &(block.len() as u32).to_le_bytes(), &block, &[0; 4]].concat();
        let refusal = check(Sent { attributes: 3, body, ..sent.clone() }.bytes()).unwrap_err();
        assert!(refusal.to_string().contains("cannot be decompressed"), "{refusal}");
    }
}

#[test]
fn only_what_needs_no_compressing_and_little_decompressing_is_checked_quickly() {
    let is_quick = |sent: &Sent, compression, room: &mut usize| {
        let config = LogConfig { compression, ..LogConfig::default() };
        let quick = Batch::from_producer_if_quick(&sent.bytes(), &config, NOW, room);
        quick.inspect(|it| assert_eq!(*it, Batch::from_producer(sent.bytes(), &config, NOW))).is_some()
    };
    assert!(is_quick(&three(), None, &mut 0) && !is_quick(&three(), Some(Codec::Gzip), &mut { usize::MAX }));
    for sent in compressed(&three()) {
        let mut room = 100_000;
        assert_eq!([(); 3].map(|()| is_quick(&sent, None, &mut room)), [true, true, false]);
    }
}

#[test]
fn each_malformed_batch_gets_kafkas_code_and_a_reason() {
    let good = three().bytes();
    let edited = |at: usize, byte| {
        let mut bytes = good.to_vec();
        bytes[at] = byte;
        bytes
    };
    let twice = Sent { count: 2, body: Sent::of("a", "b").body.repeat(2), ..Sent::default() };
    for (bytes, code, reason) in [
        (Bytes::new(), 87, "no batch"),
        (good.slice(..30), 2, "shorter than a header"),
        (good.slice(..100), 2, "shorter than its length"),
        (edited(8, 0xff).into(), 2, "its length"),
        (edited(200, 0).into(), 2, "checksum"),
        (edited(16, 1).into(), 87, "magic 2"),
        (good.repeat(2).into(), 87, "only one batch"),
        (with_checksum(edited(26, 7)), 87, "last offset delta"),
        (Sent::default().bytes(), 87, "no records"),
        (Sent { count: 4, ..three() }.bytes(), 87, "fewer records"),
        (Sent { count: 2, ..three() }.bytes(), 87, "bytes follow"),
        (twice.bytes(), 87, "offset deltas"),
        (Sent { attributes: 5, ..three() }.bytes(), 87, "codec is unknown"),
        (Sent { attributes: 0x10, ..three() }.bytes(), 87, "no producer id"),
        (Sent { attributes: 0x20, ..three() }.bytes(), 87, "control"),
        (three().by(1, 0, -1).bytes(), 87, "negative sequence"),
    ] {
        let refusal = check(bytes).unwrap_err();
        assert!(refusal.code() == code && refusal.to_string().contains(reason), "{reason}: {refusal}");
    }
}

#[test]
fn a_mutated_batch_is_refused_or_stays_readable() {
    let small = Sent::of("key", "value").record(None, None, 300);
    let (forms, mut dice, mut accepted) = ([compressed(&small), vec![small]].concat(), Dice(1), 0);
    for _ in 0..5000 {
        let mut bytes = forms[dice.below(forms.len())].bytes().to_vec();
        for _ in 0..=dice.below(3) {
            let at = dice.below(bytes.len());
            bytes[at] = [0, 1, 0x7f, 0x80, 0xff, dice.below(256) as u8][dice.below(6)];
        }
        if let Ok(batch) = check(with_checksum(bytes)) {
            assert_eq!(Batch::split(stored(&batch)).unwrap()[0].records().unwrap().len(), batch.record_count());
            accepted += 1;
        }
    }
    assert!((100..4000).contains(&accepted), "{accepted}");
}

#[test]
fn a_compacted_topic_refuses_a_record_without_a_key() {
    let config = LogConfig { compact: true, ..LogConfig::default() };
    assert!(Batch::from_producer(three().bytes(), &config, NOW).unwrap_err().to_string().contains("without a key"));
    assert!(Batch::from_producer(Sent::of("", "v").bytes(), &config, NOW).is_ok());
}

#[test]
fn create_time_must_lie_within_the_topics_limits() {
    let config = LogConfig { timestamp_before_max: Some(Duration::from_secs(1)), ..LogConfig::default() };
    let code = |delta| {
        let sent = Sent::of("k", "v").record(None, None, delta);
        Batch::from_producer(sent.bytes(), &config, NOW).err().map(|refusal| refusal.code())
    };
    let no_timestamp = -1 - NOW.0;
    assert_eq!([-1001, -1000, 3_600_000, 3_600_001, no_timestamp].map(code), [Some(32), None, None, Some(32), None]);
}

#[test]
fn only_the_broker_sets_log_append_time() {
    let config = LogConfig { log_append_time: true, ..LogConfig::default() };
    let stamped = Batch::from_producer(three().record(None, None, DAY).bytes(), &config, after(77)).unwrap();
    let stamped = Batch::split(stored(&stamped)).unwrap().remove(0);
    assert_eq!(stamped.log_append_time(), Some(after(77)));
    assert!(stamped.records().unwrap().iter().all(|record| record.timestamp == after(77)));
    assert_eq!(check(Sent { attributes: 8, ..three() }.bytes()).unwrap().log_append_time(), None);
}

#[test]
fn a_built_batch_passes_as_a_producers() {
    let built = Batch::build(NOW, [(Some(&b"key"[..]), Some(&[7; 300][..])), (Some(&b""[..]), None)]);
    let records = check(stored(&built)).unwrap().records().unwrap();
    let fields: Vec<_> = records.iter().map(|it| (it.offset.0, it.key.as_deref(), it.value.as_deref())).collect();
    assert_eq!(fields, [(0, Some(&b"key"[..]), Some(&[7; 300][..])), (1, Some(&b""[..]), None)]);
}
