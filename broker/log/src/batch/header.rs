//! The 61 bytes in front of a batch's records.

use klamm_types::{LeaderEpoch, Offset, Producer, Timestamp};

use super::Codec;
use crate::Rejected;

pub const HEADER_BYTES: usize = 61;
pub const NO_TIMESTAMP: Timestamp = Timestamp(-1);

const BASE_OFFSET: usize = 0;
const LENGTH: usize = 8;
const LEADER_EPOCH: usize = 12;
const MAGIC: usize = 16;
const CRC: usize = 17;
const ATTRIBUTES: usize = 21;
const LAST_OFFSET_DELTA: usize = 23;
const BASE_TIMESTAMP: usize = 27;
const MAX_TIMESTAMP: usize = 35;
const PRODUCER_ID: usize = 43;
const PRODUCER_EPOCH: usize = 51;
const BASE_SEQUENCE: usize = 53;
const RECORD_COUNT: usize = 57;

const CODEC_BITS: u8 = 0b111;
const LOG_APPEND_TIME: u8 = 1 << 3;
const TRANSACTIONAL: u8 = 1 << 4;
const CONTROL: u8 = 1 << 5;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Header([u8; HEADER_BYTES]);

/// What an idempotent producer puts on a batch.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Stamp {
    pub producer: i64,
    pub epoch: i16,
    pub sequence: i32,
}

impl Stamp {
    /// Reads only the header of an unchecked batch.
    pub fn of(batch: &[u8]) -> Option<Stamp> {
        Header::parse(batch).ok()?.stamp()
    }

    /// Whether an unchecked batch claims to be part of a transaction.
    pub fn is_transactional(batch: &[u8]) -> bool {
        batch.get(ATTRIBUTES + 1).is_some_and(|flags| flags & TRANSACTIONAL != 0) && batch.get(MAGIC) == Some(&2)
    }

    pub fn life(self) -> Producer {
        Producer { id: self.producer, epoch: self.epoch }
    }
}

impl Header {
    /// Checks what can be checked without the records.
    pub fn parse(bytes: &[u8]) -> Result<Header, Rejected> {
        if bytes.get(MAGIC).is_some_and(|&magic| magic != 2) {
            return Err(Rejected::Invalid("its format is not magic 2"));
        }
        let header = Header(*bytes.first_chunk().ok_or(Rejected::Corrupt("it is shorter than a header"))?);
        if header.int(LENGTH) < (HEADER_BYTES - LEADER_EPOCH) as i32 {
            return Err(Rejected::Corrupt("its length leaves no room for its header"));
        }
        if header.int(LAST_OFFSET_DELTA) < 0 || header.base_offset().0.checked_add(header.span()).is_none() {
            return Err(Rejected::Invalid("its offsets are out of range"));
        }
        Ok(header)
    }

    /// An uncompressed batch from no producer, yet to be sealed.
    pub fn new(span: i32, timestamp: Timestamp) -> Header {
        let mut header = Header([0; HEADER_BYTES]);
        header.0[MAGIC] = 2;
        header.0[PRODUCER_ID..RECORD_COUNT].fill(0xff);
        header.put(LAST_OFFSET_DELTA, (span - 1).to_be_bytes());
        header.put(BASE_TIMESTAMP, timestamp.0.to_be_bytes());
        header.set_max_timestamp(timestamp);
        header
    }

    fn get<const N: usize>(&self, at: usize) -> [u8; N] {
        std::array::from_fn(|index| self.0[at + index])
    }

    fn put<const N: usize>(&mut self, at: usize, bytes: [u8; N]) {
        self.0[at..at + N].copy_from_slice(&bytes);
    }

    fn int(&self, at: usize) -> i32 {
        i32::from_be_bytes(self.get(at))
    }

    fn long(&self, at: usize) -> i64 {
        i64::from_be_bytes(self.get(at))
    }

    fn flags(&self) -> u8 {
        self.0[ATTRIBUTES + 1]
    }

    pub fn bytes(&self) -> &[u8] {
        &self.0
    }

    /// Of the whole batch.
    pub fn size(&self) -> u64 {
        self.int(LENGTH) as u64 + LEADER_EPOCH as u64
    }

    pub fn base_offset(&self) -> Offset {
        Offset(self.long(BASE_OFFSET))
    }

