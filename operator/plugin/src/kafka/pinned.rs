//! A listener's own certificate need name no pod, and its root may be unknown. So it must be the very certificate
//! that the Kafka's status shows.

use std::sync::Arc;

use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{WebPkiSupportedAlgorithms, verify_tls12_signature, verify_tls13_signature};
use rustls::pki_types::pem::{self, PemObject};
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{ClientConfig, DigitallySignedStruct, Error, SignatureScheme};

#[derive(Debug)]
struct Pinned {
    certificate: CertificateDer<'static>,
    algorithms: WebPkiSupportedAlgorithms,
}

/// Accepts only a server with the key of the first certificate in `chain`.
pub fn require(config: &mut ClientConfig, chain: &str) -> Result<(), pem::Error> {
    let certificate = CertificateDer::from_pem_slice(chain.as_bytes())?;
    let algorithms = config.crypto_provider().signature_verification_algorithms;
    config.dangerous().set_certificate_verifier(Arc::new(Pinned { certificate, algorithms }));
    Ok(())
}

impl ServerCertVerifier for Pinned {
    fn verify_server_cert(
        &self,
        shown: &CertificateDer<'_>,
        _intermediates: &[CertificateDer<'_>],
        _name: &ServerName<'_>,
        _ocsp: &[u8],
        _now: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let other = || Error::General("the broker shows another certificate than the Kafka's status".to_owned());
        (*shown == self.certificate).then(ServerCertVerified::assertion).ok_or_else(other)
    }

    fn verify_tls12_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls12_signature(message, certificate, signature, &self.algorithms)
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        verify_tls13_signature(message, certificate, signature, &self.algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        self.algorithms.supported_schemes()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_very_certificate_passes_whatever_the_name() {
        let algorithms =
            klamm_client::tls::config(b"", None).unwrap().crypto_provider().signature_verification_algorithms;
        let pinned = Pinned { certificate: vec![1].into(), algorithms };
        let name = ServerName::try_from("any").unwrap();
        let passes = |shown: u8| {
            let (shown, behind) = (vec![shown].into(), [vec![1].into()]);
            pinned.verify_server_cert(&shown, &behind, &name, &[], UnixTime::now()).is_ok()
        };
        assert_eq!((passes(1), passes(2)), (true, false));
    }
}
