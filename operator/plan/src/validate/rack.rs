//! `spec.kafka.rack`.

use klamm_api::{KafkaSpec, RackType};

use super::invalid;
use crate::model::{Cluster, Pool, Rack};
use crate::{Problem, Warning, WarningReason};

pub(super) fn rack(spec: &KafkaSpec) -> Result<Option<Rack>, Problem> {
    let Some(given) = &spec.kafka.rack else { return Ok(None) };
    let is_variable =
        |name: &str| !name.is_empty() && name.bytes().all(|c| c.is_ascii_alphanumeric() || b"_-.".contains(&c));
    match (given.kind.unwrap_or(RackType::TopologyLabel), &given.topology_key, &given.env_var_name) {
        (RackType::TopologyLabel, Some(key), None) if !key.is_empty() => Ok(Some(Rack::Label(key.clone()))),
        (RackType::EnvironmentVariable, None, Some(name)) if is_variable(name) => Ok(Some(Rack::Variable(name.clone()))),
        (RackType::TopologyLabel, ..) => {
            Err(invalid("spec.kafka.rack of type topology-label needs a topologyKey, and takes no envVarName".to_owned()))
        }
        (RackType::EnvironmentVariable, ..) => Err(invalid(
            "spec.kafka.rack of type environment-variable needs a variable's name in envVarName, and takes no topologyKey"
                .to_owned(),
        )),
    }
}

/// It is not refused, since an admission webhook may add the variable.
pub(super) fn unset_variable(cluster: &Cluster) -> Option<Warning> {
    let Some(Rack::Variable(name)) = &cluster.rack else { return None };
    let lacks = |pool: &&Pool| {
        let env = &cluster.templates.of_pool(&pool.name, "kafkaContainer")["env"];
        pool.roles.is_broker() && !env.as_array().into_iter().flatten().any(|variable| variable["name"] == *name)
    };
    let pools: Vec<String> = cluster.pools.iter().filter(lacks).map(|pool| pool.name.clone()).collect();
    WarningReason::NoRack.about(&format!("no template sets the rack's variable {name} for these pools"), &pools)
}
