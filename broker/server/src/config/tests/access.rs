use std::time::Duration;

use klamm_auth::sasl::Mechanism;

use super::refusals::assert_refused;
use super::{MINIMAL, ONE_OF_THREE, SECURED, config, read, warnings};
use crate::config::{ClientAuth, KeySource, table};

const WITH_SASL: &str = r#"
    listeners=SASL_PLAINTEXT://:9092
    security.inter.broker.protocol=SASL_PLAINTEXT
    sasl.enabled.mechanisms=PLAIN,SCRAM-SHA-512,OAUTHBEARER
    sasl.oauthbearer.jwks.endpoint.url=https://issuer.example/keys?key=sesame
    sasl.oauthbearer.expected.issuer=https://issuer.example
    sasl.oauthbearer.expected.audience=kafka
    listener.name.sasl_plaintext.plain.sasl.jaas.config=org.apache.kafka.common.security.plain.PlainLoginModule \
        required username="kafka" password="sesame" user_kafka="sesame";
"#;
const PLAIN: &str = "listener.name.sasl_plaintext.plain.sasl.jaas.config";

#[test]
fn a_mechanisms_setting_wins_over_its_listeners_and_that_over_the_nodes() {
    let lifetimes = "
        connections.max.reauth.ms=1
        listener.name.sasl_plaintext.connections.max.reauth.ms=2
        listener.name.sasl_plaintext.plain.connections.max.reauth.ms=3
        listener.name.sasl_plaintext.scram-sha-512.connections.max.reauth.ms=0
    ";
    let sasl = config(&[WITH_SASL, lifetimes]).listeners.remove(0).sasl.unwrap();
    let expected = [(Mechanism::Plain, Duration::from_millis(3)), (Mechanism::OAuthBearer, Duration::from_millis(2))];
    assert_eq!(sasl.max_sessions, expected.into());
    assert_eq!(sasl.node_login, None, "a login in a JAAS line is no account until nodes are told to use it");
    assert_eq!(warnings(&[WITH_SASL, lifetimes]), [""; 0]);
}

#[test]
fn an_issuers_keys_come_from_a_file_or_the_web() {
    let source = |url: &str| {
        let line = format!("sasl.oauthbearer.jwks.endpoint.url={url}");
        match config(&[WITH_SASL, &line]).listeners.remove(0).sasl.unwrap().oauth.unwrap().keys {
            KeySource::File(path) => path.display().to_string(),
            KeySource::Web { address, authority, path, tls } => {
                format!("{address} {authority} {path} {}", tls.is_some())
            }
        }
    };
    assert_eq!(source("https://a.example/keys?v=1#top"), "a.example:443 a.example /keys?v=1 true");
    assert_eq!(source("http://[::1]"), "[::1]:80 [::1] / false");
    assert_eq!(source("http://a:443?v"), "a:443 a:443 /?v false");
    assert_eq!([source("file:/keys.json"), source("file:///keys.json")], ["/keys.json"; 2]);
}

#[test]
fn a_tokens_issuer_or_audience_goes_unchecked_only_by_consent() {
    for claim in ["issuer", "audience"] {
        let prefix = "listener.name.sasl_plaintext.oauthbearer.";
        let unset = format!("{prefix}sasl.oauthbearer.expected.{claim}=");
        let consent = format!("sasl.oauthbearer.allow.unverified.{claim}=true");
        assert_refused(&[WITH_SASL], &[(&unset, None, &consent)]);
        let consent = format!("{prefix}{consent}");
        assert_eq!(warnings(&[WITH_SASL, &consent, &unset]), [""; 0]);
        let checks = |lines: &[&str]| {
            let rules = config(lines).listeners.remove(0).sasl.unwrap().oauth.unwrap().rules;
            usize::from(rules.issuer.is_some()) + rules.audiences.len()
        };
        assert_eq!([checks(&[WITH_SASL, &consent, &unset]), checks(&[WITH_SASL, &consent])], [1, 2]);
    }
}

