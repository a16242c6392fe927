//! Kafka's record batch, format 2: the unit that is produced, stored, replicated and fetched.

mod client;
mod codec;
mod header;
mod lz4;
pub(crate) mod marker;
mod produced;
mod records;
mod workspace;

use bytes::{Buf, Bytes};
use klamm_types::{LeaderEpoch, Offset, Timestamp};

pub use self::client::RecordHeader;
pub use self::codec::{Codec, Levels};
pub use self::header::Stamp;
pub(crate) use self::header::{HEADER_BYTES, Header, NO_TIMESTAMP};
pub use self::workspace::{SMALL_EXPANSION, limit_large_expansions, release_idle_workspaces};
use crate::Rejected;

/// Leaves room for any codec's overhead within a batch's 31-bit length.
const MAX_PLAIN_BYTES: usize = 1 << 30;

/// A batch whose checksum holds. The header is a copy, so that it can change while the body stays shared.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Batch {
    pub(crate) header: Header,
    body: Bytes,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Record<B = Bytes> {
    pub offset: Offset,
    pub timestamp: Timestamp,
    pub key: Option<B>,
    pub value: Option<B>,
}

/// Looks only at the headers, for old clients, which must neither send nor be sent a codec that their version lacks.
pub fn holds_zstd(mut batches: &[u8]) -> bool {
    while let Ok(header) = Header::parse(batches) {
        if header.codec() == Some(Codec::Zstd) {
            return true;
        }
        batches = batches.get(header.size() as usize..).unwrap_or_default();
    }
    false
}

impl Batch {
    /// Parses batches as a log stores them.
    pub fn split(mut bytes: Bytes) -> Result<Vec<Batch>, Rejected> {
        std::iter::from_fn(|| (!bytes.is_empty()).then(|| Batch::take(&mut bytes))).collect()
    }

    pub(crate) fn take(bytes: &mut Bytes) -> Result<Batch, Rejected> {
        let header = Header::parse(bytes)?;
        let size = header.size() as usize;
        if !header.checksum_holds(bytes.get(..size).ok_or(Rejected::Corrupt("it is shorter than its length says"))?) {
            return Err(Rejected::Corrupt("its checksum does not match"));
        }
        header.codec().ok_or(Rejected::Invalid("its compression codec is unknown"))?;
        bytes.advance(HEADER_BYTES);
        Ok(Batch { header, body: bytes.split_to(size - HEADER_BYTES) })
    }

    /// An uncompressed batch of keys and values. With none, it still takes one offset.
    pub fn build<'a>(
        timestamp: Timestamp,
        entries: impl IntoIterator<Item = (Option<&'a [u8]>, Option<&'a [u8]>)>,
    ) -> Batch {
        let (mut body, mut count) = (Vec::new(), 0);
        for (key, value) in entries {
            records::put(&mut body, count, key, value);
            count += 1;
        }
        let mut header = Header::new(count.max(1), timestamp);
        header.set_record_count(count);
        Batch::seal(header, body.into())
    }

    fn seal(mut header: Header, body: Bytes) -> Batch {
        header.seal(&body);
        Batch { header, body }
    }

    /// The header and the body, which are stored and sent one after the other.
    pub fn parts(&self) -> (&[u8], &Bytes) {
        (self.header.bytes(), &self.body)
    }

    pub fn size(&self) -> usize {
        HEADER_BYTES + self.body.len()
    }

    pub fn base_offset(&self) -> Offset {
        self.header.base_offset()
    }

    pub fn next_offset(&self) -> Offset {
        self.header.next_offset()
    }

    pub fn leader_epoch(&self) -> LeaderEpoch {
        self.header.leader_epoch()
    }

    /// `None` unless its producer is idempotent.
    pub fn stamp(&self) -> Option<Stamp> {
        self.header.stamp()
    }

    pub fn record_count(&self) -> usize {
        self.header.record_count().max(0) as usize
    }

    pub fn max_timestamp(&self) -> Timestamp {
        self.header.max_timestamp()
    }

    /// The time that the broker gave to all the records, if it did.
    pub fn log_append_time(&self) -> Option<Timestamp> {
        self.header.log_append_time()
    }

    pub fn codec(&self) -> Codec {
        self.header.codec().expect("checked when the batch was made")
    }

    pub fn records(&self) -> Result<Vec<Record>, Rejected> {
        let mut all = Vec::new();
        self.visit(|Record { offset, timestamp, key, value }, _| {
            // Copies, so that a key that is kept does not keep a whole read buffer alive.
            let [key, value] = [key, value].map(|field| field.map(Bytes::copy_from_slice));
            all.push(Record { offset, timestamp, key, value });
        })?;
        Ok(all)
    }

    /// Visits each record, with its encoding.
    pub(crate) fn visit(&self, each: impl FnMut(Record<&[u8]>, &[u8])) -> Result<(), Rejected> {
        self.codec().with_plain(&self.body, MAX_PLAIN_BYTES, |plain| self.visit_plain(plain, each))
    }

    fn visit_plain(&self, plain: &[u8], mut each: impl FnMut(Record<&[u8]>, &[u8])) -> Result<(), Rejected> {
        let (base, base_timestamp) = (self.base_offset().0, self.header.base_timestamp().0);
        records::visit(plain, self.header.record_count(), |raw| {
            let offset = Offset(base.wrapping_add(raw.offset_delta));
            let created = Timestamp(base_timestamp.wrapping_add(raw.timestamp_delta));
            let timestamp = self.log_append_time().unwrap_or(created);
            each(Record { offset, timestamp, key: raw.key, value: raw.value }, raw.bytes);
            Ok(())
        })
    }

    /// The same offsets, producer and sequences, with only the records that `keep` wants.
    pub(crate) fn retain(self, mut keep: impl FnMut(&Record<&[u8]>) -> bool) -> Result<Batch, Rejected> {
        // All while the workspace is lent, so that its bound holds for the copy too.
        let thinned = self.codec().with_plain(&self.body, MAX_PLAIN_BYTES, |plain| {
            let (mut kept, mut count, mut latest) = (Vec::with_capacity(plain.len()), 0, NO_TIMESTAMP);
            self.visit_plain(plain, |record, encoding| {
                if keep(&record) {
                    kept.extend_from_slice(encoding);
                    (count, latest) = (count + 1, latest.max(record.timestamp));
                }
            })?;
            if count == self.header.record_count() {
                return Ok(None);
            }
            let (codec, mut header) = (if count == 0 { Codec::None } else { self.codec() }, self.header);
            header.set_codec(codec);
            header.set_record_count(count);
            header.set_max_timestamp(latest);
            Ok(Some(Batch::seal(header, codec.compress(&kept, Levels::default()).into())))
        })?;
        Ok(thinned.unwrap_or(self))
    }
}
