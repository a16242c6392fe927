//! The rules about which record is where.

use std::collections::BTreeMap;

use crate::compaction::Keys;
use crate::partition::{Partition, Sighting, Stretch};
use crate::{Line, Offset, Report, Rule, Value};

/// The log as it must have been, had it discarded nothing.
pub(crate) type Truth = BTreeMap<Offset, Value>;

pub(crate) fn check(partition: &Partition, healed: Option<Line>, report: &mut Report) {
    let mut broken = |rule, detail| report.add(rule, partition.name, detail);
    let Some(last) = partition.last else {
        return broken(Rule::Incomplete, "it has no final read".into());
    };
    let truth = truth(partition, &last);
    let keys = Keys::of(partition, &truth);
    let is_lost = |seen: &Sighting| match (last.at(seen.offset), truth.get(&seen.offset)) {
        (Some(value), _) => value != seen.value,
        (None, Some(value)) if *value != seen.value => true,
        (None, _) => seen.offset >= last.from && !keys.may_discard(seen.offset, seen.value),
    };
    let lost: Vec<&Sighting> = partition.sightings.iter().filter(|seen| is_lost(seen)).collect();

    sent(partition, &mut broken);
    kept(partition, &lost, &last, &mut broken);
    once_and_in_order(partition, &truth, &mut broken);
    reads_are_whole(partition, &truth, &keys, &mut broken);
    retained(partition, &last, &mut broken);
    keys.stay_deleted("a consumer", &last, &mut broken);
    for (node, replica) in &partition.replicas {
        matches(partition, *node, replica, &last, &truth, &keys, &mut broken);
        keys.stay_deleted(&format!("node {node}"), replica, &mut broken);
    }
    let acks = || partition.sightings.iter().filter(|seen| seen.is_ack);
    let sent_after = |line| acks().any(|ack| partition.writes.get(&ack.value).is_some_and(|write| write.line > line));
    if healed.is_some_and(|line| !sent_after(line)) {
        broken(Rule::Stalled, "no write sent after healing was acknowledged".into());
    }
    report.at_risk += acks().filter(|ack| partition.may_lose(ack)).count();
    report.excused += lost.iter().filter(|seen| seen.is_ack && partition.may_lose(seen)).count();
}

fn truth(partition: &Partition, last: &Stretch) -> Truth {
    let mut truth: Truth = last.records.iter().copied().collect();
    for seen in partition.sightings.iter().rev().filter(|seen| !partition.may_lose(seen)) {
        truth.entry(seen.offset).or_insert(seen.value);
    }
    truth
}

fn sent(partition: &Partition, broken: &mut impl FnMut(Rule, String)) {
    for Sighting { line, offset, value, .. } in &partition.sightings {
        let why = match partition.writes.get(value) {
            Some(write) if write.refused => "was refused",
            Some(write) if write.line < *line => continue,
            _ => "had not been sent",
        };
        broken(Rule::Phantom, format!("line {line} has value {value} at offset {offset}, which {why}"));
    }
}

fn kept(partition: &Partition, lost: &[&Sighting], last: &Stretch, broken: &mut impl FnMut(Rule, String)) {
    // Even beyond the promise, a log loses only a tail: what precedes a survivor survives.
    let calm = |seen: &Sighting| seen.line < partition.risk.first_line();
    let survivors = partition.sightings.iter().filter(|seen| calm(seen) && last.at(seen.offset) == Some(seen.value));
    let highest_survivor = survivors.map(|seen| seen.offset).max();
    for seen in lost {
        if partition.may_lose(seen) && !(calm(seen) && highest_survivor > Some(seen.offset)) {
            continue;
        }
        let Sighting { line, offset, value, is_ack } = **seen;
        let (rule, verb) = match (is_ack, partition.fate_of(value)) {
            (true, None) => (Rule::Lost, "acknowledged"),
            (true, Some(_)) => (Rule::Torn, "committed"),
            (false, _) => (Rule::TakenBack, "read"),
        };
        let now = last.at(offset).map_or("nothing".into(), |value| format!("value {value}"));
        broken(rule, format!("value {value} was {verb} at offset {offset} on line {line}; in the end {now} is there"));
    }
}

