//! Strimzi's fields and annotations that Klamm does not act on: each is named in a warning.

use klamm_api::{DynamicObject, Group, KafkaSpec, Storage};

use super::pools::PoolSpec;
use crate::names::mark;
use crate::observed::name;
use crate::requests::{RESTART, WIPE};
use crate::{ObjectKind, Observed, Warning, WarningReason};

const ANNOTATIONS_WITHOUT_EFFECT: &[&str] =
    &["in-place-resizing", "next-node-ids", "remove-node-ids", "skip-broker-scaledown-check"];

pub(super) fn without_effect(
    group: &Group,
    spec: &KafkaSpec,
    pools: &[PoolSpec],
    observed: &Observed,
    found_elsewhere: Vec<String>,
) -> Option<Warning> {
    let mut paths = of_kafka(spec, !observed.pools.is_empty());
    for pool in pools {
        let fields = [("jvmOptions", pool.spec.jvm_options.is_some())];
        paths.extend(present(&pool.path, fields));
        paths.extend(of_storage(&pool.path, &pool.spec.storage));
    }
    paths.extend(found_elsewhere);
    paths.extend(annotations(group, observed));
    WarningReason::NoEffect.about("these have no effect", &paths)
}

fn of_kafka(spec: &KafkaSpec, has_pools: bool) -> Vec<String> {
    let kafka = &spec.kafka;
    let mut paths = present(
        "spec.",
        [
            ("cruiseControl", spec.cruise_control.is_some()),
            ("jmxTrans", spec.jmx_trans.is_some()),
            ("kafkaExporter", spec.kafka_exporter.is_some()),
            ("zookeeper", spec.zookeeper.is_some()),
            ("kafka.brokerRackInitImage", kafka.broker_rack_init_image.is_some()),
            ("kafka.jmxOptions", kafka.jmx_options.is_some()),
            ("kafka.jvmOptions", kafka.jvm_options.is_some()),
            ("kafka.livenessProbe", kafka.liveness_probe.is_some()),
            ("kafka.logging", kafka.logging.is_some()),
            ("kafka.metricsConfig", kafka.metrics_config.is_some()),
            ("kafka.quotas", kafka.quotas.is_some()),
            ("kafka.readinessProbe", kafka.readiness_probe.is_some()),
            ("kafka.replicas", has_pools && kafka.replicas.is_some()),
            ("kafka.storage", has_pools && kafka.storage.is_some()),
            ("kafka.tieredStorage", kafka.tiered_storage.is_some()),
            ("kafka.version", kafka.version.is_some()),
        ],
    );
    for (key, value) in spec.entity_operator.iter().flat_map(|operators| &operators.0) {
        let is_honoured = |field: &String| key == "userOperator" && field == "secretPrefix";
        let has_others = value.as_object().is_some_and(|fields| !fields.keys().all(is_honoured));
        if has_others || !["topicOperator", "userOperator"].contains(&key.as_str()) {
            paths.push(format!("spec.entityOperator.{key}"));
        }
    }
    paths
}

fn of_storage(path: &str, storage: &Storage) -> Vec<String> {
    use klamm_api::StorageType::{Ephemeral, Jbod, PersistentClaim};
    let listed = storage.volumes.iter().flatten();
    let listed = listed.map(|volume| (format!("{path}storage.volumes[{}].", volume.id.unwrap_or_default()), volume));
    let mut paths = Vec::new();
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
