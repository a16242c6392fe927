//! The records inside a batch, read in place.

use super::RecordHeader;
use crate::Rejected;

const MALFORMED: Rejected = Rejected::Invalid("a record is malformed");

pub struct RawRecord<'a> {
    /// The whole encoding, with its length.
    pub bytes: &'a [u8],
    /// What that length says.
    pub body_bytes: usize,
    pub offset_delta: i64,
    pub timestamp_delta: i64,
    pub key: Option<&'a [u8]>,
    pub value: Option<&'a [u8]>,
}

struct Cursor<'a>(&'a [u8]);

impl<'a> Cursor<'a> {
    #[inline(always)]
    fn varint(&mut self, max_bytes: usize) -> Option<i64> {
        let mut zigzag = 0;
        for (index, &byte) in self.0.iter().take(max_bytes).enumerate() {
            zigzag |= u64::from(byte & 0x7f) << (7 * index);
            if byte < 0x80 {
                self.0 = &self.0[index + 1..];
                return Some((zigzag >> 1) as i64 ^ -((zigzag & 1) as i64));
            }
        }
        None
    }

    #[inline(always)]
    fn int(&mut self) -> Option<i64> {
        self.varint(5)
    }

    #[inline(always)]
    fn take(&mut self, len: i64) -> Option<&'a [u8]> {
        self.0.split_off(..usize::try_from(len).ok()?)
    }

    #[inline(always)]
    fn nullable(&mut self) -> Option<Option<&'a [u8]>> {
        match self.int()? {
            -1 => Some(None),
            len => self.take(len).map(Some),
        }
    }

    #[inline(always)]
    fn record(&mut self) -> Option<RawRecord<'a>> {
        let start = self.0;
        let len = self.int()?;
        let mut fields = Cursor(self.take(len)?);
        let _attributes = fields.take(1)?;
        let record = RawRecord {
            bytes: &start[..start.len() - self.0.len()],
            body_bytes: len as usize,
            timestamp_delta: fields.varint(10)?,
            offset_delta: fields.int()?,
            key: fields.nullable()?,
            value: fields.nullable()?,
        };
        for _ in 0..u32::try_from(fields.int()?).ok()? {
            let (_name, _value) = (fields.nullable()??, fields.nullable()?);
        }
        fields.0.is_empty().then_some(record)
    }
}

/// Visits exactly `count` records, which must fill `plain`.
#[inline]
pub fn visit<'a>(
    plain: &'a [u8],
    count: i32,
    mut each: impl FnMut(RawRecord<'a>) -> Result<(), Rejected>,
) -> Result<(), Rejected> {
    let mut cursor = Cursor(plain);
    for _ in 0..count {
        if cursor.0.is_empty() {
            return Err(Rejected::Invalid("it has fewer records than its header says"));
        }
        each(cursor.record().ok_or(MALFORMED)?)?;
    }
    if cursor.0.is_empty() { Ok(()) } else { Err(Rejected::Invalid("bytes follow its last record")) }
}

/// The headers in a record's whole encoding.
pub fn headers(encoding: &[u8]) -> Option<Vec<RecordHeader<'_>>> {
    let mut fields = Cursor(encoding);
    let (_len, _attributes, _timestamp, _offset) = (fields.int()?, fields.take(1)?, fields.varint(10)?, fields.int()?);
    let (_key, _value) = (fields.nullable()?, fields.nullable()?);
    (0..fields.int()?).map(|_| Some((fields.nullable()??, fields.nullable()?))).collect()
}

fn put_varint(out: &mut Vec<u8>, value: i64) {
    let mut zigzag = ((value << 1) ^ (value >> 63)) as u64;
    while zigzag >= 0x80 {
        out.push(zigzag as u8 | 0x80);
        zigzag >>= 7;
    }
    out.push(zigzag as u8);
}

/// Appends a record that has its batch's timestamp and no headers.
pub fn put(out: &mut Vec<u8>, offset_delta: i32, key: Option<&[u8]>, value: Option<&[u8]>) {
    let mut fields = vec![0, 0];
    put_varint(&mut fields, offset_delta.into());
    for field in [key, value] {
        put_varint(&mut fields, field.map_or(-1, |bytes| bytes.len() as i64));
        fields.extend_from_slice(field.unwrap_or_default());
    }
    fields.push(0);
    put_varint(out, fields.len() as i64);
    out.append(&mut fields);
}
