//! Manifests that were written for Strimzi: each field's fate, values as people write them, and its own examples.

use std::collections::BTreeMap;
use std::io::Write;
use std::path::{Path, PathBuf};

use klamm_api::Kind;
use klamm_api::strimzi::{Fate, Shape, fate};
use klamm_plan::{ObjectKind, Reason};
use serde_json::{Value, json};

use crate::world::{NODE_POOLS, QUICKSTART, World, parse, yaml};

const ONE_NODE: &str = "
kind: Kafka
metadata: {name: my-cluster}
spec:
  kafka:
    replicas: 1
    storage: {type: ephemeral}
    listeners: [{name: plain, port: 9092, type: internal, tls: false}]";

fn edited(spec: &str) -> World {
    let mut world = World::new(ONE_NODE);
    world.edit(spec);
    world
}

/// The first node's file, for a cluster of one pool.
fn properties(world: &mut World) -> BTreeMap<String, String> {
    world.apply();
    let file = &world.object(ObjectKind::ConfigMap, "my-cluster-kafka-config").data["data"]["0.properties"];
    let lines = file.as_str().unwrap().lines().filter_map(|line| line.split_once('='));
    lines.map(|(name, value)| (name.to_owned(), value.to_owned())).collect()
}

/// For each field whose fate is its own, or that is honoured and holds none that is not: its path, and values for it.
fn samples(kind: Kind, prefix: &str, shape: &Shape) -> Vec<(String, Vec<Value>)> {
    fn values(shape: &Shape) -> Vec<Value> {
        match shape {
            Shape::Object(_) | Shape::Map | Shape::Any => vec![json!({})],
            Shape::List(_) => vec![json!([])],
            Shape::Choice(choices) => vec![json!(choices[0])],
            Shape::Scalar(name) if name == "boolean" => vec![json!(true), json!(false)],
            Shape::Scalar(name) if name == "string" => vec![json!("1")],
            Shape::Scalar(_) => vec![json!(2)],
        }
    }
    let sample = |(name, shape): (&str, &Shape)| {
        let path = format!("{prefix}{name}");
        // Below these are Kubernetes' own fields, which are passed on whole.
        let is_whole = shape.fields().is_empty() || path.contains(".pod.") || path.contains("Container.");
        match fate(kind, &path) {
            Some(Fate::Honoured) | None if !is_whole => samples(kind, &format!("{path}."), shape),
            _ => vec![(path, values(shape))],
        }
    };
    shape.fields().into_iter().flat_map(sample).collect()
}

/// A path that meets a list goes on in its first item.
fn set(target: &mut Value, path: &str, value: &Value) {
    let slot = path.split('.').fold(target, |at, name| if at.is_array() { &mut at[0][name] } else { &mut at[name] });
    *slot = value.clone();
}

#[test]
fn every_field_meets_the_fate_that_the_table_gives_it() {
    let storage = "{type: jbod, volumes: [{id: 0, type: persistent-claim, size: 1Gi}]}";
    let oauth = "{type: oauth, jwksEndpointUri: 'http://issuer', checkIssuer: false}";
    let secured = format!(
        "{{kafka: {{storage: {storage}, authorization: {{type: simple}}, metricsConfig: {{type: jmxPrometheusExporter}},
          listeners: [{{name: a, port: 9092, type: internal, tls: false, authentication: {oauth}}}]}}}}"
    );
    let mut counts = BTreeMap::new();
    for kind in [Kind::Kafka, Kind::KafkaNodePool] {
        let mut world = edited(&secured);
        if kind == Kind::KafkaNodePool {
            world.edit("kafka: {replicas: null, storage: null}");
            world.add_pool("p", &format!("{{replicas: 1, roles: [broker, controller], storage: {storage}}}"));
        }
        world.settle();
        assert_eq!(world.warnings(), "");
        let (start, shape) = (world.observed.clone(), Shape::of(kind).unwrap());
        for (path, values) in samples(kind, "", shape.fields()[0].1) {
            let mut met = |value| {
                world.observed = start.clone();
                let resource = world.observed.pools.first_mut().unwrap_or(&mut world.observed.kafka);
                set(&mut resource.data["spec"], &path, value);
                let name = format!(".{}", path.rsplit('.').next().unwrap());
                match world.plan() {
                    Err(problem) if problem.reason == Reason::NotSupported && problem.message.contains(&name) => {
                        Fate::Refused
                    }
                    Ok(plan) if plan.warnings.iter().any(|warning| warning.message.ends_with(&name)) => Fate::NoEffect,
                    _ => Fate::Honoured,
                }
            };
            let (met, listed) = (values.iter().map(&mut met).max().unwrap(), fate(kind, &path).unwrap());
            // These depend on a type, or on TLS, that the cluster above does not have.
            let depends = [".type", "sizeLimit", "alternativeNames"].iter().any(|name| path.ends_with(name))
                || [
                    "storage.class",
                    "storage.deleteClaim",
                    "storage.kraftMetadata",
                    "storage.selector",
                    "storage.size",
                ]
                .contains(&path.trim_start_matches("kafka."));
            assert!(met == listed || listed == Fate::Honoured && depends, "{kind:?} {path}: {met:?}");
            *counts.entry(listed).or_insert(0) += 1;
        }
    }
    assert!(counts.len() == 3 && counts.values().all(|count| *count > 30), "{counts:?}");
}

