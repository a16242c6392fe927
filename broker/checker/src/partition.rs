//! One partition's part of the history, sorted for the rules.

use std::collections::BTreeMap;

use crate::risk::Risk;
use crate::transactions::{Fate, Fates};
use crate::{Event, Line, Offset, Record, Report, Rule, Value};

pub(crate) struct Write<'a> {
    pub line: Line,
    pub producer: &'a str,
    pub key: Option<u64>,
    pub tombstone: bool,
    pub refused: bool,
    /// That of its transaction, if it has one.
    pub fate: Option<Fate>,
}

/// Somebody was told that a value is at an offset.
#[derive(Clone, Copy)]
pub(crate) struct Sighting {
    pub line: Line,
    pub offset: Offset,
    pub value: Value,
    pub is_ack: bool,
}

#[derive(Clone, Copy)]
pub(crate) struct Stretch<'a> {
    pub line: Line,
    pub from: Offset,
    pub records: &'a [Record],
}

impl Stretch<'_> {
    pub(crate) fn end(&self) -> Offset {
        self.records.last().map_or(self.from, |(offset, _)| offset + 1)
    }

    pub(crate) fn at(&self, offset: Offset) -> Option<Value> {
        self.records.binary_search_by_key(&offset, |record| record.0).ok().map(|index| self.records[index].1)
    }
}

pub(crate) struct Partition<'a> {
    pub name: &'a str,
    pub risk: Risk,
    pub compacted: bool,
    pub retains: Option<u64>,
    pub writes: BTreeMap<Value, Write<'a>>,
    pub sightings: Vec<Sighting>,
    pub reads: Vec<Stretch<'a>>,
    pub latest: Vec<(Line, &'a str, Offset)>,
    pub last: Option<Stretch<'a>>,
    pub replicas: Vec<(u32, Stretch<'a>)>,
}

impl<'a> Partition<'a> {
    pub(crate) fn new(name: &'a str, risk: Risk) -> Self {
        Self {
            name,
            risk,
            compacted: false,
            retains: None,
            writes: BTreeMap::new(),
            sightings: Vec::new(),
            reads: Vec::new(),
            latest: Vec::new(),
            last: None,
            replicas: Vec::new(),
        }
    }

    pub(crate) fn add(&mut self, line: Line, event: &'a Event, fates: &Fates, report: &mut Report) {
        match event {
            Event::Policy { compacted, retains, .. } => (self.compacted, self.retains) = (*compacted, *retains),
            Event::Send { producer, value, key, tombstone, transaction, .. } => {
                let fate = transaction.map(|transaction| fates.get(transaction));
                let write = Write { line, producer, key: *key, tombstone: *tombstone, refused: false, fate };
                if self.writes.insert(*value, write).is_some() {
                    report.add(Rule::Incomplete, self.name, format!("line {line} sends value {value} a second time"));
                }
            }
            // It promises nothing unless its transaction commits.
            Event::Ack { value, .. } if self.fate_of(*value).is_some_and(|fate| fate != Fate::Committed) => {}
            Event::Ack { value, offset, .. } => {
                report.acknowledged += 1;
                self.sightings.push(Sighting { line, offset: *offset, value: *value, is_ack: true });
            }
            Event::Refused { value, .. } => match self.writes.get_mut(value) {
                Some(write) => write.refused = true,
                None => {
                    report.add(Rule::Incomplete, self.name, format!("line {line} refuses the unsent value {value}"))
                }
            },
            Event::Read { from, records, .. } => {
                report.read += records.len();
                self.add_read(Stretch { line, from: *from, records });
            }
            Event::Final { start, records, .. } => {
                let last = Stretch { line, from: *start, records };
                self.add_read(last);
                self.last = Some(last);
            }
            Event::Latest { client, offset, .. } => self.latest.push((line, client, *offset)),
            Event::Replica { node, start, records, .. } => {
                self.replicas.push((*node, Stretch { line, from: *start, records }));
            }
            _ => {}
        }
    }

    pub(crate) fn fate_of(&self, value: Value) -> Option<Fate> {
        self.writes.get(&value)?.fate
    }

    fn add_read(&mut self, read: Stretch<'a>) {
        let sighting = |&(offset, value)| Sighting { line: read.line, offset, value, is_ack: false };
        self.sightings.extend(read.records.iter().map(sighting));
        self.reads.push(read);
    }

    pub(crate) fn may_lose(&self, seen: &Sighting) -> bool {
        // An acknowledgement may be on its way while the log that gave it is lost.
        let sent = self.writes.get(&seen.value).filter(|_| seen.is_ack).map(|write| write.line);
        self.risk.may_lose(seen.offset, sent.unwrap_or(seen.line))
    }
}
