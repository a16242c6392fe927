use std::time::Duration;

use klamm_metadata::ConfigOp::{Append, Delete, Set, Subtract};
use klamm_metadata::RefusalKind::*;
use klamm_metadata::settings::{self, BROKER_TUNING, CLEANER_BACKOFF, Layers, Support, TOPIC_SETTINGS};
use klamm_metadata::{
    BrokerDefaults, ConfigChange, ConfigEdit, ConfigResource, ReplicationRates, Request, TopicSettings,
};
use klamm_types::NodeId;

use crate::harness::{Cluster, Stop, TOPIC, configs, manual, outcome};

const BROKER: ConfigResource = ConfigResource::Broker(NodeId(1));

fn topic() -> ConfigResource {
    ConfigResource::Topic(TOPIC.to_owned())
}

fn in_force<T>(cluster: &Cluster, node: i32, properties: &[(&str, &str)], read: impl FnOnce(TopicSettings) -> T) -> T {
    read(TopicSettings::of(&cluster.image, cluster.image.topic(TOPIC).unwrap(), NodeId(node), &configs(properties)))
}

#[test]
fn every_default_is_a_valid_value() {
    let mut cluster = Cluster::with_topic(1);
    for setting in TOPIC_SETTINGS {
        assert_eq!(in_force(&cluster, 1, &[], |it| it.given(setting.name)).as_deref(), setting.default);
        assert_eq!(setting.default.map_or(Ok(()), |value| cluster.set(setting.name, value)), Ok(()), "{setting:?}");
    }
}

#[test]
fn a_brokers_own_setting_is_layered_like_a_topics_default() {
    let mut cluster = Cluster::of(2);
    let file = configs(&[(CLEANER_BACKOFF, "30")]);
    let backoff =
        |cluster: &Cluster, node| Layers::new(&cluster.image, NodeId(node), &file).broker_count(CLEANER_BACKOFF);
    assert_eq!(backoff(&cluster, 1), 30);
    cluster.edit(ConfigResource::Cluster, CLEANER_BACKOFF, Set("20".into())).unwrap();
    cluster.edit(BROKER, CLEANER_BACKOFF, Set("10".into())).unwrap();
    assert_eq!([1, 2].map(|node| backoff(&cluster, node)), [10, 20]);
}

#[test]
fn documentation_lists_every_setting_under_what_becomes_of_it() {
    let page = include_str!("../../../../docs/topics.md");
    let (honoured, others) = page.split_once("### Settings without effect").unwrap();
    for setting in TOPIC_SETTINGS.iter().chain(BROKER_TUNING) {
        let section = if setting.support == Support::Honoured { honoured } else { others };
        assert!(section.contains(&format!("`{}`", setting.name)), "{}", setting.name);
        assert!(!setting.documentation().is_empty(), "{}", setting.name);
    }
}

#[test]
fn bad_values_are_refused() {
    let mut cluster = Cluster::with_topic(1);
    cluster.set("max.compaction.lag.ms", "10").unwrap();
    let too_long = "0:1,".repeat(10_000);
    let cases = [
        ("retention.ms", "soon"),
        ("retention.ms", "-2"),
        ("segment.bytes", "1024"),
        ("segment.bytes", "2147483648"),
        ("cleanup.policy", "compact,shred"),
        ("compression.type", "GZIP"),
        ("compression.gzip.level", "0"),
        ("min.cleanable.dirty.ratio", "NaN"),
        ("min.insync.replicas", "0"),
        ("min.compaction.lag.ms", "11"),
        ("preallocate", "yes"),
        ("remote.storage.enable", "true"),
        ("cleanup.policy", "compact,"),
        ("leader.replication.throttled.replicas", "+0:1"),
        ("leader.replication.throttled.replicas", "0:1,*"),
        ("leader.replication.throttled.replicas", &too_long),
        ("no.such.setting", "1"),
    ];
    for (name, value) in cases {
        assert_eq!(cluster.set(name, value), Err(InvalidConfig), "{name}");
    }
}

#[test]
fn topic_beats_broker_beats_cluster_beats_file() {
    let mut cluster = Cluster::with_topic(1);
    let seconds = |cluster: &Cluster, node| {
        let file = [("log.retention.hours", "9"), ("log.retention.minutes", "2")];
        in_force(cluster, node, &file, |it| it.time_limit("retention.ms")).map(|age| age.as_secs())
    };
    assert_eq!(seconds(&cluster, 1), Some(120));
    cluster.edit(ConfigResource::Cluster, "log.retention.ms", Set("3000".into())).unwrap();
    cluster.edit(BROKER, "log.retention.ms", Set("2000".into())).unwrap();
    assert_eq!((seconds(&cluster, 1), seconds(&cluster, 2)), (Some(2), Some(3)));
    cluster.set("retention.ms", "-1").unwrap();
    assert_eq!(seconds(&cluster, 1), None);
    cluster.edit(topic(), "retention.ms", Delete).unwrap();
    assert_eq!(seconds(&cluster, 1), Some(2));
}

