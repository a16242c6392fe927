mod access;
mod manual;
mod refusals;

use rustls::CipherSuite;

use super::*;

const MINIMAL: &str = "
    process.roles=broker,controller
    cluster.id=MkU3OEVBNTcwNTJENDM2Qk
    listeners=PLAINTEXT://:9092
    advertised.listeners=PLAINTEXT://broker.example:9092
    log.dirs=/data
";

const ONE_OF_THREE: &str = "
    node.id=2
    listeners=PLAINTEXT://:9092,CONTROLLER://:9093
    controller.listener.names=CONTROLLER
    controller.quorum.voters=1@a:9093,2@b:9093,3@c:9093
";

const SECURED: &str = "
    listeners=CLIENTS://:9093,NODES://:9091,CONTROLLER://:9090
    listener.security.protocol.map=CLIENTS:SSL,NODES:SSL,CONTROLLER:SSL
    inter.broker.listener.name=NODES
    ssl.keystore.location=/tls/node.pem
    ssl.truststore.location=/tls/ca.crt
";

/// Later parts override earlier ones.
fn read(parts: &[&str]) -> Result<(Config, Vec<Warning>), ConfigError> {
    Config::from_properties(parse_properties(parts.join("\n").as_bytes()).unwrap())
}

fn config(parts: &[&str]) -> Config {
    read(parts).unwrap().0
}

fn warnings(parts: &[&str]) -> Vec<String> {
    read(parts).unwrap().1.iter().map(Warning::to_string).collect()
}

fn address(text: &str) -> Address {
    text.parse().unwrap()
}

#[test]
fn the_minimal_file_makes_a_cluster_of_one_without_a_warning() {
    let (config, warnings) = read(&[MINIMAL]).unwrap();
    assert_eq!(warnings, []);
    assert_eq!((config.node_id, config.roles.to_string().as_str()), (NodeId(1), "broker,controller"));
    assert!(config.voters.is_empty());
    assert_eq!(config.metadata_dir, PathBuf::from("/data"));
    assert_eq!(config.inter_broker_listener().unwrap().advertised, Some(address("broker.example:9092")));
}

#[test]
fn every_default_is_valid_and_changes_nothing() {
    for property in table::PROPERTIES {
        let Some(default) = property.default else { continue };
        let mut explicit = config(&[&format!("{}={default}", property.name)]);
        explicit.properties.clear();
        assert_eq!(format!("{explicit:?}"), format!("{:?}", config(&[])), "{}", property.name);
    }
}

