//! Lays the users' templates over the objects. Validation has left in them only what may pass.

use serde_json::{Value, json};

use super::{Builder, Object};
use crate::ObjectKind;
use crate::model::Pool;

impl Builder<'_> {
    /// For the objects of which a cluster or a pool has one.
    pub(super) fn customize(&self, object: &mut Object) {
        let (names, templates) = (&self.cluster.names, &self.cluster.templates);
        let part = match object.kind {
            ObjectKind::Service if object.name == names.bootstrap_service() => templates.of_cluster("bootstrapService"),
            ObjectKind::Service if object.name == names.headless_service() => templates.of_cluster("brokersService"),
            ObjectKind::ServiceAccount => templates.of_cluster("serviceAccount"),
            ObjectKind::PodDisruptionBudget => templates.of_cluster("podDisruptionBudget"),
            ObjectKind::StatefulSet => {
                let pool = self.cluster.pools.iter().find(|pool| names.stateful_set(&pool.name) == object.name);
                pool.map_or(&Value::Null, |pool| templates.of_pool(&pool.name, "podSet"))
            }
            _ => return,
        };
        lay_over(&mut object.body, part);
    }

    pub(super) fn customize_pod(&self, pool: &Pool, pod: &mut Value) {
        let part = |name| self.cluster.templates.of_pool(&pool.name, name);
        let secrets = &self.platform.image_pull_secrets;
        if !secrets.is_empty() {
            pod["spec"]["imagePullSecrets"] = secrets.iter().map(|name| json!({ "name": name })).collect();
        }
        lay_over(pod, part("pod"));
        for (field, value) in fields(part("kafkaContainer")) {
            combine(&mut pod["spec"]["containers"][0], field, value);
        }
        let spec = &mut pod["spec"];
        // The default would keep the pod from starting.
        let users = [&spec["securityContext"], &spec["containers"][0]["securityContext"]].map(|it| &it["runAsUser"]);
        if users.contains(&&json!(0)) && part("pod")["securityContext"]["runAsNonRoot"].is_null() {
            spec["securityContext"]["runAsNonRoot"] = json!(false);
        }
        for (list, key) in [("hostAliases", "ip"), ("imagePullSecrets", "name")] {
            if let Some(Value::Array(items)) = spec.get_mut(list) {
                fold_repeats(items, key);
            }
        }
        self.schedule(pool, spec);
    }
}

/// A pod may repeat a key in these lists, and a server-side apply may not.
fn fold_repeats(items: &mut Vec<Value>, key: &str) {
    for item in std::mem::take(items) {
        match items.iter_mut().find(|first| first[key] == item[key]) {
            Some(first) => item.get("hostnames").into_iter().for_each(|more| combine(first, "hostnames", more)),
            None => items.push(item),
        }
    }
}

fn lay_over(body: &mut Value, part: &Value) {
    for (field, value) in fields(part) {
        match field.as_str() {
            "metadata" => add_metadata(body, value),
            _ => combine(&mut body["spec"], field, value),
        }
    }
}

/// A security context is merged: a template that only names a user must not lose the `fsGroup` that lets it write.
fn combine(target: &mut Value, field: &str, value: &Value) {
    match (field, &mut target[field], value) {
        ("env" | "hostnames" | "volumes" | "volumeMounts", Value::Array(own), Value::Array(more)) => {
            own.extend(more.iter().cloned())
        }
        ("securityContext", Value::Object(own), Value::Object(more)) => own.extend(more.clone()),
        (_, own, _) => *own = value.clone(),
    }
}

pub(super) fn add_metadata(body: &mut Value, metadata: &Value) {
    for map in ["labels", "annotations"] {
        for (key, value) in fields(&metadata[map]) {
            body["metadata"][map][key] = value.clone();
        }
    }
}

fn fields(object: &Value) -> impl Iterator<Item = (&String, &Value)> {
    object.as_object().into_iter().flatten()
}
