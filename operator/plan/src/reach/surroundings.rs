//! What a pass reads besides the cluster's own objects, and when it needs to.

use std::collections::{BTreeMap, BTreeSet};

use klamm_api::{DynamicObject, Group, ListenerType, ObjectMeta};
use serde::Deserialize;

use super::entrance::route_kind;
use crate::names::mark;
use crate::observed::roles;
use crate::{ObjectKind, Observed};

/// OpenShift gives each namespace a range of ids, and refuses a pod that asks for one outside it.
const OPENSHIFT_ID_RANGE: &str = "openshift.io/sa.scc.uid-range";

#[derive(Clone, Debug, Default)]
pub struct Surroundings {
    /// Those of [`Surroundings::machines_to_read`] that exist, by name.
    pub machines: BTreeMap<String, Machine>,
    /// The API server's answer, if the operator may not read Nodes.
    pub machines_denied: Option<String>,
    /// Those of [`Surroundings::kinds_to_list`] that this Kubernetes does not serve.
    pub unserved: BTreeSet<ObjectKind>,
    pub namespace: ObjectMeta,
}

/// A Kubernetes node.
#[derive(Clone, Debug, Default)]
pub struct Machine {
    pub labels: BTreeMap<String, String>,
    /// Each with its type.
    pub addresses: Vec<(String, String)>,
}

impl Surroundings {
    /// The kinds of route that the cluster wants or may have. A route is made after its Service and removed before it.
    pub fn kinds_to_list(group: &Group, observed: &Observed) -> BTreeSet<ObjectKind> {
        let services =
            observed.objects.values().filter_map(|object| group.label(&object.metadata, mark::LISTENER_TYPE));
        let had = services.filter_map(|kind| ListenerType::deserialize(serde_json::Value::from(kind)).ok());
        listener_types(observed).chain(had).filter_map(route_kind).collect()
    }

    /// Those on which brokers run, if their zones or addresses matter.
    pub fn machines_to_read<'a>(group: &Group, observed: &'a Observed) -> BTreeSet<&'a str> {
        let matter = observed.kafka.data["spec"]["kafka"]["rack"]["topologyKey"].is_string()
            || listener_types(observed).any(|kind| kind == ListenerType::NodePort);
        let brokers = observed.pods.iter().filter(|pod| roles(group, &pod.metadata).is_some_and(|it| it.is_broker()));
        brokers.filter(|_| matter).filter_map(|pod| pod.spec.as_ref()?.node_name.as_deref()).collect()
    }

    pub(crate) fn assigns_ids(&self) -> bool {
        self.namespace.annotations.as_ref().is_some_and(|annotations| annotations.contains_key(OPENSHIFT_ID_RANGE))
    }
}

impl Machine {
    pub fn of(node: DynamicObject) -> Machine {
        let addresses = node.data["status"]["addresses"].as_array().into_iter().flatten();
        let addresses =
            addresses.filter_map(|it| Some((it["type"].as_str()?.to_owned(), it["address"].as_str()?.to_owned())));
        Machine { addresses: addresses.collect(), labels: node.metadata.labels.unwrap_or_default() }
    }
}

fn listener_types(observed: &Observed) -> impl Iterator<Item = ListenerType> {
    let listeners = observed.kafka.data["spec"]["kafka"]["listeners"].as_array().into_iter().flatten();
    listeners.filter_map(|listener| ListenerType::deserialize(&listener["type"]).ok())
}
