//! Listeners: their objects, addresses and certificate names, and what is refused.

use insta::assert_snapshot;
use klamm_plan::status::{self, Outcome, State};
use klamm_plan::{Drift, ObjectKind};
use serde_json::{Value, json};
use x509_parser::pem::Pem;
use x509_parser::prelude::GeneralName;

use crate::world::{NODE_POOLS, QUICKSTART, World, parse, yaml};

pub const NONE: [&str; 0] = [];

impl World {
    pub fn listen(&mut self, listeners: &str) {
        self.edit(&format!("kafka: {{listeners: [{listeners}]}}"));
    }

    /// A setting in the file of a node of the quickstart's cluster.
    pub fn setting(&mut self, node: i32, name: &str) -> Option<String> {
        let files = &self.object(ObjectKind::ConfigMap, "my-cluster-kafka-config").data["data"];
        let mut lines = files[format!("{node}.properties")].as_str().unwrap().lines();
        lines.find_map(|line| Some(line.strip_prefix(name)?.strip_prefix('=')?.to_owned()))
    }

    /// Without the replication listener.
    pub fn advertised(&mut self, node: i32) -> String {
        let all = self.setting(node, "advertised.listeners").unwrap();
        all.split(',').filter(|entry| !entry.starts_with("REPLICATION")).collect::<Vec<_>>().join(",")
    }

    /// Without those of the pod and of the two shared Services.
    pub fn certified(&mut self, node: i32) -> Vec<String> {
        let bundle = self.secret("my-cluster-kafka-node-certs", &format!("{node}.pem"));
        let pem = Pem::iter_from_buffer(&bundle).flatten().find(|pem| pem.label == "CERTIFICATE").unwrap();
        let certificate = pem.parse_x509().unwrap();
        let names = &certificate.subject_alternative_name().unwrap().unwrap().value.general_names;
        let names = names.iter().map(|name| match name {
            GeneralName::DNSName(name) => name.to_string(),
            GeneralName::IPAddress([a, b, c, d]) => format!("IP {a}.{b}.{c}.{d}"),
            other => other.to_string(),
        });
        names
            .filter(|name| !name.contains("kafka-brokers") && !name.starts_with("my-cluster-kafka-bootstrap"))
            .collect()
    }

    pub fn drifts(&self) -> Vec<Option<Drift>> {
        self.plan().unwrap().nodes.iter().map(|node| node.drift).collect()
    }

    /// What the listeners wait for.
    pub fn awaited(&self) -> Option<String> {
        self.plan().unwrap().agenda.headline().map(ToString::to_string)
    }

    /// Plays the API server and the controllers, for every object that has no answer yet.
    pub fn give_addresses(&mut self) {
        for ((kind, name), object) in &mut self.observed.objects {
            let data = &mut object.data;
            match (kind, data["spec"]["type"].as_str()) {
                (ObjectKind::Service, Some("NodePort")) if data["spec"]["ports"][0]["nodePort"].is_null() => {
                    let id = name.rsplit('-').next().unwrap().parse().unwrap_or(999);
                    data["spec"]["ports"][0]["nodePort"] = json!(30000 + id);
                }
                _ if !data["status"].is_null() => {}
                (ObjectKind::Service, Some("LoadBalancer")) | (ObjectKind::Ingress, _) => {
                    let address = match name.ends_with("-0") {
                        true => json!({ "ip": "192.0.2.1" }),
                        false => json!({ "hostname": format!("{name}.lb.test") }),
                    };
                    data["status"] = json!({ "loadBalancer": { "ingress": [address] } });
                }
                (ObjectKind::Route, _) => {
                    let host = data["spec"]["host"].as_str().map_or(format!("{name}.apps.test"), str::to_owned);
                    data["status"] = json!({ "ingress": [{ "host": host }] });
                }
                (ObjectKind::TlsRoute, _) => data["status"] = json!({ "parents": [{}] }),
                _ => {}
            }
        }
    }

    /// Puts a pod on the machine `node-<machine>`, which has the addresses `10.0.0.<machine>` and `m<machine>.test`.
    pub fn schedule(&mut self, pod: &str, machine: u8) {
        let (name, ip) = (format!("node-{machine}"), format!("10.0.0.{machine}"));
        self.edit_pod(pod, &json!({ "spec": { "nodeName": name }, "status": { "hostIP": ip } }));
        let addresses = json!([{ "type": "Hostname", "address": format!("m{machine}.test") }, { "type": "InternalIP", "address": ip }]);
        let node = json!({ "metadata": { "labels": { "zone": format!("zone-{machine}") } }, "status": { "addresses": addresses } });
        self.observed.surroundings.machines.entry(name).or_insert(klamm_plan::reach::Machine::of(parse(node)));
    }

