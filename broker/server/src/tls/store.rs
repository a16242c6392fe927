//! Key stores and trust stores, in PEM or PKCS#12.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use klamm_disk::Disk;
use p12_keystore::{KeyStore, KeyStoreEntry};
use rustls::RootCertStore;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};

use super::TlsError;
use crate::config::{Source, Store, TlsConfig};

const BEGIN: &str = "-----BEGIN ";
const END: &str = "-----END ";

/// The bytes of both stores. One that is not configured is empty.
#[derive(PartialEq, Eq)]
pub(super) struct Contents {
    pub keystore: Vec<u8>,
    pub truststore: Vec<u8>,
}

pub(super) struct Identity {
    pub chain: Vec<CertificateDer<'static>>,
    pub key: PrivateKeyDer<'static>,
}

#[derive(Default)]
struct Items {
    certificates: Vec<CertificateDer<'static>>,
    key: Option<PrivateKeyDer<'static>>,
}

impl Contents {
    pub fn read(disk: &dyn Disk, config: &TlsConfig) -> Result<Contents, TlsError> {
        let read = |store: &Option<Store>| store.as_ref().map_or(Ok(Vec::new()), |store| read(disk, store));
        Ok(Contents { keystore: read(&config.keystore)?, truststore: read(&config.truststore)? })
    }

    /// SHA-256, in hex.
    pub fn digests(&self) -> [String; 2] {
        [&self.keystore, &self.truststore]
            .map(|content| hex::encode(ring::digest::digest(&ring::digest::SHA256, content)))
    }
}

fn read(disk: &dyn Disk, store: &Store) -> Result<Vec<u8>, TlsError> {
    match &store.source {
        Source::Pem(text) => Ok(text.0.clone().into_bytes()),
        Source::File(path) => match disk.read(path) {
            Ok(Some(content)) => Ok(content),
            Ok(None) => Err(error(store, "does not exist")),
            Err(cause) => Err(error(store, &format!("cannot be read: {cause}"))),
        },
    }
}

pub(super) fn identity(store: &Store, content: &[u8]) -> Result<Identity, TlsError> {
    let items = parse(store, content).map_err(|problem| error(store, &problem))?;
    let key = items.key.ok_or_else(|| error(store, "holds no private key"))?;
    if items.certificates.is_empty() {
        return Err(error(store, "holds no certificate for its key"));
    }
    Ok(Identity { chain: items.certificates, key })
}

pub(super) fn authorities(store: &Store, content: &[u8]) -> Result<RootCertStore, TlsError> {
    let items = parse(store, content).map_err(|problem| error(store, &problem))?;
    let mut roots = RootCertStore::empty();
    for certificate in items.certificates {
        roots.add(certificate).map_err(|cause| error(store, &format!("holds an unusable certificate: {cause}")))?;
    }
    if roots.is_empty() {
        return Err(error(store, "holds no trusted certificate; use PEM, or add one with `keytool -importcert`"));
    }
    Ok(roots)
}

/// `problem` continues a sentence whose subject is the store.
pub(super) fn error(store: &Store, problem: &str) -> TlsError {
    match &store.source {
        Source::File(path) => TlsError::new(&store.property, format!("{} {problem}", path.display())),
        Source::Pem(_) => TlsError::new(&store.property, format!("the value {problem}")),
    }
}

fn parse(store: &Store, content: &[u8]) -> Result<Items, String> {
    const DER_SEQUENCE: u8 = 0x30;
    // PEM is ASCII, so UTF-16 differs from it only by these and its byte order mark.
    let text = String::from_utf8_lossy(content).replace('\0', "");
    match content {
        [0xfe, 0xed, 0xfe, 0xed, ..] | [0xce, 0xce, 0xce, 0xce, ..] => Err("is a JKS store, which Klamm cannot read; \
             convert it with `keytool -importkeystore -srckeystore OLD.jks -destkeystore NEW.p12 -deststoretype PKCS12`"
            .to_owned()),
        _ if text.contains(BEGIN) => parse_pem(&text),
        [DER_SEQUENCE, ..] => parse_pkcs12(content, store.password.as_ref().map_or("", |secret| &secret.0)),
        _ => Err("is neither PEM nor PKCS#12".to_owned()),
    }
}

/// Does not rely on line breaks, which PEM loses when it is continued over the lines of a properties file.
fn parse_pem(text: &str) -> Result<Items, String> {
    let mut items = Items::default();
    let at = |rest: &str, problem: &str| {
        let line = text[..text.len() - rest.len()].matches('\n').count() + 1;
        format!("{problem} (line {line} of the PEM)")
    };
    let mut rest = text;
    while let Some(mark) = [BEGIN, END].into_iter().filter_map(|mark| rest.find(mark)).min() {
        let start = &rest[mark..];
        // Otherwise one authority of a bundle would go missing without a word.
        let section = start.strip_prefix(BEGIN).ok_or_else(|| at(start, "has an END without its BEGIN"))?;
        let whole = section.split_once(END).filter(|(inside, _)| !inside.contains(BEGIN));
        let parts = whole.and_then(|(inside, after)| Some((inside.split_once("-----")?, after)));
        let ((label, body), after) = parts.ok_or_else(|| at(start, "is cut off"))?;
        rest = after;
        if label == "ENCRYPTED PRIVATE KEY" || body.contains("Proc-Type:") {
            return Err("holds an encrypted PEM key; decrypt it with `openssl pkey`, or use PKCS#12".to_owned());
        }
        let base64: String = body.split_whitespace().collect();
        let der = STANDARD.decode(base64).map_err(|_| at(start, &format!("holds a {label} that is not base64")))?;
        match label {
            "CERTIFICATE" => items.certificates.push(der.into()),
            "PRIVATE KEY" => items.key = Some(PrivateKeyDer::Pkcs8(der.into())),
            "RSA PRIVATE KEY" => items.key = Some(PrivateKeyDer::Pkcs1(der.into())),
            "EC PRIVATE KEY" => items.key = Some(PrivateKeyDer::Sec1(der.into())),
            _ => {}
        }
    }
    Ok(items)
}

fn parse_pkcs12(content: &[u8], password: &str) -> Result<Items, String> {
    let store = KeyStore::from_pkcs12(content, password).map_err(|cause| match cause {
        p12_keystore::error::Error::MacError(_) => "has another password than the one given".to_owned(),
        cause => format!("cannot be read as PKCS#12: {cause}"),
    })?;
    let owned = |certificate: &p12_keystore::Certificate| CertificateDer::from(certificate.as_der().to_vec());
    if let Some((_, chain)) = store.private_key_chain() {
        let key = PrivateKeyDer::Pkcs8(chain.key().to_vec().into());
        return Ok(Items { certificates: chain.chain().iter().map(owned).collect(), key: Some(key) });
    }
    let certificates = store.entries().filter_map(|(_, entry)| match entry {
        KeyStoreEntry::Certificate(certificate) => Some(owned(certificate)),
        _ => None,
    });
    Ok(Items { certificates: certificates.collect(), key: None })
}
