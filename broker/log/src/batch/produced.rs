//! The checks on a batch that a client sent.

use std::time::Duration;

use bytes::Bytes;
use klamm_types::Timestamp;

use super::{Batch, Codec, Header, NO_TIMESTAMP, records};
use crate::{LogConfig, Rejected};

const MIN_EXPANSION_LIMIT: usize = 64 << 20;
/// Starting a decoder costs about as much as this many bytes of its output.
const LEAST_EXPANSION: usize = 1 << 10;

impl Batch {
    /// Checks the one batch in `bytes`. The records are copied only if the topic wants another codec.
    pub fn from_producer(bytes: Bytes, config: &LogConfig, now: Timestamp) -> Result<Batch, Rejected> {
        let max = bytes.len().saturating_mul(16).clamp(MIN_EXPANSION_LIMIT, super::MAX_PLAIN_BYTES);
        Batch::check(bytes, config, now, max.min(config.max_expanded_bytes)).map(|(batch, _)| batch)
    }

    /// Like [`Batch::from_producer`], unless that would have to compress, or to decompress more than is left of `room`.
    pub fn from_producer_if_quick(
        bytes: &Bytes,
        config: &LogConfig,
        now: Timestamp,
        room: &mut usize,
    ) -> Option<Result<Batch, Rejected>> {
        let codec = Header::parse(bytes).ok().and_then(|header| header.codec()).unwrap_or(Codec::None);
        if config.compression.is_some_and(|wanted| wanted != codec && wanted != Codec::None) {
            return None;
        }
        if codec == Codec::None {
            return Some(Batch::from_producer(bytes.clone(), config, now));
        }
        let max = config.max_expanded_bytes.min(*room);
        let checked = (bytes.len() <= max).then(|| Batch::check(bytes.clone(), config, now, max))?;
        // A batch that fails may have used it all.
        *room = checked.as_ref().map_or(0, |&(_, expanded)| room.saturating_sub(expanded.max(LEAST_EXPANSION)));
        (!matches!(checked, Err(Rejected::ExpandsTooFar { .. }))).then(|| checked.map(|(batch, _)| batch))
    }

    /// Also returns the size of the records, decompressed.
    fn check(mut bytes: Bytes, config: &LogConfig, now: Timestamp, max: usize) -> Result<(Batch, usize), Rejected> {
        if bytes.is_empty() {
            return Err(Rejected::Invalid("no batch was sent"));
        }
        check_size(bytes.len(), config)?;
        let sent = Batch::take(&mut bytes)?;
        if !bytes.is_empty() {
            return Err(Rejected::Invalid("a request may hold only one batch for each partition"));
        }
        check_header(&sent.header)?;

        let (codec, mut header, mut expanded) = (sent.codec(), sent.header, 0);
        let recompressed = codec.with_plain(&sent.body, max, |plain| {
            expanded = plain.len();
            header.set_max_timestamp(check_records(&sent.header, plain, config, now)?);
            let wanted = config.compression.filter(|&wanted| wanted != codec);
            Ok(wanted.inspect(|&wanted| header.set_codec(wanted)).map(|wanted| wanted.compress(plain, config.levels)))
        })?;
        header.set_log_append_time(config.log_append_time.then_some(now));
        if header == sent.header {
            return Ok((sent, expanded));
        }
        let batch = Batch::seal(header, recompressed.map_or(sent.body, Bytes::from));
        check_size(batch.size(), config).map(|()| (batch, expanded))
    }
}

fn check_size(size: usize, config: &LogConfig) -> Result<(), Rejected> {
    let max = config.max_message_bytes;
    if size > max { Err(Rejected::TooLarge { size, max }) } else { Ok(()) }
}

fn check_header(header: &Header) -> Result<(), Rejected> {
    let why = if header.is_control() {
        "clients may not write control batches"
    } else if header.is_transactional() && header.stamp().is_none() {
        "it is transactional, and has no producer id"
    } else if header.record_count() <= 0 {
        "it has no records"
    } else if header.span() != i64::from(header.record_count()) {
        "its last offset delta does not match its record count"
    } else if header.stamp().is_some_and(|stamp| stamp.sequence < 0 || stamp.epoch < 0) {
        "it has a producer id, but a negative sequence or epoch"
    } else {
        return Ok(());
    };
    Err(Rejected::Invalid(why))
}

/// Returns the greatest timestamp, which some clients leave out of the header.
fn check_records(header: &Header, plain: &[u8], config: &LogConfig, now: Timestamp) -> Result<Timestamp, Rejected> {
    let (base, mut index, mut latest) = (header.base_timestamp().0, 0, NO_TIMESTAMP);
    let is_compressed = header.codec() != Some(Codec::None);
    let millis = |limit: Option<Duration>| limit.filter(|_| !config.log_append_time).map(|it| it.as_millis() as i64);
    let oldest = Timestamp(millis(config.timestamp_before_max).map_or(i64::MIN, |limit| now.0.saturating_sub(limit)));
    let newest = Timestamp(millis(config.timestamp_after_max).map_or(i64::MAX, |limit| now.0.saturating_add(limit)));
    records::visit(plain, header.record_count(), |record| {
        if is_compressed && record.body_bytes > config.max_decompressed_record_bytes {
            return Err(Rejected::Invalid("a record decompresses to more than max.decompressed.message.bytes"));
        }
        if record.offset_delta != i64::from(index) {
            return Err(Rejected::Invalid("its records' offset deltas do not count up from 0"));
        }
        if config.compact && record.key.is_none() {
            return Err(Rejected::Record { index, why: "a compacted topic takes no record without a key" });
        }
        let timestamp = Timestamp(base.wrapping_add(record.timestamp_delta));
        if !(oldest..=newest).contains(&timestamp) && timestamp != NO_TIMESTAMP {
            let setting =
                if timestamp < now { "message.timestamp.before.max.ms" } else { "message.timestamp.after.max.ms" };
            return Err(Rejected::Timestamp { index, timestamp, now, setting });
        }
        (index, latest) = (index + 1, latest.max(timestamp));
        Ok(())
    })?;
    Ok(if config.log_append_time { now } else { latest })
}
