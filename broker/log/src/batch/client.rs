//! Batches as a client sees them.

use bytes::Bytes;

use super::{Batch, HEADER_BYTES, Header, Record, Stamp, records};
use crate::Rejected;

/// A record's header: its name and its value.
pub type RecordHeader<'a> = (&'a [u8], Option<&'a [u8]>);

impl Batch {
    /// Parses a partition's part of a Fetch response, whose last batch may be cut short.
    pub fn split_fetched(mut bytes: Bytes) -> Result<Vec<Batch>, Rejected> {
        let mut batches = Vec::new();
        while bytes.len() >= HEADER_BYTES && Header::parse(&bytes)?.size() <= bytes.len() as u64 {
            batches.push(Batch::take(&mut bytes)?);
        }
        Ok(batches)
    }

    /// Makes a batch from [`Batch::build`] safe to send twice.
    pub fn stamped(mut self, stamp: Stamp) -> Batch {
        self.header.set_stamp(stamp);
        Batch::seal(self.header, self.body)
    }

    pub fn is_control(&self) -> bool {
        self.header.is_control()
    }

    pub fn visit_with_headers(&self, mut each: impl FnMut(Record<&[u8]>, &[RecordHeader])) -> Result<(), Rejected> {
        self.visit(|record, encoding| each(record, &records::headers(encoding).unwrap_or_default()))
    }
}
