//! Committed offsets survive.

use std::collections::BTreeMap;

use crate::risk::Risks;
use crate::transactions::{Fate, Fates};
use crate::{Event, Line, Offset, Report, Rule, Transaction};

/// A group and a partition.
type Place<'a> = (&'a str, &'a str);

#[derive(Default)]
struct Position {
    /// When each offset was sent.
    sent: BTreeMap<Offset, Line>,
    /// Commits with no outcome, which may land at any later time.
    open: Vec<Offset>,
    /// The offset known to be committed, and since when.
    current: Option<(Offset, Line)>,
    fetched: Option<Line>,
}

pub(crate) fn check(history: &[Event], risks: &Risks, fates: &Fates, healed: Option<Line>, report: &mut Report) {
    let mut positions: BTreeMap<Place, Position> = BTreeMap::new();
    let mut pending: BTreeMap<Transaction, Vec<(Place, Offset)>> = BTreeMap::new();
    for (line, event) in (1..).zip(history) {
        match event {
            Event::Commit { group, partition, offset, transaction: Some(transaction) } => {
                positions.entry((group, partition)).or_default();
                pending.entry(*transaction).or_default().push(((group, partition), *offset));
            }
            Event::Committing { transaction } => {
                for (place, offset) in pending.remove(transaction).unwrap_or_default() {
                    if fates.get(*transaction) == Fate::Committed {
                        positions.entry(place).or_default().current = Some((offset, line));
                    }
                }
            }
            Event::Commit { group, partition, offset, transaction: None } => {
                let position = positions.entry((group, partition)).or_default();
                position.sent.insert(*offset, line);
                position.open.push(*offset);
            }
            Event::Committed { group, partition, offset } => {
                report.commits += 1;
                let position = positions.entry((group, partition)).or_default();
                position.open.retain(|open| open != offset);
                position.current = Some((*offset, position.sent.get(offset).copied().unwrap_or(line)));
            }
            Event::Fetched { group, partition, offset } => {
                let position = positions.entry((group, partition)).or_default();
                position.fetched = Some(line);
                let current = position.current.map(|(offset, _)| offset);
                if *offset == current {
                    continue;
                }
                let landed = offset.is_some_and(|offset| position.open.contains(&offset));
                let rolled_back = offset.is_none_or(|offset| position.sent.contains_key(&offset))
                    && position.current.is_some_and(|(_, since)| risks.to(group).floor_between(since, line).is_some());
                if !landed && !rolled_back {
                    let detail =
                        format!("line {line} fetched {offset:?} for {partition}, but {current:?} was committed");
                    report.add(Rule::CommitLost, group, detail);
                }
                position.current = offset.map(|offset| (offset, line));
            }
            _ => {}
        }
    }
    for ((group, partition), position) in positions {
        if healed.is_some() && position.fetched < healed {
            report.add(Rule::Incomplete, group, format!("its offset for {partition} was not fetched after healing"));
        }
    }
}
