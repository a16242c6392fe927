//! Strimzi's fields and annotations that Klamm does not act on: each is named in a warning.

use std::collections::BTreeSet;

use k8s_openapi::api::core::v1::Affinity;
use klamm_api::{DynamicObject, Group, KafkaSpec, Kind, Storage, spec_of, strimzi};
use serde_json::Value;

use super::pools::PoolSpec;
use super::shape::checked;
use crate::names::mark;
use crate::observed::name;
use crate::requests::{RESTART, WIPE};
use crate::{ObjectKind, Observed, Problem, Warning, WarningReason};

/// Parts of the names of Strimzi's images and of Red Hat's.
const STRIMZIS_IMAGES: &[&str] = &["strimzi/kafka", "amq-streams/kafka", "amq-streams-kafka"];

const ANNOTATIONS_WITHOUT_EFFECT: &[&str] =
    &["in-place-resizing", "next-node-ids", "remove-node-ids", "skip-broker-scaledown-check"];

pub(super) fn without_effect(
    group: &Group,
    spec: &KafkaSpec,
    pools: &[PoolSpec],
    observed: &Observed,
    found_elsewhere: Vec<String>,
) -> Option<Warning> {
    let mut paths = of_kafka(spec, observed);
    for pool in pools {
        let given = observed.pools.iter().filter(|given| name(&given.metadata) == pool.name);
        let fields = given.flat_map(|given| strimzi::without_effect(Kind::KafkaNodePool, &given.data["spec"]));
        paths.extend(fields.map(|field| format!("{}{field}", pool.path)));
        paths.extend(of_storage(&pool.path, &pool.spec.storage));
    }
    paths.extend(found_elsewhere);
    paths.extend(annotations(group, observed));
    let mut seen = BTreeSet::new();
    paths.retain(|path| seen.insert(path.clone()));
    WarningReason::NoEffect.about("these have no effect", &paths)
}

/// The image that the spec names, unless it is a build of Strimzi's, in which there is no `klamm-broker` to start.
pub(super) fn image(spec: &KafkaSpec) -> Option<&String> {
    // Strimzi's tags, which mirrors keep, are like 0.45.0-kafka-3.9.0.
    let has_its_tag = |image: &str| {
        let tag = image.split('@').next().and_then(|image| image.rsplit('/').next()?.split_once("-kafka-"));
        tag.is_some_and(|(before, version)| before.contains(':') && version.starts_with(|c: char| c.is_ascii_digit()))
    };
    let is_strimzis = |image: &str| STRIMZIS_IMAGES.iter().any(|part| image.contains(part)) || has_its_tag(image);
    spec.kafka.image.as_ref().filter(|image| !image.is_empty() && !is_strimzis(image))
}

/// Of the few fields whose content the CRD lets through.
pub(super) fn check_spelling(observed: &Observed) -> Result<(), Problem> {
    let spec: Value = spec_of(&observed.kafka).unwrap_or_default();
    for path in strimzi::UNCHECKED_AFFINITIES {
        checked::<Option<Affinity>>(&format!("spec.{path}"), path.split('.').fold(&spec, |value, name| &value[name]))?;
    }
    Ok(())
}

fn of_kafka(spec: &KafkaSpec, observed: &Observed) -> Vec<String> {
    let (kafka, has_pools, written) = (&spec.kafka, !observed.pools.is_empty(), &observed.kafka.data["spec"]);
    let mut fields = strimzi::without_effect(Kind::Kafka, written);
    // The template's reader names the budget, and only if it asks for more than the brokers get anyway.
    fields.retain(|field| field != "kafka.template.podDisruptionBudget.maxUnavailable");
    let mut paths: Vec<String> = fields.into_iter().map(|field| format!("spec.{field}")).collect();
    paths.extend(present(
        "spec.kafka.",
        [
            ("image", image(spec).is_none() && kafka.image.as_ref().is_some_and(|image| !image.is_empty())),
            ("replicas", has_pools && kafka.replicas.is_some()),
            ("storage", has_pools && kafka.storage.is_some()),
        ],
    ));
    paths
}

fn of_storage(path: &str, storage: &Storage) -> Vec<String> {
    use klamm_api::StorageType::{Ephemeral, Jbod, PersistentClaim};
    let listed = storage.volumes.iter().flatten();
    let listed = listed.map(|volume| (format!("{path}storage.volumes[{}].", volume.id.unwrap_or_default()), volume));
    let mut paths = present(path, [("storage.volumes", storage.volume.kind != Jbod && storage.volumes.is_some())]);
    for (path, volume) in [(format!("{path}storage."), &storage.volume)].into_iter().chain(listed) {
        let is_claim = volume.kind == PersistentClaim;
        paths.extend(present(
            &path,
            [
                ("class", !is_claim && volume.class.is_some()),
                ("deleteClaim", !is_claim && volume.delete_claim.is_some()),
                ("kraftMetadata", volume.kind == Jbod && volume.kraft_metadata.is_some()),
                ("overrides", volume.overrides.is_some()),
                ("selector", !is_claim && volume.selector.is_some()),
                ("size", !is_claim && volume.size.is_some()),
                ("sizeLimit", volume.kind != Ephemeral && volume.size_limit.is_some()),
                ("volumeAttributesClass", volume.volume_attributes_class.is_some()),
            ],
        ));
    }
    paths
}

fn annotations(group: &Group, observed: &Observed) -> Vec<String> {
    let resources = [&observed.kafka].into_iter().chain(&observed.pools);
    let secrets = observed.objects.iter().filter(|((kind, _), _)| *kind == ObjectKind::Secret);
    let objects = resources.chain(secrets.map(|(_, secret)| secret)).chain(observed.stateful_sets());
    let objects = objects.map(|object: &DynamicObject| {
        let has_pods = group.cluster_of(&object.metadata).is_some() && !object.data["spec"]["replicas"].is_null();
        (&object.metadata, if has_pods { &[WIPE][..] } else { &[WIPE, RESTART] })
    });
    let pods = observed.pods.iter().map(|pod| (&pod.metadata, &[][..]));
    let mut found = Vec::new();
    for (metadata, misplaced) in objects.chain(pods) {
        // Those on the right Secret are met, and gone, in this pass.
        let forced = [(mark::FORCE_RENEW, "-ca-cert"), (mark::FORCE_REPLACE, "-ca")].into_iter();
        let forced = forced.filter(|(_, suffix)| !name(metadata).ends_with(suffix)).map(|(annotation, _)| annotation);
        let known = ANNOTATIONS_WITHOUT_EFFECT.iter().chain(misplaced).copied().chain(forced);
        let given = known.filter(|annotation| group.annotation(metadata, annotation).is_some());
        found.extend(given.map(|annotation| format!("the {annotation} annotation of {}", name(metadata))));
    }
    found
}

fn present<const N: usize>(prefix: &str, fields: [(&str, bool); N]) -> Vec<String> {
    fields.into_iter().filter(|(_, is_set)| *is_set).map(|(field, _)| format!("{prefix}{field}")).collect()
}
