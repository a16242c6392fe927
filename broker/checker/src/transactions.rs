//! What became of each transaction. No fault excuses a breach of these rules.

use std::collections::{BTreeMap, BTreeSet};

use crate::{Event, Offset, Report, Rule, Transaction, Value};

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Fate {
    /// Its producer was told so, or somebody read a part of it. All of it must then be there.
    Committed,
    /// Its producer never asked to commit it, or was told that it is aborted.
    Aborted,
    /// Its producer asked to commit it, and nobody has seen anything of it since.
    Unknown,
}

#[derive(Default)]
pub(crate) struct Fates(BTreeMap<Transaction, Fate>);

impl Fates {
    pub(crate) fn of(history: &[Event], report: &mut Report) -> Fates {
        let mut fates = Fates::default();
        let mut records: BTreeMap<(&str, Value), Transaction> = BTreeMap::new();
        let mut offsets: BTreeMap<(&str, &str, Offset), Transaction> = BTreeMap::new();
        let mut seen = BTreeSet::new();
        for event in history {
            match event {
                Event::Send { partition, value, transaction: Some(transaction), .. } => {
                    records.insert((partition, *value), *transaction);
                }
                Event::Commit { group, partition, offset, transaction: Some(transaction) } => {
                    offsets.insert((group, partition, *offset), *transaction);
                }
                Event::Committing { transaction } => drop(fates.0.insert(*transaction, Fate::Unknown)),
                Event::Ended { transaction, committed } => {
                    fates.0.insert(*transaction, if *committed { Fate::Committed } else { Fate::Aborted });
                }
                Event::Read { partition, records: read, .. } | Event::Final { partition, records: read, .. } => {
                    for transaction in read.iter().filter_map(|(_, value)| records.get(&(partition.as_str(), *value))) {
                        seen.insert(*transaction);
                        fates.check_decided(*transaction, partition, report);
                    }
                }
                Event::Fetched { group, partition, offset: Some(offset) } => {
                    if let Some(&transaction) = offsets.get(&(group.as_str(), partition.as_str(), *offset)) {
                        seen.insert(transaction);
                        fates.check_decided(transaction, group, report);
                    }
                }
                Event::Stable { partition, node, last_stable, high_watermark } if last_stable < high_watermark => {
                    let detail = format!("node {node} is stable to offset {last_stable} only, of {high_watermark}");
                    report.add(Rule::Hanging, partition, detail);
                }
                _ => {}
            }
        }
        for transaction in seen {
            match fates.0.get_mut(&transaction) {
                Some(Fate::Aborted) => {
                    let detail = format!("transaction {transaction} was read, and its producer was told of its abort");
                    report.add(Rule::AbortedRead, "the history", detail);
                }
                Some(fate) => *fate = Fate::Committed,
                None => {}
            }
        }
        report.transactions = fates.0.values().filter(|fate| **fate == Fate::Committed).count();
        let all: BTreeSet<_> = records.into_values().chain(offsets.into_values()).collect();
        report.aborted = all.into_iter().filter(|transaction| fates.get(*transaction) == Fate::Aborted).count();
        fates
    }

    /// Also catches the read of a transaction that commits later.
    fn check_decided(&self, transaction: Transaction, subject: &str, report: &mut Report) {
        if !self.0.contains_key(&transaction) {
            let detail = format!("transaction {transaction} was read, and nobody had asked to commit it");
            report.add(Rule::AbortedRead, subject, detail);
        }
    }

    pub(crate) fn get(&self, transaction: Transaction) -> Fate {
        self.0.get(&transaction).copied().unwrap_or(Fate::Aborted)
    }
}
