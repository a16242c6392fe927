//! The `KafkaUser` resource.

use std::collections::BTreeMap;

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Condition;

/// The user that is wanted.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct KafkaUserSpec {
    /// The user's credentials. Without this it gets none, which suits one who logs in with a token.
    pub authentication: Option<UserAuthentication>,
    /// What the user may do. The Kafka must have `authorization`.
    pub authorization: Option<UserAuthorization>,
    /// Limits on the user, at each broker.
    pub quotas: Option<UserQuotas>,
    /// Additions to the objects that are made for the user.
    pub template: Option<UserTemplate>,
}

#[derive(Clone, Debug, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(
    validation = Rule::new("!has(self.password) || self.type == 'scram-sha-512'")
        .message("password is only for the type scram-sha-512"),
    validation = Rule::new(
        "has(self.validityDays) ? self.type == 'tls' && has(self.renewalDays) && self.renewalDays < self.validityDays \
         : !has(self.renewalDays)"
    ).message("validityDays and renewalDays go together, for the type tls, and renewalDays must be the smaller")
)]
pub struct UserAuthentication {
    /// `tls` for a certificate from the clients CA, `tls-external` for one that you issue, or `scram-sha-512`.
    #[serde(rename = "type")]
    pub kind: UserAuthenticationType,
    /// For `scram-sha-512`: the password, instead of a generated one.
    pub password: Option<Password>,
    /// For `tls`: for how many days a certificate is valid. The default is the clients CA's.
    #[schemars(range(min = 1, max = 36500))]
    pub validity_days: Option<i32>,
    /// For `tls`: how many days before its end a certificate is renewed. The default is the clients CA's.
    #[schemars(range(min = 1, max = 36500))]
    pub renewal_days: Option<i32>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum UserAuthenticationType {
    Tls,
    TlsExternal,
    #[serde(rename = "scram-sha-512")]
    ScramSha512,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Password {
    /// Where the password is. It is followed when it changes.
    pub value_from: PasswordSource,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct PasswordSource {
    /// A key of a Secret in the KafkaUser's namespace.
    pub secret_key_ref: SecretKey,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct SecretKey {
    /// The Secret's name.
    pub name: String,
    /// The key.
    pub key: String,
    /// Has no effect: a password that is missing is always an error.
    pub optional: Option<bool>,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct UserAuthorization {
    /// `simple`.
    #[serde(rename = "type")]
    pub kind: UserAuthorizationType,
    /// The user's ACLs. Any other that the cluster has for this user is deleted.
    pub acls: Vec<AclRule>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum UserAuthorizationType {
    Simple,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
pub struct AclRule {
    /// `allow`, the default, or `deny`, which wins.
    #[serde(rename = "type")]
    pub kind: Option<AclType>,
    /// What the rule is about.
    pub resource: AclResource,
    /// The client's IP address. The default is `*`, for any.
    pub host: Option<String>,
    /// What is allowed or denied.
    pub operations: Option<Vec<AclOperation>>,
    /// The older way to name one operation.
    pub operation: Option<AclOperation>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AclType {
    Allow,
    Deny,
}

#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct AclResource {
    /// The kind of resource.
    #[serde(rename = "type")]
    pub kind: AclResourceType,
    /// Its name, or `*` for all. The cluster has none.
    pub name: Option<String>,
    /// Whether `name` is the whole name, which is the default, or its beginning.
    pub pattern_type: Option<AclPatternType>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub enum AclResourceType {
    Topic,
    Group,
    Cluster,
    TransactionalId,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum AclPatternType {
    Literal,
    Prefix,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize, Serialize, JsonSchema)]
pub enum AclOperation {
    Read,
    Write,
    Create,
    Delete,
    Alter,
    Describe,
    ClusterAction,
    AlterConfigs,
    DescribeConfigs,
    IdempotentWrite,
    All,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct UserQuotas {
    /// Bytes that may be produced in a second.
    #[schemars(range(min = 0))]
    pub producer_byte_rate: Option<i64>,
    /// Bytes that may be fetched in a second.
    #[schemars(range(min = 0))]
    pub consumer_byte_rate: Option<i64>,
    /// The share of one thread's time that requests may take.
    #[schemars(range(min = 0))]
    pub request_percentage: Option<i32>,
    /// Partitions that may be created or deleted in a second.
    #[schemars(range(min = 0))]
    pub controller_mutation_rate: Option<f64>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct UserTemplate {
    /// For the user's Secret.
    pub secret: Option<UserSecretTemplate>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct UserSecretTemplate {
    /// Labels and annotations.
    pub metadata: Option<UserSecretMetadata>,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
pub struct UserSecretMetadata {
    /// Labels to add. The operator's own win.
    pub labels: Option<BTreeMap<String, String>>,
    /// Annotations to add.
    pub annotations: Option<BTreeMap<String, String>>,
}

/// The user as the operator last saw it.
#[derive(Clone, Debug, Default, PartialEq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct KafkaUserStatus {
    /// Whether the cluster and the Secret match the spec, and why not.
    pub conditions: Option<Vec<Condition>>,
    /// The `metadata.generation` that this status describes.
    pub observed_generation: Option<i64>,
    /// The name by which the cluster knows the user.
    pub username: Option<String>,
    /// The Secret that holds the user's credentials.
    pub secret: Option<String>,
}
