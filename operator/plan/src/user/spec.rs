//! From a `KafkaUser` as it was written to the user that is wanted.

use std::collections::{BTreeMap, BTreeSet};

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use k8s_openapi::jiff::Timestamp;
use klamm_api::{DynamicObject, KafkaUserSpec, Kind, UserAuthenticationType, UserQuotas, UserSecretMetadata, spec_of};

use super::{Acl, Realm, limits, rules, usernames};
use crate::names::is_reserved_secret;
use crate::security::Lifetime;
use crate::tenancy::Allowance;
use crate::validate::refuse_unread;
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
    pub(super) created: Timestamp,
    /// Whether its Kafka is in another namespace.
    pub(super) is_guest: bool,
    pub(super) is_cluster_ready: bool,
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
    /// `allowance` is that of its namespace, unless that is the Kafka's own.
    pub(super) fn of(
        realm: &Realm,
        allowance: Option<&Allowance>,
        resource: &DynamicObject,
    ) -> Result<WantedUser, Problem> {
        let spec: KafkaUserSpec = spec_of(resource).map_err(|error| invalid(format!("spec: {error}")))?;
        refuse_unread(Kind::KafkaUser, resource, &spec)?;
        let name = crate::observed::name(&resource.metadata).to_owned();
        let [plain, subject] = usernames(&realm.group, resource);
        let login = login(realm, &spec)?;
        let has_certificate = matches!(login, Login::Tls(_) | Login::TlsExternal);
        if has_certificate && plain.len() > MAX_TLS_NAME {
            return Err(invalid(format!(
                "the name of a user with a certificate has at most {MAX_TLS_NAME} characters, and {plain} has more"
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
        let mut acls = rules::acls(&rules, allowance)?;
        let asked =
            quotas(spec.quotas.unwrap_or_default()).map_err(|cause| invalid(format!("spec.quotas: {cause}")))?;
        let quotas = match allowance {
            Some(allowance) => {
                limits::fence(allowance, &mut acls);
                limits::quotas(allowance, asked)?
            }
            None => asked,
        };
        let kind = realm.group.resource(Kind::KafkaUser);
        let former_secret = resource.data["status"]["secret"].as_str().map(str::to_owned);
        Ok(WantedUser {
            username: if has_certificate { subject } else { plain },
            former_secret: former_secret.filter(|former| *former != secret && secret::is_name(former)),
            secret,
            login,
            acls,
            quotas,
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
            created: resource.metadata.creation_timestamp.as_ref().map(|time| time.0).unwrap_or_default(),
            is_guest: allowance.is_some(),
            is_cluster_ready: realm.is_ready,
        })
    }

    pub(super) fn has_secret(&self) -> bool {
        self.is_guest || matches!(self.login, Login::Tls(_) | Login::Scram(_))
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

pub(crate) fn quotas(given: UserQuotas) -> Result<BTreeMap<String, f64>, &'static str> {
    let quotas = [
        ("producer_byte_rate", given.producer_byte_rate.map(|rate| rate as f64)),
        ("consumer_byte_rate", given.consumer_byte_rate.map(|rate| rate as f64)),
        ("request_percentage", given.request_percentage.map(f64::from)),
        ("controller_mutation_rate", given.controller_mutation_rate),
    ];
    let quotas: BTreeMap<_, _> = quotas.into_iter().filter_map(|(key, value)| Some((key.to_owned(), value?))).collect();
    if quotas.values().any(|value| *value <= 0.0) {
        return Err("a quota must be greater than 0");
    }
    Ok(quotas)
}

pub(super) fn invalid(message: String) -> Problem {
    Reason::InvalidSpec.because(message)
}
