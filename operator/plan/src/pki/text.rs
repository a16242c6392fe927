//! PEM, as editors and shells save it.

use base64::Engine;
use base64::engine::general_purpose::STANDARD;
use pem::{EncodeConfig, LineEnding, Pem};

pub(super) struct Section {
    pub line: usize,
    pub label: String,
    /// `None` unless it is whole, and base64.
    pub content: Option<Vec<u8>>,
}

/// Text between the sections is skipped. The `pem` crate would name no line, and refuse all for one that is damaged.
pub(super) fn sections(text: &str) -> Vec<Section> {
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

pub(super) fn encode(label: &str, der: &[u8]) -> String {
    pem::encode_config(&Pem::new(label, der), EncodeConfig::new().set_line_ending(LineEnding::LF))
}
