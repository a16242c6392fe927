//! The latest offset never falls.

use std::collections::BTreeMap;

use crate::partition::Partition;
use crate::{Line, Offset, Report, Rule};

pub(crate) fn check(partition: &Partition, report: &mut Report) {
    let mut compare = |(since, was): (Line, Offset), (line, is): (Line, Offset)| {
        if is < was && partition.risk.floor_between(since, line).is_none_or(|floor| is < floor) {
            report.add(
                Rule::LatestFell,
                partition.name,
                format!("it was {was} on line {since} and {is} on line {line}"),
            );
        }
    };
    let mut previous: BTreeMap<&str, (Line, Offset)> = BTreeMap::new();
    for &(line, client, offset) in &partition.latest {
        if let Some(before) = previous.insert(client, (line, offset)) {
            compare(before, (line, offset));
        }
    }
    // The last records of a compacted log may be tombstones that are gone, and no consumer sees a marker.
    let shows_end = !partition.compacted && partition.writes.values().all(|write| write.fate.is_none());
    if let Some(last) = partition.last.filter(|_| shows_end) {
        previous.into_values().for_each(|before| compare(before, (last.line, last.end())));
    }
}
