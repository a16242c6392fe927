//! Checks a history, which is what clients saw, against what a replicated log promises. It knows nothing of the
//! broker, so the simulation and the tests of real processes share it.

mod compaction;
mod event;
mod groups;
mod latest;
mod owners;
mod partition;
mod records;
mod report;
mod risk;
mod transactions;

use std::collections::BTreeMap;

pub use event::{Event, Offset, Record, Transaction, Value};
pub use report::{Report, Rule, Violation};

use partition::Partition;
use risk::Risks;
use transactions::Fates;

/// An event's place in the history, from 1.
type Line = usize;

pub fn check(history: &[Event]) -> Report {
    let mut report = Report::default();
    let risks = Risks::of(history);
    let fates = Fates::of(history, &mut report);
    let healed = history.iter().rposition(|event| matches!(event, Event::Healed)).map(|index| index + 1);
    let mut partitions: BTreeMap<&str, Partition> = BTreeMap::new();
    for (line, event) in (1..).zip(history) {
        if let Some(name) = event.log() {
            partitions.entry(name).or_insert_with(|| Partition::new(name, risks.to(name))).add(
                line,
                event,
                &fates,
                &mut report,
            );
        }
    }
    if partitions.is_empty() {
        report.add(Rule::Incomplete, "the history", "it names no partition".into());
    }
    if healed.is_none() {
        report.add(Rule::Incomplete, "the history", "it has no healed event".into());
    }
    for partition in partitions.values() {
        records::check(partition, healed, &mut report);
        latest::check(partition, &mut report);
    }
    groups::check(history, &risks, &fates, healed, &mut report);
    owners::check(history, healed, &mut report);
    report
}
