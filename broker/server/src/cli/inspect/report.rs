//! What `inspect` prints, whatever its source.

use std::fmt;

use klamm_types::Uuid;

pub struct Report {
    /// Named facts about the cluster and the source.
    pub facts: Vec<(&'static str, String)>,
    pub members: Vec<MemberRow>,
    pub brokers: Vec<BrokerRow>,
    pub partitions: Vec<PartitionRow>,
}

pub struct MemberRow {
    pub node: i32,
    pub is_voter: bool,
    pub dir: Uuid,
}

pub struct BrokerRow {
    pub id: i32,
    pub state: &'static str,
    pub rack: Option<String>,
    pub addresses: String,
}

pub struct PartitionRow {
    pub topic: String,
    pub topic_id: Uuid,
    pub index: i32,
    pub leader: Option<i32>,
    pub leader_epoch: i32,
    pub replicas: String,
    pub isr: String,
    pub eligible: String,
    pub last_eligible: String,
}

/// One word, so that columns can be cut at spaces.
pub fn list(nodes: impl IntoIterator<Item = i32>) -> String {
    let nodes: Vec<_> = nodes.into_iter().map(|node| node.to_string()).collect();
    if nodes.is_empty() { "-".to_owned() } else { nodes.join(",") }
}

impl fmt::Display for Report {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        for (name, value) in &self.facts {
            writeln!(f, "{:12}{value}", format!("{name}:"))?;
        }
        let members = self.members.iter().map(|row| {
            [row.node.to_string(), if row.is_voter { "voter" } else { "observer" }.to_owned(), row.dir.to_string()]
        });
        table(f, ["MEMBER", "ROLE", "DIRECTORY"], members)?;
        let brokers = self.brokers.iter().map(|row| {
            let rack = row.rack.as_deref().unwrap_or("-");
            [row.id.to_string(), row.state.to_owned(), rack.to_owned(), row.addresses.clone()]
        });
        table(f, ["BROKER", "STATE", "RACK", "ADDRESSES"], brokers)?;
        let partitions = self.partitions.iter().map(|row| {
            [
                row.topic.clone(),
                row.index.to_string(),
                list(row.leader),
                row.leader_epoch.to_string(),
                row.replicas.clone(),
                row.isr.clone(),
                row.eligible.clone(),
                row.last_eligible.clone(),
                row.topic_id.to_string(),
            ]
        });
        let heads =
            ["TOPIC", "PARTITION", "LEADER", "EPOCH", "REPLICAS", "ISR", "ELIGIBLE", "LAST-ELIGIBLE", "TOPIC-ID"];
        table(f, heads, partitions)
    }
}

fn table<const N: usize>(
    f: &mut fmt::Formatter<'_>,
    heads: [&str; N],
    rows: impl Iterator<Item = [String; N]>,
) -> fmt::Result {
    let rows: Vec<_> = [heads.map(str::to_owned)].into_iter().chain(rows).collect();
    let widths: [usize; N] = std::array::from_fn(|column| rows.iter().map(|row| row[column].len()).max().unwrap_or(0));
    writeln!(f)?;
    for row in &rows {
        let cells: Vec<_> = row.iter().zip(widths).map(|(cell, width)| format!("{cell:width$}")).collect();
        writeln!(f, "{}", cells.join("  ").trim_end())?;
    }
    Ok(())
}
