//! Java's properties format, as editors on any system save it.

use std::collections::BTreeMap;

#[derive(Debug, PartialEq, Eq, thiserror::Error)]
#[error("line {line}: {problem}")]
pub struct SyntaxError {
    pub line: usize,
    problem: &'static str,
}

struct Entry {
    /// The one that it starts on.
    line: usize,
    name: String,
    value: String,
}

/// Of two entries with one name, the later wins. Blanks around a value are dropped, as Kafka drops them.
pub fn parse_properties(content: &[u8]) -> Result<BTreeMap<String, String>, SyntaxError> {
    Ok(entries(content)?.into_iter().map(|entry| (entry.name, entry.value)).collect())
}

/// Where each property is set, in a file that [`parse_properties`] reads.
pub fn property_lines(content: &[u8]) -> BTreeMap<String, usize> {
    entries(content).into_iter().flatten().map(|entry| (entry.name, entry.line)).collect()
}

fn entries(content: &[u8]) -> Result<Vec<Entry>, SyntaxError> {
    let text = decode(content).replace("\r\n", "\n");
    let mut lines = text.split(['\n', '\r']).map(|line| line.trim_start_matches(is_blank)).zip(1..);
    let mut entries = Vec::new();
    while let Some((first, line)) = lines.next() {
        if first.is_empty() || first.starts_with(['#', '!']) {
            continue;
        }
        let (mut entry, mut last) = (first.to_owned(), line);
        while ends_in_an_escape(&entry) {
            entry.pop();
            entry.push_str(lines.next().map_or("", |(next, _)| next));
            last += 1;
        }
        // Java takes the next line for a property of its own, so that half of a list is silently lost.
        if ends_in_an_escape(entry.trim_end_matches(is_blank)) {
            return Err(SyntaxError { line: last, problem: "a blank follows the backslash that would continue it" });
        }
        if entry.contains('\0') {
            return Err(SyntaxError { line, problem: "this is not text; save the file as UTF-8" });
        }
        let (name, value) = split(&entry);
        let problem = r"\u must be followed by four hexadecimal digits; write a backslash as \\";
        let value = value.trim_matches(is_blank);
        let (name, value) = unescape(name).zip(unescape(value)).ok_or(SyntaxError { line, problem })?;
        entries.push(Entry { line, name, value: value.trim().to_owned() });
    }
    Ok(entries)
}

/// Besides Java's: what text gets from a web page, and the byte order mark of a file that was appended to another.
fn is_blank(c: char) -> bool {
    c.is_whitespace() || matches!(c, '\u{200b}' | '\u{feff}')
}

fn ends_in_an_escape(text: &str) -> bool {
    text.bytes().rev().take_while(|byte| *byte == b'\\').count() % 2 == 1
}

/// Text that [`parse_properties`] reads back.
pub fn format_properties(properties: &BTreeMap<String, String>) -> String {
    let escape = |text: &str, also: &str| -> String {
        let needs_escape = |c: char| c == '\\' || c.is_control() || (is_blank(c) && c != ' ') || also.contains(c);
        text.chars().map(|c| if needs_escape(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() }).collect()
    };
    properties.iter().map(|(name, value)| format!("{}={}\n", escape(name, "=: #!"), escape(value, ""))).collect()
}

/// UTF-8, or UTF-16 with a byte order mark. A line that is neither is Latin-1, which is what Java assumes.
fn decode(content: &[u8]) -> String {
    let utf16 = |bytes: &[u8], unit: fn([u8; 2]) -> u16| {
        String::from_utf16_lossy(&bytes.chunks_exact(2).map(|pair| unit([pair[0], pair[1]])).collect::<Vec<_>>())
    };
    // One at a time, or an old comment would garble a password that was added later.
    let line = |bytes: &[u8]| match str::from_utf8(bytes) {
        Ok(text) => text.to_owned(),
        Err(_) => bytes.iter().copied().map(char::from).collect::<String>(),
    };
    match content {
        [0xff, 0xfe, rest @ ..] => utf16(rest, u16::from_le_bytes),
        [0xfe, 0xff, rest @ ..] => utf16(rest, u16::from_be_bytes),
        [0xef, 0xbb, 0xbf, rest @ ..] | rest => rest.split_inclusive(|byte| b"\r\n".contains(byte)).map(line).collect(),
    }
}

/// A name ends at the first `=`, `:` or blank that is not escaped.
fn split(entry: &str) -> (&str, &str) {
    let mut escaped = false;
    let end = entry.find(|c: char| {
        let ends = !escaped && (c == '=' || c == ':' || is_blank(c));
        escaped = !escaped && c == '\\';
        ends
    });
    let (name, rest) = entry.split_at(end.unwrap_or(entry.len()));
    let rest = rest.trim_start_matches(is_blank);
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
    fn invisible_blanks_are_no_part_of_a_name_or_a_value() {
        assert_eq!(entries("a=1\n\u{feff}b\u{a0}=\u{a0}2\u{200b}\n\u{a0}# c=3"), ["a|1", "b|2"]);
        assert_eq!(entries(r"\u00a0a=1"), ["\u{a0}a|1"]);
    }

    #[test]
    fn a_line_in_latin1_garbles_no_other() {
        assert_eq!(entries(b"# M\xfcller\na=z\xc3\xbcrich"), ["a|zürich"]);
    }

    #[test]
    fn what_cannot_be_meant_is_reported_with_its_line() {
        let error = |content: &[u8]| parse_properties(content).unwrap_err().to_string();
        assert!(error(b"a=1\n\nlog.dirs=c:\\users").starts_with(r"line 3: \u must be followed"));
        assert!(error(b"a=1,\\\r\n  2,\\ \r\n  3").starts_with("line 2: a blank follows the backslash"));
        assert!(error(b"a\0=\x001\0").starts_with("line 1: this is not text"));
    }

    #[test]
    fn a_property_is_on_the_line_where_its_last_entry_starts() {
        let lines = property_lines(b"a=1\r\n# note\r\nb=2,\\\r\n  3\r\na=4");
        assert_eq!(Vec::from_iter(lines), [("a".to_owned(), 5), ("b".to_owned(), 3)]);
    }
}
