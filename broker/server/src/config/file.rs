//! Java's properties format, as editors on any system save it.

use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: \\u must be followed by four hexadecimal digits; write a backslash as \\\\")]
pub struct SyntaxError {
    pub line: usize,
}

const BLANKS: [char; 3] = [' ', '\t', '\x0c'];

/// Of two entries with one name, the later wins. Blanks around a value are dropped, as Kafka drops them.
pub fn parse_properties(content: &[u8]) -> Result<BTreeMap<String, String>, SyntaxError> {
    let text = decode(content).replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(BLANKS)).zip(1..);
    let mut properties = BTreeMap::new();
    while let Some((first, line)) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let mut entry = first.to_owned();
        while entry.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1 {
            entry.pop();
            entry.push_str(lines.next().map_or("", |(next, _)| next));
        }
        let (name, value) = split(&entry);
        let (name, value) = unescape(name).zip(unescape(value)).ok_or(SyntaxError { line })?;
        properties.insert(name, value.trim().to_owned());
    }
    Ok(properties)
}

/// Text that [`parse_properties`] reads back.
pub fn format_properties(properties: &BTreeMap<String, String>) -> String {
    let escape = |text: &str, also: &str| -> String {
        let needs_escape = |c: char| c == '\\' || c.is_control() || also.contains(c);
        text.chars().map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
    };
    properties.iter().map(|(name, value)| format!("{}={}\n", escape(name, "=: #!"), escape(value, ""))).collect()
}

/// UTF-8, or UTF-16 with a byte order mark. Anything else is Latin-1, which is what Java assumes.
fn decode(content: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>())
    };
    match content {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => match str::from_utf8(rest) {
            Ok(text) => text.to_owned(),
            Err(_) => rest.iter().copied().map(char::from).collect(),
        },
    }
}

/// A name ends at the first `=`, `:` or blank that is not escaped.
fn split(entry: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = entry.find(|c: char| {
        let ends = !escaped && (c == '=' || c == ':' || BLANKS.contains(&c));
        escaped = !escaped && c == '\\';
        ends
    });
    let (name, rest) = entry.split_at(end.unwrap_or(entry.len()));
    let rest = rest.trim_start_matches(BLANKS);
    (name, rest.strip_prefix(['=', ':']).unwrap_or(rest))
}

fn unescape(text: &str) -> Option<String> {
    // In UTF-16, so that two escapes can make up one character.
    let mut units = Vec::new();
    let mut chars = text.chars();
    while let Some(c) = chars.next() {
        let c = match if c == '\\' { chars.next() } else { None } {
            Some('u') => {
                units.push((0..4).try_fold(0, |unit, _| Some(unit << 4 | chars.next()?.to_digit(16)? as u16))?);
                continue;
            }
            Some('t') => '\t',
            Some('n') => '\n',
            Some('r') => '\r',
            Some('f') => '\x0c',
            Some(other) => other,
            None => c,
        };
        units.extend_from_slice(c.encode_utf16(&mut [0; 2]));
    }
    Some(String::from_utf16_lossy(&units))
}

#[cfg(test)]
mod tests {
    use super::*;

    fn entries(content: impl AsRef<[u8]>) -> Vec<String> {
        let properties = parse_properties(content.as_ref()).unwrap();
        properties.iter().map(|(name, value)| format!("{name}|{value}")).collect()
    }

    #[test]
    fn a_name_ends_at_an_equals_sign_a_colon_or_a_blank() {
        assert_eq!(entries("a=1\n b : 2 \nc 3\nd\ne==5\nf=x://:9"), ["a|1", "b|2", "c|3", "d|", "e|=5", "f|x://:9"]);
    }

    #[test]
    fn files_saved_on_windows_are_read() {
        assert_eq!(entries("\u{feff}a=1\r\nb=2,\\\r\n  3\r\n"), ["a|1", "b|2,3"]);
        assert_eq!(entries("\u{feff}a=ü\r\n".encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>()), ["a|ü"]);
    }

    #[test]
    fn text_may_be_utf8_latin1_or_escaped() {
        assert_eq!(entries("a=zürich"), ["a|zürich"]);
        assert_eq!(entries(b"a=z\xfcrich"), ["a|zürich"]);
        assert_eq!(entries(r"a\:\ b=z\u00fcrich\n\ud83d\ude00"), ["a: b|zürich\n😀"]);
    }

    #[test]
    fn only_an_odd_backslash_outside_a_comment_continues_a_line() {
        assert_eq!(entries("# note \\\na=1\\\\\n! note\nb=2\\\n#3\nc=4\\"), ["a|1\\", "b|2#3", "c|4"]);
    }

    #[test]
    fn the_last_of_two_entries_wins() {
        assert_eq!(entries("a=1\na=2"), ["a|2"]);
    }

    #[test]
    fn formatted_properties_are_read_back() {
        let properties = BTreeMap::from([("#a: b=".to_owned(), "c:\\users\nü=#\\".to_owned())]);
        assert_eq!(parse_properties(format_properties(&properties).as_bytes()), Ok(properties));
    }

    #[test]
    fn a_broken_escape_is_reported_with_its_line() {
        assert_eq!(parse_properties(b"a=1\n\nlog.dirs=c:\\users"), Err(SyntaxError { line: 3 }));
    }
}
