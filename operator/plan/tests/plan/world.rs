//! Just enough of Kubernetes: it stores what is applied, and gives each StatefulSet its pods and claims.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::{SignedDuration, Timestamp};
use klamm_api::DynamicObject;
use klamm_plan::{ObjectKind, Observed, Plan, Platform, Problem, Write};
use serde::Deserialize;
use serde_json::{Value, json};

pub const QUICKSTART: &str = include_str!("../../../../manifests/quickstart.yaml");
pub const NODE_POOLS: &str = include_str!("../../../../manifests/node-pools.yaml");

pub struct World {
    pub platform: Platform,
    pub observed: Observed,
    pub now: Timestamp,
    pods_made: u32,
}

pub fn yaml(text: &str) -> Value {
    serde_yaml::from_str(text).unwrap()
}

pub fn parse<T: serde::de::DeserializeOwned>(value: Value) -> T {
    serde_json::from_value(value).unwrap()
}

/// A JSON merge patch.
pub fn merge(target: &mut Value, patch: &Value) {
    match patch.as_object() {
        Some(fields) if target.is_object() => fields.iter().for_each(|(key, value)| match value {
            Value::Null => drop(target.as_object_mut().unwrap().remove(key)),
            _ => merge(&mut target[key], value),
        }),
        Some(_) => {
            *target = json!({});
            merge(target, patch);
        }
        None => *target = patch.clone(),
    }
}

fn patched<T: serde::Serialize + serde::de::DeserializeOwned>(object: &mut T, patch: &Value) {
    let mut value = json!(object);
    merge(&mut value, patch);
    *object = parse(value);
}