    /// The quickstart's cluster after an edit, with node `n` on machine `n + 1` and every address given.
    pub fn reachable(edit: &str) -> World {
        let mut world = World::new(QUICKSTART);
        world.edit(edit);
        world.settle();
        world.give_addresses();
        for node in 0..3 {
            world.schedule(&format!("my-cluster-kafka-{node}"), node + 1);
        }
        world.apply();
        assert_eq!((world.apply(), world.awaited(), world.drifts()), (vec![], None, vec![None; 3]));
        world
    }
}

fn with(listeners: &str) -> World {
    World::reachable(&format!("kafka: {{listeners: [{listeners}]}}"))
}

const PLAIN: &str = "{name: plain, port: 9092, type: internal, tls: false}";
const BALANCED: &str = "{name: lb, port: 9095, type: loadbalancer, tls: true}";

#[test]
fn each_type_has_its_objects_addresses_and_certificate_names() {
    let hosts = "bootstrap: {host: any.test}, hostTemplate: 'b{nodeId}.test'";
    let listeners = [
        "type: internal, configuration: {useServiceDnsDomain: true, bootstrap: {alternativeNames: ['*.a.test', 192.0.2.9]}}",
        "type: cluster-ip, configuration: {ipFamilyPolicy: SingleStack, ipFamilies: [IPv6], publishNotReadyAddresses: true}",
        "type: cluster-ip, configuration: {advertisedHostTemplate: '{nodePodName}.test', advertisedPortTemplate: '1000 + {nodeId}',
            brokers: [{broker: 1, advertisedHost: '2001:db8::1', advertisedPort: 7}]}",
        "type: nodeport, configuration: {externalTrafficPolicy: Local, bootstrap: {nodePort: 32000, externalIPs: [192.0.2.7]},
            perBrokerLabelsTemplate: {id: '{nodeId}'}, brokers: [{broker: 0, nodePort: 32001, annotations: {a: b}}]}",
        "type: nodeport, configuration: {preferredNodePortAddressType: Hostname}",
        "type: loadbalancer, configuration: {class: a.test/lb, loadBalancerSourceRanges: [192.0.2.0/24], finalizers: [a.test/f],
            allocateLoadBalancerNodePorts: false, bootstrap: {loadBalancerIP: 192.0.2.8, labels: {a: b}}}",
        "type: loadbalancer, configuration: {createBootstrapService: false}",
        &format!("type: ingress, configuration: {{class: nginx, {hosts}}}"),
        "type: route, configuration: {brokers: [{broker: 0, host: zero.test}]}",
        &format!("type: tlsroute, configuration: {{parentRefs: [{{name: edge}}], advertisedPortTemplate: 8443, {hosts}}}"),
    ];
    let mut story = String::new();
    for listener in listeners {
        let mut world = with(&format!("{{name: x, port: 9094, tls: true, {listener}}}"));
        let plan = world.plan().unwrap();
        let outcome = Outcome { state: State::Ready, plan: Some(&plan), findings: Default::default() };
        let status = status::of_kafka(&world.observed, &outcome, world.now).listeners.unwrap();
        story += &format!("{listener}\n  bootstrap {}\n", status[0].bootstrap_servers);
        story += &format!("  advertised {} {}\n", world.advertised(0), world.advertised(1));
        story += &format!("  certified {}\n", world.certified(0).join(" "));
        for ((kind, name), object) in world.observed.objects.iter().filter(|((_, name), _)| name.contains("-x-")) {
            if !name.ends_with(['1', '2']) {
                let mut shown = json!({ "metadata": object.metadata, "spec": object.data["spec"] });
                prune(&mut shown);
                shown.sort_all_objects();
                story += &format!("  {kind} {name} {shown}\n");
            }
        }
    }
    assert_snapshot!(story);
}

/// Leaves out what every object has.
fn prune(value: &mut Value) {
    if let Some(fields) = value.as_object_mut() {
        fields.retain(|key, _| !key.starts_with("klamm.io/") && !key.starts_with("app.") && key != "ownerReferences");
        fields.values_mut().for_each(prune);
    }
}

