//! The names and types of the fields in all of Strimzi's releases.

use std::collections::BTreeMap;

use serde_json::{Value, json};

use crate::Kind;

const STRIMZIS: &str = include_str!("../../strimzi.yaml");

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Shape {
    Object(BTreeMap<String, Shape>),
    List(Box<Shape>),
    /// An object with any keys.
    Map,
    Choice(Vec<String>),
    /// By its name in OpenAPI.
    Scalar(String),
    Any,
}

impl Shape {
    /// A resource's `spec` and `status`.
    pub fn of(kind: Kind) -> Result<Shape, serde_yaml::Error> {
        Shape::parse(STRIMZIS, kind)
    }

    /// `table` is in the form that the head of `strimzi.yaml` describes.
    pub(super) fn parse(table: &str, kind: Kind) -> Result<Shape, serde_yaml::Error> {
        Ok(Shape::read(&serde_yaml::from_str::<Value>(table)?[kind.name()]))
    }

    fn read(written: &Value) -> Shape {
        let field = |(name, written): (&String, &Value)| match name.strip_suffix("[]") {
            Some(name) => (name.to_owned(), Shape::List(Box::new(Shape::read(written)))),
            None => (name.clone(), Shape::read(written)),
        };
        match written.as_str() {
            None => Shape::Object(written.as_object().into_iter().flatten().map(field).collect()),
            Some("map") => Shape::Map,
            Some("any") => Shape::Any,
            Some(name) if name.contains('|') => Shape::Choice(name.split_terminator('|').map(str::to_owned).collect()),
            Some(name) => Shape::Scalar(name.to_owned()),
        }
    }

    /// The fields of an object, or of a list's items.
    pub fn fields(&self) -> Vec<(&str, &Shape)> {
        match self {
            Shape::Object(fields) => fields.iter().map(|(name, shape)| (name.as_str(), shape)).collect(),
            Shape::List(item) => item.fields(),
            _ => Vec::new(),
        }
    }

    pub(super) fn schema(&self) -> Value {
        match self {
            Shape::Object(fields) => {
                let properties: BTreeMap<_, _> = fields.iter().map(|(name, shape)| (name, shape.schema())).collect();
                json!({ "type": "object", "properties": properties })
            }
            Shape::List(item) => json!({ "type": "array", "items": item.schema() }),
            Shape::Map => json!({ "type": "object", "x-kubernetes-preserve-unknown-fields": true }),
            Shape::Choice(choices) => json!({ "type": "string", "enum": choices }),
            Shape::Scalar(name) => json!({ "type": name }),
            Shape::Any => json!({ "x-kubernetes-preserve-unknown-fields": true }),
        }
    }
}
