//! `spec.kafka.template` and a pool's `spec.template`.

use std::collections::BTreeMap;

use k8s_openapi::api::core::v1 as core;
use klamm_api::{Group, KafkaSpec, Template};
use serde_json::{Map, Value, json};

use super::invalid;
use super::pools::PoolSpec;
use super::shape::{checked, refuse_own_keys};
use crate::model::Templates;
use crate::names::{MACHINE_VARIABLES, MANAGED_BY, MANAGER, NODE_ID_VARIABLE, is_reserved_secret};
use crate::observed::label;
use crate::{Observed, Problem, strimzi};

type Check = fn(&str, &Value) -> Result<Value, Problem>;
type Fields = &'static [(&'static str, Check)];

const POD: Fields = &[
    ("affinity", checked::<core::Affinity>),
    ("dnsConfig", checked::<core::PodDNSConfig>),
    ("dnsPolicy", checked::<String>),
    ("enableServiceLinks", checked::<bool>),
    ("hostAliases", checked::<Vec<core::HostAlias>>),
    ("hostUsers", checked::<bool>),
    ("imagePullSecrets", checked::<Vec<core::LocalObjectReference>>),
    ("nodeSelector", checked::<BTreeMap<String, String>>),
    ("priorityClassName", checked::<String>),
    ("schedulerName", checked::<String>),
    ("securityContext", checked::<core::PodSecurityContext>),
    ("terminationGracePeriodSeconds", checked::<u32>),
    ("tolerations", checked::<Vec<core::Toleration>>),
    ("topologySpreadConstraints", checked::<Vec<core::TopologySpreadConstraint>>),
    ("volumes", checked::<Vec<core::Volume>>),
];
const CONTAINER: Fields = &[
    ("env", checked::<Vec<core::EnvVar>>),
    ("securityContext", checked::<core::SecurityContext>),
    ("volumeMounts", checked::<Vec<core::VolumeMount>>),
];
const SERVICE: Fields = &[("ipFamilies", checked::<Vec<String>>), ("ipFamilyPolicy", checked::<String>)];

/// Each part, with the fields that it takes besides `metadata`.
const POOL_PARTS: &[(&str, Fields)] = &[
    ("kafkaContainer", CONTAINER),
    ("perBrokerTLSRoute", &[]),
    ("perPodIngress", &[]),
    ("perPodRoute", &[]),
    ("perPodService", &[]),
    ("persistentVolumeClaim", &[]),
    ("pod", POD),
    ("podSet", &[]),
    ("statefulset", &[]),
];
const CLUSTER_PARTS: &[(&str, Fields)] = &[
    ("bootstrapService", SERVICE),
    ("brokersService", SERVICE),
    ("clusterCaCert", &[]),
    ("externalBootstrapIngress", &[]),
    ("externalBootstrapRoute", &[]),
    ("externalBootstrapService", &[]),
    ("externalBootstrapTLSRoute", &[]),
    ("podDisruptionBudget", &[]),
    ("serviceAccount", &[]),
];

/// Strimzi's. Any other would reach the machine, or could name a Secret where it is not looked for.
const VOLUME_SOURCES: [&str; 6] = ["configMap", "csi", "emptyDir", "image", "persistentVolumeClaim", "secret"];
const MOUNT_ROOT: &str = "/mnt";

/// Also gives the paths of what has no effect.
pub(super) fn templates(
    group: &Group,
    spec: &KafkaSpec,
    pools: &[PoolSpec],
    observed: &Observed,
) -> Result<(Templates, Vec<String>), Problem> {
    let all = pools.iter().map(|pool| &pool.spec.template).chain([&spec.kafka.template]).flatten();
    let templated = all.filter_map(|template| template.0.get("pod")).flat_map(|pod| items(&pod["templatedVolumes"]));
    let left_out = templated.map(|volume| &volume["name"]).collect();
    let mut reader = Reader { group, observed, left_out, unused: Vec::new() };
    let shared = reader.template("spec.kafka.template", &spec.kafka.template, &[POOL_PARTS, CLUSTER_PARTS].concat())?;
    let mut templates = Templates { shared, by_pool: BTreeMap::new() };
    for pool in pools {
        let own = reader.template(&format!("{}template", pool.path), &pool.spec.template, POOL_PARTS)?;
        templates.by_pool.insert(pool.name.clone(), own);
        check_mounts(&templates, &pool.name)?;
    }
    Ok((templates, reader.unused))
}

struct Reader<'a> {
    group: &'a Group,
    observed: &'a Observed,
    /// The names of the volumes that have no effect.
    left_out: Vec<&'a Value>,
    unused: Vec<String>,
}

