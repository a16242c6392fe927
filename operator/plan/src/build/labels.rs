//! Labels. None is inherited from the resources, and `app.kubernetes.io/instance` is never set: Argo CD or Flux would
//! take the volumes for their own, and prune them.

use std::collections::BTreeMap;

use klamm_api::Group;

use crate::model::Pool;
use crate::names::{MANAGED_BY, MANAGER, Names, mark};

type Labels = BTreeMap<String, String>;

/// Selects a cluster's objects. With the manager in it, a client's pod that has the cluster label gets no traffic.
pub(crate) fn of_cluster(group: &Group, names: &Names) -> Labels {
    Labels::from([(MANAGED_BY.to_owned(), MANAGER.to_owned()), (group.key("cluster"), names.cluster.clone())])
}

/// Selects a pool's pods and claims. A StatefulSet's selector is immutable, so this can never change.
pub(crate) fn of_pool(group: &Group, names: &Names, pool: &str) -> Labels {
    let mut labels = of_cluster(group, names);
    labels.insert(group.key(mark::POOL), pool.to_owned());
    labels
}

pub(super) fn common(group: &Group, names: &Names) -> Labels {
    let mut labels = of_cluster(group, names);
    labels.extend([
        ("app.kubernetes.io/name".to_owned(), "kafka".to_owned()),
        (group.key("kind"), "Kafka".to_owned()),
        (group.key("name"), names.kafka()),
        (group.key("component-type"), "kafka".to_owned()),
    ]);
    labels
}

pub(super) fn for_nodes(group: &Group, names: &Names, pool: &Pool) -> Labels {
    let mut labels = common(group, names);
    labels.extend([
        (group.key(mark::POOL), pool.name.clone()),
        (group.key(mark::BROKER_ROLE), pool.roles.is_broker().to_string()),
        (group.key(mark::CONTROLLER_ROLE), pool.roles.is_controller().to_string()),
    ]);
    labels
}

pub(crate) fn to_selector(labels: &Labels) -> String {
    labels.iter().map(|(key, value)| format!("{key}={value}")).collect::<Vec<_>>().join(",")
}