fn once_and_in_order(partition: &Partition, truth: &Truth, broken: &mut impl FnMut(Rule, String)) {
    let mut places: BTreeMap<Value, Offset> = BTreeMap::new();
    for (&offset, &value) in truth {
        if let Some(first) = places.insert(value, offset) {
            broken(Rule::Duplicated, format!("value {value} is at offsets {first} and {offset}"));
        }
    }
    // A write with no outcome may land at any later time, so only acknowledged ones have an order.
    let acked = partition.sightings.iter().filter(|seen| seen.is_ack && truth.get(&seen.offset) == Some(&seen.value));
    let by_offset: Truth = acked.map(|ack| (ack.offset, ack.value)).collect();
    let mut previous: BTreeMap<&str, (Line, Value)> = BTreeMap::new();
    for (offset, value) in by_offset {
        let Some(write) = partition.writes.get(&value) else { continue };
        if let Some((line, other)) = previous.insert(write.producer, (write.line, value))
            && line > write.line
        {
            let producer = write.producer;
            broken(
                Rule::Reordered,
                format!("{producer} sent {value} before {other}, yet it follows, at offset {offset}"),
            );
        }
    }
}

fn reads_are_whole(partition: &Partition, truth: &Truth, keys: &Keys, broken: &mut impl FnMut(Rule, String)) {
    for read in &partition.reads {
        let line = read.line;
        let starts_early = read.records.first().is_some_and(|(offset, _)| *offset < read.from);
        if starts_early || !read.records.is_sorted_by(|a, b| a.0 < b.0) {
            broken(Rule::Reordered, format!("the offsets read on line {line} do not rise from {}", read.from));
            continue;
        }
        // The final read's gaps are reported as losses.
        if partition.last.is_some_and(|last| last.line == line) {
            continue;
        }
        for (&offset, &value) in truth.range(read.from..read.end()) {
            let from_a_lost_log = partition.compacted && partition.risk.may_lose(offset, line);
            if read.at(offset).is_none() && !keys.may_discard(offset, value) && !from_a_lost_log {
                broken(Rule::Skipped, format!("the read on line {line} passed over value {value} at offset {offset}"));
            }
        }
    }
}

fn retained(partition: &Partition, log: &Stretch, broken: &mut impl FnMut(Rule, String)) {
    // A tail that was lost may have counted towards what retention left.
    let enough = |retains| log.end() - log.from >= retains || partition.risk.first_line() < log.line;
    if log.from > 0 && !partition.retains.is_some_and(enough) {
        broken(Rule::Expired, format!("only offsets {} to {} are left on line {}", log.from, log.end(), log.line));
    }
}

/// Replicas discard at their own pace, so each is compared with the consumer's view where both must have a record.
fn matches(
    partition: &Partition,
    node: u32,
    replica: &Stretch,
    last: &Stretch,
    truth: &Truth,
    keys: &Keys,
    broken: &mut impl FnMut(Rule, String),
) {
    retained(partition, replica, broken);
    for &(offset, value) in last.records.iter().filter(|(offset, _)| *offset >= replica.from) {
        if replica.at(offset).is_none() && !keys.may_discard(offset, value) {
            broken(Rule::ReplicasDiffer, format!("node {node} lacks value {value} at offset {offset}"));
        }
    }
    for &(offset, value) in replica.records {
        let agrees = match truth.get(&offset) {
            Some(expected) => *expected == value,
            None => offset < last.from || keys.may_discard(offset, value),
        };
        if !agrees {
            broken(
                Rule::ReplicasDiffer,
                format!("node {node} has value {value} at offset {offset}, unlike the leader"),
            );
        }
    }
}