#[test]
fn sasl_that_could_let_the_wrong_client_in_is_refused() {
    let handler = "listener.name.sasl_plaintext.plain.sasl.server.callback.handler.class=com.example.Ldap";
    let url = Some("listener.name.sasl_plaintext.oauthbearer.sasl.oauthbearer.jwks.endpoint.url");
    assert_refused(
        &[WITH_SASL],
        &[
            ("sasl.enabled.mechanisms=", None, "is required"),
            ("sasl.enabled.mechanisms=GSSAPI", None, "is not one of PLAIN"),
            (&format!("{PLAIN}="), None, "the users of PLAIN"),
            (&format!("{PLAIN}=com.example.Login required;"), None, "must name"),
            (handler, None, "Java classes"),
            ("listener.name.sasl_plaintext.oauthbearer.sasl.oauthbearer.jwt.validator.class=Own", None, "Java classes"),
            ("sasl.oauthbearer.jwks.endpoint.url=", url, "no unsigned tokens"),
            ("sasl.oauthbearer.jwks.endpoint.url=ftp://a/keys", None, "is not an http"),
            ("sasl.oauthbearer.jwks.endpoint.url=https://user:word@a/keys", None, "is not an http"),
            ("sasl.mechanism.inter.broker.protocol=OAUTHBEARER", None, "PLAIN or SCRAM only"),
            (
                "sasl.mechanism.inter.broker.protocol=SCRAM-SHA-512",
                Some("listener.name.sasl_plaintext.scram-sha-512.sasl.jaas.config"),
                "username and password",
            ),
        ],
    );
}

#[test]
fn nodes_need_a_way_to_log_in_and_a_listener_for_nodes_needs_certificates() {
    let with_sasl = "listener.security.protocol.map=CLIENTS:SSL,NODES:SASL_SSL,CONTROLLER:SSL\nsasl.enabled.mechanisms=SCRAM-SHA-256";
    assert_refused(
        &[ONE_OF_THREE, SECURED],
        &[
            (with_sasl, Some("sasl.mechanism.inter.broker.protocol"), "is required"),
            ("klamm.node.listeners=NODES,CONTROLLER", None, "ssl.client.auth=required"),
            ("klamm.node.listeners=CONTROLLER\nssl.client.auth=required", None, "lacks NODES"),
            ("ssl.principal.mapping.rules=RULE:(/x/", None, "not a pattern"),
        ],
    );
}

#[test]
fn a_sasl_listener_wants_certificates_only_if_its_own_setting_says_so() {
    let base = "listener.security.protocol.map=CLIENTS:SASL_SSL,NODES:SSL,CONTROLLER:SSL\nsasl.enabled.mechanisms=SCRAM-SHA-256";
    let wanted = |line| config(&[ONE_OF_THREE, SECURED, base, line]).listeners.remove(0).tls.unwrap().client_auth;
    assert_eq!(wanted("ssl.client.auth=required"), ClientAuth::None);
    assert_eq!(wanted("listener.name.clients.ssl.client.auth=required"), ClientAuth::Required);
}

#[test]
fn malformed_limits_and_principals_are_refused() {
    let authorizer = "authorizer.class.name=org.apache.kafka.metadata.authorizer.StandardAuthorizer";
    assert_refused(
        &[MINIMAL, authorizer],
        &[
            ("super.users=User:a;admin", None, "`admin` is not a principal"),
            ("max.connections.per.ip=0", None, "must let somebody in"),
            ("max.connections.per.ip.overrides=example.com:5", None, "<IP address>:<count>"),
            ("listener.name.plaintext.max.connections=-1", None, "the least is 0"),
        ],
    );
}

#[test]
fn no_password_is_in_an_error_a_description_or_a_dump() {
    let dumped = config(&[WITH_SASL, "sasl.mechanism.inter.broker.protocol=PLAIN"]).listeners.remove(0).sasl.unwrap();
    assert!(
        !format!("{:?} {:?} {}", dumped.node_login, dumped.passwords, dumped.oauth.unwrap().keys).contains("sesame")
    );
    for line in ["sesame", "Module required password=sesame", "Module required sesame;", "sesame required;"] {
        assert!(!read(&[WITH_SASL, &format!("{PLAIN}={line}")]).unwrap_err().to_string().contains("sesame"));
    }
    assert!(table::is_sensitive(PLAIN) && table::is_sensitive("listener.name.a.misspelt.sasl.jaas.config"));
}
