//! Slow work, handed out by a log and handed back to it.

use std::sync::Arc;

use super::Log;
use super::compact::{Cleaned, Pass};
use super::flush::{Flush, Flushed};
use super::ledger::Ledger;
use super::repair::{Patch, Patched, Scrub, Scrubbed};
use crate::error::Result;
use crate::folder::{Folder, Generation};

/// Run it where blocking does no harm, and give the result to [`Log::finish`]. Dropping it instead is safe.
#[must_use]
pub struct Job {
    pub(super) folder: Arc<Folder>,
    pub(super) ledger: Arc<Ledger>,
    pub(super) generation: Generation,
    pub(super) work: Box<Work>,
}

pub(super) enum Work {
    Flush(Flush),
    Delete,
    Compact(Pass),
    Scrub(Scrub),
    Patch(Patch),
    /// Makes a replacement durable, and closes the file that it replaced.
    Settle(Option<Arc<dyn klamm_disk::File>>),
}

#[must_use]
pub struct Done {
    folder: Arc<Folder>,
    generation: Generation,
    outcome: Box<Result<Outcome>>,
}

enum Outcome {
    Nothing,
    Flushed(Flushed),
    Cleaned(Cleaned),
    Scrubbed(Scrubbed),
    Patched(Patched),
}

impl Job {
    pub fn run(self) -> Done {
        let Job { folder, ledger, generation, work } = self;
        let is_current = || folder.generation() == generation;
        let outcome = match *work {
            _ if !is_current() => Ok(Outcome::Nothing),
            Work::Flush(flush) => flush.run(&folder, &ledger, is_current).map(Outcome::Flushed),
            Work::Delete => ledger.delete_doomed().map(|()| Outcome::Nothing),
            Work::Compact(pass) => pass.run(&folder, &ledger).map(Outcome::Cleaned),
            Work::Scrub(scrub) => scrub.run().map(Outcome::Scrubbed),
            Work::Patch(patch) => patch.run(&folder, &ledger).map(Outcome::Patched),
            Work::Settle(_replaced) => folder.sync_names().map(|()| Outcome::Nothing),
        };
        Done { folder, generation, outcome: Box::new(outcome) }
    }
}

impl Log {
    pub(super) fn job(&self, work: Work) -> Job {
        let (folder, ledger) = (self.folder.clone(), self.ledger.clone());
        Job { generation: folder.generation(), folder, ledger, work: Box::new(work) }
    }

    /// Applies a job's result, and returns the job that continues it. A result that a truncation has overtaken is
    /// dropped.
    pub fn finish(&mut self, done: Done) -> Result<Option<Job>> {
        if !Arc::ptr_eq(&done.folder, &self.folder) || done.generation != self.folder.generation() {
            return self.folder.check().map(|()| None);
        }
        let outcome = (*done.outcome)?;
        self.folder.check()?;
        match outcome {
            Outcome::Nothing => {}
            Outcome::Flushed(flushed) => self.durability.apply(flushed),
            Outcome::Scrubbed(scrubbed) => self.apply_scrub(scrubbed),
            Outcome::Cleaned(cleaned) => return self.apply_cleaning(cleaned),
            Outcome::Patched(patched) => return self.apply_patch(patched),
        }
        Ok(None)
    }

    /// Runs a job and all that follow from it, for a caller that may block.
    pub fn complete(&mut self, mut job: Option<Job>) -> Result<()> {
        while let Some(next) = job {
            job = self.finish(next.run())?;
        }
        Ok(())
    }
}
