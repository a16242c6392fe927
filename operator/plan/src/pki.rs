//! The cluster CA, and the certificates that it signs. What is stored is kept for as long as it will do.

use k8s_openapi::jiff::Timestamp;
use p12_keystore::{KeyStore, KeyStoreEntry};
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyPair,
    KeyUsagePurpose, PublicKeyData,
};
use ring::rand::{SecureRandom, SystemRandom};
use time::{Duration, OffsetDateTime};
use x509_parser::pem::Pem;
use x509_parser::prelude::{GeneralName, X509Certificate};

use crate::model::{CertificatePolicy, Cluster};
use crate::names::key;
use crate::{AuthorityState, Observed, Problem, Reason};

const ORGANIZATION: &str = "io.klamm";

/// A machine whose clock is behind the operator's must not find a new certificate too young.
const CLOCK_SKEW: Duration = Duration::HOUR;

pub(crate) struct Authority {
    pub key: String,
    pub state: AuthorityState,
    certificate: Pem,
    issuer: Issuer<'static, KeyPair>,
    policy: CertificatePolicy,
    now: Timestamp,
}

pub(crate) struct Subject {
    pub common_name: String,
    /// Empty for one who is only ever a client.
    pub hosts: Vec<String>,
}

/// In PEM.
pub(crate) struct Identity {
    pub key: String,
    pub certificate: String,
}

impl Authority {
    /// A renewal keeps the key and the name, so nodes and clients go on trusting each other in any order.
    pub fn ensure(cluster: &Cluster, observed: &Observed, now: Timestamp) -> Result<Authority, Problem> {
        let (policy, key_secret) = (cluster.certificates, cluster.names.ca_key_secret());
        let key = match observed.secret_text(&key_secret, key::CA_KEY) {
            Some(key) => key,
            None => KeyPair::generate().map_err(failed)?.serialize_pem(),
        };
        let pair = KeyPair::from_pem(&key).map_err(|_| {
            let message = format!("{} in Secret {key_secret} is no PKCS#8 key; restore or delete it", key::CA_KEY);
            Reason::InvalidCertificate.because(message)
        })?;
        let stored = observed.secret_text(&cluster.names.ca_certificate_secret(), key::CA_CERTIFICATE);
        let issued_because = match stored.as_deref().and_then(first_certificate).as_ref().map(Pem::parse_x509) {
            None | Some(Err(_)) => Some("there was none"),
            Some(Ok(stored)) if !certifies(&stored, &pair) => Some("its key is new"),
            Some(Ok(stored)) if is_due(&stored, policy, now) => Some("the last one was due for renewal"),
            Some(Ok(_)) => None,
        };
        let text = match stored.filter(|_| issued_because.is_none()) {
            Some(stored) => stored,
            None => {
                let mut params = params(&format!("{} cluster-ca", cluster.names.cluster), &[], policy, now)?;
                params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
                params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
                params.self_signed(&pair).map_err(failed)?.pem()
            }
        };
        let certificate = first_certificate(&text).ok_or_else(|| failed("the CA's is not PEM"))?;
        let expires = certificate.parse_x509().map_err(failed)?.validity().not_after.timestamp();
        let expires = Timestamp::from_second(expires).unwrap_or(Timestamp::MAX);
        let issuer = Issuer::from_ca_cert_pem(&text, pair).map_err(failed)?;
        let state = AuthorityState { certificate: text, expires, issued_because };
        Ok(Authority { key, state, certificate, issuer, policy, now })
    }

    pub fn into_state(self) -> AuthorityState {
        self.state
    }

    pub fn identity(&self, subject: &Subject, stored: Option<Identity>) -> Result<Identity, Problem> {
        if let Some(stored) = stored.filter(|stored| self.will_do(subject, stored) == Some(true)) {
            return Ok(stored);
        }
        let mut params = params(&subject.common_name, &subject.hosts, self.policy, self.now)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.use_authority_key_identifier_extension = true;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.extended_key_usages.extend((!subject.hosts.is_empty()).then_some(ExtendedKeyUsagePurpose::ServerAuth));
        let pair = KeyPair::generate().map_err(failed)?;
        let certificate = params.signed_by(&pair, &self.issuer).map_err(failed)?.pem();
        Ok(Identity { key: pair.serialize_pem(), certificate })
    }

