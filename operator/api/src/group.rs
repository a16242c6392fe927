//! The API group that the operator serves, and the names that follow from it.

use std::collections::BTreeMap;
use std::fmt;
use std::str::FromStr;

use kube::core::{ApiResource, ObjectMeta};

pub(crate) const STORED_VERSION: &str = "v1";

/// Read under any group, so that manifests written for either operator bind to their cluster.
const WELL_KNOWN_PREFIXES: [&str; 2] = ["klamm.io", "strimzi.io"];

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Kafka,
    KafkaNodePool,
    KafkaTopic,
    KafkaUser,
}

impl Kind {
    pub const ALL: [Kind; 4] = [Kind::Kafka, Kind::KafkaNodePool, Kind::KafkaTopic, Kind::KafkaUser];

    pub fn name(self) -> &'static str {
        match self {
            Kind::Kafka => "Kafka",
            Kind::KafkaNodePool => "KafkaNodePool",
            Kind::KafkaTopic => "KafkaTopic",
            Kind::KafkaUser => "KafkaUser",
        }
    }

    pub fn plural(self) -> String {
        format!("{}s", self.name().to_lowercase())
    }
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Group(String);

impl Group {
    pub fn resource(&self, kind: Kind) -> ApiResource {
        ApiResource {
            group: self.0.clone(),
            version: STORED_VERSION.to_owned(),
            api_version: format!("{self}/{STORED_VERSION}"),
            kind: kind.name().to_owned(),
            plural: kind.plural(),
        }
    }

    /// The key under which the operator writes a label, an annotation or a finalizer.
    pub fn key(&self, name: &str) -> String {
        format!("{}/{name}", self.prefix())
    }

    /// A label that a user wrote, under this group's prefix, Klamm's or Strimzi's.
    pub fn label<'a>(&self, metadata: &'a ObjectMeta, name: &str) -> Option<&'a str> {
        self.find(metadata.labels.as_ref()?, name)
    }

    /// An annotation that a user wrote, under this group's prefix, Klamm's or Strimzi's.
    pub fn annotation<'a>(&self, metadata: &'a ObjectMeta, name: &str) -> Option<&'a str> {
        self.find(metadata.annotations.as_ref()?, name)
    }

    /// Whether a label or an annotation with this key is one that the operator reads.
    pub fn is_own_key(&self, key: &str) -> bool {
        key.split_once('/').is_some_and(|(prefix, _)| prefix == self.prefix() || WELL_KNOWN_PREFIXES.contains(&prefix))
    }

    /// The `Kafka` that a pool, a topic or a user is bound to.
    pub fn cluster_of<'a>(&self, metadata: &'a ObjectMeta) -> Option<&'a str> {
        self.label(metadata, "cluster")
    }

    pub fn is_paused(&self, metadata: &ObjectMeta) -> bool {
        self.annotation(metadata, "pause-reconciliation").is_some_and(|value| value.eq_ignore_ascii_case("true"))
    }

    /// Whether Strimzi's operator would take the resources of this group for its own.
    pub fn is_strimzis(&self) -> bool {
        self.0 == "kafka.strimzi.io"
    }

    fn prefix(&self) -> &str {
        self.0.strip_prefix("kafka.").unwrap_or(&self.0)
    }

    fn find<'a>(&self, entries: &'a BTreeMap<String, String>, name: &str) -> Option<&'a str> {
        std::iter::once(self.prefix()).chain(WELL_KNOWN_PREFIXES).find_map(|prefix| {
            let (_, value) = entries.iter().find(|(key, _)| key.split_once('/') == Some((prefix, name)))?;
            Some(value.as_str())
        })
    }
}

impl Default for Group {
    fn default() -> Group {
        Group("kafka.klamm.io".to_owned())
    }
}

impl fmt::Display for Group {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

impl FromStr for Group {
    type Err = String;

    fn from_str(text: &str) -> Result<Group, String> {
        let is_label = |part: &str| {
            !part.is_empty()
                && part.trim_matches('-') == part
                && part.bytes().all(|byte| matches!(byte, b'a'..=b'z' | b'0'..=b'9' | b'-'))
        };
        if text.contains('.') && text.split('.').all(is_label) {
            Ok(Group(text.to_owned()))
        } else {
            Err(format!("`{text}` is not a lower-case domain name such as kafka.klamm.io"))
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn labelled(labels: &[(&str, &str)]) -> ObjectMeta {
        let labels = labels.iter().map(|(key, value)| (key.to_string(), value.to_string())).collect();
        ObjectMeta { labels: Some(labels), ..ObjectMeta::default() }
    }

    #[test]
    fn both_prefixes_are_read_and_the_groups_own_wins() {
        let strimzi: Group = "kafka.strimzi.io".parse().unwrap();
        let both = labelled(&[("klamm.io/cluster", "ours"), ("strimzi.io/cluster", "theirs")]);
        assert_eq!(Group::default().cluster_of(&both), Some("ours"));
        assert_eq!(strimzi.cluster_of(&both), Some("theirs"));
        assert_eq!(Group::default().cluster_of(&labelled(&[("strimzi.io/cluster", "a")])), Some("a"));
        assert_eq!(Group::default().cluster_of(&labelled(&[("other.io/cluster", "a")])), None);
    }

    #[test]
    fn group_must_be_a_domain_name() {
        for text in ["", "kafka", "Kafka.io", "kafka..io", "kafka.io/v1", "-a.io"] {
            assert!(text.parse::<Group>().is_err(), "{text}");
        }
    }
}
