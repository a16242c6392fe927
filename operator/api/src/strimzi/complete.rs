//! Widens the schema of the Rust types until it takes all that Strimzi's took, and closes what the types leave open.

use serde_json::{Value, json};

use super::{Fate, Shape, UNCHECKED_AFFINITIES, fate};
use crate::Kind;
use crate::guarded::KEEPS_UNKNOWN;

pub(crate) const ONLY_STRIMZIS: &str = "Written only by Strimzi.";

/// What Klamm takes beyond Strimzi, where no Rust type says so.
const OWN: &str = "
Kafka:
  spec:
    kafka:
      metadataVersion: any
      version: any
      template:
        externalBootstrapTLSRoute: &marked
          metadata: {annotations: map, labels: map}
        perBrokerTLSRoute: *marked
        pod: &pod
          nodeSelector: map
        kafkaContainer: &container
          env[]:
            valueFrom:
              fieldRef: {apiVersion: string, fieldPath: string}
              resourceFieldRef: {containerName: string, divisor: any, resource: string}
KafkaNodePool:
  spec:
    template: {kafkaContainer: *container, perBrokerTLSRoute: *marked, pod: *pod}
";

/// `root` is the schema of a whole resource.
pub(crate) fn complete(kind: Kind, root: &mut Value) -> Result<(), serde_yaml::Error> {
    for shape in [Shape::of(kind)?, Shape::parse(OWN, kind)?] {
        widen(root, &shape);
    }
    // Klamm patches a status that Strimzi may have begun, and the whole of it is checked each time.
    drop_keyword(&mut root["properties"]["status"], "required");
    let spec = &mut root["properties"]["spec"];
    if kind == Kind::Kafka {
        for path in UNCHECKED_AFFINITIES {
            *field(spec, path) = Shape::Map.schema();
        }
        // Beside pools it is a leftover that nobody keeps valid. The operator checks one that it uses.
        for keyword in ["x-kubernetes-validations", "minItems"] {
            drop_keyword(field(spec, "kafka.storage"), keyword);
        }
    }
    describe(kind, "", spec);
    for field in root["properties"]["status"]["properties"].as_object_mut().into_iter().flat_map(|all| all.values_mut())
    {
        if field.get("description").is_none() {
            field["description"] = json!(ONLY_STRIMZIS);
        }
    }
    Ok(())
}

fn widen(schema: &mut Value, shape: &Shape) {
    match shape {
        Shape::Object(fields) => {
            remove(schema, KEEPS_UNKNOWN);
            for (name, shape) in fields {
                match &mut schema["properties"][name] {
                    absent @ Value::Null => *absent = shape.schema(),
                    present => widen(present, shape),
                }
            }
        }
        Shape::List(item) => widen(&mut schema["items"], item),
        // Strimzi's first releases took any value in a map, so there are manifests with `cpu: 0.5` and `scrape: true`.
        Shape::Map => schema.get_mut("additionalProperties").into_iter().for_each(|value| widen(value, &Shape::Any)),
        Shape::Any => {
            for keyword in ["type", "anyOf", "x-kubernetes-int-or-string"] {
                remove(schema, keyword);
            }
            schema[KEEPS_UNKNOWN] = json!(true);
        }
        Shape::Choice(_) | Shape::Scalar(_) => {}
    }
}

/// Tells `kubectl explain` the fate of each field that is not acted on, and nothing about those below it.
fn describe(kind: Kind, prefix: &str, schema: &mut Value) {
    let schema = if schema.get("items").is_some() { &mut schema["items"] } else { schema };
    for (name, field) in schema.get_mut("properties").and_then(Value::as_object_mut).into_iter().flatten() {
        let path = format!("{prefix}{name}");
        match fate(kind, &path) {
            Some(Fate::NoEffect) => field["description"] = json!("Accepted with a warning; has no effect."),
            Some(Fate::Refused) => field["description"] = json!("Not supported; the cluster is refused."),
            Some(Fate::Honoured) | None => describe(kind, &format!("{path}."), field),
        }
    }
}

fn field<'a>(schema: &'a mut Value, path: &str) -> &'a mut Value {
    path.split('.').fold(schema, |schema, name| &mut schema["properties"][name])
}

fn remove(schema: &mut Value, keyword: &str) {
    if let Some(keywords) = schema.as_object_mut() {
        keywords.remove(keyword);
    }
}

pub(crate) fn drop_keyword(schema: &mut Value, keyword: &str) {
    remove(schema, keyword);
    schema.get_mut("items").into_iter().for_each(|item| drop_keyword(item, keyword));
    let fields = schema.get_mut("properties").and_then(Value::as_object_mut);
    fields.into_iter().flat_map(|fields| fields.values_mut()).for_each(|field| drop_keyword(field, keyword));
}
