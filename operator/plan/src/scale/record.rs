//! What a pool runs, as an annotation. It outlives the KafkaNodePool, whose nodes may still have to be drained.
//!
//! The pool's ConfigMap has the copy that counts, since a StatefulSet is deleted to change its claim templates.

use std::collections::BTreeMap;

use klamm_api::{Group, KafkaNodePoolSpec, Role};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::model::{Pool, Roles};
use crate::names::mark;
use crate::observed::name;
use crate::{ObjectKind, Observed, Problem, Reason};

const VERSION: u32 = 1;

#[derive(Clone, Debug, Deserialize, Serialize)]
#[serde(rename_all = "camelCase")]
pub(crate) struct Record {
    version: u32,
    pub name: String,
    pub first_id: i32,
    pub replicas: i32,
    roles: Vec<Role>,
    pub unsettled: Vec<i32>,
    pub founders: String,
    pub spec: KafkaNodePoolSpec,
}

/// By pool.
pub(crate) type Records = BTreeMap<String, Record>;

impl Record {
    pub fn of(pool: &Pool) -> Record {
        Record {
            version: VERSION,
            name: pool.name.clone(),
            first_id: pool.first_id.0,
            replicas: pool.replicas,
            roles: pool.roles.list(),
            unsettled: pool.scale.unsettled.iter().map(|node| node.0).collect(),
            founders: pool.scale.founders.clone(),
            spec: KafkaNodePoolSpec { replicas: 0, ..pool.scale.spec.clone() },
        }
    }

    pub fn roles(&self) -> Option<Roles> {
        Roles::new(self.roles.contains(&Role::Broker), self.roles.contains(&Role::Controller))
    }

    pub fn encode(&self) -> String {
        let mut value = json!(self);
        drop_nulls(&mut value);
        value.sort_all_objects();
        value.to_string()
    }
}

/// One that cannot be read stops the pass: going by the spec alone could remove nodes with their data.
pub(crate) fn read(group: &Group, observed: &Observed) -> Result<Records, Problem> {
    let mut records = Records::new();
    for kind in [ObjectKind::StatefulSet, ObjectKind::ConfigMap] {
        for (_, object) in observed.objects.iter().filter(|((other, _), _)| *other == kind) {
            let Some(text) = group.annotation(&object.metadata, mark::RECORD) else { continue };
            let record = decode(text).map_err(|why| {
                let (key, name) = (group.key(mark::RECORD), name(&object.metadata));
                Reason::UnsafeChange.because(format!("the annotation {key} of {kind} {name} cannot be read: {why}"))
            })?;
            records.insert(record.name.clone(), record);
        }
    }
    Ok(records)
}

fn decode(text: &str) -> Result<Record, String> {
    let value: Value = serde_json::from_str(text).map_err(|error| error.to_string())?;
    if value["version"] != VERSION {
        return Err(format!("it has version {}, and this operator knows version {VERSION}", value["version"]));
    }
    let record: Record = serde_json::from_value(value).map_err(|error| error.to_string())?;
    let is_sane =
        (0..=klamm_api::MAX_POOL_SIZE).contains(&record.replicas) && (0..i32::MAX / 2).contains(&record.first_id);
    if is_sane { Ok(record) } else { Err("its numbers are out of range".to_owned()) }
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}
