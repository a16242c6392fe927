//! Record batches, written and read without the broker's own code. A record's one header holds its value's number,
//! so that a tombstone has one too.

use bytes::{Buf, BufMut, Bytes};
use klamm_checker::{Offset, Record, Value};

use super::Entry;

/// The base offset, length and leader epoch, which no checksum covers.
pub const UNCHECKED: usize = 16;
const CHECKED_FROM: usize = 21;
const HEADER: usize = 61;
const TRANSACTIONAL: i16 = 1 << 4;
const CONTROL: i16 = 1 << 5;

pub struct Batch {
    pub next: Offset,
    pub size: usize,
    pub producer: i64,
    pub nature: Nature,
    pub records: Vec<Record>,
}

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Nature {
    Plain,
    Transactional,
    Marker { commits: bool },
}

/// Who sends a batch, and its place in their sequence.
#[derive(Clone, Copy, Default)]
pub struct Stamp {
    pub producer: i64,
    pub epoch: i16,
    pub sequence: i32,
}

fn put_varint(out: &mut Vec<u8>, number: i64) {
    let mut rest = (number << 1 ^ number >> 63) as u64;
    while rest > 0x7f {
        out.push(rest as u8 | 0x80);
        rest >>= 7;
    }
    out.push(rest as u8);
}

fn put_field(out: &mut Vec<u8>, field: Option<&[u8]>) {
    put_varint(out, field.map_or(-1, |bytes| bytes.len() as i64));
    out.put_slice(field.unwrap_or_default());
}

pub fn encode(entries: &[(Value, Entry)], stamp: Stamp, is_transactional: bool, timestamp: i64) -> Bytes {
    let mut checked = Vec::new();
    checked.put_i16(if is_transactional { TRANSACTIONAL } else { 0 });
    checked.put_i32(entries.len() as i32 - 1);
    checked.put_i64(timestamp);
    checked.put_i64(timestamp);
    checked.put_i64(stamp.producer);
    checked.put_i16(stamp.epoch);
    checked.put_i32(stamp.sequence);
    checked.put_i32(entries.len() as i32);
    for (delta, (value, entry)) in (0..).zip(entries) {
        let mut record = vec![0, 0];
        put_varint(&mut record, delta);
        put_field(&mut record, entry.key.map(u64::to_be_bytes).as_ref().map(|key| &key[..]));
        put_field(&mut record, entry.size.map(|size| vec![*value as u8; size]).as_deref());
        put_varint(&mut record, 1);
        put_field(&mut record, Some(b"n"));
        put_field(&mut record, Some(&value.to_be_bytes()));
        put_field(&mut checked, Some(&record));
    }
    let mut batch = Vec::with_capacity(CHECKED_FROM + checked.len());
    batch.put_i64(0);
    batch.put_i32(checked.len() as i32 + 9);
    batch.put_i32(-1);
    batch.put_u8(2);
    batch.put_u32(crc32c::crc32c(&checked));
    batch.put_slice(&checked);
    batch.into()
}

fn take_varint(bytes: &mut &[u8]) -> i64 {
    let (mut number, mut shift) = (0u64, 0);
    loop {
        let byte = bytes.get_u8();
        number |= u64::from(byte & 0x7f) << shift;
        shift += 7;
        if byte < 0x80 {
            return (number >> 1) as i64 ^ -((number & 1) as i64);
        }
    }
}

/// The first batch, unless it is cut short or corrupt.
pub fn decode(bytes: &[u8]) -> Option<Batch> {
    let mut header = bytes.get(..HEADER)?;
    let (base, size) = (header.get_u64(), header.get_u32() as usize + 12);
    header.advance(4);
    let mut body = bytes.get(HEADER..size)?;
    if header.get_u8() != 2 || header.get_u32() != crc32c::crc32c(&bytes[CHECKED_FROM..size]) {
        return None;
    }
    let (attributes, next) = (header.get_i16(), base + u64::from(header.get_u32()) + 1);
    header.advance(16);
    let (producer, mut records) = (header.get_i64(), Vec::new());
    if attributes & CONTROL != 0 {
        // The last byte of its one record's key.
        return Some(Batch { next, size, producer, nature: Nature::Marker { commits: body[8] == 1 }, records });
    }
    let nature = if attributes & TRANSACTIONAL == 0 { Nature::Plain } else { Nature::Transactional };
    while !body.is_empty() {
        let length = take_varint(&mut body) as usize;
        let (mut fields, mut number) = (&body[1..length], &body[length - 8..length]);
        take_varint(&mut fields);
        records.push((base + take_varint(&mut fields) as u64, number.get_u64()));
        body.advance(length);
    }
    Some(Batch { next, size, producer, nature, records })
}

/// The sound batches at the start of `bytes`.
pub fn batches(mut bytes: &[u8]) -> impl Iterator<Item = Batch> {
    std::iter::from_fn(move || decode(bytes).inspect(|batch| bytes.advance(batch.size)))
}