#[test]
fn hours_in_the_file_are_converted() {
    let cluster = Cluster::with_topic(1);
    let file = [("log.retention.hours", "-1"), ("log.roll.hours", " 2 ")];
    assert_eq!(
        in_force(&cluster, 1, &file, |it| (it.time_limit("retention.ms"), it.time("segment.ms"))),
        (None, Duration::from_secs(7200))
    );
}

#[test]
fn properties_are_judged_like_the_topic_settings_that_they_default() {
    assert_eq!(settings::check_property("log.roll.hours", "1"), Some(Ok(Support::Honoured)));
    assert!(matches!(settings::check_property("log.roll.hours", "0"), Some(Err(_))));
    assert!(matches!(settings::check_property("log.preallocate", "true"), Some(Ok(Support::NoEffect(_)))));
    assert_eq!(settings::check_property("node.id", "1"), None);
}

#[test]
fn lists_can_be_appended_to_and_subtracted_from() {
    let mut cluster = Cluster::with_topic(1);
    let policy = |cluster: &Cluster| cluster.image.topic(TOPIC).unwrap().configs["cleanup.policy"].clone();
    cluster.edit(topic(), "cleanup.policy", Append("compact,delete".into())).unwrap();
    assert_eq!(policy(&cluster), "delete,compact");
    cluster.edit(topic(), "cleanup.policy", Subtract("delete".into())).unwrap();
    assert_eq!(policy(&cluster), "compact");
    assert_eq!(cluster.edit(topic(), "retention.ms", Append("1".into())), Err(InvalidConfig));
}

#[test]
fn change_applies_wholly_or_not_at_all() {
    let mut cluster = Cluster::with_topic(2);
    let mut replace = |pairs: &[(&str, &str)]| {
        let edits =
            pairs.iter().map(|&(name, value)| ConfigEdit { name: name.into(), op: Set(value.into()) }).collect();
        let changes = vec![ConfigChange { resource: topic(), replace: true, edits }];
        let outcome = outcome(cluster.ask(Request::AlterConfigs { changes, validate_only: false }));
        (outcome, cluster.image.topic(TOPIC).unwrap().configs.clone())
    };
    let unchanged = configs(&[("min.insync.replicas", "2")]);
    assert_eq!(replace(&[("flush.ms", "1"), ("segment.ms", "0")]), (Err(InvalidConfig), unchanged.clone()));
    assert_eq!(replace(&[("flush.ms", "1"), ("flush.ms", "2")]), (Err(InvalidRequest), unchanged));
    assert_eq!(replace(&[("flush.ms", "1")]), (Ok(()), configs(&[("flush.ms", "1")])));
}

#[test]
fn secrets_never_reach_the_metadata_log() {
    let mut cluster = Cluster::of(1);
    assert_eq!(cluster.edit(BROKER, "ssl.keystore.password", Set("secret".into())), Err(InvalidRequest));
    assert!(cluster.image.broker_configs(NodeId(1)).is_empty());
}

/// A leader with a lower number than the controller's would commit records that the eligible replicas lack.
#[test]
fn min_isr_is_the_same_on_every_broker() {
    let mut cluster = Cluster::of(2);
    cluster.defaults.insert(3, BrokerDefaults { min_isr: 3, unclean_election: true });
    cluster.restart(3, Stop::Unclean);
    cluster.create(manual(TOPIC, &[&[1, 2]])).unwrap();
    assert_eq!(cluster.edit(BROKER, "min.insync.replicas", Set("1".into())), Err(InvalidConfig));
    let topic = cluster.image.topic(TOPIC).unwrap();
    assert_eq!((cluster.image.configured_min_isr(topic), cluster.image.min_isr(topic, cluster.partition())), (3, 2));
    assert!(!cluster.image.allows_unclean_election(topic));
}

#[test]
fn throttles_name_replicas_on_the_topic_and_rates_on_the_broker() {
    let mut cluster = Cluster::with_topic(1);
    cluster.set("leader.replication.throttled.replicas", "3:1, 0:2").unwrap();
    cluster.set("follower.replication.throttled.replicas", "*").unwrap();
    cluster.edit(BROKER, settings::LEADER_RATE, Set("1000".into())).unwrap();
    let (leader_throttled, follower_throttled) =
        in_force(&cluster, 1, &[], |it| (it.leader_throttled(), it.follower_throttled()));
    assert_eq!([1, 2].map(|node| leader_throttled.contains(0, NodeId(node))), [false, true]);
    assert!(follower_throttled.contains(7, NodeId(7)));
    let rates = [1, 2].map(|node| ReplicationRates::resolve(&cluster.image, NodeId(node)));
    assert_eq!(rates.map(|rates| (rates.leader, rates.follower)), [(Some(1000), None), (None, None)]);
}
