//! From a `KafkaUser` as it was written to the user that is wanted.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::{
    AclOperation, AclPatternType, AclResourceType, AclRule, AclType, DynamicObject, KafkaUserSpec, Kind,
    UserAuthenticationType, UserQuotas, UserSecretMetadata, spec_of,
};

use super::{Acl, Realm, usernames};
use crate::names::is_reserved_secret;
use crate::security::Lifetime;
use crate::{Problem, Reason, secret};

/// The limit on a certificate's common name.
const MAX_TLS_NAME: usize = 64;

pub struct WantedUser {
    /// The principal, without `User:`.
    pub username: String,
    /// In the resource's namespace. Even a user who needs none has the name, since one may be left to delete.
    pub secret: String,
    /// The Secret that was the user's under another prefix.
    pub former_secret: Option<String>,
    pub(super) login: Login,
    pub(super) acls: BTreeSet<Acl>,
    pub(super) quotas: BTreeMap<String, f64>,
    pub(super) template: UserSecretMetadata,
    pub(super) owner: OwnerReference,
    pub(super) namespace: String,
}

pub(super) enum Login {
    /// By a token, or not at all.
    Other,
    Tls(Lifetime),
    TlsExternal,
    /// With the name and key of the Secret that holds the password, unless it is generated.
    Scram(Option<(String, String)>),
}

impl WantedUser {
    pub(super) fn of(realm: &Realm, resource: &DynamicObject) -> Result<WantedUser, Problem> {
        let spec: KafkaUserSpec = spec_of(resource).map_err(|error| invalid(format!("spec: {error}")))?;
        let [name, subject] = usernames(resource);
        let login = login(realm, &spec)?;
        let has_certificate = matches!(login, Login::Tls(_) | Login::TlsExternal);
        if has_certificate && name.len() > MAX_TLS_NAME {
            return Err(invalid(format!(
                "the name of a user with a certificate has at most {MAX_TLS_NAME} characters"
            )));
        }
        let secret = format!("{}{name}", realm.secret_prefix);
        if !secret::is_name(&secret) || is_reserved_secret(&secret) {
            return Err(invalid(format!(
                "the user's Secret cannot be named {secret}: that is reserved, or no valid name"
            )));
        }
        let rules = spec.authorization.map(|authorization| authorization.acls).unwrap_or_default();
        if !rules.is_empty() && realm.security.super_users.is_none() {
            let cluster = &realm.names.cluster;
            let message = format!("Kafka {cluster} has no spec.kafka.authorization, so it would enforce no ACL");
            return Err(Reason::NotSupported.because(message));
        }
        let mut acls = BTreeSet::new();
        for (place, rule) in rules.iter().enumerate() {
            acls.extend(
                expand(rule).map_err(|problem| invalid(format!("spec.authorization.acls[{place}]: {problem}")))?,
            );
        }
        let kind = realm.group.resource(Kind::KafkaUser);
        let former_secret = resource.data["status"]["secret"].as_str().map(str::to_owned);
        Ok(WantedUser {
            username: if has_certificate { subject } else { name.clone() },
            former_secret: former_secret.filter(|former| *former != secret && secret::is_name(former)),
            secret,
            login,
            acls,
            quotas: quotas(spec.quotas.unwrap_or_default())?,
            template: spec.template.and_then(|template| template.secret?.metadata).unwrap_or_default(),
            owner: OwnerReference {
                api_version: kind.api_version,
                kind: kind.kind,
                name,
                uid: resource.metadata.uid.clone().unwrap_or_default(),
                controller: Some(true),
                block_owner_deletion: None,
            },
            namespace: resource.metadata.namespace.clone().unwrap_or_default(),
        })
    }

    pub(super) fn has_secret(&self) -> bool {
        matches!(self.login, Login::Tls(_) | Login::Scram(_))
    }

    pub fn needs_clients_ca(&self) -> bool {
        matches!(self.login, Login::Tls(_))
    }