#[test]
fn values_are_taken_bare_or_quoted_and_null_is_absent() {
    let mut world = edited(
        "kafka:
           metadataVersion: 3.9
           resources: {requests: {cpu: 0.5, memory: 64Mi}}
           config: {num.partitions: '3', auto.create.topics.enable: false, delete.topic.enable: 'true'}
           listeners:
             - {name: a, port: 9092, type: cluster-ip, tls: false, configuration: {bootstrap: {labels: {tier: 1}}},
                networkPolicyPeers: [{podSelector: {matchLabels: {kafka-client: true}}}]}
           template:
             pod:
               metadata: {annotations: {prometheus.io/port: 9404, prometheus.io/scrape: true}}
               volumes: [{name: old, emptyDir: {sizeLimit: {amount: '5', format: Mi}}}]
               templatedVolumes: [{name: each, secret: {secretName: a}}]
             kafkaContainer: {volumeMounts: [{name: each, mountPath: /mnt/each}]}",
    );
    let kafka = &mut world.observed.kafka.data["spec"]["kafka"];
    kafka["config"]["num.io.threads"] = Value::Null;
    for path in ["template.pod.metadata.annotations.gone", "jvmOptions", "rack"] {
        set(kafka, path, &Value::Null);
    }
    assert_eq!(world.warnings(), "NoEffect: these have no effect: spec.kafka.template.pod.templatedVolumes\n");
    let file = properties(&mut world);
    let read = ["num.partitions", "auto.create.topics.enable", "delete.topic.enable"].map(|name| file[name].as_str());
    assert_eq!((read, file["klamm.founding.format.level"].as_str()), (["3", "false", "true"], "1"));
    assert!(!file.keys().any(|name| name.ends_with("num.io.threads")));
    let pod = world.object(ObjectKind::StatefulSet, "my-cluster-kafka").data["spec"]["template"].clone();
    let annotations = &pod["metadata"]["annotations"];
    assert_eq!([&annotations["prometheus.io/port"], &annotations["prometheus.io/scrape"]], ["9404", "true"]);
    assert_eq!(pod["spec"]["containers"][0]["resources"]["requests"]["cpu"], "0.5");
    assert!(pod["spec"]["volumes"].as_array().unwrap().contains(&yaml("{name: old, emptyDir: {sizeLimit: 5Mi}}")));
    assert!(!pod.to_string().contains("/mnt/each"));
    let policy = world.object(ObjectKind::NetworkPolicy, "my-cluster-network-policy-kafka").data.to_string();
    assert!(policy.contains(r#""kafka-client":"true""#), "{policy}");
}

#[test]
fn leftovers_beside_pools_change_nothing_even_if_they_are_incomplete() {
    let mut world = World::running(NODE_POOLS);
    world.edit("kafka: {replicas: 7, storage: {type: persistent-claim}}");
    assert_eq!(world.apply(), [""; 0]);
    assert_eq!(world.warnings(), "NoEffect: these have no effect: spec.kafka.replicas, spec.kafka.storage\n");
}

#[test]
fn under_strimzis_group_a_new_kafka_waits_a_moment_for_pools_unless_it_has_zookeeper() {
    let mut world = World::new(QUICKSTART);
    world.observed.kafka.metadata.creation_timestamp = parse(json!(world.now));
    assert!(world.plan().is_ok());
    world.platform.group = "kafka.strimzi.io".parse().unwrap();
    assert!(world.refusal().starts_with("Creating: waiting a moment for pools"));
    world.edit("zookeeper: {replicas: 3}");
    assert!(world.plan().is_ok());
    world.edit("zookeeper: null");
    world.pass_days(1);
    assert!(world.plan().is_ok());
}

#[test]
fn an_image_of_strimzis_is_named_and_never_run() {
    for (image, is_strimzis) in [
        ("quay.io/strimzi/kafka:0.45.0-kafka-3.9.0", true),
        ("quay.io/strimzi/kafka@sha256:12ab", true),
        ("mirror.example:5000/team/broker:0.32.0-kafka-3.3.1-patched", true),
        ("registry.redhat.io/amq-streams/kafka-39-rhel9:2.9.0", true),
        ("mirror.example:5000/team-kafka-2/klamm:0.1.0", false),
        ("example/klamm-kafka-1", false),
    ] {
        let plan = edited(&format!("kafka: {{image: '{image}'}}")).plan().unwrap();
        assert_eq!(plan.cluster.image, if is_strimzis { "klamm:1" } else { image });
        assert_eq!(plan.warnings.iter().any(|it| it.message.ends_with("spec.kafka.image")), is_strimzis, "{image}");
    }
}

#[test]
fn settings_that_would_stop_a_node_are_dropped_or_refused_by_name() {
    let mut world = edited(
        "kafka: {config: {config.providers: env, config.providers.env.class: Env, zookeeper.connection.timeout.ms: 1,
           principal.builder.class: org.apache.kafka.common.security.authenticator.DefaultKafkaPrincipalBuilder,
           listener.name.plain-9092.connections.max.reauth.ms: 1000, listener.name.replication-9091.max.connections: 1}}",
    );
    let dropped = "config.providers, config.providers.env.class, listener.name.replication-9091.max.connections, \
                   zookeeper.connection.timeout.ms\n";
    assert!(world.warnings().ends_with(dropped), "{}", world.warnings());
    assert_eq!(properties(&mut world)["listener.name.plain-9092.connections.max.reauth.ms"], "1000");
    for (name, value) in [
        ("principal.builder.class", "Mine"),
        ("create.topic.policy.class.name", "Mine"),
        ("num.partitions", "${env:N}"),
    ] {
        let refusal = edited(&format!("kafka: {{config: {{{name}: '{value}'}}}}")).refusal();
        assert!(refusal.starts_with("NotSupported") && refusal.contains(name), "{refusal}");
    }
}

