//! The subject and the validity of a client's certificate, which TLS has already verified.

use klamm_types::Timestamp;
use x509_parser::asn1_rs::{Any, FromDer};
use x509_parser::certificate::X509CertificateParser;
use x509_parser::nom::Parser;

/// The attributes that RFC 2253 has a word for. Any other is written as its numbers.
const KEYWORDS: [(&str, &str); 9] = [
    ("2.5.4.3", "CN"),
    ("2.5.4.6", "C"),
    ("2.5.4.7", "L"),
    ("2.5.4.8", "ST"),
    ("2.5.4.9", "STREET"),
    ("2.5.4.10", "O"),
    ("2.5.4.11", "OU"),
    ("0.9.2342.19200300.100.1.1", "UID"),
    ("0.9.2342.19200300.100.1.25", "DC"),
];

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Certificate {
    /// As Java writes it, since that is what existing ACLs name: `CN=alice,O=Example`.
    pub subject: String,
    pub not_before: Timestamp,
    pub not_after: Timestamp,
}

#[derive(Clone, Copy)]
struct Element<'a> {
    tag: u8,
    content: &'a [u8],
    whole: &'a [u8],
}

impl Certificate {
    pub fn parse(der: &[u8]) -> Option<Certificate> {
        let (_, parsed) = X509CertificateParser::new().with_deep_parse_extensions(false).parse(der).ok()?;
        let validity = parsed.validity();
        let [not_before, not_after] =
            [validity.not_before, validity.not_after].map(|it| Timestamp(it.timestamp() * 1000));
        // The parser's own list of attributes ends silently at a malformed one, which could make two subjects one.
        let [subject] = elements(parsed.subject().as_raw())?[..] else { return None };
        Some(Certificate { subject: name(subject.content)?, not_before, not_after })
    }
}

fn elements(mut der: &[u8]) -> Option<Vec<Element<'_>>> {
    let mut elements = Vec::new();
    while let Some(&tag) = der.first() {
        let (rest, element) = Any::from_der(der).ok()?;
        elements.push(Element { tag, content: element.data, whole: &der[..der.len() - rest.len()] });
        der = rest;
    }
    Some(elements)
}

fn name(der: &[u8]) -> Option<String> {
    let part = |set: &Element| {
        let attributes = elements(set.content)?.into_iter().map(|pair| attribute(pair.content));
        Some(attributes.collect::<Option<Vec<_>>>()?.join("+"))
    };
    Some(elements(der)?.iter().rev().map(part).collect::<Option<Vec<_>>>()?.join(","))
}

fn attribute(der: &[u8]) -> Option<String> {
    let [id, value] = elements(der)?[..] else { return None };
    let id = dotted(id.content)?;
    let keyword = KEYWORDS.iter().find(|(known, _)| *known == id).map(|(_, keyword)| *keyword);
    Some(match keyword.zip(text(value)) {
        Some((keyword, text)) => format!("{keyword}={}", escape(&text)),
        None => format!("{}=#{}", keyword.unwrap_or(&id), hex::encode(value.whole)),
    })
}

/// x509-parser splits the first byte wrongly from 2.40 on, and yasna and const-oid cannot hold the UUIDs below 2.25.
fn dotted(bytes: &[u8]) -> Option<String> {
    let number = |digits: &[u8]| {
        digits.iter().try_fold(0u128, |sum, &digit| Some(sum.checked_mul(128)? | u128::from(digit & 0x7f)))
    };
    let mut numbers = bytes.split_inclusive(|byte| byte & 0x80 == 0).map(number);
    let first = numbers.next()??;
    let root = (first / 40).min(2);
    numbers.try_fold(format!("{root}.{}", first - 40 * root), |text, number| Some(format!("{text}.{}", number?)))
}

/// Never lossy, or two subjects could become one principal.
fn text(value: Element) -> Option<String> {
    match (value.tag, value.content.as_chunks()) {
        // UTF8String, PrintableString, TeletexString, IA5String and GeneralString.
        (0x0c | 0x13 | 0x14 | 0x16 | 0x1b, _) => String::from_utf8(value.content.to_vec()).ok(),
        // BMPString.
        (0x1e, (pairs, [])) => {
            char::decode_utf16(pairs.iter().copied().map(u16::from_be_bytes)).map(Result::ok).collect()
        }
        _ => None,
    }
}

/// Without this, the one attribute `CN=a,O=b` would read as two.
fn escape(text: &str) -> String {
    const BLANKS: [char; 2] = [' ', '\r'];
    let inner = text.len() - text.trim_start_matches(BLANKS).len()..text.trim_end_matches(BLANKS).len();
    let mut escaped = String::new();
    for (at, c) in text.char_indices() {
        match c {
            '\0' => escaped.push_str("\\00"),
            _ if ",=+<>#;\"\\".contains(c) || !inner.contains(&at) => escaped.extend(['\\', c]),
            _ => escaped.push(c),
        }
    }
    escaped
}