    /// How many offsets the batch takes. After compaction that is more than it has records.
    pub fn span(&self) -> i64 {
        i64::from(self.int(LAST_OFFSET_DELTA)) + 1
    }

    pub fn next_offset(&self) -> Offset {
        self.base_offset() + self.span()
    }

    pub fn leader_epoch(&self) -> LeaderEpoch {
        LeaderEpoch(self.int(LEADER_EPOCH))
    }

    pub fn base_timestamp(&self) -> Timestamp {
        Timestamp(self.long(BASE_TIMESTAMP))
    }

    pub fn max_timestamp(&self) -> Timestamp {
        Timestamp(self.long(MAX_TIMESTAMP))
    }

    pub fn log_append_time(&self) -> Option<Timestamp> {
        (self.flags() & LOG_APPEND_TIME != 0).then(|| self.max_timestamp())
    }

    pub fn record_count(&self) -> i32 {
        self.int(RECORD_COUNT)
    }

    pub fn codec(&self) -> Option<Codec> {
        Codec::from_id(self.flags() & CODEC_BITS)
    }

    pub fn is_transactional(&self) -> bool {
        self.flags() & TRANSACTIONAL != 0
    }

    pub fn is_control(&self) -> bool {
        self.flags() & CONTROL != 0
    }

    pub fn stamp(&self) -> Option<Stamp> {
        let (producer, epoch) = (self.long(PRODUCER_ID), i16::from_be_bytes(self.get(PRODUCER_EPOCH)));
        (producer >= 0).then(|| Stamp { producer, epoch, sequence: self.int(BASE_SEQUENCE) })
    }

    /// The producer whose transaction the records belong to. `None` for a marker.
    pub fn transaction(&self) -> Option<Producer> {
        (self.flags() & (TRANSACTIONAL | CONTROL) == TRANSACTIONAL).then(|| self.stamp())?.map(Stamp::life)
    }

    pub fn set_producer(&mut self, producer: Producer) {
        self.put(PRODUCER_ID, producer.id.to_be_bytes());
        self.put(PRODUCER_EPOCH, producer.epoch.to_be_bytes());
    }

    pub fn set_stamp(&mut self, stamp: Stamp) {
        self.set_producer(stamp.life());
        self.put(BASE_SEQUENCE, stamp.sequence.to_be_bytes());
    }

    pub fn set_transactional(&mut self, is_transactional: bool) {
        self.0[ATTRIBUTES + 1] = self.flags() & !TRANSACTIONAL | if is_transactional { TRANSACTIONAL } else { 0 };
    }

    pub fn set_control(&mut self) {
        self.0[ATTRIBUTES + 1] |= CONTROL;
    }

    /// Both fields lie outside the checksum.
    pub fn place(&mut self, base: Offset, epoch: LeaderEpoch) {
        self.put(BASE_OFFSET, base.0.to_be_bytes());
        self.put(LEADER_EPOCH, epoch.0.to_be_bytes());
    }

    pub fn set_max_timestamp(&mut self, timestamp: Timestamp) {
        self.put(MAX_TIMESTAMP, timestamp.0.to_be_bytes());
    }

    pub fn set_log_append_time(&mut self, time: Option<Timestamp>) {
        self.0[ATTRIBUTES + 1] &= !LOG_APPEND_TIME;
        if let Some(time) = time {
            self.0[ATTRIBUTES + 1] |= LOG_APPEND_TIME;
            self.set_max_timestamp(time);
        }
    }

    pub fn set_codec(&mut self, codec: Codec) {
        self.0[ATTRIBUTES + 1] = self.flags() & !CODEC_BITS | codec as u8;
    }

    pub fn set_record_count(&mut self, count: i32) {
        self.put(RECORD_COUNT, count.to_be_bytes());
    }

    /// Sets the length and the checksum.
    pub fn seal(&mut self, body: &[u8]) {
        self.put(LENGTH, ((HEADER_BYTES - LEADER_EPOCH + body.len()) as i32).to_be_bytes());
        self.put(CRC, crc32c::crc32c_append(crc32c::crc32c(&self.0[ATTRIBUTES..]), body).to_be_bytes());
    }

    /// `batch` is this header and its body.
    pub fn checksum_holds(&self, batch: &[u8]) -> bool {
        crc32c::crc32c(&batch[ATTRIBUTES..]).to_be_bytes() == self.get(CRC)
    }
}
