//! The parts of a `Kafka` that say who may connect, what they may do, and who signs certificates.

use kube::KubeSchema;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::Opaque;

/// How clients prove who they are.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct ListenerAuthentication {
    /// `tls`, `scram-sha-512` or `oauth`. A cluster with another type is refused.
    #[serde(rename = "type")]
    pub kind: String,
    /// For `oauth`: the http or https address of the keys that sign tokens.
    pub jwks_endpoint_uri: Option<String>,
    /// For `oauth`: how often those keys are fetched again. The default is 300.
    #[schemars(range(min = 1))]
    pub jwks_refresh_seconds: Option<i32>,
    /// For `oauth`: the certificates to trust for an https address, which needs at least one.
    pub tls_trusted_certificates: Option<Vec<TrustedCertificates>>,
    /// For `oauth`: what a token's `iss` must be. Required unless `checkIssuer` is false.
    pub valid_issuer_uri: Option<String>,
    /// For `oauth`: whether `iss` is checked. The default is true.
    pub check_issuer: Option<bool>,
    /// For `oauth`: whether a token's `aud` must hold `clientId`. The default is false.
    pub check_audience: Option<bool>,
    /// For `oauth`: the audience that `checkAudience` asks for.
    pub client_id: Option<String>,
    /// For `oauth`: the claim that names the user. The default is `sub`.
    pub user_name_claim: Option<String>,
    /// For `oauth`: after how long a connection must authenticate again, or be closed.
    #[schemars(range(min = 1))]
    pub max_seconds_without_reauthentication: Option<i32>,
    /// Strimzi's other fields, among which may be a check that its author relies on.
    #[serde(flatten)]
    pub others: Opaque,
}

/// Certificates, in PEM, from a Secret in the Kafka's namespace.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct TrustedCertificates {
    /// The Secret's name.
    pub secret_name: String,
    /// The key that holds them.
    pub certificate: Option<String>,
    /// Instead of `certificate`: every key that matches this, in which `*` stands for any text.
    pub pattern: Option<String>,
}

/// A certificate and its private key, in PEM, from a Secret in the Kafka's namespace.
#[derive(Clone, Debug, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct SecretKeyPair {
    /// The Secret's name.
    pub secret_name: String,
    /// The key that holds the certificate, followed by its chain.
    pub certificate: String,
    /// The key that holds the private key.
    pub key: String,
}

/// What clients may do. Without this, everything.
#[derive(Clone, Debug, Default, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "camelCase")]
pub struct Authorization {
    /// `simple`, for ACLs. A cluster with another type is refused.
    #[serde(rename = "type")]
    pub kind: String,
    /// Users who may do everything, such as `admin` or `CN=admin`.
    pub super_users: Option<Vec<String>>,
    #[serde(flatten)]
    pub others: Opaque,
}

#[derive(Clone, Debug, Default, Deserialize, Serialize, KubeSchema)]
#[serde(rename_all = "camelCase")]
#[x_kube(validation = Rule::new(
    "(has(self.renewalDays) ? self.renewalDays : 30) < (has(self.validityDays) ? self.validityDays : 365)"
).message("renewalDays (default 30) must be less than validityDays (default 365)"))]
pub struct CertificateAuthority {
    /// For how many days new certificates are valid. The default is 365.
    #[schemars(range(min = 1, max = 36500))]
    pub validity_days: Option<i32>,
    /// How many days before its end a certificate is renewed. The default is 30.
    #[schemars(range(min = 1, max = 36500))]
    pub renewal_days: Option<i32>,
    /// Whether the CA's Secrets are deleted with the Kafka. The default is true.
    pub generate_secret_owner_reference: Option<bool>,
    /// False if you supply the CA's Secrets, which the operator then only reads. The default is true.
    pub generate_certificate_authority: Option<bool>,
    /// Whether the CA keeps its key when its certificate is due. The default is `renew-certificate`, which does.
    pub certificate_expiration_policy: Option<ExpirationPolicy>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize, Serialize, JsonSchema)]
#[serde(rename_all = "kebab-case")]
pub enum ExpirationPolicy {
    RenewCertificate,
    ReplaceKey,
}
