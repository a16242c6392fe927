//! The parts of Kafka's JSON message schemas that decide what is on the wire. Their prose is not read.

use anyhow::{Context, Result};
use serde_json::Value;

pub struct Schema {
    pub name: String,
    pub api_key: i64,
    /// Without a latest version that Kafka marks as unstable.
    pub valid: Versions,
    pub flexible: Versions,
    pub fields: Vec<Field>,
    /// Structs that more than one field refers to.
    pub common: Vec<(String, Vec<Field>)>,
}

pub struct Field {
    pub name: String,
    pub kind: String,
    pub versions: Versions,
    pub nullable: Versions,
    pub tagged: Versions,
    pub tag: Option<u32>,
    pub default: Option<String>,
    pub overrides_flexible: bool,
    /// Present where the field also defines its struct.
    pub fields: Option<Vec<Field>>,
}

/// An inclusive range, empty if `first > last`.
#[derive(Clone, Copy, PartialEq)]
pub struct Versions {
    pub first: i16,
    pub last: i16,
}

impl Schema {
    pub fn parse(text: &str) -> Result<Schema> {
        let lines: Vec<&str> = text.lines().filter(|line| !line.trim_start().starts_with("//")).collect();
        let json: Value = serde_json::from_str(&lines.join("\n"))?;
        let mut valid = Versions::parse(&json["validVersions"])?;
        if scalar(&json["latestVersionUnstable"]).as_deref() == Some("true") {
            valid.last -= 1;
        }
        let common = json["commonStructs"].as_array().into_iter().flatten();
        Ok(Schema {
            name: required(&json, "name")?,
            api_key: required(&json, "apiKey")?.parse()?,
            valid,
            flexible: Versions::parse(&json["flexibleVersions"])?,
            fields: fields(&json)?,
            common: common.map(|json| Ok((required(json, "name")?, fields(json)?))).collect::<Result<_>>()?,
        })
    }
}

impl Field {
    fn parse(json: &Value) -> Result<Field> {
        Ok(Field {
            name: required(json, "name")?,
            kind: required(json, "type")?,
            versions: Versions::parse(json.get("versions").unwrap_or(&json["taggedVersions"]))?,
            nullable: Versions::parse(&json["nullableVersions"])?,
            tagged: Versions::parse(&json["taggedVersions"])?,
            tag: scalar(&json["tag"]).map(|tag| tag.parse()).transpose()?,
            default: scalar(&json["default"]).filter(|default| !default.is_empty()),
            overrides_flexible: json.get("flexibleVersions").is_some(),
            fields: json.get("fields").map(|_| fields(json)).transpose()?,
        })
    }
}

impl Versions {
    const NONE: Versions = Versions { first: i16::MAX, last: -1 };

    fn parse(json: &Value) -> Result<Versions> {
        let Some(text) = scalar(json).filter(|text| text != "none") else { return Ok(Versions::NONE) };
        if let Some(first) = text.strip_suffix('+') {
            return Ok(Versions { first: first.parse()?, last: i16::MAX });
        }
        let (first, last) = text.split_once('-').unwrap_or((&text, &text));
        Ok(Versions { first: first.parse()?, last: last.parse()? })
    }

    pub fn is_empty(self) -> bool {
        self.first > self.last
    }

    pub fn within(self, other: Versions) -> Versions {
        let common = Versions { first: self.first.max(other.first), last: self.last.min(other.last) };
        if common.is_empty() { Versions::NONE } else { common }
    }

    /// The range as a Rust pattern.
    pub fn pattern(self) -> String {
        if self.last == i16::MAX { format!("{}..", self.first) } else { format!("{}..={}", self.first, self.last) }
    }
}

fn fields(json: &Value) -> Result<Vec<Field>> {
    json["fields"].as_array().into_iter().flatten().map(Field::parse).collect()
}

fn required(json: &Value, key: &str) -> Result<String> {
    scalar(&json[key]).with_context(|| format!("`{key}` is missing"))
}

/// The schemas write numbers and booleans both with and without quotes.
fn scalar(json: &Value) -> Option<String> {
    match json {
        Value::Null => None,
        Value::String(text) => Some(text.clone()),
        other => Some(other.to_string()),
    }
}
