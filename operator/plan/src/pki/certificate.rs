//! What the operator needs to know about a certificate.

use std::collections::BTreeSet;
use std::net::IpAddr;

use k8s_openapi::jiff::Timestamp;
use x509_parser::prelude::{GeneralName, ParsedExtension, X509Certificate};

use super::{Key, sha256, text};

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) struct Certificate {
    pub(super) der: Vec<u8>,
    /// In DER, since a name that is written out again may differ from the one that chains are built by.
    pub(super) subject: Vec<u8>,
    issuer: Vec<u8>,
    public_key: Vec<u8>,
    pub(super) key_id: Option<Vec<u8>>,
    /// The subject as text, such as `CN=alice`.
    pub name: String,
    pub hosts: BTreeSet<String>,
    pub may_sign: bool,
    pub starts: Timestamp,
    pub ends: Timestamp,
}

impl Certificate {
    /// Every certificate in PEM text that can be read.
    pub fn parse_all(text: &str) -> Vec<Certificate> {
        Certificate::sections(text).into_iter().flatten().collect()
    }

    /// For text that a user wrote, where a certificate that was left out would break a chain without a word. An error
    /// continues a sentence about the text.
    pub fn parse_each(text: &str) -> Result<Vec<Certificate>, String> {
        let all = Certificate::sections(text).into_iter().collect::<Result<_, _>>();
        all.map_err(|line| format!("has a certificate that cannot be read, from line {line}"))
    }

    /// An error is the line where the section starts.
    fn sections(text: &str) -> Vec<Result<Certificate, usize>> {
        let sections = text::sections(text).into_iter().filter(|section| section.label == "CERTIFICATE");
        sections.map(|section| section.content.and_then(Certificate::from_der).ok_or(section.line)).collect()
    }

    pub(super) fn from_der(der: Vec<u8>) -> Option<Certificate> {
        let parsed = view(&der)?;
        let time =
            |time: x509_parser::time::ASN1Time| Timestamp::from_second(time.timestamp()).unwrap_or(Timestamp::MAX);
        let names = parsed.subject_alternative_name().ok()?.map(|names| &names.value.general_names);
        let key_id = parsed.extensions().iter().find_map(|extension| match extension.parsed_extension() {
            ParsedExtension::SubjectKeyIdentifier(id) => Some(id.0.to_vec()),
            _ => None,
        });
        Some(Certificate {
            subject: parsed.subject().as_raw().to_vec(),
            issuer: parsed.issuer().as_raw().to_vec(),
            public_key: parsed.public_key().subject_public_key.data.to_vec(),
            key_id,
            name: parsed.subject().to_string(),
            hosts: names.into_iter().flatten().filter_map(host).collect(),
            may_sign: parsed.is_ca() && parsed.key_usage().ok()?.is_none_or(|usage| usage.value.key_cert_sign()),
            starts: time(parsed.validity().not_before),
            ends: time(parsed.validity().not_after),
            der: der.clone(),
        })
    }

    pub fn certifies(&self, key: &Key) -> bool {
        self.public_key == key.0.public_key_raw()
    }

    pub fn has_the_key_of(&self, other: &Certificate) -> bool {
        self.public_key == other.public_key
    }

    /// A renewed CA certificate stands for the same authority as its predecessor: each verifies what the other does.
    pub fn is_same_authority(&self, other: &Certificate) -> bool {
        self.subject == other.subject && self.has_the_key_of(other)
    }

    /// Equal for certificates of the same authority.
    pub fn authority_id(&self) -> String {
        sha256(&[&self.subject[..], &self.public_key].concat())[..16].to_owned()
    }

    pub fn is_issued_by(&self, authority: &Certificate) -> bool {
        let verify = || view(&self.der)?.verify_signature(Some(view(&authority.der)?.public_key())).ok();
        self.issuer == authority.subject && verify().is_some()
    }

    pub fn is_root(&self) -> bool {
        self.issuer == self.subject
    }

    /// Whether it is for these DNS names and IP addresses, and no others.
    pub fn is_for(&self, hosts: &[String]) -> bool {
        let canonical = |host: &String| host.parse::<IpAddr>().map_or_else(|_| host.clone(), |ip| ip.to_string());
        self.hosts == hosts.iter().map(canonical).collect()
    }
}

pub(crate) fn to_pem<'a>(certificates: impl IntoIterator<Item = &'a Certificate>) -> String {
    certificates.into_iter().map(|certificate| text::encode("CERTIFICATE", &certificate.der)).collect()
}

/// `chain`, then the issuer of its last, and so on, in whatever order `others` holds them.
pub(crate) fn completed(mut chain: Vec<Certificate>, mut others: Vec<Certificate>) -> Vec<Certificate> {
    while let Some(last) = chain.last().filter(|last| !last.is_root())
        && let Some(issuer) = others.iter().position(|other| last.is_issued_by(other))
    {
        chain.push(others.remove(issuer));
    }
    chain
}

fn view(der: &[u8]) -> Option<X509Certificate<'_>> {
    x509_parser::parse_x509_certificate(der).ok().map(|(_, certificate)| certificate)
}

fn host(name: &GeneralName) -> Option<String> {
    match name {
        GeneralName::DNSName(name) => Some((*name).to_owned()),
        GeneralName::IPAddress(bytes) => {
            let v4 = <[u8; 4]>::try_from(*bytes).map(IpAddr::from);
            v4.or_else(|_| <[u8; 16]>::try_from(*bytes).map(IpAddr::from)).ok().map(|ip| ip.to_string())
        }
        _ => None,
    }
}