#[test]
fn an_invalid_listener_is_refused_with_its_cause() {
    let listeners = [
        "type: internal, tls: true, configuration: {class: a}",
        "type: route, tls: true, configuration: {useServiceDnsDomain: false}",
        "type: loadbalancer, tls: true, configuration: {brokers: [{broker: 1, nodePort: 30000}]}",
        "type: nodeport, tls: true, configuration: {bootstrap: {host: a.test}}",
        "type: route, tls: false",
        "type: ingress, tls: true",
        "type: ingress, tls: true, configuration: {bootstrap: {host: a.test}, brokers: [{broker: 0, host: b.test}]}",
        "type: ingress, tls: true, configuration: {bootstrap: {host: a.test}, hostTemplate: b.test}",
        "type: tlsroute, tls: true, configuration: {bootstrap: {host: a.test}, hostTemplate: '{nodeId}.test'}",
        "type: nodeport, tls: true, configuration: {bootstrap: {nodePort: 30000}, brokers: [{broker: 2, nodePort: 30000}]}",
        "type: nodeport, tls: true, configuration: {brokers: [{broker: 2}, {broker: 2}]}",
        "type: nodeport, tls: true, configuration: {perBrokerLabelsTemplate: {strimzi.io/cluster: other}}",
        "type: cluster-ip, tls: true, configuration: {advertisedHostTemplate: same.test}",
        "type: cluster-ip, tls: true, configuration: {advertisedHostTemplate: 'a:1,REPLICATION-9091://b{nodeId}'}",
        "type: cluster-ip, tls: true, configuration: {advertisedPortTemplate: '65534 + {nodeId}'}",
        "type: internal, tls: true, configuration: {bootstrap: {alternativeNames: [ü.test]}}",
        "type: internal, tls: true, networkPolicyPeers: [{}]",
        "type: internal, tls: true, networkPolicyPeers: [{podSelector: {matchLabel: {app: a}}}]",
    ];
    let refusal = |listener: &str| {
        let mut world = World::new(QUICKSTART);
        world.listen(&format!("{{name: x, port: 9094, {listener}}}"));
        format!("{listener}\n  {}\n", world.refusal())
    };
    assert_snapshot!(listeners.map(refusal).concat());
}

#[test]
fn a_service_name_that_is_too_long_is_refused() {
    let mut world = World::new(QUICKSTART);
    world.observed.kafka.metadata.name = Some("a".repeat(45));
    world.listen(BALANCED);
    assert!(world.refusal().ends_with("has more than 63 characters"));
}

#[test]
fn the_listener_named_external_has_strimzis_short_names() {
    let world = with("{name: external, port: 9094, type: route, tls: true}");
    let names =
        |wanted| Vec::from_iter(world.observed.objects.keys().filter(|key| key.0 == wanted).map(|key| &key.1[11..]));
    assert_eq!(names(ObjectKind::Route), ["kafka-0", "kafka-1", "kafka-2", "kafka-bootstrap"]);
    assert_eq!(
        names(ObjectKind::Service),
        ["kafka-0", "kafka-1", "kafka-2", "kafka-bootstrap", "kafka-brokers", "kafka-external-bootstrap"]
    );
}

#[test]
fn a_missing_api_is_named() {
    let mut world = World::running(QUICKSTART);
    world.listen("{name: x, port: 9094, type: route, tls: true}");
    world.observed.surroundings.unserved.insert(ObjectKind::Route);
    assert!(world.refusal().contains("this Kubernetes has no Route in route.openshift.io/v1"));
}

#[test]
fn a_rejected_route_is_a_failure_with_the_routers_reason() {
    let mut world = with("{name: x, port: 9094, type: route, tls: true}");
    let status =
        yaml("ingress: [{host: a.test, conditions: [{type: Admitted, status: 'False', message: it is taken}]}]");
    world.object(ObjectKind::Route, "my-cluster-kafka-x-1").data["status"] = status;
    assert_eq!(
        world.awaited().unwrap(),
        "RouteRejected: listener x: Route my-cluster-kafka-x-1 is rejected: it is taken"
    );
    world
        .listen("{name: x, port: 9094, type: route, tls: true, configuration: {brokers: [{broker: 1, host: a.test}]}}");
    assert_eq!(world.apply(), ["Route my-cluster-kafka-x-1"]);
    assert_eq!(world.drifts(), [None; 3]);
}

#[test]
fn running_brokers_get_a_new_listener_only_once_it_has_addresses() {
    let mut world = with(PLAIN);
    world.listen(&format!("{PLAIN}, {BALANCED}"));
    assert!(world.apply().iter().all(|write| write.starts_with("Service my-cluster-kafka-lb-")));
    assert_eq!(world.drifts(), [None; 3]);
    assert!(world.awaited().unwrap().ends_with("Service my-cluster-kafka-lb-bootstrap has no load balancer yet"));

    world.give_addresses();
    world.apply();
    assert_eq!(world.drifts(), [Some(Drift::Configuration); 3]);
    assert!(world.advertised(0).starts_with("LB-9095://192.0.2.1:9095,"));
}

