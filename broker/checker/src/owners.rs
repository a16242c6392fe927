//! A group gives a partition to one member at a time, and fences the one before, whoever coordinates it.

use std::collections::BTreeMap;

use crate::{Event, Line, Report, Rule};

#[derive(Default)]
struct Group<'a> {
    /// Who has committed in each generation.
    owners: BTreeMap<i32, &'a str>,
    /// For each member's present claim: its generation, and the newest that had committed when it was made.
    claims: BTreeMap<&'a str, (i32, Option<i32>)>,
    last_granted: Option<Line>,
}

pub(crate) fn check(history: &[Event], healed: Option<Line>, report: &mut Report) {
    let mut groups: BTreeMap<&str, Group> = BTreeMap::new();
    for (line, event) in (1..).zip(history) {
        match event {
            Event::Claim { group, member, generation } => {
                let group = groups.entry(group).or_default();
                group.claims.insert(member, (*generation, group.owners.keys().next_back().copied()));
            }
            Event::Granted { group: name, member } => {
                let group = groups.entry(name).or_default();
                let Some((generation, newest)) = group.claims.remove(member.as_str()) else {
                    report.add(Rule::Incomplete, name, format!("line {line} grants what {member} has not claimed"));
                    continue;
                };
                report.commits += 1;
                group.last_granted = Some(line);
                let owner = *group.owners.entry(generation).or_insert(member);
                let rival = newest.filter(|&newest| newest > generation).map(|newest| group.owners[&newest]);
                if let Some(rival) = [Some(owner), rival].into_iter().flatten().find(|other| other != member) {
                    let detail =
                        format!("{member} committed in generation {generation} on line {line}, despite {rival}");
                    report.add(Rule::TwoOwners, name, detail);
                }
            }
            _ => {}
        }
    }
    for (name, _) in groups.iter().filter(|(_, group)| group.last_granted < healed) {
        report.add(Rule::Stalled, name, "no member committed after healing".into());
    }
}
