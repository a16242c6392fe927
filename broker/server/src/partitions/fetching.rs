//! What a consumer's fetch finds in one partition, on its leader or on a follower.

use std::sync::Arc;

use klamm_log::{Aborted, Read, Slice};
use klamm_types::{EpochEnd, LeaderEpoch, NodeId, Offset};

use super::partition::{Partition, Replica, Role};
use super::read::{Isolation, ReadError};
use super::readers::Bell;

pub struct Wanted<'a> {
    pub offset: Offset,
    pub current_epoch: Option<LeaderEpoch>,
    /// The epoch of the record before `offset`, as the client saw it.
    pub last_fetched_epoch: Option<LeaderEpoch>,
    pub isolation: Isolation,
    pub source: Source<'a>,
    pub max_bytes: usize,
    pub at_least_one: bool,
}

/// Which replicas may answer.
#[derive(Clone, Copy)]
pub enum Source<'a> {
    Leader,
    /// A follower that is in sync, too. The leader refers the client to one of `near`, if that has the offset.
    Replica {
        near: &'a [NodeId],
    },
}

pub struct Fetched {
    pub log_start: Offset,
    pub high_watermark: Offset,
    pub last_stable: Offset,
    pub content: Content,
}

pub enum Content {
    Nothing,
    Records(Records),
    /// Where the client's view parts from the log.
    Diverged(EpochEnd),
    /// The client should ask this follower.
    Nearer(NodeId),
}

pub struct Records {
    pub slice: Slice,
    pub is_recent: bool,
    /// For a reader of committed records only, which must skip these transactions.
    pub aborted: Vec<Aborted>,
    /// A limit or a segment's end cut the answer short.
    pub has_more: bool,
}

impl Fetched {
    pub fn size(&self) -> usize {
        if let Content::Records(records) = &self.content { records.slice.len } else { 0 }
    }

    /// Whether waiting would not improve the answer.
    pub fn is_final(&self) -> bool {
        match &self.content {
            Content::Nothing => false,
            Content::Records(records) => records.has_more,
            Content::Diverged(_) | Content::Nearer(_) => true,
        }
    }
}

impl Replica {
    /// What the client is told in place of records, if anything.
    fn objection(&self, wanted: &Wanted) -> Result<Option<Content>, ReadError> {
        let epoch = match wanted.source {
            Source::Leader => self.leading_in(wanted.current_epoch)?.epoch(),
            Source::Replica { .. } => self.serving_in(wanted.current_epoch)?,
        };
        let (start, end) = (self.log.start_offset(), self.log.end_offset());
        let rules = if let Role::Leading(leading) = &self.role { Some(&leading.rules) } else { None };
        // A follower cannot judge what lies beyond its end: the leader may well have it.
        let can_judge = wanted.offset >= start && (rules.is_some() || wanted.offset <= end);
        if let Some(last) = wanted.last_fetched_epoch.filter(|_| can_judge) {
            let shared = self.end_of_epoch(last, epoch).ok_or(ReadError::OutOfRange)?;
            if shared.epoch < last || shared.end < wanted.offset {
                return Ok(Some(Content::Diverged(shared)));
            }
        }
        if !(start..=end).contains(&wanted.offset) {
            return Err(ReadError::OutOfRange);
        }
        let (Some(rules), Source::Replica { near }) = (rules, wanted.source) else { return Ok(None) };
        Ok(rules.best_reader_among(near, wanted.offset).map(Content::Nearer))
    }
}

impl Partition {
    /// `bell` rings when another look may find something else.
    pub async fn fetch(self: &Arc<Self>, wanted: &Wanted<'_>, bell: Option<&Arc<Bell>>) -> Result<Fetched, ReadError> {
        let (mut fetched, read, mut aborted, upto, is_recent) = self.reading(|replica| {
            let objection = replica.objection(wanted)?;
            bell.into_iter().for_each(|bell| replica.readers.hang(bell));
            // All under one lock, or records beyond the last stable offset that is reported could be read.
            let upto = replica.readable_to(wanted.isolation);
            let read = match objection {
                Some(_) => Ok(Read::Empty),
                None => replica.log.read(wanted.offset, upto, wanted.max_bytes, wanted.at_least_one),
            };
            let aborted = match (&read, wanted.isolation) {
                (Ok(read), Isolation::Committed) => replica.log.aborted_in(read, wanted.offset),
                _ => Vec::new(),
            };
            let fetched = Fetched {
                log_start: replica.log.start_offset(),
                high_watermark: replica.high_watermark,
                last_stable: replica.readable_to(Isolation::Committed),
                content: objection.unwrap_or(Content::Nothing),
            };
            Ok((fetched, read, aborted, upto, replica.is_recent(wanted.offset)))
        })?;
        if let Some(slice) = self.find(read).await? {
            aborted.retain(|transaction| transaction.first < slice.next_offset);
            let has_more = slice.next_offset < upto;
            fetched.content = Content::Records(Records { slice, is_recent, aborted, has_more });
        }
        Ok(fetched)
    }
}