#[test]
fn a_misspelling_that_the_schema_lets_through_is_refused() {
    let with = |name: &str| edited(&format!("zookeeper: {{template: {{pod: {{affinity: {{{name}: {{}}}}}}}}}}"));
    assert_eq!(with("nodeAffinity").warnings(), "NoEffect: these have no effect: spec.zookeeper\n");
    assert_eq!(
        with("nodeAfinity").refusal(),
        "InvalidSpec: spec.zookeeper.template.pod.affinity.nodeAfinity is no field of Kubernetes"
    );
}

#[test]
fn inline_logging_sets_the_level_and_other_loggers_are_named() {
    for (loggers, level, named) in [
        ("rootLogger.level: DEBUG", Some("debug"), None),
        ("kafka.root.logger.level: warn", Some("warn"), None),
        ("log4j.rootLogger: 'FATAL, CONSOLE'", Some("error"), None),
        ("rootLogger.level: false", Some("error"), None),
        ("log4j.logger.kafka: TRACE, log4j.logger.io.strimzi: INFO", Some("trace"), Some("log4j.logger.io.strimzi")),
        ("rootLogger.level: INFO, logger.kafka.level: DEBUG", Some("info"), Some("logger.kafka.level")),
        ("rootLogger.level: LOUD", None, Some("rootLogger.level")),
    ] {
        let mut world = edited(&format!("kafka: {{logging: {{type: inline, loggers: {{{loggers}}}}}}}"));
        let warning = named.map(|name| format!("NoEffect: these have no effect: spec.kafka.logging.loggers[{name}]\n"));
        assert_eq!(world.warnings(), warning.unwrap_or_default());
        assert_eq!(properties(&mut world).get("klamm.log.level").map(String::as_str), level, "{loggers}");
    }
    let both = "kafka: {config: {klamm.log.level: error}, logging: {type: inline, loggers: {rootLogger.level: DEBUG}}}";
    assert_eq!(properties(&mut edited(both))["klamm.log.level"], "error");
}

