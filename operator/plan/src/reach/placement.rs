//! The settings that differ from broker to broker: its addresses, its rack, and the machine for which they hold.
//!
//! They persist in the broker's properties file, so it restarts in place with no operator. On another machine it
//! waits until the file has been written for that one.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1::Pod;
use klamm_api::Group;

use super::Address;
use crate::model::{NodeId, Pool};
use crate::names::{Names, mark};
use crate::{ObjectKind, Observed};

const ADVERTISED: &str = "advertised.listeners";
const RACK: &str = "broker.rack";
const MACHINE: &str = "klamm.config.machine";
/// No machine has this name.
const UNKNOWN: &str = "(none yet)";

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Placement {
    pub told: Told,
    pub holds: Holds,
}

/// What a broker tells others about itself. It reads this once, as it starts.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct Told {
    /// By the listener's name in the broker's settings.
    pub advertised: BTreeMap<String, Address>,
    pub rack: Option<String>,
}

#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) enum Holds {
    #[default]
    Anywhere,
    On(String),
    /// Something is still unknown, so the broker must not start.
    Nowhere,
}

/// A broker's pod and its properties file, as the pass found them.
pub(super) struct Found<'a> {
    pub pod: Option<&'a Pod>,
    /// Where the pod is, as its `KLAMM_MACHINE` says it. With the address in it, a Kubernetes node that is replaced
    /// under its old name counts as another machine.
    pub machine: Option<String>,
    pub stored: Option<Placement>,
}

impl<'a> Found<'a> {
    pub fn of(names: &Names, pool: &Pool, node: NodeId, observed: &'a Observed) -> Found<'a> {
        let name = names.pod(&pool.name, node);
        let pod = observed.pods.iter().find(|pod| pod.metadata.name.as_ref() == Some(&name));
        let machine = |pod: &Pod| {
            Some(format!("{}/{}", pod.spec.as_ref()?.node_name.as_ref()?, pod.status.as_ref()?.host_ip.as_ref()?))
        };
        let files = observed.object(ObjectKind::ConfigMap, &names.config_map(&pool.name));
        let file = files.and_then(|files| files.data["data"][format!("{node}.properties")].as_str());
        Found { pod, machine: pod.and_then(machine), stored: file.map(Placement::parse) }
    }

    /// The machine to plan for: a pod that is yet to be scheduled most likely returns to its last.
    pub fn expected_machine(&self) -> Option<&String> {
        match &self.stored {
            Some(Placement { holds: Holds::On(last), .. }) => self.machine.as_ref().or(Some(last)),
            _ => self.machine.as_ref(),
        }
    }

    /// What is stored, if the broker may start from it on that machine.
    pub fn usable(&self) -> Option<&Placement> {
        self.stored.as_ref().filter(|stored| match &stored.holds {
            Holds::Anywhere => true,
            Holds::On(machine) => self.expected_machine() == Some(machine),
            Holds::Nowhere => false,
        })
    }

    /// What the pod's process has read. A pod is annotated with that before its file changes.
    pub fn started_with(&self, group: &Group) -> Option<Told> {
        let in_file = || self.usable().filter(|_| self.machine.is_some()).map(|stored| stored.told.clone());
        Told::noted_on(group, self.pod?).or_else(in_file)
    }
}

impl Placement {
    fn parse(file: &str) -> Placement {
        let holds = match setting(file, MACHINE) {
            None => Holds::Anywhere,
            Some(UNKNOWN) => Holds::Nowhere,
            Some(machine) => Holds::On(machine.to_owned()),
        };
        Placement { told: Told::parse(file), holds }
    }

    pub fn properties(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let machine = match &self.holds {
            Holds::Anywhere => None,
            Holds::On(machine) => Some(machine.clone()),
            Holds::Nowhere => Some(UNKNOWN.to_owned()),
        };
        self.told.properties().chain(machine.map(|machine| (MACHINE.to_owned(), machine)))
    }
}

impl Told {
    pub(super) fn noted_on(group: &Group, pod: &Pod) -> Option<Told> {
        group.annotation(&pod.metadata, mark::STARTED_WITH).map(Told::parse)
    }

    pub(super) fn to_note(&self) -> String {
        self.properties().map(|(name, value)| format!("{name}={value}\n")).collect()
    }

    fn parse(text: &str) -> Told {
        let entry = |entry: &str| {
            let (name, address) = entry.split_once("://")?;
            Some((name.to_owned(), Address::parse(address)?))
        };
        Told {
            advertised: setting(text, ADVERTISED).unwrap_or_default().split(',').filter_map(entry).collect(),
            rack: setting(text, RACK).map(str::to_owned),
        }
    }

    fn properties(&self) -> impl Iterator<Item = (String, String)> + use<> {
        let advertised: Vec<String> = self.advertised.iter().map(|(name, at)| format!("{name}://{at}")).collect();
        let rack = self.rack.clone().map(|rack| (RACK.to_owned(), rack));
        [(ADVERTISED.to_owned(), advertised.join(","))].into_iter().chain(rack)
    }
}

/// Hosts and labels hold nothing that a properties file escapes.
pub(super) fn setting<'a>(file: &'a str, name: &str) -> Option<&'a str> {
    file.lines().find_map(|line| line.strip_prefix(name)?.strip_prefix('='))
}
