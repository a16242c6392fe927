//! What a seed stands for. Each leaves out many kinds of fault, so that the rest meet more often.

use super::nemesis::Fault;
use crate::client::GroupProtocol;
use crate::cluster::{Kind, Role, Setup, Topic};
use crate::rng::Rng;
use crate::world::{MachineId, Millis};

#[derive(Debug)]
pub struct Plan {
    pub setup: Setup,
    pub load: Load,
    pub faults: Vec<Fault>,
    /// Whether faults may exceed the durability promise.
    pub is_reckless: bool,
    /// The nodes whose votes are given and taken.
    pub movable_voters: Vec<MachineId>,
    /// How many faults can be under way at once.
    pub overlap: u64,
    pub duration: Millis,
    /// A client's longest pause.
    pub pace: Millis,
}

/// What runs beside the plain producers and consumers. Those are slower then, so that every seed costs about the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Load {
    Plain,
    Transactions,
    Members(GroupProtocol),
}

impl Plan {
    pub fn draw(rng: &mut Rng) -> Plan {
        use Role::{Broker, Controller, Spare, Voter};
        let layouts: [&[Role]; 8] = [
            &[Voter; 3],
            &[Voter; 3],
            &[Voter; 3],
            &[Voter, Voter, Voter, Spare],
            &[Voter, Voter, Voter, Broker],
            &[Controller, Voter, Voter, Spare],
            &[Voter, Voter, Voter, Spare, Spare],
            &[Voter; 5],
        ];
        let properties = vec![
            ("replica.lag.time.max.ms", rng.pick(&[1_000, 2_000, 4_000, 30_000])),
            ("broker.session.timeout.ms", rng.pick(&[2_000, 3_000, 3_000, 6_000])),
            ("leader.imbalance.check.interval.seconds", rng.pick(&[4, 300])),
            ("metadata.log.max.record.bytes.between.snapshots", rng.pick(&[1_000, 1 << 20])),
            ("log.cleaner.backoff.ms", 2_500),
            ("klamm.scrub.interval.ms", 8_000),
        ];
        let (roles, log_dirs) = (rng.pick(&layouts).to_vec(), rng.pick(&[1, 1, 2]));
        let mut setup = Setup { roles, log_dirs, topics: Vec::new(), properties };
        let mut kinds = [
            ("plain", Kind::Plain),
            ("synced", Kind::Synced),
            ("retained", Kind::Retained),
            ("compacted", Kind::Compacted),
        ];
        rng.shuffle(&mut kinds);
        for (name, kind) in kinds.into_iter().take(rng.within(2..=3) as usize) {
            let (replicas, segment_bytes) = (some_replicas(&setup, rng), rng.pick(&[1_000, 4_000, 4_000, 1 << 20]));
            setup.topics.push(Topic { name, kind, replicas, segment_bytes });
        }

        let is_reckless = rng.one_in(4);
        // Lost markers or a coordinator's lost log break the rules for these, and nothing tells by how much.
        let load = match rng.index(6) {
            _ if is_reckless => Load::Plain,
            0..3 => Load::Transactions,
            3 => Load::Members(rng.pick(&[GroupProtocol::Classic, GroupProtocol::Consumer])),
            _ => Load::Plain,
        };
        let mut faults: Vec<_> = Fault::ALL.into_iter().filter(|_| rng.one_in(2)).collect();
        faults.extend([rng.pick(&[Fault::Kill, Fault::PowerLoss]), rng.pick(&[Fault::Partition, Fault::CutLane])]);
        faults.retain(|fault| is_reckless || !fault.is_reckless());
        faults.retain(|&fault| fault != Fault::DelayTalk || load == Load::Transactions);
        let mut movable_voters = setup.nodes_where(|role| role == Spare);
        if movable_voters.is_empty() && faults.contains(&Fault::ChangeVoter) {
            let mut voters = setup.nodes_where(|role| role == Voter);
            rng.shuffle(&mut voters);
            // A quorum of two does not survive the loss of a disk.
            let staying = if faults.contains(&Fault::Wipe) || voters.len() > 3 { 3 } else { 2 };
            movable_voters = voters.split_off(staying);
        }
        faults.retain(|&fault| fault != Fault::ChangeVoter || !movable_voters.is_empty());
        let duration = if rng.one_in(20) { 60_000 } else { 20_000 };
        let (overlap, pace) = (rng.within(2..=3), rng.pick(&[300, 600, 900]));
        Plan { setup, load, faults, is_reckless, movable_voters, overlap, duration, pace }
    }
}

pub fn some_replicas(setup: &Setup, rng: &mut Rng) -> Vec<MachineId> {
    let mut brokers = setup.brokers();
    rng.shuffle(&mut brokers);
    brokers.truncate(rng.pick(&[3, 3, 3, 4]));
    brokers
}
