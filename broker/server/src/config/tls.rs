//! A listener's `ssl.*` properties. One prefixed with `listener.name.<name>.` wins over the plain one.

use std::fmt;
use std::path::PathBuf;

use rustls::CipherSuite;

use super::ConfigError;
use super::values::Values;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct TlsConfig {
    /// This node's key and certificate chain, as a server and as a client. Every listener has one.
    pub keystore: Option<Store>,
    /// The authorities whose certificates are accepted.
    pub truststore: Option<Store>,
    pub client_auth: ClientAuth,
    pub check_host_names: bool,
    pub versions: Vec<TlsVersion>,
    /// In order of preference.
    pub cipher_suites: Vec<CipherSuite>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Store {
    /// The property that names or holds it, for messages.
    pub property: String,
    pub source: Source,
    pub password: Option<Secret>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Source {
    /// PEM or PKCS#12, told apart by content.
    File(PathBuf),
    Pem(Secret),
}

/// Text that stays out of logs.
#[derive(Clone, PartialEq, Eq)]
pub struct Secret(pub String);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ClientAuth {
    None,
    Requested,
    Required,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum TlsVersion {
    V1_2,
    V1_3,
}

/// By their standard names, which Java uses. AES-128 leads because it is the cheapest.
const CIPHER_SUITES: &[(&str, CipherSuite)] = &[
    ("TLS_AES_128_GCM_SHA256", CipherSuite::TLS13_AES_128_GCM_SHA256),
    ("TLS_AES_256_GCM_SHA384", CipherSuite::TLS13_AES_256_GCM_SHA384),
    ("TLS_CHACHA20_POLY1305_SHA256", CipherSuite::TLS13_CHACHA20_POLY1305_SHA256),
    ("TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256", CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_128_GCM_SHA256),
    ("TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256", CipherSuite::TLS_ECDHE_RSA_WITH_AES_128_GCM_SHA256),
    ("TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384", CipherSuite::TLS_ECDHE_ECDSA_WITH_AES_256_GCM_SHA384),
    ("TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384", CipherSuite::TLS_ECDHE_RSA_WITH_AES_256_GCM_SHA384),
    ("TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256", CipherSuite::TLS_ECDHE_ECDSA_WITH_CHACHA20_POLY1305_SHA256),
    ("TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256", CipherSuite::TLS_ECDHE_RSA_WITH_CHACHA20_POLY1305_SHA256),
];

const VERSIONS: &[(&str, TlsVersion)] = &[("TLSv1.2", TlsVersion::V1_2), ("TLSv1.3", TlsVersion::V1_3)];

pub(super) fn for_serving(values: Values, listener: &str, has_sasl: bool) -> Result<TlsConfig, ConfigError> {
    let scope = Scope { values, listener };
    let mut tls = scope.read()?;
    // As in Kafka, clients with a password need a certificate too only where their own listener says so.
    if has_sasl && scope.property("ssl.client.auth") == "ssl.client.auth" {
        tls.client_auth = ClientAuth::None;
    }
    if tls.keystore.is_none() {
        return Err(scope.error("ssl.keystore.location", format!("is required, since listener {listener} uses SSL")));
    }
    if tls.client_auth != ClientAuth::None && tls.truststore.is_none() {
        let problem = format!("is required, since listener {listener} checks client certificates");
        return Err(scope.error("ssl.truststore.location", problem));
    }
    Ok(tls)
}

pub(super) fn for_dialling(values: Values, listener: &str) -> Result<TlsConfig, ConfigError> {
    let scope = Scope { values, listener };
    let tls = scope.read()?;
    if tls.truststore.is_none() {
        let problem = format!("is required, to check the certificates of other nodes on listener {listener}");
        return Err(scope.error("ssl.truststore.location", problem));
    }
    Ok(tls)
}

/// For reaching a server outside the cluster.
pub(super) fn trusting(authorities: Store) -> TlsConfig {
    TlsConfig {
        keystore: None,
        truststore: Some(authorities),
        client_auth: ClientAuth::None,
        check_host_names: true,
        versions: VERSIONS.iter().map(|(_, version)| *version).collect(),
        cipher_suites: CIPHER_SUITES.iter().map(|(_, suite)| *suite).collect(),
    }
}

/// The protocols or cipher suites in a property's list that Klamm lacks.
pub(super) fn unsupported<'a>(values: Values<'a>, property: &str) -> Vec<&'a str> {
    let mut names = values.list(property);
    if property.ends_with("ssl.enabled.protocols") {
        names.retain(|name| lookup(VERSIONS, name).is_none());
    } else if property.ends_with("ssl.cipher.suites") {
        names.retain(|name| lookup(CIPHER_SUITES, name).is_none());
    } else {
        names.clear();
    }
    names
}

fn lookup<T: Copy>(known: &[(&str, T)], name: &str) -> Option<T> {
    known.iter().find(|(known, _)| known.eq_ignore_ascii_case(name)).map(|(_, value)| *value)
}

#[derive(Clone, Copy)]
struct Scope<'a> {
    values: Values<'a>,
    listener: &'a str,
}

