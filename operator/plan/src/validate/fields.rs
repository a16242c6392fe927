//! Strimzi's fields and annotations that Klamm does not act on: each is refused or named in a warning.

use klamm_api::{DynamicObject, ExpirationPolicy, Group, KafkaSpec, ListenerType, Opaque, Storage};

use super::pools::PoolSpec;
use crate::observed::name;
use crate::{ObjectKind, Observed, Problem, Reason, Warning, WarningReason};

const ANNOTATIONS_WITHOUT_EFFECT: &[&str] = &[
    "delete-pod-and-pvc",
    "force-renew",
    "force-replace",
    "in-place-resizing",
    "next-node-ids",
    "remove-node-ids",
    "skip-broker-scaledown-check",
];

/// Going on without one of these would leave the cluster more open, or reached otherwise, than its owner asked.
pub(super) fn refuse_unsupported(spec: &KafkaSpec) -> Result<(), Problem> {
    let authority = spec.cluster_ca.clone().unwrap_or_default();
    let mut paths = present(
        "spec.",
        [
            ("kafka.authorization", spec.kafka.authorization.is_some()),
            ("clusterCa.generateCertificateAuthority: false", authority.generate_certificate_authority == Some(false)),
            (
                "clusterCa.certificateExpirationPolicy: replace-key",
                authority.certificate_expiration_policy == Some(ExpirationPolicy::ReplaceKey),
            ),
        ],
    );
    for listener in &spec.kafka.listeners {
        let own_certificate = keys(&listener.configuration).any(|key| key == "brokerCertChainAndKey");
        paths.extend(present(
            &format!("spec.kafka.listeners[{}].", listener.name),
            [
                ("type other than internal", listener.kind != ListenerType::Internal),
                ("authentication", listener.authentication.is_some()),
                ("networkPolicyPeers", listener.network_policy_peers.as_ref().is_some_and(|peers| !peers.is_empty())),
                ("configuration.brokerCertChainAndKey", own_certificate),
            ],
        ));
    }
    if paths.is_empty() {
        return Ok(());
    }
    Err(Reason::NotSupported.because(format!("not supported, and not safe to leave out: {}", paths.join(", "))))
}

pub(super) fn without_effect(
    group: &Group,
    spec: &KafkaSpec,
    pools: &[PoolSpec],
    observed: &Observed,
) -> Option<Warning> {
    let mut paths = of_kafka(spec, !observed.pools.is_empty());
    for pool in pools {
        let fields = [("jvmOptions", pool.spec.jvm_options.is_some()), ("template", pool.spec.template.is_some())];
        paths.extend(present(&pool.path, fields));
        paths.extend(of_storage(&pool.path, &pool.spec.storage));
    }
    paths.extend(annotations(group, observed));
    WarningReason::NoEffect.about("these have no effect", &paths)
}

fn of_kafka(spec: &KafkaSpec, has_pools: bool) -> Vec<String> {
    let kafka = &spec.kafka;
    let mut paths = present(
        "spec.",
        [
            ("clientsCa", spec.clients_ca.is_some()),
            ("cruiseControl", spec.cruise_control.is_some()),
            ("jmxTrans", spec.jmx_trans.is_some()),
            ("kafkaExporter", spec.kafka_exporter.is_some()),
            ("maintenanceTimeWindows", spec.maintenance_time_windows.is_some()),
            ("zookeeper", spec.zookeeper.is_some()),
            ("kafka.brokerRackInitImage", kafka.broker_rack_init_image.is_some()),
            ("kafka.jmxOptions", kafka.jmx_options.is_some()),
            ("kafka.jvmOptions", kafka.jvm_options.is_some()),
            ("kafka.livenessProbe", kafka.liveness_probe.is_some()),
            ("kafka.logging", kafka.logging.is_some()),
            ("kafka.metadataVersion", kafka.metadata_version.is_some()),
            ("kafka.metricsConfig", kafka.metrics_config.is_some()),
            ("kafka.quotas", kafka.quotas.is_some()),
            ("kafka.rack", kafka.rack.is_some()),
            ("kafka.readinessProbe", kafka.readiness_probe.is_some()),
            ("kafka.replicas", has_pools && kafka.replicas.is_some()),
            ("kafka.storage", has_pools && kafka.storage.is_some()),
            ("kafka.template", kafka.template.is_some()),
            ("kafka.tieredStorage", kafka.tiered_storage.is_some()),
            ("kafka.version", kafka.version.is_some()),
        ],
    );
    for (key, value) in spec.entity_operator.iter().flat_map(|operators| &operators.0) {
        if key != "topicOperator" || value.as_object().is_some_and(|fields| !fields.is_empty()) {
            paths.push(format!("spec.entityOperator.{key}"));
        }
    }
    for listener in &kafka.listeners {
        let path = |key| format!("spec.kafka.listeners[{}].configuration.{key}", listener.name);
        paths.extend(keys(&listener.configuration).map(path));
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
    let objects = objects.map(|object: &DynamicObject| (&object.metadata, Some("manual-rolling-update")));
    let pods = observed.pods.iter().map(|pod| (&pod.metadata, None));
    let mut found = Vec::new();
    for (metadata, only_for_pods) in objects.chain(pods) {
        let known = ANNOTATIONS_WITHOUT_EFFECT.iter().copied().chain(only_for_pods);
        let given = known.filter(|annotation| group.annotation(metadata, annotation).is_some());
        found.extend(given.map(|annotation| format!("the {annotation} annotation of {}", name(metadata))));
    }
    found
}

fn keys(object: &Option<Opaque>) -> impl Iterator<Item = &String> {
    object.iter().flat_map(|object| object.0.keys())
}

fn present<const N: usize>(prefix: &str, fields: [(&str, bool); N]) -> Vec<String> {
    fields.into_iter().filter(|(_, is_set)| *is_set).map(|(field, _)| format!("{prefix}{field}")).collect()
}
