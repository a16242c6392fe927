//! The parts of a resource in which a misspelt field could let somebody in.
//!
//! The API server drops an unknown field unless the client asks for strict validation, which Helm 3 and most libraries
//! do not. In these parts the CRD keeps it instead, so that an admission policy can refuse it for every client, and the
//! operator can where that policy is missing.

use serde_json::{Value, json};

use crate::{Group, Kind};

pub(crate) const KEEPS_UNKNOWN: &str = "x-kubernetes-preserve-unknown-fields";

/// Paths from the resource's root. Each covers all below it: under an object that keeps unknown fields, a server-side
/// apply no longer fails on one, and a closed object there would drop it without a word. That is also why a Kafka's
/// `spec` and `spec.kafka` are not among them.
pub fn guarded_parts(kind: Kind) -> &'static [&'static str] {
    match kind {
        Kind::Kafka => &[
            "spec.allowedNamespaces",
            "spec.clientsCa",
            "spec.clusterCa",
            "spec.kafka.authorization",
            "spec.kafka.listeners",
        ],
        Kind::KafkaUser => &["spec"],
        Kind::KafkaNodePool | Kind::KafkaTopic => &[],
    }
}

/// `root` is the schema of a whole resource.
pub(crate) fn keep_unknown(kind: Kind, root: &mut Value) {
    fn open(schema: &mut Value) {
        schema.get_mut("items").into_iter().for_each(open);
        if let Some(Value::Object(fields)) = schema.get_mut("properties") {
            fields.values_mut().for_each(open);
            schema[KEEPS_UNKNOWN] = json!(true);
        }
    }
    for path in guarded_parts(kind) {
        open(path.split('.').fold(&mut *root, |schema, name| &mut schema["properties"][name]));
    }
}

/// The policy and its binding, which have the CRD's name. None for a kind with no guarded part.
pub(crate) fn admission(group: &Group, kind: Kind, root: &Value) -> Vec<Value> {
    let of_part = |path: &&str| {
        let schema = path.split('.').fold(root, |schema, name| &schema["properties"][name]);
        let optional = path.replace('.', ".?");
        let unknown = unknown_fields(&format!("object.{path}"), path, schema)?;
        Some(format!("(object.?{optional}.hasValue() ? {unknown} : '')"))
    };
    let parts: Vec<String> = guarded_parts(kind).iter().filter_map(of_part).collect();
    if parts.is_empty() {
        return Vec::new();
    }
    let name = format!("{}.{group}", kind.plural());
    let policy = json!({
        // A fault of the policy must keep no resource out, since the operator checks the same.
        "failurePolicy": "Ignore",
        "matchConstraints": { "resourceRules": [{
            "apiGroups": [group.to_string()],
            "apiVersions": ["*"],
            "operations": ["CREATE", "UPDATE"],
            "resources": [kind.plural()],
        }]},
        // A resource that was stored without the policy can still lose its finalizer.
        "matchConditions": [{ "name": "new-spec", "expression": "oldObject == null || object.?spec != oldObject.?spec" }],
        "variables": [{ "name": "unknown", "expression": parts.join("\n+ ") }],
        "validations": [{
            "expression": "variables.unknown == ''",
            "messageExpression": "variables.unknown.substring(2)",
            "message": "the spec has unknown fields",
        }],
    });
    let binding = json!({ "policyName": name, "validationActions": ["Deny"] });
    let object = |(kind, spec): (&str, Value)| {
        let mut object = json!({ "apiVersion": "admissionregistration.k8s.io/v1", "kind": kind, "spec": spec });
        object["metadata"] = json!({ "name": name });
        object.sort_all_objects();
        object
    };
    [("ValidatingAdmissionPolicy", policy), ("ValidatingAdmissionPolicyBinding", binding)].map(object).into()
}

/// CEL for a text that names each unknown field in `value`, after a comma. `None` if it can hold no such field.
fn unknown_fields(value: &str, path: &str, schema: &Value) -> Option<String> {
    if let Some(items) = schema.get("items") {
        let item = format!("item{}", path.matches("[]").count());
        let inner = unknown_fields(&item, &format!("{path}[]"), items)?;
        return Some(format!("{value}.map({item}, {inner}).join('')"));
    }
    let mut fields: Vec<_> = schema["properties"].as_object()?.iter().collect();
    fields.sort_by_key(|(name, _)| *name);
    let known = fields.iter().map(|(name, _)| format!("'{name}'")).collect::<Vec<_>>().join(", ");
    let own = format!(r#"{value}.map(key, !(key in [{known}]), ', unknown field "{path}.' + key + '"').join('')"#);
    let below = fields.iter().filter_map(|(name, field)| {
        let inner = unknown_fields(&format!("{value}.{name}"), &format!("{path}.{name}"), field)?;
        Some(format!("\n+ (has({value}.{name}) ? {inner} : '')"))
    });
    Some([own].into_iter().chain(below).collect())
}
