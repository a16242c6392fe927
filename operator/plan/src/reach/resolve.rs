//! Works out each broker's placement, each listener's bootstrap addresses, and the names for the certificates.

use std::collections::BTreeSet;

use klamm_api::ListenerType;

use super::address::{self, Given, of_machine, pending};
use super::placement::{Found, Holds, Placement, Told, setting};
use super::{Address, Broker, Entrance, Reach, brokers};
use crate::model::{Cluster, Listener, NodeId, Pool, Rack};
use crate::names::{REPLICATION_LISTENER, REPLICATION_PORT};
use crate::{ObjectKind, Observed, Platform, Problem, Progress, Reason, Warning, WarningReason};

/// Where clients start from the brokers' own hosts, every certificate names these, and a Secret holds only 1 MiB.
const MAX_BOOTSTRAP_ADDRESSES: usize = 10;

/// Fills in `cluster.reach`, and takes from `cluster.listeners` those that must wait for their addresses.
pub(crate) fn resolve(platform: &Platform, cluster: &mut Cluster, observed: &Observed) -> Result<(), Problem> {
    require_access(cluster, observed)?;
    let resolver = Resolver { platform, cluster, observed };
    let progress = cluster.listeners.iter().filter_map(|listener| resolver.awaited(listener)).map(Progress::Working);
    let mut reach = Reach { progress: progress.collect(), ..Reach::default() };
    let (staged, served): (Vec<_>, _) = cluster.listeners.iter().cloned().partition(|it| resolver.is_staged(it));
    let mut unlabelled = BTreeSet::new();
    for (pool, node) in brokers(cluster) {
        let found = Found::of(&cluster.names, pool, node, observed);
        let placement = resolver.place(&served, (pool, node), &found, &mut reach.progress);
        let is_unlabelled = matches!(cluster.rack, Some(Rack::Label(_))) && placement.told.rack.is_none();
        unlabelled.extend(machine_name(&found).filter(|_| is_unlabelled).map(str::to_owned));
        let started_with = found.started_with(&platform.group);
        reach.brokers.insert(node, Broker { placement, started_with, hosts: BTreeSet::new() });
    }
    for listener in &served {
        let bootstrap = resolver.bootstrap(listener, &reach);
        if listener.tls {
            resolver.certify(listener, &bootstrap, &mut reach);
        }
        reach.bootstrap.insert(listener.name.clone(), bootstrap);
    }
    reach.warning = unlabelled_warning(&Vec::from_iter(unlabelled));
    reach.staged = staged;
    (cluster.listeners, cluster.reach) = (served, reach);
    Ok(())
}

fn unlabelled_warning(machines: &[String]) -> Option<Warning> {
    WarningReason::NoRack.about("brokers have no rack on these Kubernetes nodes, which lack rack.topologyKey", machines)
}

fn require_access(cluster: &Cluster, observed: &Observed) -> Result<(), Problem> {
    for listener in &cluster.listeners {
        if let Some(kind) = listener.route_kind().filter(|kind| observed.surroundings.unserved.contains(kind)) {
            return Err(Reason::NotSupported.because(format!(
                "listener {} is of type {}, but this Kubernetes has no {kind} in {}; install that API or change the type",
                listener.name,
                listener.kind,
                kind.resource().api_version
            )));
        }
    }
    match &observed.surroundings.machines_denied {
        None => Ok(()),
        Some(answer) => Err(Reason::NotSupported.because(format!(
            "rack.topologyKey and nodeport listeners need the operator to read Nodes (the chart's readNodes): {answer}"
        ))),
    }
}

struct Resolver<'a> {
    platform: &'a Platform,
    cluster: &'a Cluster,
    observed: &'a Observed,
}