#[test]
fn external_logging_is_read_from_its_config_map_and_a_missing_one_only_warns() {
    let mut world =
        edited("kafka: {logging: {type: external, valueFrom: {configMapKeyRef: {name: logs, key: log4j}}}}");
    assert_eq!(klamm_plan::logging_config_map(&world.observed).as_deref(), Some("logs"));
    assert!(world.warnings().ends_with("there is no ConfigMap logs with the key log4j\n"));
    for (file, level, format) in [
        ("# log4j.rootLogger=INFO\nlog4j.rootLogger=${root}, CONSOLE\nroot=WARN", Some("warn"), None),
        ("rootLogger.level = debug\nappender.console.layout.type = JsonTemplateLayout", Some("debug"), Some("json")),
        ("<Configuration/>", None, None),
    ] {
        world.observed.logging = Some(parse(json!({ "metadata": {}, "data": { "log4j": file } })));
        assert_eq!(world.warnings().starts_with("Logging: "), level.is_none(), "{file}");
        let file = properties(&mut world);
        let read = |name: &str| file.get(name).map(String::as_str);
        assert_eq!((read("klamm.log.level"), read("klamm.log.format")), (level, format));
    }
    world.edit("kafka: {logging: {valueFrom: {configMapKeyRef: {name: ../secrets/a}}}}");
    assert_eq!(klamm_plan::logging_config_map(&world.observed), None);
}

#[test]
fn metrics_config_and_the_exporter_become_settings() {
    let metrics = |spec: &str| {
        let file = properties(&mut edited(spec));
        json!(BTreeMap::from_iter(
            file.iter().filter_map(|(name, it)| Some((name.strip_prefix("klamm.metrics.")?, it)))
        ))
    };
    assert_eq!(metrics("kafka: {metricsConfig: {type: jmxPrometheusExporter}}"), json!({}));
    assert_eq!(metrics("kafka: {metricsConfig: {type: strimziMetricsReporter}}"), json!({ "names": "reporter" }));
    assert_eq!(metrics("kafkaExporter: {}"), json!({ "exporter.enable": "true" }));
    assert_eq!(
        metrics("kafkaExporter: {topicRegex: a, topicExcludeRegex: b, groupRegex: c, groupExcludeRegex: d, showAllOffsets: false}"),
        yaml(
            "{exporter.enable: 'true', exporter.topic.regex: a, exporter.topic.exclude.regex: b, exporter.group.regex: c,
              exporter.group.exclude.regex: d, exporter.show.all.offsets: 'false'}"
        )
    );
    assert_eq!(metrics("kafkaExporter: {groupRegex: 'a '}")["exporter.group.regex"], "(?:a )");
    assert_eq!(
        edited("kafkaExporter: {groupRegex: '('}").refusal(),
        "InvalidSpec: spec.kafkaExporter.groupRegex: `(` is no regular expression: unclosed group"
    );
}

fn yaml_files(directory: &Path) -> Vec<PathBuf> {
    let entries = std::fs::read_dir(directory).unwrap().map(|entry| entry.unwrap().path());
    let files = entries.flat_map(|path| if path.is_dir() { yaml_files(&path) } else { vec![path] });
    files.filter(|path| path.extension().is_some_and(|extension| extension == "yaml")).collect()
}

#[test]
fn each_of_strimzis_examples_is_planned_or_refused_for_a_named_security_setting() {
    let beside = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/strimzi-examples");
    let examples = std::env::var_os("KLAMM_STRIMZI_EXAMPLES").map_or_else(beside, PathBuf::from);
    if !examples.is_dir() {
        // Past the capture of the test's output.
        std::io::stderr().write_all(b"SKIPPED: Strimzi's examples are not here; set KLAMM_STRIMZI_EXAMPLES\n").unwrap();
        return;
    }
    let mut planned = 0;
    for path in yaml_files(&examples) {
        let text = std::fs::read_to_string(&path).unwrap();
        if !text.lines().any(|line| line == "kind: Kafka") {
            continue;
        }
        let mut world = World::new(&text);
        world.platform.group = "kafka.strimzi.io".parse().unwrap();
        let spec = world.observed.kafka.data["spec"].clone();
        match spec["kafka"]["authorization"]["type"].as_str().filter(|kind| *kind != "simple") {
            Some(kind) => {
                let refusal = world.refusal();
                let named = format!("spec.kafka.authorization.type: {kind}");
                assert!(refusal.starts_with("NotSupported") && refusal.contains(&named), "{path:?}: {refusal}");
            }
            None => {
                let warnings = world.warnings();
                for field in ["zookeeper", "cruiseControl"] {
                    assert_eq!(warnings.contains(&format!("spec.{field}")), !spec[field].is_null(), "{path:?}");
                }
                let counts = world.observed.pools.iter().map(|pool| &pool.data["spec"]).chain([&spec["kafka"]]);
                let wanted: u64 = counts.filter_map(|spec| spec["replicas"].as_u64()).sum();
                assert_eq!(world.plan().unwrap().nodes.len() as u64, wanted, "{path:?}");
                planned += 1;
            }
        }
    }
    assert!(planned > 0);
}
