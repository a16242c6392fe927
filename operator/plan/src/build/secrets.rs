//! The Secrets of the CAs, the operator and the nodes.

use klamm_api::DynamicObject;
use serde_json::{Map, Value, json};

use super::template::add_metadata;
use super::{Builder, Object};
use crate::model::Pool;
use crate::names::mark;
use crate::secret::{self, Entries};
use crate::security::{Credentials, Role, WantedSecret};
use crate::writes::is_current;
use crate::{ObjectKind, Observed, Write};

impl Builder<'_> {
    pub(super) fn operator_certificate(&self, credentials: &Credentials) -> Object {
        self.secret(self.cluster.names.operator_secret(), &credentials.operator, &credentials.marks)
    }

    pub(super) fn node_certificates(&self, pool: &Pool, credentials: &Credentials) -> Object {
        self.secret(self.cluster.names.node_secret(&pool.name), &credentials.pools[&pool.name], &[])
    }

    /// An existing Secret is patched, not applied: only so can one write store a key, drop the annotation that asked
    /// for it, and fail if somebody has changed the Secret since it was read.
    pub(super) fn authority_write(&self, wanted: &WantedSecret, observed: &Observed) -> Option<Write> {
        let mut object = self.secret(wanted.name.clone(), &wanted.entries, &wanted.marks);
        if let Some(metadata) = object.body["metadata"].as_object_mut().filter(|_| !wanted.is_owned) {
            metadata.remove("ownerReferences");
        }
        let template = self.template_of_authority(&wanted.name);
        if !template.is_null() {
            add_metadata(&mut object.body, template);
            object.annotate(self.group, mark::TEMPLATE, template.to_string());
        }
        let Some(live) = observed.secret(&wanted.name) else { return Some(Write::Create(object)) };
        // That of an adopted Secret can never change, and would be a difference in every pass.
        object.body["type"] = live.data["type"].clone();
        let mut owners = live.metadata.owner_references.clone().unwrap_or_default();
        let was_owned = owners.iter().any(|owner| owner.uid == self.cluster.owner.uid);
        let mut data = surplus(live, &wanted.entries);
        let is_asked = secret::is_asked(self.group, Some(live), wanted.answers);
        let recorded = self.group.annotation(&live.metadata, mark::TEMPLATE).and_then(|text| text.parse().ok());
        let recorded: Value = recorded.unwrap_or_default();
        let is_tidy = data.is_empty() && !is_asked && was_owned == wanted.is_owned && recorded == *template;
        if is_tidy && is_current(&object, live) {
            return None;
        }
        owners.retain(|owner| owner.uid != self.cluster.owner.uid);
        owners.extend(wanted.is_owned.then(|| self.cluster.owner.clone()));
        data.extend(secret::encode(&wanted.entries));
        let mut patch = json!({
            "metadata": {
                "resourceVersion": live.metadata.resource_version,
                "annotations": crate::annotation::removal(&live.metadata, wanted.answers),
                "ownerReferences": Some(owners).filter(|owners| !owners.is_empty()),
            },
            "data": data,
        });
        patch["metadata"]["annotations"][self.group.key(mark::TEMPLATE)] = Value::Null;
        for map in ["labels", "annotations"] {
            for key in recorded[map].as_object().into_iter().flat_map(Map::keys) {
                patch["metadata"][map][key] = Value::Null;
            }
        }
        add_metadata(&mut patch, &object.body["metadata"]);
        Some(Write::PatchSecret { name: object.name, patch })
    }

    fn template_of_authority(&self, secret: &str) -> &Value {
        let is_meant = secret == Role::Cluster.certificate_secret(&self.cluster.names);
        if is_meant { &self.cluster.templates.of_cluster("clusterCaCert")["metadata"] } else { &Value::Null }
    }

    fn secret(&self, name: String, entries: &Entries, marks: &[(&str, String)]) -> Object {
        let mut secret =
            self.object(ObjectKind::Secret, name, json!({ "type": "Opaque", "data": secret::encode(entries) }));
        marks.iter().for_each(|(mark, value)| secret.annotate(self.group, mark, value.clone()));
        secret
    }
}

/// The part of a merge patch that removes what was left from earlier keys. Others' entries stay.
fn surplus(live: &DynamicObject, wanted: &Entries) -> Map<String, Value> {
    let is_surplus = |key: &&str| key.starts_with("ca-") && key.ends_with(".crt") && !wanted.contains_key(*key);
    secret::keys(live).filter(is_surplus).map(|key| (key.to_owned(), Value::Null)).collect()
}