#[test]
fn a_broker_does_not_start_before_it_has_its_address() {
    let mut world = World::new(QUICKSTART);
    world.listen(BALANCED);
    world.settle();
    world.schedule("my-cluster-kafka-0", 1);
    assert_eq!(world.setting(0, "klamm.config.machine").unwrap(), "(none yet)");
    world.give_addresses();
    assert_eq!(world.apply().last().unwrap(), "pod my-cluster-kafka-0");
    assert_eq!((world.setting(0, "klamm.config.machine"), world.drifts()), (None, vec![None; 3]));
}

#[test]
fn a_lost_address_is_kept_and_a_new_one_restarts_only_its_broker() {
    let mut world = with(BALANCED);
    world.object(ObjectKind::Service, "my-cluster-kafka-lb-0").data["status"] = json!({});
    assert_eq!(world.apply(), NONE);
    assert!(world.awaited().unwrap().starts_with("AddressPending"));

    let status = yaml("loadBalancer: {ingress: [{ip: 192.0.2.2}]}");
    world.object(ObjectKind::Service, "my-cluster-kafka-lb-0").data["status"] = status;
    let writes = world.plan().unwrap().writes;
    for done in 0..=writes.len() {
        let mut died = with(BALANCED);
        died.observed = world.observed.clone();
        writes[..done].iter().for_each(|write| drop(died.write(write)));
        died.apply();
        assert_eq!(died.drifts(), [Some(Drift::Placement), None, None], "after {done} writes");
    }
    world.apply();
    let addresses =
        |world: &mut World| Vec::from_iter(world.certified(0).into_iter().filter(|name| name.starts_with("IP")));
    assert_eq!(addresses(&mut world), ["IP 192.0.2.1", "IP 192.0.2.2"]);

    world.observed.pods.remove(0);
    world.settle();
    assert_eq!((addresses(&mut world), world.drifts()), (vec!["IP 192.0.2.2".to_owned()], vec![None; 3]));
}

#[test]
fn a_broker_with_an_address_of_its_own_is_added_with_no_restart() {
    let mut world = World::new(NODE_POOLS);
    let listener = |brokers| {
        format!("{{name: x, port: 9094, type: cluster-ip, tls: true, configuration: {{brokers: [{brokers}]}}}}")
    };
    world.listen(&listener(""));
    world.settle();
    (0..3).for_each(|node| world.schedule(&format!("pooled-brokers-{node}"), node));
    world.listen(&listener("{broker: 3, advertisedHost: new.test}"));
    assert!(world.warnings().contains("brokers[3], which is no broker's id"));
    world.edit_pool("brokers", "replicas: 4");
    world.settle();
    assert_eq!((world.drifts(), world.warnings()), (vec![None; 7], String::new()));
}

#[test]
fn a_removed_listeners_routes_go_before_its_services_and_block_nothing() {
    let mut world = with(&format!("{PLAIN}, {{name: x, port: 9094, type: route, tls: true}}"));
    world.listen(PLAIN);
    world.object(ObjectKind::Service, "my-cluster-kafka-x-0").metadata.deletion_timestamp = parse(json!(world.now));
    let deleted = world
        .apply()
        .into_iter()
        .filter_map(|write| Some(write.strip_prefix("delete ")?.split(' ').next()?.to_owned()));
    assert_eq!(Vec::from_iter(deleted), ["Route", "Route", "Route", "Route", "Service", "Service", "Service"]);
}

#[test]
fn connection_limits_are_the_listeners_own() {
    let limits = "configuration: {maxConnections: 5, maxConnectionCreationRate: 2}";
    let mut world = with(&format!("{{name: x, port: 9094, type: internal, tls: false, {limits}}}"));
    assert_eq!(world.setting(1, "listener.name.x-9094.max.connections").unwrap(), "5");
    assert_eq!(world.setting(1, "listener.name.x-9094.max.connection.creation.rate").unwrap(), "2");
}

#[test]
fn whatever_opens_the_policy_further_is_undone() {
    let peers = "networkPolicyPeers: [{podSelector: {matchLabels: {a: b}}}]";
    let mut world = with(&format!("{{name: x, port: 9094, type: internal, tls: false, {peers}}}"));
    for (list, added) in
        [("/2/from", "namespaceSelector: {}"), ("", "ports: [{port: 9094, protocol: TCP}]"), ("", "{}")]
    {
        let rules =
            &mut world.object(ObjectKind::NetworkPolicy, "my-cluster-network-policy-kafka").data["spec"]["ingress"];
        rules.pointer_mut(list).unwrap().as_array_mut().unwrap().push(yaml(added));
        assert_eq!(world.apply(), ["NetworkPolicy my-cluster-network-policy-kafka"], "{added}");
    }
}