impl World {
    pub fn new(manifest: &str) -> World {
        let documents = serde_yaml::Deserializer::from_str(manifest).map(|text| Value::deserialize(text).unwrap());
        let documents: Vec<Value> = documents.collect();
        let of_kind = |kind: &'static str| {
            documents.iter().filter(move |document| document["kind"] == kind).map(|document| {
                let mut object: DynamicObject = parse(document.clone());
                patched(&mut object, &json!({ "metadata": { "namespace": "ns", "uid": "uid-1", "generation": 1 } }));
                object
            })
        };
        World {
            platform: Platform {
                group: Default::default(),
                image: "klamm:1".to_owned(),
                image_pull_policy: None,
                cluster_domain: "cluster.local".to_owned(),
                image_pull_secrets: Vec::new(),
                operator_namespace: "klamm".to_owned(),
            },
            observed: Observed {
                kafka: of_kind("Kafka").next().unwrap(),
                pools: of_kind("KafkaNodePool").collect(),
                objects: Default::default(),
                pods: Vec::new(),
                claims: Vec::new(),
                named_secrets: Default::default(),
                logging: None,
                heard: Default::default(),
                surroundings: Default::default(),
            },
            now: "2030-01-01T00:00:00Z".parse().unwrap(),
            pods_made: 0,
        }
    }

    pub fn running(manifest: &str) -> World {
        let mut world = World::new(manifest);
        world.settle();
        world
    }

    pub fn settle(&mut self) {
        self.apply();
        self.start_pods();
        self.apply();
    }

    pub fn plan(&self) -> Result<Plan, Problem> {
        klamm_plan::plan(&self.platform, &self.observed, self.now)
    }

    pub fn refusal(&self) -> String {
        self.plan().err().expect("the cluster should be refused").to_string()
    }

    pub fn warnings(&self) -> String {
        let warnings = self.plan().unwrap().warnings;
        warnings.iter().map(|warning| format!("{}: {}\n", warning.reason, warning.message)).collect()
    }

    /// Makes the writes of one pass, and names them.
    pub fn apply(&mut self) -> Vec<String> {
        self.plan().unwrap().writes.iter().map(|write| self.write(write)).collect()
    }

    pub fn write(&mut self, write: &Write) -> String {
        match write {
            Write::Create(object) | Write::Update(object) => {
                self.observed.objects.insert((object.kind, object.name.clone()), parse(object.body.clone()));
                format!("{} {}", object.kind, object.name)
            }
            Write::Rehearse(object) => format!("try {} {}", object.kind, object.name),
            Write::Delete { kind, name, .. } => {
                self.observed.objects.remove(&(*kind, name.clone()));
                format!("delete {kind} {name}")
            }
            Write::DeleteClaim { name, .. } => {
                self.observed.claims.retain(|claim| claim.metadata.name.as_ref() != Some(name));
                format!("delete claim {name}")
            }
            Write::Patch { kind, name, patch } => {
                patched(self.object(*kind, name), patch);
                format!("patch {kind} {name}")
            }
            Write::PatchClaim { name, patch } => {
                let claim = self.observed.claims.iter_mut().find(|claim| claim.metadata.name.as_ref() == Some(name));
                patched(claim.unwrap(), patch);
                format!("claim {name}")
            }
            Write::PatchSecret { name, patch } => {
                if let Some(adopted) = self.observed.named_secrets.remove(name) {
                    self.observed.objects.insert((ObjectKind::Secret, name.clone()), adopted);
                }
                patched(self.object(ObjectKind::Secret, name), patch);
                format!("Secret {name}")
            }
            Write::PatchPool { name, patch } => {
                let pool = self.observed.pools.iter_mut().find(|pool| pool.metadata.name.as_ref() == Some(name));
                patched(pool.unwrap(), patch);
                format!("pool {name}")
            }
            Write::PatchPod { name, patch } => {
                self.edit_pod(name, patch);
                format!("pod {name}")
            }
        }
    }

    /// Makes each missing pod and claim. The pods are ready at once.
    pub fn start_pods(&mut self) {
        let sets = self.observed.objects.iter().filter(|((kind, _), _)| *kind == ObjectKind::StatefulSet);
        for ((_, set), spec) in sets.map(|(key, set)| (key, &set.data["spec"])) {
            let start = spec["ordinals"]["start"].as_i64().unwrap();
            for name in (start..start + spec["replicas"].as_i64().unwrap()).map(|id| format!("{set}-{id}")) {
                for template in spec["volumeClaimTemplates"].as_array().into_iter().flatten() {
                    let name = format!("{}-{name}", template["metadata"]["name"].as_str().unwrap());
                    if !self.observed.claims.iter().any(|claim| claim.metadata.name.as_ref() == Some(&name)) {
                        let labels = &spec["selector"]["matchLabels"];
                        let mut claim =
                            json!({ "metadata": { "name": name, "labels": labels }, "spec": template["spec"] });
                        claim["spec"]["volumeName"] = json!(name);
                        self.observed.claims.push(parse(claim));
                    }
                }
                if !self.observed.pods.iter().any(|pod| pod.metadata.name.as_ref() == Some(&name)) {
                    self.pods_made += 1;
                    let mut pod = spec["template"].clone();
                    merge(&mut pod, &json!({ "metadata": { "name": name, "uid": format!("pod-{}", self.pods_made) } }));
                    for template in spec["volumeClaimTemplates"].as_array().into_iter().flatten() {
                        let volume = template["metadata"]["name"].as_str().unwrap();
                        let source = json!({ "claimName": format!("{volume}-{name}") });
                        let volumes = pod["spec"]["volumes"].as_array_mut().unwrap();
                        volumes.push(json!({ "name": volume, "persistentVolumeClaim": source }));
                    }
                    merge(&mut pod, &pod_status(true, json!({ "running": {} })));
                    self.observed.pods.push(parse::<Pod>(pod));
                }
            }
        }
    }

    pub fn edit(&mut self, spec: &str) {
        merge(&mut self.observed.kafka.data["spec"], &yaml(spec));
    }

    pub fn edit_pool(&mut self, name: &str, spec: &str) {
        let pool = self.observed.pools.iter_mut().find(|pool| pool.metadata.name.as_deref() == Some(name));
        merge(&mut pool.unwrap().data["spec"], &yaml(spec));
    }

    pub fn add_pool(&mut self, name: &str, spec: &str) {
        self.observed.pools.push(parse(json!({ "metadata": { "name": name }, "spec": yaml(spec) })));
    }

    pub fn edit_pod(&mut self, name: &str, patch: &Value) {
        patched(self.observed.pods.iter_mut().find(|pod| pod.metadata.name.as_deref() == Some(name)).unwrap(), patch);
    }

    pub fn object(&mut self, kind: ObjectKind, name: &str) -> &mut DynamicObject {
        self.observed.objects.get_mut(&(kind, name.to_owned())).unwrap()
    }

    pub fn secret(&mut self, name: &str, key: &str) -> Vec<u8> {
        STANDARD.decode(self.object(ObjectKind::Secret, name).data["data"][key].as_str().unwrap()).unwrap()
    }

    pub fn pass_days(&mut self, days: i64) {
        self.now += SignedDuration::from_hours(24 * days);
    }
}

/// A patch for a pod.
pub fn pod_status(is_ready: bool, state: Value) -> Value {
    json!({ "status": {
        "podIP": "10.0.0.1",
        "conditions": [{ "type": "Ready", "status": if is_ready { "True" } else { "False" } }],
        "containerStatuses": [{ "name": "kafka", "state": state }],
    }})
}
