//! Finds batches that have rotted on the device, and replaces them with a replica's copy.

use std::io::IoSlice;
use std::sync::Arc;

use klamm_types::{LeaderEpoch, Offset};
use tracing::{error, info};

use super::job::Work;
use super::ledger::Ledger;
use super::{Job, Log};
use crate::Batch;
use crate::epochs::Epochs;
use crate::error::{At, LogError, Result};
use crate::folder::Folder;
use crate::segment::{Boundary, Chunk, Draft, SegmentFile, View, until_corrupt};

/// Any beyond these are found again by the next round.
const REMEMBERED_WOUNDS: usize = 64;

/// Offsets among which a batch is corrupt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Damage {
    pub from: Offset,
    pub to: Offset,
}

#[derive(Clone, Debug)]
pub(super) struct Wound {
    segment: Arc<SegmentFile>,
    start: Boundary,
    end: Boundary,
}

impl Wound {
    fn is(&self, other: &Wound) -> bool {
        Arc::ptr_eq(&self.segment, &other.segment) && self.start == other.start
    }
}

pub(super) struct Scrub {
    segment: View,
    from: Offset,
    upto: Offset,
    /// The last place at or below `upto` that is known without reading the file.
    known_end: Boundary,
    budget: u64,
    epochs: Epochs,
}

pub(super) struct Scrubbed {
    reached: Offset,
    wound: Option<Wound>,
}

impl Scrub {
    pub fn run(self) -> Result<Scrubbed> {
        let is_wanted = |chunk: &Chunk| chunk.end.offset > self.from;
        let end = self.committed_end()?;
        let chunks: Vec<Chunk> = self.segment.with_index(|index| index.chunks(end).filter(is_wanted).collect())?;
        for chunk in &chunks {
            let reached = chunk.end.offset;
            match self.segment.scan(chunk.start, chunk.end).verify(&self.epochs) {
                Err(error @ LogError::Corrupt { .. }) => {
                    error!(%error, "found a corrupt record batch");
                    let wound = Wound { segment: self.segment.source.clone(), start: chunk.start, end: chunk.end };
                    return Ok(Scrubbed { reached, wound: Some(wound) });
                }
                verified => verified?,
            }
            if chunk.end.position - chunks[0].start.position >= self.budget {
                return Ok(Scrubbed { reached, wound: None });
            }
        }
        Ok(Scrubbed { reached: self.segment.summary.end.offset, wound: None })
    }

    /// Where `upto` lies in the file. The chunk around it is checked that far: its damage may be the very thing that
    /// keeps a follower, and so the high watermark, from going further.
    fn committed_end(&self) -> Result<Boundary> {
        let mut scanner = self.segment.scan(self.known_end, self.segment.summary.end);
        while scanner.at().offset < self.upto && until_corrupt(scanner.next_header())?.is_some() {}
        Ok(if scanner.at().offset == self.upto { scanner.at() } else { self.known_end })
    }
}

pub(super) struct Patch {
    segment: View,
    wound: Wound,
    /// `None` if the copy has been written over the wound, and only needs a sync.
    rewrite: Option<(Vec<Batch>, LeaderEpoch)>,
    exclusive: Arc<()>,
}

pub(super) struct Patched {
    draft: Option<Box<Draft>>,
    wound: Wound,
    _exclusive: Arc<()>,
}

impl Patch {
    pub fn run(self, folder: &Arc<Folder>, ledger: &Ledger) -> Result<Patched> {
        let draft = match &self.rewrite {
            Some((copy, epoch)) => Some(Box::new(self.draft(folder, copy, *epoch)?)),
            None => ledger.lock().and_then(|_turn| folder.sync(&*self.segment.file)).map(|()| None)?,
        };
        Ok(Patched { draft, wound: self.wound, _exclusive: self.exclusive })
    }

    fn draft(&self, folder: &Arc<Folder>, copy: &[Batch], epoch: LeaderEpoch) -> Result<Draft> {
        let summary = self.segment.summary;
        let mut draft = Draft::create(folder, summary.base)?;
        self.keep(&mut draft, summary.start(), self.wound.start)?;
        copy.iter().try_for_each(|batch| draft.push(batch))?;
        self.keep(&mut draft, self.wound.end, summary.end)?;
        draft.pad_to(summary.end.offset, epoch)?;
        draft.complete(&summary).map(|()| draft)
    }

    /// Copies by header alone, so that a second wound in the segment waits for its own repair.
    fn keep(&self, draft: &mut Draft, start: Boundary, end: Boundary) -> Result<()> {
        let mut scanner = self.segment.scan(start, end);
        while let Some(header) = until_corrupt(scanner.next_header())? {
            let mut bytes = vec![0; header.size() as usize];
            self.segment
                .file
                .read_at(&mut bytes, scanner.at().position - header.size())
                .at(&self.segment.source.path())?;
            draft.push_bytes(&header, &bytes[header.bytes().len()..])?;
        }
        if scanner.at() == end { Ok(()) } else { Err(scanner.corrupt("a second damaged header prevents the repair")) }
    }
}

impl Log {
    /// Checks about `budget` more bytes below `high_watermark`, starting wherever a reader last met trouble.
    /// `None` marks the end of a round, and the next call starts another.
    pub fn scrub(&mut self, high_watermark: Offset, budget: u64) -> Option<Job> {
        let suspect = self.folder.suspect.lock().take();
        let from = suspect.unwrap_or(self.state.scrubbed_to).max(self.start_offset());
        let segment =
            Some(&self.segments[self.segment_of(from)]).filter(|_| from < high_watermark.min(self.end_offset()));
        let view = segment.map(|segment| segment.view().inspect_err(|error| error!(%error, "cannot scrub a segment")));
        let Some(Ok(segment)) = view else {
            self.state.scrubbed_to = Offset(0);
            return None;
        };
        let known_end = self.segments[self.segment_of(from)].last_known(|at| at.offset <= high_watermark)?;
        let epochs = self.state.epochs.clone();
        Some(self.job(Work::Scrub(Scrub { segment, from, upto: high_watermark, known_end, budget, epochs })))
    }