    /// The Secrets, in the resource's namespace, on which its credentials depend.
    pub fn secrets(&self) -> impl Iterator<Item = &str> {
        let source = match &self.login {
            Login::Scram(Some((name, _))) => Some(name),
            _ => None,
        };
        [&self.secret].into_iter().chain(source).chain(&self.former_secret).map(String::as_str)
    }
}

fn login(realm: &Realm, spec: &KafkaUserSpec) -> Result<Login, Problem> {
    let Some(given) = &spec.authentication else { return Ok(Login::Other) };
    Ok(match given.kind {
        UserAuthenticationType::TlsExternal => Login::TlsExternal,
        UserAuthenticationType::ScramSha512 => match given
            .password
            .as_ref()
            .map(|given| &given.value_from.secret_key_ref)
        {
            Some(source) if !secret::is_name(&source.name) => {
                return Err(invalid(format!("spec.authentication.password: no Secret can be named `{}`", source.name)));
            }
            source => Login::Scram(source.map(|source| (source.name.clone(), source.key.clone()))),
        },
        UserAuthenticationType::Tls => {
            let usual = &realm.security.clients_ca.lifetime;
            let validity = given.validity_days.unwrap_or(usual.validity_days);
            let lifetime = usual.with_days(validity, given.renewal_days.unwrap_or(usual.renewal_days));
            let refusal = "spec.authentication.renewalDays must be at least 1 and less than validityDays";
            Login::Tls(lifetime.ok_or_else(|| invalid(refusal.to_owned()))?)
        }
    })
}

/// One ACL for each operation, in the numbers of Kafka's protocol.
fn expand(rule: &AclRule) -> Result<Vec<Acl>, &'static str> {
    let resource = &rule.resource;
    let (name, pattern) = match (resource.kind, resource.name.as_deref()) {
        (AclResourceType::Cluster, _) => ("kafka-cluster", None),
        (_, None | Some("")) => return Err("the resource needs a name"),
        (_, Some(name)) => (name, resource.pattern_type),
    };
    let host = rule.host.as_deref().unwrap_or("*");
    // A rule that denies a host name would never match, and so would deny nothing.
    if host != "*" && host.parse::<IpAddr>().is_err() {
        return Err("host must be an IP address or *");
    }
    let operations: Vec<AclOperation> = rule.operations.iter().flatten().copied().chain(rule.operation).collect();
    if operations.is_empty() {
        return Err("it names no operation");
    }
    let acl = |operation| Acl {
        resource_type: match resource.kind {
            AclResourceType::Topic => 2,
            AclResourceType::Group => 3,
            AclResourceType::Cluster => 4,
            AclResourceType::TransactionalId => 5,
        },
        resource_name: name.to_owned(),
        pattern_type: if pattern == Some(AclPatternType::Prefix) { 4 } else { 3 },
        host: host.to_owned(),
        operation: match operation {
            AclOperation::All => 2,
            AclOperation::Read => 3,
            AclOperation::Write => 4,
            AclOperation::Create => 5,
            AclOperation::Delete => 6,
            AclOperation::Alter => 7,
            AclOperation::Describe => 8,
            AclOperation::ClusterAction => 9,
            AclOperation::DescribeConfigs => 10,
            AclOperation::AlterConfigs => 11,
            AclOperation::IdempotentWrite => 12,
        },
        permission_type: if rule.kind == Some(AclType::Deny) { 2 } else { 3 },
    };
    Ok(operations.into_iter().map(acl).collect())
}

fn quotas(given: UserQuotas) -> Result<BTreeMap<String, f64>, Problem> {
    let quotas = [
        ("producer_byte_rate", given.producer_byte_rate.map(|rate| rate as f64)),
        ("consumer_byte_rate", given.consumer_byte_rate.map(|rate| rate as f64)),
        ("request_percentage", given.request_percentage.map(f64::from)),
        ("controller_mutation_rate", given.controller_mutation_rate),
    ];
    let quotas: BTreeMap<_, _> = quotas.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    if quotas.values().any(|value| *value <= 0.0) {
        return Err(invalid("spec.quotas: a quota must be greater than 0".to_owned()));
    }
    Ok(quotas)
}

fn invalid(message: String) -> Problem {
    Reason::InvalidSpec.because(message)
}