impl Reader<'_> {
    fn template(&mut self, path: &str, given: &Option<Template>, parts: &[(&str, Fields)]) -> Result<Value, Problem> {
        let mut template = Map::new();
        for (name, part) in given.iter().flat_map(|given| &given.0).filter(|(_, part)| !part.is_null()) {
            let path = format!("{path}.{name}");
            // In the order of their names, `podSet` comes before the older name for it.
            let key = if name == "statefulset" { "podSet" } else { name };
            match parts.iter().find(|(known, _)| known == name).filter(|_| !template.contains_key(key)) {
                Some((_, fields)) => drop(template.insert(key.to_owned(), self.part(&path, name, part, fields)?)),
                None => self.unused.push(path),
            }
        }
        let template = Value::Object(template);
        self.check_references(path, &template)?;
        Ok(template)
    }

    fn part(&mut self, path: &str, name: &str, given: &Value, fields: Fields) -> Result<Value, Problem> {
        let mut part = json!({});
        for (field, value) in entries(given) {
            let path = format!("{path}.{field}");
            match fields.iter().find(|(known, _)| known == field) {
                Some((_, check)) => part[field] = check(&path, value)?,
                None if field == "metadata" && name != "kafkaContainer" => part[field] = self.metadata(&path, value)?,
                // The budget always lets one node go.
                None if (name, field.as_str()) == ("podDisruptionBudget", "maxUnavailable") && *value == 1 => {}
                None => self.unused.push(path),
            }
        }
        if let Some(Value::Array(mounts)) = part.get_mut("volumeMounts") {
            mounts.retain(|mount| !self.left_out.contains(&&mount["name"]));
        }
        Ok(part)
    }

    fn metadata(&mut self, path: &str, given: &Value) -> Result<Value, Problem> {
        if !given.is_object() {
            return Err(invalid(format!("{path} must be an object with labels or annotations")));
        }
        let mut metadata = json!({});
        for (map, value) in entries(given) {
            let path = format!("{path}.{map}");
            if map == "labels" || map == "annotations" {
                metadata[map] = checked::<BTreeMap<String, String>>(&path, value)?;
                refuse_own_keys(self.group, &path, entries(value).map(|(key, _)| key))?;
            } else {
                self.unused.push(path);
            }
        }
        Ok(metadata)
    }

    /// Whoever may edit a Kafka must not get at a CA's key, a node's key or another node's data that way.
    fn check_references(&self, path: &str, template: &Value) -> Result<(), Problem> {
        let (pod, container) = (&template["pod"], &template["kafkaContainer"]);
        let refuse = |what: String| Err(invalid(format!("{path}: {what}")));
        let mut secrets: Vec<&Value> = items(&pod["imagePullSecrets"]).map(|secret| &secret["name"]).collect();
        for volume in items(&pod["volumes"]) {
            let name = text(&volume["name"]);
            if entries(volume).any(|(source, _)| source != "name" && !VOLUME_SOURCES.contains(&source.as_str())) {
                return refuse(format!("volume {name} must be one of {}", VOLUME_SOURCES.join(", ")));
            }
            if ["config", "certs", "data"].contains(&name) || name.strip_prefix("data-").is_some_and(is_number) {
                return refuse(format!("the operator has a volume named {name} already"));
            }
            let claim = text(&volume["persistentVolumeClaim"]["claimName"]);
            if self.is_a_nodes_claim(claim) {
                return refuse(format!(
                    "PersistentVolumeClaim {claim} is named like a Kafka node's, and is never mounted"
                ));
            }
            secrets.extend([&volume["secret"]["secretName"], &volume["csi"]["nodePublishSecretRef"]["name"]]);
        }
        for variable in items(&container["env"]) {
            let name = text(&variable["name"]);
            if name == NODE_ID_VARIABLE || MACHINE_VARIABLES.contains(&name) {
                return refuse(format!("the environment variable {name} is the operator's to set"));
            }
            // A server-side apply would fail on it.
            if items(&container["env"]).filter(|other| other["name"] == name).count() > 1 {
                return refuse(format!("the environment variable {name} is set twice"));
            }
            secrets.push(&variable["valueFrom"]["secretKeyRef"]["name"]);
        }
        match secrets.into_iter().map(text).find(|secret| is_reserved_secret(secret)) {
            Some(secret) => refuse(format!("Secret {secret} is named like a CA's or a node's, and is never used")),
            None => Ok(()),
        }
    }

    /// One that is not there yet counts by its name: it would be mounted the moment that it appears.
    fn is_a_nodes_claim(&self, name: &str) -> bool {
        match self.observed.claim(name) {
            Some(claim) => label(claim, MANAGED_BY) == Some(MANAGER) || strimzi::made(claim),
            None => name.starts_with("data-") && name.rsplit('-').next().is_some_and(is_number),
        }
    }
}

/// The volumes and their mounts may come from different templates.
fn check_mounts(templates: &Templates, pool: &str) -> Result<(), Problem> {
    let volumes = &templates.of_pool(pool, "pod")["volumes"];
    for mount in items(&templates.of_pool(pool, "kafkaContainer")["volumeMounts"]) {
        let (name, at) = (text(&mount["name"]), text(&mount["mountPath"]));
        let is_below = at.strip_prefix(MOUNT_ROOT).is_some_and(|rest| rest.is_empty() || rest.starts_with('/'));
        if !is_below || at.split('/').any(|step| step == "..") {
            return Err(invalid(format!("the template of pool {pool} mounts {name} at {at}, outside {MOUNT_ROOT}")));
        }
        if !items(volumes).any(|volume| volume["name"] == name) {
            return Err(invalid(format!("the template of pool {pool} mounts {name}, which is not in its pod.volumes")));
        }
    }
    Ok(())
}

fn entries(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten().filter(|(_, value)| !value.is_null())
}

fn items(list: &Value) -> impl Iterator<Item = &Value> {
    list.as_array().into_iter().flatten()
}

fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

fn is_number(text: &str) -> bool {
    text.parse::<u32>().is_ok()
}
