//! Record batches: one that a producer gets accepted must be readable by every consumer.

use std::io::Read;

use bytes::Bytes;
use klamm_log::{Batch, Codec, LogConfig, Stamp, holds_zstd};

use crate::{NOW, tagged};

const CODECS: [Codec; 5] = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];
const LENGTH: usize = 8;
const CHECKSUM: usize = 17;
const HEADER_BYTES: usize = 61;

/// Sets the length and the checksum, which a fuzzer would never guess.
pub(crate) fn sealed(batch: &[u8]) -> Bytes {
    let mut batch = batch.to_vec();
    if batch.len() >= HEADER_BYTES {
        let (length, checksum) = (batch.len() - LENGTH - 4, crc32c::crc32c(&batch[CHECKSUM + 4..]));
        batch[LENGTH..][..4].copy_from_slice(&(length as u32).to_be_bytes());
        batch[CHECKSUM..][..4].copy_from_slice(&checksum.to_be_bytes());
    }
    batch.into()
}

pub(crate) fn stored(batch: &Batch) -> Bytes {
    [batch.parts().0, batch.parts().1].concat().into()
}

fn converted(batch: &Batch, codec: Codec) -> Option<Batch> {
    let config = LogConfig { compression: Some(codec), max_message_bytes: usize::MAX, ..LogConfig::default() };
    Batch::from_producer(stored(batch), &LogConfig { timestamp_after_max: None, ..config }, NOW).ok()
}

/// The first byte chooses the topic's settings, and the rest is a batch.
pub fn check(input: &[u8]) {
    let Some((&settings, sent)) = input.split_first() else { return };
    let config = LogConfig {
        compression: CODECS.get(usize::from(settings & 7)).copied(),
        compact: settings & 8 != 0,
        log_append_time: settings & 16 != 0,
        ..LogConfig::default()
    };
    let _ = (Stamp::of(sent), Stamp::is_transactional(sent), holds_zstd(sent));
    let _ = Batch::from_producer_if_quick(&Bytes::copy_from_slice(sent), &config, NOW, &mut 4096);
    let _ = Batch::split_fetched(Bytes::copy_from_slice(sent));
    let Ok(batch) = Batch::from_producer(sealed(sent), &config, NOW) else { return };

    assert_eq!(Batch::split(stored(&batch)).unwrap(), std::slice::from_ref(&batch));
    let mut next = batch.base_offset();
    let count = batch.visit_with_headers(|record, _| {
        assert!(record.offset == next && record.timestamp <= batch.max_timestamp());
        next = next + 1;
    });
    assert_eq!((count, next), (Ok(()), batch.next_offset()));
    // Klamm reads LZ4 frames itself, and must see what another decoder sees.
    if batch.codec() == Codec::Lz4
        && let Some(ours) = converted(&batch, Codec::None)
    {
        let mut theirs = Vec::new();
        lz4_flex::frame::FrameDecoder::new(&batch.parts().1[..]).read_to_end(&mut theirs).unwrap();
        assert!(ours.parts().1 == &theirs);
    }
}

pub fn seeds() -> Vec<Vec<u8>> {
    let entries = [(Some(&b"key"[..]), Some(&[b'v'; 200][..])), (Some(b"gone"), None), (None, Some(b""))];
    let plain = Batch::build(NOW, entries);
    let idempotent = plain.clone().stamped(Stamp { producer: 7, epoch: 1, sequence: 0 });
    let in_each_codec = |batch| CODECS.map(|codec| tagged(7, stored(&converted(&batch, codec).unwrap())));
    [plain, idempotent].into_iter().flat_map(in_each_codec).collect()
}
