//! TLS settings from PEM.

use std::sync::Arc;

use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, PrivateKeyDer};
use rustls::{ClientConfig, RootCertStore};

/// A client's certificate, with its chain, and its key.
pub struct Identity<'a> {
    pub certificates: &'a [u8],
    pub key: &'a [u8],
}

/// Trusts the certificates in `trust`, and no others.
pub fn config(
    trust: &[u8],
    identity: Option<Identity>,
) -> Result<ClientConfig, Box<dyn std::error::Error + Send + Sync>> {
    let mut roots = RootCertStore::empty();
    for certificate in CertificateDer::pem_slice_iter(&tidy(trust)) {
        roots.add(certificate?)?;
    }
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, and is the one provider that Klamm links")]
    let builder = ClientConfig::builder_with_provider(Arc::new(rustls::crypto::ring::default_provider()));
    let builder = builder.with_safe_default_protocol_versions()?.with_root_certificates(roots);
    let Some(Identity { certificates, key }) = identity else { return Ok(builder.with_no_client_auth()) };
    let chain = CertificateDer::pem_slice_iter(&tidy(certificates)).collect::<Result<_, _>>()?;
    Ok(builder.with_client_auth_cert(chain, PrivateKeyDer::from_pem_slice(&tidy(key))?)?)
}

/// rustls skips a section whose first line has anything before its dashes, such as a byte order mark.
fn tidy(pem: &[u8]) -> Vec<u8> {
    let ascii: Vec<u8> = pem.iter().copied().filter(|byte| (1..0x80).contains(byte)).collect();
    ascii.split(|byte| *byte == b'\n').map(<[u8]>::trim_ascii).collect::<Vec<_>>().join(&b'\n')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn pem_is_read_as_editors_and_shells_save_it() {
        let text = "\u{feff}-----BEGIN CERTIFICATE-----\r\n  AQID \r\n  -----END CERTIFICATE-----\r\n";
        for saved in [text.as_bytes().to_vec(), text.encode_utf16().flat_map(u16::to_le_bytes).collect()] {
            assert_eq!(CertificateDer::from_pem_slice(&tidy(&saved)).unwrap()[..], [1, 2, 3]);
        }
    }
}
