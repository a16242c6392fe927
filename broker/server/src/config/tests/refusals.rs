//! Each line, added to a file that works, stops the start with a message about the right property.

use super::{MINIMAL, ONE_OF_THREE, SECURED, read};

/// A case is the line, the property to blame if that is another, and part of the message.
#[track_caller]
pub(super) fn assert_refused(base: &[&str], cases: &[(&str, Option<&str>, &str)]) {
    for (line, blamed, problem) in cases {
        let Err(error) = read(&[base, &[line]].concat()) else { panic!("`{line}` is accepted") };
        assert_eq!(error.property, blamed.unwrap_or(line.split_once('=').unwrap().0), "{line}: {error}");
        assert!(error.problem.contains(problem), "{line}: {error}");
    }
}

#[test]
fn a_malformed_value_is_refused() {
    assert_refused(
        &[MINIMAL],
        &[
            ("num.partitions=three", None, "`three` is not a whole number"),
            ("num.partitions=", None, "is not a whole number"),
            ("num.partitions=0", None, "the least is 1"),
            ("node.id=2147483648", None, "the most is 2147483647"),
            ("default.replication.factor=40000", None, "out of range"),
            ("auto.create.topics.enable=yes", None, "neither true nor false"),
            ("process.roles=worker", None, "`worker` is not broker"),
            ("cluster.id=two words", None, "without spaces"),
            ("klamm.log.level=loud", None, "`loud` is not"),
            ("log.dirs=", None, "names no directory"),
            ("log.dirs=/data,/data/more", None, "overlap"),
            ("log.retention.ms=soon", None, "soon"),
            ("log.cleanup.policy=shred", None, "shred"),
        ],
    );
}

#[test]
fn values_that_contradict_each_other_are_refused() {
    assert_refused(
        &[MINIMAL, "node.id=1"],
        &[
            ("broker.id=2", None, "node.id is 1"),
            ("broker.heartbeat.interval.ms=3000", None, "less than broker.session.timeout.ms"),
            ("group.min.session.timeout.ms=2000000", None, "group.max.session.timeout.ms"),
            ("klamm.http.listener=:9092", None, "PLAINTEXT has port 9092"),
        ],
    );
}

#[test]
fn listeners_that_cannot_work_are_refused() {
    assert_refused(
        &[MINIMAL],
        &[
            ("listeners=localhost:9092", None, "is not NAME://host:port"),
            ("listeners=PLAINTEXT://:99999", None, "up to 65535"),
            ("listeners=PLAINTEXT://:0", None, "other than 0"),
            ("listeners=PLAINTEXT://:9092,plaintext://:9093", None, "PLAINTEXT twice"),
            ("listeners=PLAINTEXT://:9092,SSL://127.0.0.1:9092", None, "both have port 9092"),
            ("listeners=PLAINTEXT://:9092,OUTSIDE://:9094", Some("listener.security.protocol.map"), "OUTSIDE"),
            ("advertised.listeners=PLAINTEXT://0.0.0.0:9092", None, "that clients can reach"),
            ("advertised.listeners=OTHER://host:9092", None, "not in listeners"),
            ("inter.broker.listener.name=OTHER", None, "must be one of: PLAINTEXT"),
            ("listener.security.protocol.map=PLAINTEXT:TLS", None, "`TLS` is not one of"),
        ],
    );
}

#[test]
fn a_quorum_that_cannot_form_is_refused() {
    const VOTERS: Option<&str> = Some("controller.quorum.voters");
    assert_refused(
        &[ONE_OF_THREE],
        &[
            ("controller.quorum.voters=b:9093", None, "is not id@host:port"),
            ("controller.quorum.voters=2@a:9093,2@b:9093", None, "node 2 twice"),
            ("controller.quorum.voters=1@a:9093,2@a:9093", None, "a:9093 twice"),
            ("node.id=4", VOTERS, "does not list node 4"),
            ("process.roles=broker", Some("listeners"), "process.roles is only broker"),
            ("process.roles=broker\nlisteners=PLAINTEXT://:9092", VOTERS, "lists node 2"),
            ("listeners=PLAINTEXT://:9092", None, "lacks CONTROLLER"),
        ],
    );
    assert_refused(
        &[MINIMAL],
        &[
            ("process.roles=broker", VOTERS, "is required"),
            ("controller.quorum.voters=1@a:9093", Some("node.id"), "is required"),
            ("controller.quorum.bootstrap.servers=a:9093,b:9093", None, "set controller.quorum.voters"),
        ],
    );
}

#[test]
fn security_that_klamm_cannot_give_is_refused_rather_than_ignored() {
    assert_refused(
        &[MINIMAL],
        &[
            ("authorizer.class.name=com.example.OpenPolicyAgent", None, "Java classes"),
            ("create.topic.policy.class.name=com.example.Policy", None, "Java classes"),
        ],
    );
}

#[test]
fn incomplete_tls_settings_are_refused() {
    assert_refused(
        &[ONE_OF_THREE, SECURED],
        &[
            ("ssl.keystore.location=", None, "listener CLIENTS uses SSL"),
            ("ssl.truststore.location=", None, "certificates of other nodes"),
            ("listener.name.nodes.ssl.client.auth=true", None, "none, requested, required"),
            ("ssl.enabled.protocols=TLSv1.1", None, "names none of TLSv1.2, TLSv1.3"),
            ("ssl.keystore.key=x", Some("ssl.keystore.certificate.chain"), "is required with"),
            ("ssl.truststore.certificates=x", None, "cannot be set together"),
        ],
    );
}
