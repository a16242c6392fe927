//! As much DER and PEM as it takes to put existing elements together anew.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;

pub(super) const BIT_STRING: u8 = 0x03;
pub(super) const OCTET_STRING: u8 = 0x04;
pub(super) const SEQUENCE: u8 = 0x30;

const LONG_FORM: u8 = 0x80;

pub(super) fn element(tag: u8, parts: &[&[u8]]) -> Vec<u8> {
    let content = parts.concat();
    let digits: Vec<u8> = content.len().to_be_bytes().into_iter().skip_while(|digit| *digit == 0).collect();
    let header = match u8::try_from(content.len()) {
        Ok(length @ ..LONG_FORM) => vec![tag, length],
        _ => [vec![tag, LONG_FORM | digits.len() as u8], digits].concat(),
    };
    [header, content].concat()
}

/// The elements inside the one that `outer` begins with, each with its header.
pub(super) fn children(outer: &[u8]) -> Option<Vec<&[u8]>> {
    let (start, end) = bounds(outer)?;
    let mut rest = &outer[start..end];
    let mut children = Vec::new();
    while !rest.is_empty() {
        let child;
        (child, rest) = rest.split_at(bounds(rest)?.1);
        children.push(child);
    }
    Some(children)
}

/// Where the content of the first element starts and ends.
fn bounds(bytes: &[u8]) -> Option<(usize, usize)> {
    let (start, length) = match *bytes.get(1)? {
        length @ ..LONG_FORM => (2, usize::from(length)),
        long => {
            let digits = bytes.get(2..2 + usize::from(long - LONG_FORM)).filter(|digits| digits.len() < 4)?;
            (2 + digits.len(), digits.iter().fold(0, |length, digit| length << 8 | usize::from(*digit)))
        }
    };
    (start + length <= bytes.len()).then_some((start, start + length))
}

pub(super) struct Section {
    pub line: usize,
    pub label: String,
    /// `None` unless it is whole, and base64.
    pub content: Option<Vec<u8>>,
}

/// Text between the sections is skipped.
pub(super) fn from_pem(text: &str) -> Vec<Section> {
    // PEM is ASCII, so UTF-16 differs from it only by these and its byte order mark.
    let text = text.replace('\0', "");
    let mut next_line = 1;
    let pieces = text.split("-----BEGIN ").map(|piece| {
        let line = next_line;
        next_line += piece.matches('\n').count();
        (line, piece)
    });
    let sections = pieces.skip(1).filter_map(|(line, piece)| {
        let (label, rest) = piece.split_once("-----")?;
        let body = rest.split_once("-----END ").map(|(body, _)| body.split_whitespace().collect::<String>());
        Some(Section { line, label: label.to_owned(), content: body.and_then(|body| STANDARD.decode(body).ok()) })
    });
    sections.collect()
}

pub(super) fn to_pem(label: &str, der: &[u8]) -> String {
    let lines: String = der.chunks(48).map(|line| STANDARD.encode(line) + "\n").collect();
    format!("-----BEGIN {label}-----\n{lines}-----END {label}-----\n")
}