    /// Makes the next scrub start at `offset`.
    pub fn suspect(&self, offset: Offset) {
        *self.folder.suspect.lock() = Some(offset);
    }

    pub(super) fn apply_scrub(&mut self, scrubbed: Scrubbed) {
        self.state.scrubbed_to = scrubbed.reached;
        let mut wounds = std::mem::take(&mut self.wounds);
        wounds.retain(|wound| {
            self.damage_of(wound).is_some() && !scrubbed.wound.as_ref().is_some_and(|new| new.is(wound))
        });
        wounds.extend(scrubbed.wound);
        wounds.truncate(REMEMBERED_WOUNDS);
        self.wounds = wounds;
    }

    /// The first thing that a scrub has found and no repair has yet replaced.
    pub fn damage(&self) -> Option<Damage> {
        self.wounds.iter().find_map(|wound| self.damage_of(wound))
    }

    fn damage_of(&self, Wound { segment, start, end }: &Wound) -> Option<Damage> {
        let damage = Damage { from: start.offset.max(self.start_offset()), to: end.offset };
        let is_live = Arc::ptr_eq(segment, &self.segments[self.segment_of(start.offset)].file);
        (is_live && damage.from < damage.to).then_some(damage)
    }

    /// Replaces the damage. `copy` is a replica's log from the batch that holds `from` to at least `to`.
    /// If [`Log::damage`] is still there after the job, or there is no job, try again after the next background flush.
    pub fn repair(&mut self, copy: &[Batch]) -> Result<Option<Job>> {
        let first = self.wounds.iter().find_map(|wound| Some((self.damage_of(wound)?, wound.clone())));
        let (Some((damage, wound)), false) = (first, self.is_rewriting()) else {
            return Ok(None);
        };
        let copy = self.check_copy(copy, damage, &wound)?;
        let segment = self.segments[self.segment_of(wound.start.offset)].view()?;
        let size: u64 = copy.iter().map(|batch| batch.size() as u64).sum();
        let end =
            copy.last().map(|last| Boundary { offset: last.next_offset(), position: wound.start.position + size });
        // Where replicas compact, equal sizes do not prove that the batches lie at the same positions.
        let rewrite = if end == Some(wound.end) && !self.may_have_gaps() {
            let parts = copy.iter().map(Batch::parts).flat_map(|(header, body)| [header, body]);
            let mut parts: Vec<IoSlice<'_>> = parts.map(IoSlice::new).collect();
            segment.file.write_at(&mut parts, wound.start.position).at(self.path())?;
            None
        } else if segment.summary.end.offset <= self.rewritable_to()
            && segment.summary.base < self.active().summary.base
        {
            Some((copy, self.epoch_at(damage.to + -1).unwrap_or_default()))
        } else {
            self.durability.want_checkpoint();
            return if segment.summary.base == self.active().summary.base {
                self.roll().map(|()| None)
            } else {
                Ok(None)
            };
        };
        Ok(Some(self.job(Work::Patch(Patch { segment, wound, rewrite, exclusive: self.rewriting.clone() }))))
    }

    fn may_have_gaps(&self) -> bool {
        self.config.compact || self.state.compaction.compacted_to() > self.start_offset()
    }

    /// Returns the batches that lie within the wound.
    fn check_copy(&self, copy: &[Batch], damage: Damage, wound: &Wound) -> Result<Vec<Batch>> {
        let is_within = |it: &&Batch| it.base_offset() >= wound.start.offset && it.next_offset() <= damage.to;
        let within: Vec<Batch> = copy.iter().filter(is_within).cloned().collect();
        let is_whole = within.first().is_some_and(|first| first.base_offset() <= damage.from)
            && within.last().is_some_and(|last| last.next_offset() == damage.to)
            && within.windows(2).all(|pair| pair[0].next_offset() == pair[1].base_offset());
        let reaches = copy.last().is_some_and(|last| last.next_offset() >= damage.to);
        let why = if !(is_whole || (reaches && self.may_have_gaps())) {
            "does not cover them"
        } else if !within.windows(2).all(|pair| pair[0].next_offset() <= pair[1].base_offset()) {
            "is out of order"
        } else if !within.iter().all(|batch| self.state.epochs.agrees_with(batch)) {
            "has other leader epochs"
        } else {
            return Ok(within);
        };
        Err(LogError::corrupt(
            self.path(),
            format!("offsets {} to {} are damaged, and the copy {why}", damage.from, damage.to),
        ))
    }

    pub(super) fn apply_patch(&mut self, patched: Patched) -> Result<Option<Job>> {
        let Some(Damage { from, to }) = self.damage_of(&patched.wound) else { return Ok(None) };
        let replaced = match patched.draft {
            Some(draft) => {
                // The copy may hold records that this replica had already compacted away.
                self.state.compaction.truncate(from);
                self.replace(*draft, &patched.wound.segment, 1)?
            }
            None => None,
        };
        self.wounds.retain(|wound| !wound.is(&patched.wound));
        info!(path = %self.path().display(), from = from.0, to = to.0, "repaired from a replica");
        Ok(replaced.is_some().then(|| self.job(Work::Settle(replaced))))
    }
}