#[test]
fn a_file_like_the_one_that_kafka_ships_is_a_quorum_of_one() {
    let config = config(&["
        node.id=1
        controller.quorum.bootstrap.servers=localhost:9093
        listeners=PLAINTEXT://:9092,CONTROLLER://:9093
        advertised.listeners=PLAINTEXT://localhost:9092,CONTROLLER://localhost:9093
        controller.listener.names=CONTROLLER
        listener.security.protocol.map=CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL
    "]);
    assert_eq!(config.voters, BTreeMap::from([(NodeId(1), address("localhost:9093"))]));
}

#[test]
fn a_node_may_have_one_role() {
    let controller = config(&[ONE_OF_THREE, "process.roles=controller", "listeners=CONTROLLER://:9093"]);
    assert!(controller.listeners[0].is_controller && controller.inter_broker_listener().is_none());
    let broker = config(&[ONE_OF_THREE, "process.roles=broker", "node.id=4", "listeners=PLAINTEXT://:9092"]);
    assert_eq!((broker.roles, broker.voters.len()), (Roles { broker: true, controller: false }, 3));
}

#[test]
fn a_listener_without_a_host_is_advertised_under_the_machines_name() {
    let mut config = config(&[ONE_OF_THREE]);
    config.name_this_host("here");
    let advertised: Vec<_> = config.listeners.into_iter().map(|listener| listener.advertised).collect();
    assert_eq!(advertised, [Some(address("here:9092")), None]);
}

#[test]
fn a_listeners_own_tls_setting_wins() {
    let own = "listener.name.nodes.ssl.client.auth=required\nlistener.name.clients.ssl.keystore.location=/public.pem";
    let config = config(&[ONE_OF_THREE, SECURED, own]);
    let [clients, nodes, _] = [0, 1, 2].map(|index| config.listeners[index].tls.clone().unwrap());
    assert_eq!((clients.client_auth, nodes.client_auth), (ClientAuth::None, ClientAuth::Required));
    assert_eq!(clients.keystore.unwrap().source, Source::File("/public.pem".into()));
    assert_eq!(nodes.keystore.unwrap().source, Source::File("/tls/node.pem".into()));
    assert!(config.controller_tls.is_some());
}

#[test]
fn a_cipher_suite_that_klamm_lacks_is_left_out_and_named() {
    let parts = [ONE_OF_THREE, SECURED, "ssl.cipher.suites=TLS_RSA_WITH_AES_128_CBC_SHA,TLS_AES_256_GCM_SHA384"];
    assert_eq!(config(&parts).controller_tls.unwrap().cipher_suites, [CipherSuite::TLS13_AES_256_GCM_SHA384]);
    assert_eq!(warnings(&parts), ["ssl.cipher.suites: leaving out TLS_RSA_WITH_AES_128_CBC_SHA, which Klamm lacks"]);
}

#[test]
fn a_property_that_does_nothing_gets_one_warning_that_says_why() {
    for (line, why) in [
        ("log.retention.huors=1", "unknown property"),
        ("klamm.nonsense=1", "unknown property"),
        ("num.io.threads=8", "sizes its own threads"),
        ("zookeeper.connect=zk:2181", "does not use ZooKeeper"),
        ("transaction.partition.verification.enable=false", "verifies every"),
        ("principal.builder.class=", "it is the default"),
        ("super.users=User:admin", "there is no authorizer"),
        ("sasl.enabled.mechanisms=PLAIN", "no listener uses SASL"),
        ("log.dir=/elsewhere", "log.dirs is set"),
        ("ssl.client.auth=required", "no listener uses SSL"),
        ("listener.name.plaintext.ssl.client.auth=required", "no SSL listener is named plaintext"),
        ("listener.name.plaintext.num.partitions=2", "cannot be set for one listener"),
        ("listener.name.plaintext.plain.sasl.jaas.config=x", "no SASL listener is named plaintext"),
    ] {
        let (name, warnings) = (line.split_once('=').unwrap().0, warnings(&[MINIMAL, line]));
        assert!(matches!(&warnings[..], [only] if only.starts_with(name) && only.contains(why)), "{warnings:?}");
    }
}

#[test]
fn defaults_for_topics_are_accepted_in_silence() {
    assert_eq!(warnings(&[MINIMAL, "log.retention.hours=1\nmin.insync.replicas=2\nmessage.max.bytes=9999"]), [""; 0]);
}

#[test]
fn nothing_is_listed_both_as_honoured_and_as_ignored() {
    for pattern in ignored::patterns() {
        let covers = |name: &str| pattern.strip_suffix('*').map_or(pattern == name, |prefix| name.starts_with(prefix));
        assert!(!table::PROPERTIES.iter().any(|property| covers(property.name)), "{pattern}");
        assert!(klamm_metadata::settings::check_property(pattern, "1").is_none(), "{pattern}");
    }
}

#[test]
fn the_greatest_values_are_safe_to_add_to_a_clock() {
    let longs = table::PROPERTIES.iter().filter(|property| matches!(property.kind, table::Kind::Long { .. }));
    let greatest: String = longs.map(|property| format!("{}={}\n", property.name, i64::MAX)).collect();
    let config = config(&[&greatest]);
    for time in [config.idle_timeout, config.replica_lag_max, config.auto_leader_rebalance.unwrap()] {
        assert_eq!(time, values::CENTURY);
    }
    assert!(config.allowances.requests <= tokio::sync::Semaphore::MAX_PERMITS);
}

#[test]
fn secrets_are_kept_from_clients_and_logs() {
    assert!(table::is_sensitive("listener.name.a.ssl.keystore.password") && table::is_sensitive("sasl.jaas.config"));
    assert!(!table::is_sensitive("ssl.keystore.location"));
    let config = config(&[ONE_OF_THREE, SECURED, "ssl.keystore.password=sesame"]);
    assert!(!format!("{:?}", config.listeners).contains("sesame"));
}

#[test]
fn a_relative_directory_is_known_by_its_absolute_path() {
    let config = config(&[MINIMAL, "log.dirs=data", "metadata.log.dir=./data"]);
    assert!(config.metadata_dir.is_absolute() && config.metadata_dir.ends_with("data"));
    assert_eq!(config.log_dirs, [config.metadata_dir]);
}
