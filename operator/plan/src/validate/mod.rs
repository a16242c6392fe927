//! From the resources as they were written to a [`Cluster`], or to the reason why there can be none.

mod changes;
mod fields;
mod ids;
mod listeners;
mod ownership;
mod pools;
mod settings;
mod storage;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::{CertificateAuthority, KafkaSpec, Kind, spec_of};

use crate::model::{CertificatePolicy, Cluster};
use crate::{Observed, Platform, Problem, Reason, Warning};

/// Leaves room for `-kafka-bootstrap` in a Service's name.
const MAX_CLUSTER_NAME: usize = 47;

pub(crate) fn cluster(platform: &Platform, observed: &Observed) -> Result<(Cluster, Vec<Warning>), Problem> {
    let group = &platform.group;
    let names = observed.names();
    check_name(&names.cluster)?;
    let spec: KafkaSpec = spec_of(&observed.kafka).map_err(|error| invalid(format!("spec: {error}")))?;
    fields::refuse_unsupported(&spec)?;
    let (settings, forbidden) = settings::broker_settings(&spec)?;
    let listeners = listeners::listeners(&spec)?;
    let pool_specs = pools::specs(group, &spec, observed)?;
    let resource = group.resource(Kind::Kafka);
    let mut cluster = Cluster {
        pools: ids::assign(group, pools::pools(&names, &spec, &pool_specs)?, observed),
        owner: OwnerReference {
            api_version: resource.api_version,
            kind: resource.kind,
            name: names.cluster.clone(),
            uid: observed.kafka.metadata.uid.clone().unwrap_or_default(),
            controller: Some(true),
            block_owner_deletion: None,
        },
        names,
        image: spec.kafka.image.clone().filter(|image| !image.is_empty()).unwrap_or_else(|| platform.image.clone()),
        listeners,
        settings,
        certificates: certificate_policy(spec.cluster_ca.clone().unwrap_or_default())?,
    };
    ownership::check(group, &cluster, observed)?;
    changes::refuse_unsafe(group, &cluster, observed)?;
    pools::require_both_roles(&cluster)?;
    changes::refuse_new_voters(group, &cluster, observed)?;
    let storage = changes::keep_claim_requests(&mut cluster, observed);
    let no_effect = fields::without_effect(group, &spec, &pool_specs, observed);
    Ok((cluster, [no_effect, forbidden, storage].into_iter().flatten().collect()))
}

fn invalid(message: String) -> Problem {
    Reason::InvalidSpec.because(message)
}

fn check_name(name: &str) -> Result<(), Problem> {
    if name.len() > MAX_CLUSTER_NAME || name.contains('.') || !name.starts_with(|c: char| c.is_ascii_lowercase()) {
        return Err(invalid(format!(
            "a Kafka's name is part of its Services' names, so it must start with a letter, \
             hold no dot and have at most {MAX_CLUSTER_NAME} characters"
        )));
    }
    Ok(())
}

fn certificate_policy(authority: CertificateAuthority) -> Result<CertificatePolicy, Problem> {
    let policy = CertificatePolicy {
        validity_days: authority.validity_days.unwrap_or(365),
        renewal_days: authority.renewal_days.unwrap_or(30),
        owned: authority.generate_secret_owner_reference.unwrap_or(true),
    };
    // Otherwise every pass would find every certificate due, and write it anew.
    if !(1..policy.validity_days).contains(&policy.renewal_days) {
        return Err(invalid("spec.clusterCa.renewalDays must be at least 1 and less than validityDays".to_owned()));
    }
    Ok(policy)
}
