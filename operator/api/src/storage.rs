//! A node's volumes.

use std::collections::BTreeMap;

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{Opaque, Quantity};

#[derive(Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[x_kube(
    validation = Rule::new("self.type != 'persistent-claim' || has(self.size)").message("a persistent-claim needs a size"),
    validation = Rule::new("self.type != 'jbod' || has(self.volumes)").message("jbod needs volumes")
)]
pub struct Storage {
    #[serde(flatten)]
    pub volume: Volume,
    /// The volumes of `jbod` storage.
    #[schemars(length(min = 1, max = 64))]
    #[x_kube(
        validation = Rule::new("self.all(v, v.type != 'jbod')").message("a jbod volume is ephemeral or persistent-claim"),
        validation = Rule::new("self.all(v, v.type != 'persistent-claim' || has(v.size))").message("a persistent-claim needs a size"),
        validation = Rule::new("self.all(a, has(a.id) && self.exists_one(b, has(b.id) && a.id == b.id))").message("each volume needs an id of its own")
    )]
    pub volumes: Option<Vec<Volume>>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Volume {
    /// `ephemeral` is lost with its pod, `persistent-claim` outlives it, and `jbod` is a list of such volumes.
    #[serde(rename = "type")]
    pub kind: StorageType,
    /// Names a volume within `jbod` storage.
    #[schemars(range(min = 0))]
    pub id: Option<i32>,
    /// The size of a `persistent-claim`, such as 100Gi. It can grow, if the StorageClass allows that.
    pub size: Option<Quantity>,
    /// The StorageClass of a `persistent-claim`. The default is the Kubernetes cluster's.
    pub class: Option<String>,
    /// Labels that the PersistentVolume behind a `persistent-claim` must have.
    pub selector: Option<BTreeMap<String, String>>,
    /// Whether a `persistent-claim` is deleted with the Kafka, and with a node that is removed. The default is false.
    pub delete_claim: Option<bool>,
    /// The most that an `ephemeral` volume may hold.
    pub size_limit: Option<Quantity>,
    /// Marks the one volume that also holds the metadata log. The default is the volume with the lowest id.
    pub kraft_metadata: Option<MetadataPlacement>,
    pub overrides: Option<Vec<Opaque>>,
    pub volume_attributes_class: Option<String>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum StorageType {
    Ephemeral,
    PersistentClaim,
    Jbod,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum MetadataPlacement {
    Shared,
}
