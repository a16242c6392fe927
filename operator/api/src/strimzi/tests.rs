use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{Fate, Shape, UNCHECKED_AFFINITIES, fate, fates};
use crate::crd::{definition, schema};
use crate::guarded::KEEPS_UNKNOWN;
use crate::{Group, KafkaNodePoolSpec, KafkaSpec, KafkaTopicSpec, KafkaUserSpec, Kind, guarded_parts};

/// Every field below `shape`, by its path.
fn walk<'a>(prefix: &str, shape: &'a Shape) -> Vec<(String, &'a Shape)> {
    let with_its_own = |(name, shape)| {
        let path = format!("{prefix}{name}");
        let below = walk(&format!("{path}."), shape);
        [(path, shape)].into_iter().chain(below)
    };
    shape.fields().into_iter().flat_map(with_its_own).collect()
}

fn spec_fields(shape: &Shape) -> Vec<(String, &Shape)> {
    walk("", shape).into_iter().filter_map(|(path, it)| Some((path.strip_prefix("spec.")?.to_owned(), it))).collect()
}

fn field<'a>(schema: &'a Value, name: &str) -> &'a Value {
    &schema.get("items").unwrap_or(schema)["properties"][name]
}

fn takes(schema: &Value, shape: &Shape, is_guarded: bool) -> bool {
    let takes_anything = |schema: &Value| schema[KEEPS_UNKNOWN] == true && schema["type"].is_null();
    let takes_text = schema["type"] == "string" || schema["x-kubernetes-int-or-string"] == true;
    match shape {
        _ if takes_anything(schema) => true,
        // Or a misspelt field would pass: unchecked outside a guarded part, and dropped inside one.
        Shape::Object(_) => schema["type"] == "object" && (schema[KEEPS_UNKNOWN] == true) == is_guarded,
        Shape::List(item) => schema["type"] == "array" && takes(&schema["items"], item, is_guarded),
        Shape::Map => schema[KEEPS_UNKNOWN] == true || takes_anything(&schema["additionalProperties"]),
        Shape::Choice(choices) => {
            takes_text
                && schema["enum"].as_array().is_none_or(|ours| choices.iter().all(|it| ours.contains(&json!(it))))
        }
        Shape::Scalar(name) if name == "string" => takes_text && schema["enum"].is_null(),
        Shape::Scalar(name) => schema["type"] == *name,
        Shape::Any => false,
    }
}

#[test]
fn both_versions_take_every_field_of_strimzis_and_no_misspelt_one() {
    let mut count = 0;
    for kind in Kind::ALL {
        let (crd, shape) = (definition(&Group::default(), kind).unwrap(), Shape::of(kind).unwrap());
        for version in crd["spec"]["versions"].as_array().unwrap() {
            for (path, shape) in walk("", &shape) {
                let schema = path.split('.').fold(&version["schema"]["openAPIV3Schema"], field);
                let is_guarded = guarded_parts(kind).iter().any(|part| path.starts_with(part));
                match UNCHECKED_AFFINITIES.iter().find_map(|open| path.strip_prefix(&format!("spec.{open}"))) {
                    Some(below) => assert!(!below.is_empty() || takes(schema, &Shape::Map, false), "{path}"),
                    None => assert!(takes(schema, shape, is_guarded), "{kind:?} {} {path}: {shape:?}", version["name"]),
                }
                count += 1;
            }
        }
    }
    assert!(count > 4000, "{count}");
}

#[test]
fn every_field_has_a_fate_and_one_that_is_honoured_is_read() {
    for (kind, typed) in [
        (Kind::Kafka, schema::<KafkaSpec>()),
        (Kind::KafkaNodePool, schema::<KafkaNodePoolSpec>()),
        (Kind::KafkaTopic, schema::<KafkaTopicSpec>()),
        (Kind::KafkaUser, schema::<KafkaUserSpec>()),
    ] {
        let shape = Shape::of(kind).unwrap();
        let fields = spec_fields(&shape);
        for (path, _) in fields.iter().filter(|(_, shape)| shape.fields().is_empty()) {
            let is_open = |schema: &Value| schema.get("items").unwrap_or(schema)[KEEPS_UNKNOWN] == true;
            let reach = |schema, name| {
                if field(schema, name).is_null() && is_open(schema) { schema } else { field(schema, name) }
            };
            let is_read = !path.split('.').fold(&typed, reach).is_null();
            assert!(fate(kind, path).is_some_and(|fate| is_read || fate != Fate::Honoured), "{kind:?} {path}");
        }
        for (listed, _) in fates(kind) {
            assert!(fields.iter().any(|(path, _)| path == listed.trim_end_matches(".*")), "{kind:?} {listed}");
        }
    }
}

/// A row of a kind's table has paths in its first cell and a fate in its second. `a.{b,c}` is `a.b` and `a.c`.
#[test]
fn the_manual_gives_the_same_fates() {
    let manual = std::fs::read_to_string(concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/strimzi.md")).unwrap();
    for kind in Kind::ALL {
        let section = manual.split("\n#").find(|section| section.starts_with(&format!("## {}\n", kind.name())));
        let mut documented = BTreeSet::new();
        for row in section.unwrap().lines().filter(|line| line.starts_with("| `")) {
            let cells: Vec<&str> = row.split('|').map(str::trim).collect();
            let fate = match cells[2] {
                "Honoured" => Fate::Honoured,
                "No effect" => Fate::NoEffect,
                "Refused" => Fate::Refused,
                other => panic!("`{other}` is no fate"),
            };
            for written in cells[1].split('`').skip(1).step_by(2) {
                let (stem, names) = written.trim_end_matches('}').split_once('{').unwrap_or(("", written));
                documented.extend(names.split(',').map(|name| (format!("{stem}{}", name.trim()), fate)));
            }
        }
        let listed: BTreeSet<_> = fates(kind).map(|(path, fate)| (path.to_owned(), fate)).collect();
        assert_eq!(Vec::from_iter(listed.symmetric_difference(&documented)), Vec::<&(String, Fate)>::new(), "{kind:?}");
    }
}
