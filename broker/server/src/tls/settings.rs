//! Makes rustls's settings from Kafka's.

use std::sync::Arc;

use rustls::crypto::{CryptoProvider, ring};
use rustls::server::{NoServerSessionStorage, WebPkiClientVerifier};
use rustls::sign::{CertifiedKey, SingleCertAndKey};
use rustls::{ClientConfig, RootCertStore, ServerConfig, SupportedProtocolVersion};

use super::TlsError;
use super::store::{self, Contents};
use super::verify::AnyHostName;
use crate::config::{ClientAuth, TlsConfig, TlsVersion};

pub(super) fn server(config: &TlsConfig, contents: &Contents) -> Result<ServerConfig, TlsError> {
    let provider = provider(config);
    let identity = identity(config, contents, &provider)?;
    let identity = identity.ok_or_else(|| TlsError::new("ssl.keystore.location", "is required for a listener"))?;
    let verifier = match config.client_auth {
        ClientAuth::None => WebPkiClientVerifier::no_client_auth(),
        wanted => {
            let builder = WebPkiClientVerifier::builder_with_provider(roots(config, contents)?, provider.clone());
            let builder = if wanted == ClientAuth::Requested { builder.allow_unauthenticated() } else { builder };
            builder.build().map_err(|error| TlsError::new("ssl.truststore.location", error.to_string()))?
        }
    };
    let builder = ServerConfig::builder_with_provider(provider).with_protocol_versions(&versions(config));
    let mut server = builder.map_err(no_suite)?.with_client_cert_verifier(verifier).with_cert_resolver(identity);
    server.ignore_client_order = true;
    if config.client_auth != ClientAuth::None {
        // A resumed session skips the check of the certificate, so a client that kept resuming would outlive its own.
        server.session_storage = Arc::new(NoServerSessionStorage {});
        server.send_tls13_tickets = 0;
    }
    Ok(server)
}

pub(super) fn client(config: &TlsConfig, contents: &Contents) -> Result<ClientConfig, TlsError> {
    let provider = provider(config);
    let roots = roots(config, contents)?;
    let builder = ClientConfig::builder_with_provider(provider.clone()).with_protocol_versions(&versions(config));
    let builder = builder.map_err(no_suite)?;
    let builder = if config.check_host_names {
        builder.with_root_certificates(roots)
    } else {
        let algorithms = provider.signature_verification_algorithms;
        builder.dangerous().with_custom_certificate_verifier(Arc::new(AnyHostName { roots, algorithms }))
    };
    Ok(match identity(config, contents, &provider)? {
        Some(identity) => builder.with_client_cert_resolver(identity),
        None => builder.with_no_client_auth(),
    })
}

#[expect(deprecated, reason = "rustls objects only that ring has no post-quantum key exchange")]
fn provider(config: &TlsConfig) -> Arc<CryptoProvider> {
    let find = |wanted| ring::ALL_CIPHER_SUITES.iter().copied().find(|suite| suite.suite() == wanted);
    let cipher_suites = config.cipher_suites.iter().copied().filter_map(find).collect();
    Arc::new(CryptoProvider { cipher_suites, ..ring::default_provider() })
}

/// A version is offered only with a cipher suite of its own, or a peer that prefers it would find nothing in common.
fn versions(config: &TlsConfig) -> Vec<&'static SupportedProtocolVersion> {
    let versions = config.versions.iter().map(|version| match version {
        TlsVersion::V1_2 => &rustls::version::TLS12,
        TlsVersion::V1_3 => &rustls::version::TLS13,
    });
    let suites = ring::ALL_CIPHER_SUITES.iter().filter(|suite| config.cipher_suites.contains(&suite.suite()));
    versions.filter(|version| suites.clone().any(|suite| suite.version() == *version)).collect()
}

fn no_suite(_: rustls::Error) -> TlsError {
    TlsError::new("ssl.cipher.suites", "has no suite for the versions in ssl.enabled.protocols")
}

/// Without a trust store nobody is trusted.
fn roots(config: &TlsConfig, contents: &Contents) -> Result<Arc<RootCertStore>, TlsError> {
    let roots = config.truststore.as_ref().map(|store| store::authorities(store, &contents.truststore));
    Ok(Arc::new(roots.transpose()?.unwrap_or_else(RootCertStore::empty)))
}

fn identity(
    config: &TlsConfig,
    contents: &Contents,
    provider: &CryptoProvider,
) -> Result<Option<Arc<SingleCertAndKey>>, TlsError> {
    let Some(keystore) = &config.keystore else { return Ok(None) };
    let identity = store::identity(keystore, &contents.keystore)?;
    let certified = CertifiedKey::from_der(identity.chain, identity.key, provider).map_err(|error| {
        let problem = match error {
            rustls::Error::InconsistentKeys(_) => "holds a key that does not belong to its first certificate".into(),
            rustls::Error::InvalidCertificate(_) => format!("holds no valid X.509 version 3 certificate ({error})"),
            _ => "holds a key that is not RSA of 2048 to 4096 bits, ECDSA on P-256 or P-384, or Ed25519".into(),
        };
        store::error(keystore, &problem)
    })?;
    Ok(Some(Arc::new(certified.into())))
}
