//! From the resources as they were written to a [`Cluster`], or to the reason why there can be none.

mod changes;
mod fields;
mod ids;
mod listeners;
mod log4j;
mod ownership;
mod pools;
mod rack;
mod settings;
mod shape;
mod storage;
mod telemetry;
mod template;

use k8s_openapi::apimachinery::pkg::apis::meta::v1::OwnerReference;
use klamm_api::{KafkaSpec, Kind, spec_of};

pub(crate) use ownership::is_ours;
pub(crate) use shape::{first_unknown, refuse_unread};
pub use telemetry::logging_config_map;

use crate::model::Cluster;
use crate::scale::record;
use crate::security::Security;
use crate::tenancy::Tenancy;
use crate::volumes;
use crate::{Observed, Platform, Problem, Reason, Warning};

/// Leaves room for `-kafka-bootstrap` in a Service's name.
const MAX_CLUSTER_NAME: usize = 47;

pub(crate) fn cluster(platform: &Platform, observed: &Observed) -> Result<(Cluster, Vec<Warning>), Problem> {
    let group = &platform.group;
    let names = observed.names();
    check_name(&names.cluster)?;
    let spec: KafkaSpec = spec_of(&observed.kafka).map_err(|error| invalid(format!("spec: {error}")))?;
    Tenancy::of(&observed.kafka).check()?;
    refuse_unread(Kind::Kafka, &observed.kafka, &spec)?;
    let (security, without_effect) = Security::of(&spec)?;
    let (given, forbidden) = settings::broker_settings(&spec)?;
    let telemetry = telemetry::read(&spec, observed)?;
    fields::check_spelling(observed)?;
    let listeners = listeners::listeners(&spec)?;
    let records = record::read(group, observed)?;
    let pool_specs = pools::specs(group, &spec, &records, observed)?;
    let (templates, mut unused) = template::templates(group, &spec, &pool_specs, observed)?;
    let resource = group.resource(Kind::Kafka);
    let mut cluster = Cluster {
        pools: ids::assign(group, pools::pools(group, &spec, &pool_specs, &records, observed)?, &records, observed),
        owner: OwnerReference {
            api_version: resource.api_version,
            kind: resource.kind,
            name: names.cluster.clone(),
            uid: observed.kafka.metadata.uid.clone().unwrap_or_default(),
            controller: Some(true),
            block_owner_deletion: None,
        },
        names,
        image: fields::image(&spec).unwrap_or(&platform.image).clone(),
        format_hold: crate::formats::hold(spec.kafka.metadata_version.as_deref())?,
        listeners,
        reach: Default::default(),
        rack: rack::rack(&spec)?,
        templates,
        settings: telemetry.settings.into_iter().chain(given).collect(),
        security,
    };
    changes::hold_nodes(group, &mut cluster, &records, observed);
    ownership::check(group, &cluster, observed)?;
    changes::refuse_unsafe(group, &spec, &cluster, &records, observed)?;
    pools::require_both_roles(&cluster)?;
    let mut storage = volumes::keep_sizes(&mut cluster, observed);
    storage.extend(storage::fragile_quorum(&cluster));
    listeners::check_entrances(group, &cluster)?;
    unused.extend(listeners::unused(&cluster).into_iter().chain(without_effect).chain(telemetry.unused));
    let no_rack = rack::unset_variable(&cluster);
    let no_effect = fields::without_effect(group, &spec, &pool_specs, observed, unused);
    let kept = crate::strimzi::kept_volumes(&cluster.names, observed);
    Ok((
        cluster,
        [no_effect, forbidden, no_rack, telemetry.warning, kept].into_iter().flatten().chain(storage).collect(),
    ))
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
