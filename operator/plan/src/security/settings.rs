//! From a `Kafka`'s spec to its security settings. Whatever cannot be honoured is refused.

use std::collections::BTreeMap;

use k8s_openapi::jiff::{SignedDuration, Timestamp};
use klamm_api::{Authorization, CertificateAuthority, ExpirationPolicy, KafkaSpec};
use serde::Deserialize;
use serde_json::Value;

use super::listeners::{self, ListenerSecurity};
use super::windows::Windows;
use crate::pki::Certificate;
use crate::{Problem, Reason};

/// With this little left, a certificate is renewed outside the maintenance windows: an expired one is an outage.
const LAST_MOMENT: SignedDuration = SignedDuration::from_hours(12);

#[derive(Clone, Debug)]
pub struct Security {
    pub(crate) cluster_ca: AuthorityPolicy,
    pub(crate) clients_ca: AuthorityPolicy,
    /// `None` without authorization.
    pub(crate) super_users: Option<Vec<String>>,
    /// By listener name.
    pub(super) listeners: BTreeMap<String, ListenerSecurity>,
}

#[derive(Clone, Debug)]
pub(crate) struct AuthorityPolicy {
    pub lifetime: Lifetime,
    pub is_generated: bool,
    pub replaces_key: bool,
    /// Whether the CA's Secrets are deleted with the Kafka.
    pub is_owned: bool,
}

/// How long certificates last, and when they are renewed.
#[derive(Clone, Debug)]
pub(crate) struct Lifetime {
    pub validity_days: i32,
    pub renewal_days: i32,
    windows: Windows,
}

impl Security {
    /// Also gives the paths of the fields that have no effect.
    pub(crate) fn of(spec: &KafkaSpec) -> Result<(Security, Vec<String>), Problem> {
        let windows = Windows::parse(spec.maintenance_time_windows.as_deref().unwrap_or_default());
        let windows = windows.map_err(|error| invalid(format!("spec.maintenanceTimeWindows: {error}")))?;
        let mut findings = Findings::default();
        let super_users =
            spec.kafka.authorization.as_ref().map(|given| super_users(given, &mut findings)).transpose()?;
        let listeners = listeners::of(spec, &mut findings)?;
        if !findings.unsupported.is_empty() {
            let paths = findings.unsupported.join(", ");
            return Err(Reason::NotSupported.because(format!("not supported, and not safe to leave out: {paths}")));
        }
        let security = Security {
            cluster_ca: policy("clusterCa", &spec.cluster_ca, &windows)?,
            clients_ca: policy("clientsCa", &spec.clients_ca, &windows)?,
            super_users,
            listeners,
        };
        Ok((security, findings.without_effect))
    }

    /// Only the CAs' policies, from a spec that is refused. Windows that cannot be read are open.
    pub(super) fn of_authorities(spec: &Value) -> Result<Security, Problem> {
        let given = Vec::<String>::deserialize(&spec["maintenanceTimeWindows"]).unwrap_or_default();
        let windows = Windows::parse(&given).or_else(|_| Windows::parse(&[])).map_err(invalid)?;
        let policy = |field: &str| {
            let given =
                Deserialize::deserialize(&spec[field]).map_err(|error| invalid(format!("spec.{field}: {error}")));
            policy(field, &given?, &windows)
        };
        let (cluster_ca, clients_ca) = (policy("clusterCa")?, policy("clientsCa")?);
        Ok(Security { cluster_ca, clients_ca, super_users: None, listeners: BTreeMap::new() })
    }
}

/// The paths of fields that are not acted on.
#[derive(Default)]
pub(super) struct Findings {
    pub unsupported: Vec<String>,
    pub without_effect: Vec<String>,
}

impl Lifetime {
    /// `None` unless renewal comes before the end. Otherwise every pass would find every certificate due.
    pub fn with_days(&self, validity_days: i32, renewal_days: i32) -> Option<Lifetime> {
        let windows = self.windows.clone();
        (1..validity_days).contains(&renewal_days).then_some(Lifetime { validity_days, renewal_days, windows })
    }

    pub fn is_near_end(&self, certificate: &Certificate, now: Timestamp) -> bool {
        certificate.ends.duration_since(now) < SignedDuration::from_hours(24 * i64::from(self.renewal_days))
    }

    pub fn is_due(&self, certificate: &Certificate, now: Timestamp) -> bool {
        certificate.ends.duration_since(now) < LAST_MOMENT
            || self.is_near_end(certificate, now) && self.windows.are_open(now)
    }
}

pub(crate) fn secret_prefix(spec: &KafkaSpec) -> &str {
    let user_operator = spec.entity_operator.as_ref().and_then(|operators| operators.0.get("userOperator"));
    user_operator.and_then(|fields| fields["secretPrefix"].as_str()).unwrap_or_default()
}

fn policy(field: &str, given: &Option<CertificateAuthority>, windows: &Windows) -> Result<AuthorityPolicy, Problem> {
    let given = given.clone().unwrap_or_default();
    let usual = Lifetime { validity_days: 365, renewal_days: 30, windows: windows.clone() };
    let days = (given.validity_days.unwrap_or(usual.validity_days), given.renewal_days.unwrap_or(usual.renewal_days));
    let refusal = || invalid(format!("spec.{field}.renewalDays must be at least 1 and less than validityDays"));
    Ok(AuthorityPolicy {
        lifetime: usual.with_days(days.0, days.1).ok_or_else(refusal)?,
        is_generated: given.generate_certificate_authority.unwrap_or(true),
        replaces_key: given.certificate_expiration_policy == Some(ExpirationPolicy::ReplaceKey),
        is_owned: given.generate_secret_owner_reference.unwrap_or(true),
    })
}

fn super_users(given: &Authorization, findings: &mut Findings) -> Result<Vec<String>, Problem> {
    const PATH: &str = "spec.kafka.authorization";
    match given.kind.as_str() {
        "simple" => findings.unsupported.extend(given.others.0.keys().map(|field| format!("{PATH}.{field}"))),
        other => findings.unsupported.push(format!("{PATH}.type: {other}")),
    }
    let names = given.super_users.clone().unwrap_or_default();
    // The brokers split the list at semicolons, so one name could otherwise become two.
    match names.iter().find(|name| name.trim().is_empty() || name.contains(';')) {
        Some(name) => Err(invalid(format!("{PATH}.superUsers: `{name}` is empty or holds a semicolon"))),
        None => Ok(names),
    }
}

pub(super) fn invalid(message: String) -> Problem {
    Reason::InvalidSpec.because(message)
}
