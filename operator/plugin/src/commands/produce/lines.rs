//! Keys and values from lines of bytes.

use std::io::{BufRead, BufReader, Read};

use crate::failure::Failure;

/// Two of these still fit a topic's default `max.message.bytes`.
pub const CHUNK_BYTES: usize = 400 << 10;
/// An input with no line breaks must not fill the memory.
const MAX_LINE_BYTES: usize = 64 << 20;
const RECORD_OVERHEAD: usize = 12;

#[derive(Debug, PartialEq, Eq)]
pub struct Line {
    pub key: Option<Vec<u8>>,
    pub value: Option<Vec<u8>>,
}

#[derive(Default)]
pub struct Layout {
    pub key: Option<Vec<u8>>,
    /// Not empty.
    pub separator: Option<String>,
    pub tombstones: bool,
}

impl Line {
    /// About what it adds to a batch.
    pub fn size(&self) -> usize {
        RECORD_OVERHEAD + self.key.iter().chain(&self.value).map(Vec::len).sum::<usize>()
    }
}

impl Layout {
    /// Hands over what it has before any read that might wait, until `deliver` says no. A failure comes last.
    pub fn read(&self, input: impl Read, mut deliver: impl FnMut(Result<Vec<Line>, Failure>) -> bool) {
        let mut input = BufReader::with_capacity(CHUNK_BYTES, input);
        let (mut chunk, mut size) = (Vec::new(), 0);
        for number in 1u64.. {
            let next = self.next(&mut input);
            let end = match next.map_err(|why| Failure::Final(format!("line {number} of the input: {why}"))) {
                Ok(Some(line)) => {
                    size += line.size();
                    chunk.push(line);
                    None
                }
                end => Some(end.err()),
            };
            if !chunk.is_empty() && (end.is_some() || size >= CHUNK_BYTES || !input.buffer().contains(&b'\n')) {
                size = 0;
                if !deliver(Ok(std::mem::take(&mut chunk))) {
                    return;
                }
            }
            if let Some(failure) = end {
                if let Some(failure) = failure {
                    deliver(Err(failure));
                }
                return;
            }
        }
    }

    fn next(&self, input: &mut impl BufRead) -> Result<Option<Line>, String> {
        let mut value = Vec::new();
        match input.take(MAX_LINE_BYTES as u64).read_until(b'\n', &mut value).map_err(|error| error.to_string())? {
            0 => return Ok(None),
            MAX_LINE_BYTES => return Err(format!("it has {} MiB or more", MAX_LINE_BYTES >> 20)),
            _ => {}
        }
        if value.pop_if(|last| *last == b'\n').is_some() {
            value.pop_if(|last| *last == b'\r');
        }
        let mut key = self.key.clone();
        if let Some(separator) = &self.separator {
            let at = value.windows(separator.len()).position(|window| window == separator.as_bytes());
            let at = at.ok_or_else(|| format!("it lacks the key separator {separator:?}"))?;
            key = Some(value.drain(..at + separator.len()).take(at).collect());
        }
        Ok(Some(Line { key, value: Some(value).filter(|value| !(self.tombstones && value.is_empty())) }))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(layout: &Layout, input: impl Read) -> Vec<Result<Vec<Line>, Failure>> {
        let mut delivered = Vec::new();
        layout.read(input, |chunk| {
            delivered.push(chunk);
            true
        });
        delivered
    }

    fn line(key: Option<&[u8]>, value: Option<&[u8]>) -> Line {
        Line { key: key.map(Vec::from), value: value.map(Vec::from) }
    }

    #[test]
    fn any_bytes_make_a_value_and_the_last_line_needs_no_break() {
        let lines = read(&Layout::default(), &b"a\r\n\n\xff\0\rb\r"[..]).into_iter().flat_map(Result::unwrap);
        assert_eq!(Vec::from_iter(lines), [&b"a"[..], b"", b"\xff\0\rb\r"].map(|value| line(None, Some(value))));
    }

    #[test]
    fn the_lines_before_one_without_a_separator_are_delivered() {
        let layout = Layout { separator: Some("=>".to_owned()), tombstones: true, key: None };
        let good = vec![line(Some(b"k"), Some(b"a=>b")), line(Some(b""), Some(b"v")), line(Some(b"gone"), None)];
        let bad = Failure::Final("line 4 of the input: it lacks the key separator \"=>\"".to_owned());
        assert_eq!(read(&layout, &b"k=>a=>b\n=>v\ngone=>\nbare\nk=>v\n"[..]), [Ok(good), Err(bad)]);
    }

    #[test]
    fn a_whole_line_does_not_wait_for_the_rest_of_the_next() {
        let chunks = read(&Layout::default(), b"a\nb".chain(&b"c\n"[..]));
        assert_eq!(chunks, [Ok(vec![line(None, Some(b"a"))]), Ok(vec![line(None, Some(b"bc"))])]);
    }

    #[test]
    fn an_endless_line_is_refused() {
        let refused = Failure::Final("line 1 of the input: it has 64 MiB or more".to_owned());
        assert_eq!(read(&Layout::default(), std::io::repeat(b'x')), [Err(refused)]);
    }
}
