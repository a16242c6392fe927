//! Random operations, with jobs that run and finish late, on a disk that fills, fails and loses power at any step.
//! `KLAMM_LOG_SEEDS` picks the range of seeds.

use std::collections::BTreeMap;

use klamm_log::{Done, Job, LogConfig, LogError, Record};
use klamm_types::{LeaderEpoch, Offset};

use crate::harness::*;

/// Every record that a log would hold if nothing were compacted or expired.
#[derive(Clone, Default)]
struct History {
    start: Offset,
    records: Vec<(Record, LeaderEpoch)>,
    /// Only a record below this may displace an earlier one.
    committed: Offset,
}

impl History {
    fn end(&self) -> Offset {
        self.start + self.records.len() as i64
    }

    fn cut(&mut self, end: Offset) {
        self.start = self.start.min(end);
        self.records.truncate((end - self.start) as usize);
    }

    /// Whether `node` holds a stretch of this history, lacking only what compaction may take.
    fn explains(&self, node: &Node, held: &BTreeMap<Offset, Record>) -> bool {
        let (start, end) = (node.log.start_offset(), node.log.end_offset());
        if start == end || start < self.start || end > self.end() {
            return start == end;
        }
        // Without a checkpoint, nothing tells the epoch of a gap at the very start.
        let first_batch = node.batches()[0].base_offset();
        self.records.iter().filter(|(record, _)| (start..end).contains(&record.offset)).all(|(record, epoch)| {
            let is_same_key = |(later, _): &(Record, _)| {
                (record.offset + 1..self.committed).contains(&later.offset) && later.key == record.key
            };
            let is_spent = node.config.compact && self.records.iter().any(is_same_key);
            held.get(&record.offset).map_or(is_spent, |held| held == record)
                && (record.offset < first_batch || node.log.epoch_at(record.offset) == Some(*epoch))
        })
    }
}

struct Run {
    dice: Dice,
    node: Node,
    history: History,
    /// What a power loss may bring back, since the truncations that ended them may be unsynced.
    earlier: Vec<History>,
    /// With the writes that met a full disk. A power loss may bring one back, until its offsets go to another.
    undone: Vec<History>,
    /// The records that must survive a power loss end here.
    durable: Offset,
    /// Nothing above this has been offered for deletion.
    expendable: Offset,
    high_watermark: Offset,
    epoch: i32,
    written: usize,
    padding: String,
    jobs: Vec<Job>,
    done: Vec<Done>,
    trace: Vec<(usize, [i64; 3])>,
    seed: u64,
}

impl Drop for Run {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let last = &self.trace[self.trace.len().saturating_sub(60)..];
            println!("seed {}; the last actions, each with [start, synced, end] before it:\n{last:?}", self.seed);
        }
    }
}

impl Run {
    fn new(seed: u64) -> Run {
        let mut dice = Dice(seed);
        let scale = if seed % 50 == 49 { 1000 } else { 1 };
        let config = LogConfig {
            compact: seed.is_multiple_of(2),
            min_cleanable_ratio: 0.0,
            retention_bytes: [None, Some(0), Some(1500 * scale)][dice.below(3)],
            ..segments_of([200, 700][dice.below(2)] * scale)
        };
        Run {
            dice,
            node: Node::new(config),
            history: History::default(),
            earlier: Vec::new(),
            undone: Vec::new(),
            durable: Offset(0),
            expendable: Offset(0),
            high_watermark: Offset(0),
            epoch: 0,
            written: 0,
            padding: " ".repeat(40 * scale as usize),
            jobs: Vec::new(),
            done: Vec::new(),
            trace: Vec::new(),
            seed,
        }
    }

    fn append(&mut self) -> Result<(), LogError> {
        self.epoch += i32::from(self.dice.below(8) == 0);
        let (epoch, mut batches) = (LeaderEpoch(self.epoch), Vec::new());
        for _ in 0..=self.dice.below(2) {
            let mut sent = Sent::default();
            for _ in 0..=self.dice.below(3) / 2 {
                self.written += 1;
                let value = format!("{:05}{}", self.written, self.padding);
                sent = sent.record(Some(&self.dice.below(5).to_string()), Some(&value), 0);
            }
            batches.push(sent.batch());
        }
        let appended = self.node.log.append_as_leader(&mut batches, epoch, NOW);
        let mut longer = self.history.clone();
        longer.records.extend(batches.iter().flat_map(|batch| batch.records().unwrap()).map(|record| (record, epoch)));
        match appended {
            Ok(_) => (self.history, self.undone) = (longer, Vec::new()),
            Err(LogError::Io { .. }) => self.earlier.push(longer),
            Err(_) => self.undone.push(longer),
        }
        appended.map(drop)
    }

    fn truncate(&mut self) -> Result<(), LogError> {
        let end = self.node.log.end_offset();
        let low = self.high_watermark.max(end + -[2, 30][self.dice.below(2)]);
        let offset = self.dice.between(low, end);
        self.earlier.push(self.history.clone());
        self.durable = self.durable.min(offset + -1);
        if offset <= self.node.log.start_offset() + 1 {
            self.durable = Offset(0);
        }
        self.node.log.truncate_to(offset)?;
        assert!((offset + -1..=offset).contains(&self.node.log.end_offset()));
        self.history.cut(self.node.log.end_offset());
        Ok(())
    }

    fn reset(&mut self) -> Result<(), LogError> {
        let start = self.dice.between(Offset(0), self.node.log.end_offset() + 5);
        self.earlier.push(std::mem::replace(&mut self.history, History { start, ..History::default() }));
        (self.durable, self.high_watermark, self.expendable) = (Offset(0), start, self.expendable.max(start));
        self.node.log.reset_to(start)
    }

