//! The subject and the validity of a client's certificate, which TLS has already verified.

use std::fmt::Write;

use klamm_types::Timestamp;

const SEQUENCE: u8 = 0x30;
const VERSION: u8 = 0xa0;
const UTC_TIME: u8 = 0x17;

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
        let signed = *elements(elements(der)?.first()?.content)?.first().filter(|it| it.tag == SEQUENCE)?;
        let fields = elements(signed.content)?;
        let fields = &fields[usize::from(fields.first()?.tag == VERSION)..];
        let [_serial, _algorithm, _issuer, validity, subject, ..] = fields else { return None };
        let [from, until] = elements(validity.content)?[..] else { return None };
        Some(Certificate { subject: name(subject.content)?, not_before: time(from)?, not_after: time(until)? })
    }
}

fn elements(mut der: &[u8]) -> Option<Vec<Element<'_>>> {
    let mut elements = Vec::new();
    while let [tag, first, rest @ ..] = der {
        let (digits, length) = match usize::from(*first) {
            short @ ..=0x7f => (0, short),
            long @ 0x81..=0x83 => {
                (long - 0x80, rest.get(..long - 0x80)?.iter().fold(0, |sum, &byte| sum << 8 | usize::from(byte)))
            }
            _ => return None,
        };
        let whole = der.split_off(..2 + digits + length)?;
        elements.push(Element { tag: *tag, content: &whole[2 + digits..], whole });
    }
    der.is_empty().then_some(elements)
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
        None => value.whole.iter().fold(format!("{}=#", keyword.unwrap_or(&id)), |mut text, byte| {
            let _ = write!(text, "{byte:02x}");
            text
        }),
    })
}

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

fn time(element: Element) -> Option<Timestamp> {
    let (pairs, []) = element.content.strip_suffix(b"Z")?.as_chunks::<2>() else { return None };
    let numbers: Option<Vec<i64>> = pairs.iter().map(|pair| str::from_utf8(pair).ok()?.parse().ok()).collect();
    let (year, rest) = match (element.tag, &numbers?[..]) {
        (UTC_TIME, [year, rest @ ..]) => (year + if *year < 50 { 2000 } else { 1900 }, rest.to_vec()),
        (_, [century, year, rest @ ..]) => (century * 100 + year, rest.to_vec()),
        _ => return None,
    };
    let [month, day, hour, minute, second] = rest[..] else { return None };
    // Counting years from March puts the leap day last.
    let (year, month) = if month > 2 { (year, month - 3) } else { (year - 1, month + 9) };
    let days = year * 365 + year / 4 - year / 100 + year / 400 + (153 * month + 2) / 5 + day - 719_469;
    Some(Timestamp((((days * 24 + hour) * 60 + minute) * 60 + second) * 1000))
}