impl<'a> Scope<'a> {
    fn read(self) -> Result<TlsConfig, ConfigError> {
        let client_auth =
            [("none", ClientAuth::None), ("requested", ClientAuth::Requested), ("required", ClientAuth::Required)];
        for store_type in ["ssl.keystore.type", "ssl.truststore.type"] {
            // Java reads PKCS#12 under the type JKS, its default, so only a file's content can be held against it.
            self.choice(store_type, &[("PEM", ()), ("PKCS12", ()), ("JKS", ()), ("", ())])?;
        }
        Ok(TlsConfig {
            keystore: self.keystore()?,
            truststore: self.truststore()?,
            client_auth: self.choice("ssl.client.auth", &client_auth)?,
            check_host_names: self.choice("ssl.endpoint.identification.algorithm", &[("https", true), ("", false)])?,
            versions: self.selection("ssl.enabled.protocols", VERSIONS)?,
            cipher_suites: self.selection("ssl.cipher.suites", CIPHER_SUITES)?,
        })
    }

    fn keystore(self) -> Result<Option<Store>, ConfigError> {
        let (key, chain) = ("ssl.keystore.key", "ssl.keystore.certificate.chain");
        let pem = match (self.given(key), self.given(chain)) {
            (Some(key), Some(chain)) => Some(format!("{key}\n{chain}")),
            (Some(_), None) => return Err(self.error(chain, format!("is required with {key}"))),
            (None, Some(_)) => return Err(self.error(key, format!("is required with {chain}"))),
            (None, None) => None,
        };
        let password = self.given("ssl.keystore.password").or(self.given("ssl.key.password"));
        self.store("ssl.keystore.location", key, pem, password)
    }

    fn truststore(self) -> Result<Option<Store>, ConfigError> {
        let inline = "ssl.truststore.certificates";
        let pem = self.given(inline).map(str::to_owned);
        self.store("ssl.truststore.location", inline, pem, self.given("ssl.truststore.password"))
    }

    fn store(
        self,
        location: &str,
        inline: &str,
        pem: Option<String>,
        password: Option<&str>,
    ) -> Result<Option<Store>, ConfigError> {
        let (name, source) = match (self.given(location), pem) {
            (Some(_), Some(_)) => return Err(self.error(inline, format!("cannot be set together with {location}"))),
            (Some(path), None) => (location, Source::File(path.into())),
            (None, Some(pem)) => (inline, Source::Pem(Secret(pem))),
            (None, None) => return Ok(None),
        };
        Ok(Some(Store { property: self.property(name), source, password: password.map(|text| Secret(text.into())) }))
    }

    fn choice<T: Copy>(self, name: &str, known: &[(&str, T)]) -> Result<T, ConfigError> {
        let text = self.values.text(&self.property(name));
        lookup(known, text).ok_or_else(|| self.error(name, format!("`{text}` is not one of {}", names(known))))
    }

    /// The known entries of a list. An empty list means all of them.
    fn selection<T: Copy>(self, name: &str, known: &[(&str, T)]) -> Result<Vec<T>, ConfigError> {
        let wanted = self.values.list(&self.property(name));
        if wanted.is_empty() {
            return Ok(known.iter().map(|(_, value)| *value).collect());
        }
        let chosen: Vec<T> = wanted.into_iter().filter_map(|entry| lookup(known, entry)).collect();
        if chosen.is_empty() {
            return Err(self.error(name, format!("names none of {}", names(known))));
        }
        Ok(chosen)
    }

    /// The name under which `name` applies to this listener.
    fn property(self, name: &str) -> String {
        let prefixed = format!("listener.name.{}.{name}", self.listener.to_ascii_lowercase());
        if self.values.raw(&prefixed).is_some() { prefixed } else { name.to_owned() }
    }

    fn given(self, name: &str) -> Option<&'a str> {
        self.values.given(&self.property(name))
    }

    fn error(self, name: &str, problem: String) -> ConfigError {
        ConfigError::new(self.property(name), problem)
    }
}

fn names<T>(known: &[(&str, T)]) -> String {
    known.iter().map(|(name, _)| if name.is_empty() { "or nothing" } else { name }).collect::<Vec<_>>().join(", ")
}

impl fmt::Debug for Secret {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("[hidden]")
    }
}
