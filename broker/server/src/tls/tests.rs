use std::collections::BTreeMap;
use std::path::PathBuf;

use p12_keystore::{KeyStore, KeyStoreEntry, PrivateKeyChain};
use rcgen::{BasicConstraints, Certificate, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use tempfile::TempDir;
use tokio::io::{AsyncReadExt, AsyncWriteExt, DuplexStream, duplex};
use tokio::runtime::Handle;

use super::*;
use crate::config::Config;
use crate::env::OsHost;

impl Stream for DuplexStream {}

const HOST: &str = "node.test";

struct Authority(CertifiedIssuer<'static, KeyPair>);

impl Authority {
    fn new(name: &str) -> Authority {
        let mut params = CertificateParams::default();
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        params.distinguished_name.push(DnType::CommonName, name);
        Authority(CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap())
    }

    fn issue(&self) -> (KeyPair, Certificate) {
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateParams::new([HOST.to_owned()]).unwrap().signed_by(&key, &self.0).unwrap();
        (key, certificate)
    }

    fn keystore(&self) -> String {
        let (key, certificate) = self.issue();
        key.serialize_pem() + &certificate.pem()
    }

    fn pkcs12(&self, password: &str) -> Vec<u8> {
        let (key, certificate) = self.issue();
        let certificate = p12_keystore::Certificate::from_der(certificate.der()).unwrap();
        let mut store = KeyStore::new();
        let chain = PrivateKeyChain::new(key.serialize_der(), [1], [certificate]);
        store.add_entry("node", KeyStoreEntry::PrivateKeyChain(chain));
        store.writer(password).encryption_iterations(1).mac_iterations(1).write().unwrap()
    }
}

/// One end of a connection. As a server it requires a client certificate.
struct Side {
    dir: TempDir,
    config: TlsConfig,
}

impl Side {
    fn new(keystore: impl AsRef<[u8]>, trusted: &Authority, extra: &[(&str, &str)]) -> Side {
        let dir = TempDir::new().unwrap();
        let [keys, trust] = ["keys", "trust"].map(|name| dir.path().join(name).display().to_string());
        std::fs::write(&keys, keystore).unwrap();
        std::fs::write(&trust, trusted.0.pem()).unwrap();
        let own = [
            ("listeners", "SSL://:9093"),
            ("inter.broker.listener.name", "SSL"),
            ("ssl.client.auth", "required"),
            ("ssl.keystore.location", &keys),
            ("ssl.truststore.location", &trust),
        ];
        let properties = own.iter().chain(extra).map(|(name, value)| (name.to_string(), value.to_string()));
        let (mut config, _) = Config::from_properties(BTreeMap::from_iter(properties)).unwrap();
        Side { config: config.listeners.remove(0).tls.unwrap(), dir }
    }

    fn of(authority: &Authority) -> Side {
        Side::new(authority.keystore(), authority, &[])
    }

    fn file(&self, name: &str) -> PathBuf {
        self.dir.path().join(name)
    }

    fn acceptor(&self) -> Acceptor {
        Acceptor::new(&env(), &self.config).unwrap()
    }

    fn connector(&self) -> Connector {
        Connector::new(&env(), &self.config).unwrap()
    }
}

fn env() -> Env {
    Env::new(OsHost { data: Handle::current(), control: Handle::current() })
}

async fn connect(server: &Acceptor, client: &Connector, host: &str) -> io::Result<[Box<dyn Stream>; 2]> {
    let (near, far) = duplex(100_000);
    let (accepted, connected) = tokio::join!(server.accept(Box::new(far), None), client.connect(host, Box::new(near)));
    let accepted = accepted.map(|(stream, _)| stream);
    Ok([connected?, accepted?])
}

async fn refusal(server: &Side, client: &Side, host: &str) -> Option<String> {
    connect(&server.acceptor(), &client.connector(), host).await.err().map(|error| error.to_string())
}

#[tokio::test]
async fn more_than_any_buffer_holds_arrives_intact() {
    let side = Side::of(&Authority::new("ours"));
    let [mut client, mut server] = connect(&side.acceptor(), &side.connector(), HOST).await.unwrap();
    let sent: Vec<u8> = (0..300_000u32).flat_map(u32::to_be_bytes).collect();
    let mut received = vec![0; sent.len()];
    let send = async { client.write_all(&sent).await.and(client.flush().await) };
    tokio::try_join!(send, server.read_exact(&mut received)).unwrap();
    assert!(received == sent);
}

#[tokio::test]
async fn what_a_peer_sent_before_it_vanished_is_still_read() {
    let side = Side::of(&Authority::new("ours"));
    let [mut client, mut server] = connect(&side.acceptor(), &side.connector(), HOST).await.unwrap();
    client.write_all(&[7; 40_000]).await.and(client.flush().await).unwrap();
    drop(client);
    let mut received = Vec::new();
    let end = server.read_to_end(&mut received).await.unwrap_err();
    assert_eq!((received.len(), end.to_string().as_str()), (40_000, "the peer closed the connection"));
}

#[tokio::test]
async fn a_certificate_from_another_authority_is_refused_by_either_end() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    let (member, stranger) = (Side::of(&ours), Side::new(theirs.keystore(), &ours, &[]));
    assert!(refusal(&member, &stranger, HOST).await.unwrap().contains("UnknownIssuer"));
    assert!(refusal(&stranger, &member, HOST).await.unwrap().contains("UnknownIssuer"));
}

#[tokio::test]
async fn turning_off_the_host_name_check_leaves_the_authority_checked() {
    let (ours, theirs) = (Authority::new("ours"), Authority::new("theirs"));
    let lenient = Side::new(ours.keystore(), &ours, &[("ssl.endpoint.identification.algorithm", "")]);
    assert!(refusal(&Side::of(&ours), &Side::of(&ours), "other.test").await.unwrap().contains("not valid for name"));
    assert_eq!(refusal(&Side::of(&ours), &lenient, "other.test").await, None);
    let stranger = Side::new(theirs.keystore(), &ours, &[]);
    assert!(refusal(&stranger, &lenient, HOST).await.unwrap().contains("UnknownIssuer"));
}

#[tokio::test]
async fn a_key_store_may_be_pkcs12() {
    let ours = Authority::new("ours");
    let side = Side::new(ours.pkcs12("sesame"), &ours, &[("ssl.keystore.password", "sesame")]);
    assert_eq!(refusal(&side, &side, HOST).await, None);
}

#[tokio::test]
async fn pem_may_be_given_in_the_properties_on_one_line() {
    let ours = Authority::new("ours");
    let (key, certificate) = ours.issue();
    let [key, chain] = [key.serialize_pem(), certificate.pem()].map(|pem| pem.replace('\n', " "));
    let inline =
        [("ssl.keystore.location", ""), ("ssl.keystore.key", &key), ("ssl.keystore.certificate.chain", &chain)];
    let side = Side::new("", &ours, &inline);
    assert_eq!(refusal(&side, &side, HOST).await, None);
}

#[tokio::test]
async fn pem_is_read_as_editors_and_shells_save_it() {
    let ours = Authority::new("ours");
    let text = format!("\u{feff}# Zürich\nBag Attributes\n{}", ours.keystore()).replace('\n', " \r\n  ");
    let utf16: Vec<u8> = text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(refusal(&Side::new(&text, &ours, &[]), &Side::new(utf16, &ours, &[]), HOST).await, None);
}

#[tokio::test]
async fn a_damaged_section_of_pem_is_named_by_its_line() {
    let ours = Authority::new("ours");
    for (section, fault) in [
        ("-----BEGIN CERTIFICATE-----\nA?==\n-----END CERTIFICATE-----", "is not base64 (line 2 of"),
        ("-----BEGIN CERTIFICATE-----\nAA==", "is cut off (line 2 of"),
        ("----BEGIN CERTIFICATE-----\nAA==\n-----END CERTIFICATE-----", "an END without its BEGIN (line 4 of"),
    ] {
        let side = Side::new(format!("# note\n{section}\n{}", ours.keystore()), &ours, &[]);
        let error = Acceptor::new(&env(), &side.config).err().unwrap();
        assert!(error.problem.contains(fault), "{error}");
    }
}

#[tokio::test]
async fn an_unusable_key_store_is_named_with_its_fault() {
    let ours = Authority::new("ours");
    let ((key, certificate), (_, other)) = (ours.issue(), ours.issue());
    let cases: [(Vec<u8>, &str); 7] = [
        (certificate.pem().into(), "holds no private key"),
        (key.serialize_pem().into(), "holds no certificate"),
        ((key.serialize_pem() + &other.pem()).into(), "does not belong to its first certificate"),
        (certificate.pem()[..100].into(), "is cut off"),
        (ours.pkcs12("sesame"), "has another password"),
        (vec![0xfe, 0xed, 0xfe, 0xed, 0, 0, 0, 2], "is a JKS store"),
        (Vec::new(), "is neither PEM nor PKCS#12"),
    ];
    for (content, fault) in cases {
        let error = Acceptor::new(&env(), &Side::new(content, &ours, &[]).config).err().unwrap();
        assert!(error.property == "ssl.keystore.location" && error.problem.contains(fault), "{error}");
    }
}

#[tokio::test(start_paused = true)]
async fn both_ends_take_up_a_new_authority_without_a_restart() {
    let (old, new) = (Authority::new("old"), Authority::new("new"));
    let (renewed, peer) = (Side::of(&old), Side::of(&new));
    let (acceptor, connector) = (renewed.acceptor(), renewed.connector());
    assert!(connect(&acceptor, &peer.connector(), HOST).await.is_err());

    std::fs::write(renewed.file("keys"), new.keystore()).unwrap();
    std::fs::write(renewed.file("trust"), new.0.pem()).unwrap();
    tokio::time::advance(reload::CHECK_INTERVAL).await;
    assert!(connect(&acceptor, &peer.connector(), HOST).await.is_ok());
    assert!(connect(&peer.acceptor(), &connector, HOST).await.is_ok());
}

#[tokio::test(start_paused = true)]
async fn a_half_written_key_store_leaves_the_old_one_in_use() {
    let ours = Authority::new("ours");
    let side = Side::of(&ours);
    let acceptor = side.acceptor();
    std::fs::write(side.file("keys"), &ours.keystore()[..300]).unwrap();
    tokio::time::advance(reload::CHECK_INTERVAL).await;
    assert!(connect(&acceptor, &Side::of(&ours).connector(), HOST).await.is_ok());
}

#[tokio::test]
async fn a_node_tells_what_it_uses_and_not_what_lies_on_its_disk() {
    let (old, new) = (Authority::new("old"), Authority::new("new"));
    let (side, peer, mut stores) = (Side::of(&old), Side::of(&new), Stores::default());
    let acceptor = stores.acceptor(&env(), &side.config).unwrap();
    let connector = stores.connector(&env(), &side.config).unwrap();
    let on_disk =
        || store::Contents::read(&*env().disk(), &side.config).unwrap().digests().map(|sha256| (sha256, false));
    let told = async || {
        let loaded = stores.refresh(&env()).await.into_iter();
        loaded.map(|loaded| (loaded.sha256, loaded.problem.is_some())).collect::<Vec<_>>()
    };
    let first = on_disk();
    assert_eq!(told().await, first);

    std::fs::write(side.file("trust"), new.0.pem()).unwrap();
    std::fs::write(side.file("keys"), "nonsense").unwrap();
    assert_eq!(told().await, first.map(|(sha256, _)| (sha256, true)));

    std::fs::write(side.file("keys"), new.keystore()).unwrap();
    assert_eq!(told().await, on_disk());
    assert!(connect(&acceptor, &peer.connector(), HOST).await.is_ok());
    assert!(connect(&peer.acceptor(), &connector, HOST).await.is_ok());
}