impl Resolver<'_> {
    fn given(&self, entrance: &Entrance) -> Given {
        address::given(self.platform, &self.cluster.names, entrance, self.observed)
    }

    /// Where the spec says what to advertise, that goes before what Kubernetes gave.
    fn advertised(&self, entrance: &Entrance) -> (Option<String>, Option<i32>) {
        let given = self.given(entrance);
        let port = entrance.broker.and_then(|(_, node)| entrance.listener.advertised_port(node).ok()?);
        (entrance.advertised_host.clone().or(given.host), port.or(given.port))
    }

    fn awaited(&self, listener: &Listener) -> Option<Problem> {
        let awaited = listener.entrances(self.cluster).filter_map(|entrance| self.given(&entrance).awaited);
        awaited.min_by_key(|problem| !problem.reason.is_failure())
    }

    /// A running cluster gets a new listener only once every broker has its address. Until then, a pod that restarts
    /// for whatever reason would have to wait for a load balancer that may never come.
    fn is_staged(&self, listener: &Listener) -> bool {
        let maps = self.observed.objects.iter().filter(|((kind, _), _)| *kind == ObjectKind::ConfigMap);
        let files = maps.filter_map(|(_, map)| map.data["data"].as_object()).flat_map(|files| files.values());
        let mut bound = files.filter_map(|file| setting(file.as_str()?, "listeners")).flat_map(|all| all.split(','));
        let prefix = format!("{}://", listener.broker_name());
        let lacks_address = |entrance: Entrance| {
            let (host, port) = self.advertised(&entrance);
            port.is_none() || (host.is_none() && listener.kind != ListenerType::NodePort)
        };
        self.observed.stateful_sets().next().is_some()
            && !bound.any(|entry| entry.starts_with(&prefix))
            && listener.entrances(self.cluster).filter(|entrance| entrance.broker.is_some()).any(lacks_address)
    }

    fn place(
        &self,
        listeners: &[Listener],
        (pool, node): (&Pool, NodeId),
        found: &Found,
        progress: &mut Vec<Progress>,
    ) -> Placement {
        let names = &self.cluster.names;
        let machine = machine_name(found).and_then(|name| self.observed.surroundings.machines.get(name));
        let stored = found.usable();
        let replication = Address { host: names.pod_host(&names.pod(&pool.name, node)), port: REPLICATION_PORT.into() };
        let mut told = Told { advertised: [(REPLICATION_LISTENER.to_owned(), replication)].into(), rack: None };
        let (mut is_bound, mut is_whole) = (false, true);
        if let Some(Rack::Label(key)) = &self.cluster.rack {
            let label = machine.and_then(|machine| machine.labels.get(key)).filter(|rack| !rack.is_empty());
            told.rack = label.or_else(|| stored?.told.rack.as_ref()).cloned();
            // Only a machine that has been seen can be known to lack the label.
            is_whole = machine.is_some() || told.rack.is_some();
            is_bound = true;
        }
        for listener in listeners {
            let entrance = listener.to_broker(names, pool, node);
            let (mut host, port) = self.advertised(&entrance);
            if host.is_none() && listener.kind == ListenerType::NodePort {
                host = machine.and_then(|machine| of_machine(machine, &entrance));
                is_bound = true;
            }
            // An address that is gone for a while, or whose successor is not there yet, is no reason to stop serving.
            let last = stored.and_then(|stored| stored.told.advertised.get(&listener.broker_name()));
            let address = host.zip(port).map(|(host, port)| Address { host, port }).or_else(|| {
                is_bound |= last.is_some() && stored.is_some_and(|stored| stored.holds != Holds::Anywhere);
                last.cloned()
            });
            if address.is_none() && machine_name(found).is_some() {
                progress.push(Progress::Holding(pending(&entrance, format!("broker {node} has no address yet"))));
            }
            is_whole &= address.is_some();
            told.advertised.extend(address.map(|address| (listener.broker_name(), address)));
        }
        let holds = match found.expected_machine() {
            _ if is_whole && !is_bound => Holds::Anywhere,
            Some(machine) if is_whole => Holds::On(machine.clone()),
            _ => Holds::Nowhere,
        };
        Placement { told, holds }
    }

    fn bootstrap(&self, listener: &Listener, reach: &Reach) -> Vec<Address> {
        let name = listener.broker_name();
        let brokers = reach.brokers.values().filter_map(|broker| broker.placement.told.advertised.get(&name).cloned());
        let all: Vec<Address> = match listener.to_any(&self.cluster.names).map(|entrance| self.given(&entrance)) {
            None => brokers.collect(),
            Some(Given { host: Some(host), port: Some(port), .. }) => vec![Address { host, port }],
            Some(Given { port: Some(port), .. }) if listener.kind == ListenerType::NodePort => {
                brokers.map(|broker| Address { port, ..broker }).collect()
            }
            Some(_) => Vec::new(),
        };
        let mut seen = BTreeSet::new();
        all.into_iter().filter(|address| seen.insert(address.to_string())).take(MAX_BOOTSTRAP_ADDRESSES).collect()
    }

    /// Adds every name by which a client of this listener may come to each broker.
    fn certify(&self, listener: &Listener, bootstrap: &[Address], reach: &mut Reach) {
        let names = &self.cluster.names;
        let forms = |service: &String| {
            let host = names.service_host(service);
            let short = format!("{service}.{}", names.namespace);
            [format!("{host}.{}", self.platform.cluster_domain), host, short, service.clone()]
        };
        let alternatives = listener.configuration.bootstrap.iter().flat_map(|given| &given.alternative_names);
        let mut shared: Vec<String> = alternatives.flatten().cloned().collect();
        if listener.has_own_services() {
            shared.extend(listener.to_any(names).iter().flat_map(|entrance| forms(&entrance.service)));
            shared.extend(bootstrap.iter().map(|address| address.host.clone()));
        }
        for (pool, node) in brokers(self.cluster) {
            let Some(broker) = reach.brokers.get_mut(&node) else { continue };
            let entrance = listener.to_broker(names, pool, node);
            // Certificates reload at once, while a broker advertises its old host until it restarts.
            let told = [&broker.placement.told].into_iter().chain(&broker.started_with);
            let advertised = told.filter_map(|told| Some(told.advertised.get(&listener.broker_name())?.host.clone()));
            let hosts = advertised.chain(self.given(&entrance).host).chain(shared.iter().cloned());
            let own = (listener.kind == ListenerType::ClusterIp).then(|| forms(&entrance.service));
            let pod_host = names.pod_host(&names.pod(&pool.name, node));
            let hosts = hosts.chain(own.into_iter().flatten()).filter(|host| !host.starts_with(&pod_host));
            broker.hosts.extend(hosts.map(|host| host.trim_end_matches('.').to_ascii_lowercase()));
        }
    }
}

/// The name of the Kubernetes node that the pod is on.
fn machine_name<'a>(found: &'a Found) -> Option<&'a str> {
    found.machine.as_ref()?.split('/').next()
}
