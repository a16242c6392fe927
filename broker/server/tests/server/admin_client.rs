//! `klamm-client`, which the operator relies on.

use std::fs;
use std::sync::Arc;

use klamm_client::{Admin, Broker, ConfigChanges, Error, ErrorCode, NewTopic, NodeId, PerTopic, Setting};
use rustls::{ClientConfig, RootCertStore};
use tempfile::TempDir;

use crate::node::{CLUSTER_ID, Node, unused_address};

fn topic(name: &str, partitions: i32) -> NewTopic {
    NewTopic { name: name.to_owned(), partitions: Some(partitions), ..NewTopic::default() }
}

fn change(name: &str, value: Option<&str>) -> ConfigChanges {
    [(name.to_owned(), value.map(str::to_owned))].into()
}

fn codes<T>(outcomes: Result<PerTopic<T>, Error>) -> Vec<ErrorCode> {
    outcomes
        .unwrap()
        .into_values()
        .map(|outcome| outcome.err().map_or(ErrorCode::NONE, |refusal| refusal.code))
        .collect()
}

async fn retention(admin: &mut Admin) -> Setting {
    admin.topic_configs(&["orders"]).await.unwrap()["orders"].as_ref().unwrap()["retention.ms"].clone()
}

#[tokio::test]
async fn a_topic_is_created_grown_configured_and_deleted() {
    let node = Node::start("");
    let mut admin = Admin::connect(&node.address, None).await.unwrap();
    let orders = NewTopic { configs: [("retention.ms".into(), "1000".into())].into(), ..topic("orders", 2) };
    let id = admin.create_topics(&[orders], false).await.unwrap()["orders"].clone().unwrap();
    assert_eq!(codes(admin.create_partitions(&[("orders", 3)], false).await), [ErrorCode::NONE]);

    let described = admin.describe_topics(&["orders"]).await.unwrap()["orders"].clone().unwrap();
    assert_eq!((Some(described.id), described.internal), (id, false));
    let layout: Vec<_> = described.partitions.into_iter().map(|p| (p.index, p.leader, p.replicas, p.in_sync)).collect();
    assert_eq!(layout, [0, 1, 2].map(|index| (index, Some(NodeId(1)), vec![NodeId(1)], vec![NodeId(1)])));

    assert_eq!(retention(&mut admin).await, Setting { value: Some("1000".into()), overridden: true });
    let reverted = admin.alter_topic_configs(&[("orders", change("retention.ms", None))], false).await;
    assert_eq!(codes(reverted), [ErrorCode::NONE]);
    assert_eq!(retention(&mut admin).await, Setting { value: Some("604800000".into()), overridden: false });

    assert_eq!(codes(admin.delete_topics(&["orders"]).await), [ErrorCode::NONE]);
    // Twice, since the first might have created it.
    for _ in 0..2 {
        assert_eq!(codes(admin.describe_topics(&["orders"]).await), [ErrorCode::UNKNOWN_TOPIC_OR_PARTITION]);
    }
}

#[tokio::test]
async fn each_topic_gets_its_own_refusal_and_validation_changes_nothing() {
    let node = Node::start("");
    let mut admin = Admin::connect(&node.address, None).await.unwrap();
    let created = admin.create_topics(&[topic("bad name", 1), topic("orders", 2)], false).await;
    assert_eq!(codes(created), [ErrorCode::INVALID_TOPIC_EXCEPTION, ErrorCode::NONE]);
    assert_eq!(codes(admin.create_topics(&[topic("orders", 2)], false).await), [ErrorCode::TOPIC_ALREADY_EXISTS]);
    assert_eq!(codes(admin.create_partitions(&[("orders", 1)], false).await), [ErrorCode::INVALID_PARTITIONS]);
    assert_eq!(codes(admin.topic_configs(&["missing"]).await), [ErrorCode::UNKNOWN_TOPIC_OR_PARTITION]);
    assert_eq!(codes(admin.delete_topics(&["missing"]).await), [ErrorCode::UNKNOWN_TOPIC_OR_PARTITION]);

    let altered = admin.alter_topic_configs(&[("orders", change("retention.ms", Some("soon")))], false).await;
    let refusal = altered.unwrap()["orders"].clone().unwrap_err().to_string();
    assert!(refusal.starts_with("INVALID_CONFIG: ") && refusal.contains("retention.ms"), "{refusal}");

    assert_eq!(admin.create_topics(&[topic("draft", 1)], true).await.unwrap()["draft"], Ok(None));
    assert_eq!(codes(admin.describe_topics(&["draft"]).await), [ErrorCode::UNKNOWN_TOPIC_OR_PARTITION]);
    let validated = admin.alter_topic_configs(&[("orders", change("retention.ms", Some("5")))], true).await;
    assert_eq!((codes(validated), retention(&mut admin).await.overridden), (vec![ErrorCode::NONE], false));
}

#[tokio::test]
async fn the_cluster_is_described_again_after_its_node_restarts() {
    let mut node = Node::start("broker.rack=north");
    let mut admin = Admin::connect(&node.address, None).await.unwrap();
    let cluster = admin.describe_cluster().await.unwrap();
    let broker = Broker { id: NodeId(1), address: node.address.clone(), rack: Some("north".into()), fenced: false };
    assert_eq!((cluster.id.as_str(), &cluster.brokers[..]), (CLUSTER_ID, &[broker][..]));
    let check = admin.check_stop(NodeId(1)).await.unwrap();
    assert_eq!((check.active_controller, check.blockers), (Some(NodeId(1)), Vec::new()));

    node.kill_and_restart();
    assert!(matches!(admin.describe_cluster().await, Err(Error::NoAnswer { .. })));
    assert_eq!(admin.describe_cluster().await.unwrap(), cluster);
    node.kill();
    assert!(matches!(Admin::connect(&node.address, None).await, Err(Error::Connect { .. })));
}

#[tokio::test]
async fn tls_checks_the_name_that_the_caller_gives() {
    let (directory, address) = (TempDir::new().unwrap(), unused_address());
    let identity = rcgen::generate_simple_self_signed(["pod.example".to_owned()]).unwrap();
    let store = directory.path().join("node.pem");
    fs::write(&store, identity.signing_key.serialize_pem() + &identity.cert.pem()).unwrap();
    let _node = Node::start_with_listener(
        Some(format!("SSL://{address}")),
        &format!("ssl.keystore.type=PEM\nssl.keystore.location={}", store.display()),
    );
    let mut roots = RootCertStore::empty();
    roots.add(identity.cert.der().clone()).unwrap();
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, and is the one provider that Klamm links")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions().unwrap();
    let tls = Some(Arc::new(builder.with_root_certificates(roots).with_no_client_auth()));

    let mut admin = Admin::connect_as(&address, "pod.example", tls.clone()).await.unwrap();
    assert_eq!(admin.describe_cluster().await.unwrap().brokers[0].address, address);
    let wrong_name = Admin::connect(&address, tls).await.err().unwrap().to_string();
    assert!(wrong_name.contains("certificate"), "{wrong_name}");
    assert!(matches!(Admin::connect(&address, None).await, Err(Error::Connect { .. })));
}
