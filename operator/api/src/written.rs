//! From a spec as people write it to one that the types can read.

use serde_json::Value;

use crate::value::scalar;

/// Maps of texts, in which YAML takes `9404` for a number and `true` for a boolean.
const TEXT_MAPS: &[&str] = &[
    "annotations",
    "labels",
    "loggers",
    "matchLabels",
    "nodeSelector",
    "perBrokerAnnotationsTemplate",
    "perBrokerLabelsTemplate",
    "selector",
    "volumeAttributes",
];

/// A `null` is as good as leaving the field out. The API server drops it only where its schema names the field.
pub(crate) fn normalize(value: &mut Value) {
    match value {
        Value::Array(items) => items.iter_mut().for_each(normalize),
        Value::Object(fields) => {
            fields.retain(|_, value| !value.is_null());
            for (name, value) in fields {
                normalize(value);
                match (name.as_str(), value) {
                    (name, Value::Object(texts)) if TEXT_MAPS.contains(&name) => texts.values_mut().for_each(quote),
                    ("metadataVersion", version) => quote(version),
                    // The only way to write one that the schema of Strimzi 0.45 took.
                    ("sizeLimit", limit) => {
                        if let Some(amount) = scalar(&limit["amount"]) {
                            *limit = Value::String(amount + limit["format"].as_str().unwrap_or_default());
                        }
                    }
                    _ => {}
                }
            }
        }
        _ => {}
    }
}

fn quote(value: &mut Value) {
    if let Some(text) = scalar(value) {
        *value = Value::String(text);
    }
}