    fn commit(&mut self) -> Offset {
        let committed = self.dice.between(self.high_watermark, self.node.log.end_offset());
        let mut ends = self.node.batches_from(self.high_watermark).into_iter().map(|batch| batch.next_offset());
        self.high_watermark = ends.rfind(|&end| end <= committed).unwrap_or(self.high_watermark);
        for history in self.earlier.iter_mut().chain(&mut self.undone).chain([&mut self.history]) {
            history.committed = history.committed.max(self.high_watermark);
        }
        self.high_watermark
    }

    fn step(&mut self) -> Result<(), LogError> {
        let (action, log) = (self.dice.below(100), &self.node.log);
        self.trace.push((action, [log.start_offset(), log.synced_offset(), log.end_offset()].map(|it| it.0)));
        match action {
            0..30 => self.append()?,
            30..36 => self.truncate()?,
            36 => self.reset()?,
            37..42 => self.jobs.extend(self.node.log.flush()),
            42..48 => self.jobs.extend(self.node.log.background_flush(NOW)),
            48..52 => {
                let committed = self.commit();
                self.jobs.extend(self.node.log.retention(committed, NOW));
                assert!(self.node.log.start_offset() <= committed);
                self.expendable = self.expendable.max(self.node.log.start_offset());
            }
            52..58 => {
                let committed = self.commit();
                self.jobs.extend(self.node.log.compaction(committed, END, NOW));
            }
            58..60 => self.jobs.extend(self.node.log.scrub(self.high_watermark, 1)),
            60..78 if !self.jobs.is_empty() => {
                let job = self.jobs.swap_remove(self.dice.below(self.jobs.len()));
                self.done.push(job.run());
            }
            78..94 if !self.done.is_empty() => {
                let done = self.done.swap_remove(self.dice.below(self.done.len()));
                self.jobs.extend(self.node.log.finish(done)?);
                self.durable = self.node.log.synced_offset();
            }
            94 => self.node.disk.set_capacity(Some(self.node.disk.used() + self.dice.below(400) as u64)),
            95 => self.node.disk.set_capacity(None),
            96..98 => self.node.disk.fail_after(self.dice.below(20) as u64),
            98 => self.restart(),
            _ => {}
        }
        assert_eq!(self.node.log.damage(), None);
        Ok(())
    }

    fn held(&self) -> BTreeMap<Offset, Record> {
        self.node.records().into_iter().map(|record| (record.offset, record)).collect()
    }

    fn restart(&mut self) {
        let disk = self.node.disk.clone();
        disk.set_capacity(None);
        let (is_clean, loses_power) = (self.dice.below(5) == 0, self.dice.below(3) > 0);
        let is_clean = is_clean && self.node.dir.shut_down(self.node.log.final_flush(), None).is_ok();
        if is_clean {
            (self.durable, self.earlier) = (self.history.end(), Vec::new());
        }
        // The jobs of a process that has ended can do nothing, not even tidy up.
        self.node.log.close();
        (self.jobs, self.done) = (Vec::new(), Vec::new());
        self.node = loop {
            if loses_power {
                disk.lose_power(self.dice.below(1 << 30) as u64)
            } else {
                disk.end_process()
            }
            let crashes_again = self.dice.below(3) == 0;
            if crashes_again {
                disk.fail_after(self.dice.below(8) as u64);
            }
            match Node::start(disk.clone(), self.node.config.clone()) {
                Ok(node) => break node,
                Err(error) => assert!(crashes_again && error.to_string().contains("injected"), "{error}"),
            }
        };
        disk.heal();
        self.adopt_recovered();
    }

    fn adopt_recovered(&mut self) {
        let (start, end, held) = (self.node.log.start_offset(), self.node.log.end_offset(), self.held());
        assert!(end >= self.durable || self.durable <= self.history.start, "ends at {end}, synced to {}", self.durable);
        assert!(start <= self.expendable, "starts at {start}, above {}", self.expendable);
        self.earlier.append(&mut self.undone);
        let found =
            [&self.history].into_iter().chain(self.earlier.iter().rev()).find(|it| it.explains(&self.node, &held));
        let mut history = found.expect("the log never was").clone();
        let is_durable = |(record, _): &&(Record, _)| (start..self.durable).contains(&record.offset);
        let mut durable = self.history.records.iter().filter(is_durable);
        assert!(durable.all(|(record, _)| held.get(&record.offset).is_none_or(|held| held == record)));
        if self.node.config.compact && end < history.committed {
            // A reset was interrupted, and the leader asks for it again.
            self.node.log.reset_to(end).unwrap();
        }
        let start = self.node.log.start_offset();
        if start == end {
            history = History { start: end, ..History::default() };
        }
        history.cut(end);
        (self.history, self.earlier, self.durable, self.expendable) = (history, Vec::new(), end, start);
        self.high_watermark = if self.node.config.compact { end } else { start };
    }
}

#[test]
fn a_log_is_always_a_stretch_of_what_was_written_and_holds_all_that_was_synced() {
    let seeds = std::env::var("KLAMM_LOG_SEEDS").unwrap_or("0..200".into());
    let (first, end) = seeds.split_once("..").expect("KLAMM_LOG_SEEDS is a range, such as 0..200");
    for seed in first.parse().unwrap()..end.parse().unwrap() {
        let mut run = Run::new(seed);
        for step in 0..400 {
            match run.step() {
                Ok(()) | Err(LogError::Full { .. }) => {}
                Err(LogError::Io { .. }) => run.restart(),
                Err(error) => panic!("{error}"),
            }
            if step % 25 == 0 {
                assert!(run.node.log.end_offset() == run.history.end() && run.history.explains(&run.node, &run.held()));
            }
        }
        run.restart();
    }
}
