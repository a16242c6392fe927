//! A `KafkaUser` and its Secret.

use klamm_api::{Group, KafkaUserSpec, KafkaUserStatus, Kind, UserAuthenticationType, spec_of, status_of};
use klamm_plan::names::{Names, key};
use klamm_plan::status::ready_condition;
use klamm_plan::tenancy;

use super::api::Entries;
use super::{Choice, Cluster, Kubernetes};
use crate::failure::Failure;

pub struct User {
    pub name: String,
    group: Group,
    /// It may be in another namespace than the user.
    pub kafka: Names,
    pub credential: Credential,
    pub secret: Entries,
}

/// It has no `Debug`.
pub enum Credential {
    Certificate { chain: String, key: String },
    Password { username: String, password: String, jaas: String },
}

impl Credential {
    /// The `authentication.type` of the listeners that take it.
    pub fn listener_type(&self) -> &'static str {
        match self {
            Credential::Certificate { .. } => "tls",
            Credential::Password { .. } => "scram-sha-512",
        }
    }
}

impl User {
    pub async fn read(api: &Kubernetes, choice: &Choice, name: &str) -> Result<User, Failure> {
        let unusable = |why: &str| Failure::Final(format!("KafkaUser {name} {why}"));
        let (group, resource) = choice.find(api, Kind::KafkaUser, Some(&api.namespace), Some(name)).await?.remove(0);
        let kafka = tenancy::cluster_of(&group, &resource.metadata);
        if let Some(other) = choice.kafka.as_ref().filter(|chosen| **chosen != kafka.cluster) {
            return Err(unusable(&format!("belongs to Kafka {kafka}, not to {other}")));
        }
        let spec: KafkaUserSpec = spec_of(&resource).map_err(|error| unusable(&format!("is unreadable: {error}")))?;
        let has_password = match spec.authentication.map(|authentication| authentication.kind) {
            Some(UserAuthenticationType::ScramSha512) => true,
            Some(UserAuthenticationType::Tls) => false,
            _ => return Err(unusable("has no credentials in Kubernetes: only tls and scram-sha-512 users do")),
        };
        let status: KafkaUserStatus = status_of(&resource);
        let why = ready_condition(&status.conditions).and_then(|ready| ready.message.as_deref());
        let why = format!("has no Secret yet: {}", why.unwrap_or("the operator has not reported on it"));
        let (username, secret) = status.username.zip(status.secret).ok_or_else(|| unusable(&why))?;
        let secret = api.secret(&api.namespace, &secret).await?;
        let credential = if has_password {
            Credential::Password { username, password: secret.text(key::PASSWORD)?, jaas: secret.text(key::JAAS)? }
        } else {
            Credential::Certificate { chain: secret.text(key::USER_CERTIFICATE)?, key: secret.text(key::USER_KEY)? }
        };
        Ok(User { name: name.to_owned(), group, kafka, credential, secret })
    }

    pub async fn cluster(&self, api: &Kubernetes) -> Result<Cluster, Failure> {
        Cluster::read(api, &self.group, &self.kafka).await
    }
}
