//! Signs certificates.

use k8s_openapi::jiff::Timestamp;
use rcgen::{
    BasicConstraints, CertificateParams, DistinguishedName, DnType, ExtendedKeyUsagePurpose, IsCa, Issuer, KeyIdMethod,
    KeyUsagePurpose, SigningKey,
};
use time::{Duration, OffsetDateTime};

use super::{Certificate, Identity, Key, ORGANIZATION, failed, random, sha256};
use crate::Problem;

/// A machine whose clock is behind the operator's must not find a new certificate too young.
const CLOCK_SKEW: Duration = Duration::HOUR;

/// Among the fields that a certificate's signature covers.
const ISSUER_FIELD: usize = 3;
const SUBJECT_FIELD: usize = 5;

/// A CA that can sign.
pub(crate) struct Signer {
    pub key: Key,
    pub certificate: Certificate,
}

pub(crate) struct Subject {
    pub organization: Option<&'static str>,
    pub common_name: String,
    /// DNS names and IP addresses. Empty for one who is only ever a client.
    pub hosts: Vec<String>,
}

impl Signer {
    /// A CA whose name follows from its key, so that no two in one trust store are mistaken for each other.
    pub fn found(key: Key, (cluster, role): (&str, &str), now: Timestamp, days: i32) -> Result<Signer, Problem> {
        let params = authority(named(&key, cluster, role), now, after(now, days)?)?;
        let certificate = read(params.self_signed(&key.0).map_err(failed)?.der().to_vec())?;
        Ok(Signer { key, certificate })
    }

    /// Keeps the key, the name and the key's id, so that what the CA has signed stays valid.
    pub fn renew(self, now: Timestamp, days: i32) -> Result<Signer, Problem> {
        let mut params = authority(DistinguishedName::new(), now, after(now, days)?)?;
        params.key_identifier_method = self.key_id();
        let certificate = self.sign(params, &self.key, Some(&self.certificate.subject))?;
        Ok(Signer { key: self.key, certificate })
    }

    /// Certifies the CA that [`Signer::found`] makes of `key`, for clients that still trust only this one.
    pub fn vouch_for(&self, key: &Key, (cluster, role): (&str, &str), now: Timestamp) -> Result<Certificate, Problem> {
        let mut params = authority(named(key, cluster, role), now, time_of(self.certificate.ends)?)?;
        params.is_ca = IsCa::Ca(BasicConstraints::Constrained(0));
        self.sign(params, key, None)
    }

    pub fn issue(&self, subject: &Subject, now: Timestamp, days: i32) -> Result<Identity, Problem> {
        let mut name = DistinguishedName::new();
        subject.organization.inspect(|organization| name.push(DnType::OrganizationName, *organization));
        name.push(DnType::CommonName, &subject.common_name);
        let mut params = params(name, &subject.hosts, now, after(now, days)?)?;
        params.is_ca = IsCa::ExplicitNoCa;
        params.key_usages = vec![KeyUsagePurpose::DigitalSignature];
        params.extended_key_usages = vec![ExtendedKeyUsagePurpose::ClientAuth];
        params.extended_key_usages.extend((!subject.hosts.is_empty()).then_some(ExtendedKeyUsagePurpose::ServerAuth));
        let key = Key::generate()?;
        Ok(Identity { certificate: self.sign(params, &key, None)?, key })
    }

    /// The names go in as the bytes that they are. rcgen keeps one value for each kind of attribute, and so would
    /// turn `DC=corp,DC=example` into an issuer that matches no CA.
    fn sign(&self, mut params: CertificateParams, key: &Key, subject: Option<&[u8]>) -> Result<Certificate, Problem> {
        params.use_authority_key_identifier_extension = self.certificate.key_id.is_some();
        let mut issuer = CertificateParams::default();
        issuer.key_identifier_method = self.key_id();
        let draft = params.signed_by(&key.0, &Issuer::new(issuer, &self.key.0)).map_err(failed)?;
        let [content, algorithm, _] = &elements(draft.der())?[..] else { return Err(failed("it is not X.509")) };
        let fields = elements(content)?;
        let content = sequence(fields.iter().enumerate().map(|(place, field)| match place {
            ISSUER_FIELD => &self.certificate.subject[..],
            SUBJECT_FIELD => subject.unwrap_or(field),
            _ => field,
        }));
        let signature = self.key.0.sign(&content).map_err(failed)?;
        let signature = yasna::construct_der(|der| der.write_bitvec_bytes(&signature, signature.len() * 8));
        read(sequence([&content[..], algorithm, &signature]))
    }

    fn key_id(&self) -> KeyIdMethod {
        self.certificate.key_id.clone().map_or(KeyIdMethod::Sha256, KeyIdMethod::PreSpecified)
    }
}

fn named(key: &Key, cluster: &str, role: &str) -> DistinguishedName {
    let mut name = DistinguishedName::new();
    name.push(DnType::OrganizationName, ORGANIZATION);
    name.push(DnType::OrganizationalUnitName, cluster);
    name.push(DnType::CommonName, format!("{role} {}", &sha256(key.0.public_key_raw())[..8]));
    name
}

fn authority(name: DistinguishedName, now: Timestamp, ends: OffsetDateTime) -> Result<CertificateParams, Problem> {
    let mut params = params(name, &[], now, ends)?;
    // One step, by which it vouches for its successor.
    params.is_ca = IsCa::Ca(BasicConstraints::Constrained(1));
    params.key_usages = vec![KeyUsagePurpose::KeyCertSign, KeyUsagePurpose::CrlSign];
    Ok(params)
}

fn params(
    name: DistinguishedName,
    hosts: &[String],
    now: Timestamp,
    ends: OffsetDateTime,
) -> Result<CertificateParams, Problem> {
    let mut params = CertificateParams::new(hosts).map_err(failed)?;
    params.distinguished_name = name;
    // The default derives from the key, which would give a renewed CA its predecessor's number.
    params.serial_number = Some(random()?.to_vec().into());
    params.not_before = time_of(now)? - CLOCK_SKEW;
    params.not_after = ends;
    Ok(params)
}

fn after(now: Timestamp, days: i32) -> Result<OffsetDateTime, Problem> {
    Ok(time_of(now)?.saturating_add(Duration::days(days.into())))
}

fn time_of(time: Timestamp) -> Result<OffsetDateTime, Problem> {
    OffsetDateTime::from_unix_timestamp(time.as_second()).map_err(failed)
}

/// The elements of a sequence in DER, each with its header.
fn elements(sequence: &[u8]) -> Result<Vec<Vec<u8>>, Problem> {
    yasna::parse_der(sequence, |der| der.collect_sequence_of(|element| element.read_der())).map_err(failed)
}

fn sequence<'a>(elements: impl IntoIterator<Item = &'a [u8]>) -> Vec<u8> {
    yasna::construct_der(|der| der.write_sequence(|all| elements.into_iter().for_each(|one| all.next().write_der(one))))
}

fn read(der: Vec<u8>) -> Result<Certificate, Problem> {
    Certificate::from_der(der).ok_or_else(|| failed("it cannot be read back"))
}
