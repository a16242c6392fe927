//! Runs many seeds on every core, and sums up what they did.

use std::fmt;
use std::num::NonZero;
use std::ops::Range;

use parking_lot::Mutex;

use super::nemesis::{Fault, Tally};
use super::run;
use crate::cluster::Run;

const DEFAULT_SEEDS: Range<u64> = 0..200;
/// More would only bury the first.
const MAX_FAILURES: usize = 20;

#[derive(Default)]
struct Totals {
    runs: usize,
    millis: u64,
    messages: u64,
    jobs: u64,
    acknowledged: usize,
    read: usize,
    commits: usize,
    transactions: usize,
    aborted: usize,
    at_risk: usize,
    excused: usize,
    faults: Tally,
    failed: Vec<u64>,
}

impl Totals {
    fn add(&mut self, seed: u64, (run, tally): (Run, Tally)) {
        self.runs += 1;
        self.millis += run.duration;
        self.messages += run.messages;
        self.jobs += run.jobs;
        self.acknowledged += run.report.acknowledged;
        self.read += run.report.read;
        self.commits += run.report.commits;
        self.transactions += run.report.transactions;
        self.aborted += run.report.aborted;
        self.at_risk += run.report.at_risk;
        self.excused += run.report.excused;
        tally.into_iter().for_each(|(fault, count)| *self.faults.entry(fault).or_default() += count);
        if !run.failures.is_empty() {
            println!("seed {seed} failed: {}", run.failures.join("\n  "));
            self.failed.push(seed);
        }
    }
}

impl fmt::Display for Totals {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Totals { runs, messages, jobs, acknowledged, read, commits, at_risk, excused, faults, .. } = self;
        writeln!(f, "{runs} seeds, {} simulated seconds, {messages} messages, {jobs} disk jobs", self.millis / 1000)?;
        writeln!(f, "{acknowledged} writes acknowledged, {read} records read, {commits} offsets committed")?;
        writeln!(f, "{} transactions committed, and {} aborted", self.transactions, self.aborted)?;
        writeln!(f, "{at_risk} of the writes met faults beyond the promise, and {excused} of those were lost")?;
        write!(f, "{} faults: {faults:?}", faults.values().sum::<u64>())
    }
}

/// `KLAMM_SEEDS` is one seed, or a range such as `0..10000`.
fn chosen_seeds() -> Range<u64> {
    let Ok(text) = std::env::var("KLAMM_SEEDS") else { return DEFAULT_SEEDS };
    let number = |text: &str| text.parse().expect("KLAMM_SEEDS is a number, or a range such as 0..10000");
    match text.split_once("..") {
        Some((first, end)) => number(first)..number(end),
        None => number(&text)..number(&text) + 1,
    }
}

#[test]
fn no_seed_breaks_a_promise() {
    let (seeds, totals) = (Mutex::new(chosen_seeds()), Mutex::<Totals>::default());
    let next = || seeds.lock().next().filter(|_| totals.lock().failed.len() < MAX_FAILURES);
    let work = || {
        while let Some(seed) = next() {
            let outcome = run(seed);
            totals.lock().add(seed, outcome);
        }
    };
    let cores = std::thread::available_parallelism().map_or(1, NonZero::get);
    std::thread::scope(|scope| (0..cores).for_each(|_| drop(scope.spawn(work))));

    let totals = totals.into_inner();
    println!("{totals}");
    assert!(totals.runs > 0, "KLAMM_SEEDS names no seed");
    assert!(totals.failed.is_empty(), "seeds {:?} failed; replay one with KLAMM_SEEDS and KLAMM_TRACE", totals.failed);
    if totals.runs >= DEFAULT_SEEDS.count() {
        let unused: Vec<_> = Fault::ALL.into_iter().filter(|fault| !totals.faults.contains_key(fault)).collect();
        assert!(totals.transactions > totals.runs && totals.aborted > totals.runs, "too few transactions ended");
        assert_eq!(unused, [], "these faults never took effect");
    }
}