    fn will_do(&self, subject: &Subject, stored: &Identity) -> Option<bool> {
        let pem = first_certificate(&stored.certificate)?;
        let (certificate, authority) = (pem.parse_x509().ok()?, self.certificate.parse_x509().ok()?);
        let names = certificate.subject_alternative_name().ok()?.map(|names| &names.value.general_names);
        let wanted: Vec<GeneralName> = subject.hosts.iter().map(|host| GeneralName::DNSName(host)).collect();
        Some(
            names.into_iter().flatten().eq(&wanted)
                && !is_due(&certificate, self.policy, self.now)
                && certifies(&certificate, &KeyPair::from_pem(&stored.key).ok()?)
                && certificate.issuer() == authority.subject()
                && certificate.verify_signature(Some(authority.public_key())).is_ok(),
        )
    }

    /// The CA's certificate as a PKCS#12 trust store, which is different each time because it is salted.
    pub fn trust_store(&self, password: &str) -> Result<Vec<u8>, Problem> {
        let certificate = p12_keystore::Certificate::from_der(&self.certificate.contents).map_err(failed)?;
        let mut store = KeyStore::new();
        store.add_entry(key::CA_CERTIFICATE, KeyStoreEntry::Certificate(certificate));
        store.writer(password).write().map_err(failed)
    }
}

impl Identity {
    /// One file, so that a node can never load a new key with an old certificate.
    pub fn to_bundle(&self) -> String {
        format!("{}{}", self.key, self.certificate)
    }

    pub fn from_bundle(bundle: &str) -> Option<Identity> {
        let (key, certificate) = bundle.split_at(bundle.find("-----BEGIN CERTIFICATE-----")?);
        Some(Identity { key: key.to_owned(), certificate: certificate.to_owned() })
    }
}

pub(crate) fn new_password() -> Result<String, Problem> {
    Ok(random()?.iter().map(|byte| format!("{byte:02x}")).collect())
}

fn random() -> Result<[u8; 16], Problem> {
    let mut bytes = [0; 16];
    SystemRandom::new().fill(&mut bytes).map_err(|_| failed("the system gave no random numbers"))?;
    Ok(bytes)
}

fn params(
    common_name: &str,
    hosts: &[String],
    policy: CertificatePolicy,
    now: Timestamp,
) -> Result<CertificateParams, Problem> {
    let now = OffsetDateTime::from_unix_timestamp(now.as_second()).map_err(failed)?;
    let mut params = CertificateParams::new(hosts).map_err(failed)?;
    params.distinguished_name = DistinguishedName::new();
    params.distinguished_name.push(DnType::OrganizationName, ORGANIZATION);
    params.distinguished_name.push(DnType::CommonName, common_name);
    // The default derives from the key, which would give a renewed CA its predecessor's number.
    params.serial_number = Some(random()?.to_vec().into());
    params.not_before = now - CLOCK_SKEW;
    params.not_after = now.saturating_add(Duration::days(policy.validity_days.into()));
    Ok(params)
}

fn first_certificate(text: &str) -> Option<Pem> {
    Pem::iter_from_buffer(text.as_bytes()).next()?.ok()
}

fn certifies(certificate: &X509Certificate, pair: &KeyPair) -> bool {
    certificate.public_key().subject_public_key.data == pair.der_bytes()
}

fn is_due(certificate: &X509Certificate, policy: CertificatePolicy, now: Timestamp) -> bool {
    let left = certificate.validity().not_after.timestamp() - now.as_second();
    Duration::seconds(left) < Duration::days(policy.renewal_days.into())
}

fn failed(cause: impl std::fmt::Display) -> Problem {
    Reason::InvalidCertificate.because(format!("cannot issue a certificate: {cause}"))
}
