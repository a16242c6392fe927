//! A line for each record, as text or as JSON.

use std::borrow::Cow;

use base64::prelude::{BASE64_STANDARD, Engine};
use clap::Args;
use k8s_openapi::jiff::Timestamp;
use klamm_log::{Record, RecordHeader};
use serde::Serialize;

use crate::failure::Failure;
use crate::output::{self, Format, printable};

#[derive(Args)]
pub struct Style {
    /// Print each key before its value
    #[arg(long)]
    print_key: bool,
    /// What stands between the two, which implies --print-key [default: a tab]
    #[arg(long, value_name = "TEXT")]
    key_separator: Option<String>,
    /// Begin each line with PARTITION:OFFSET and a tab
    #[arg(long)]
    print_offset: bool,
}

pub struct Printer<'a> {
    topic: &'a str,
    format: Format,
    style: &'a Style,
    is_on_terminal: bool,
    count: u64,
    limit: Option<u64>,
    lines: Vec<u8>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Line<'a> {
    topic: &'a str,
    partition: i32,
    offset: i64,
    timestamp: Option<String>,
    key: Option<Cow<'a, str>>,
    key_encoding: &'static str,
    value: Option<Cow<'a, str>>,
    value_encoding: &'static str,
    headers: Vec<Header<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Header<'a> {
    key: Cow<'a, str>,
    value: Option<Cow<'a, str>>,
    value_encoding: &'static str,
}

impl<'a> Printer<'a> {
    pub fn new(topic: &'a str, format: Format, style: &'a Style, is_on_terminal: bool, limit: Option<u64>) -> Self {
        Printer { topic, format, style, is_on_terminal, count: 0, limit, lines: Vec::new() }
    }

    pub fn count(&self) -> u64 {
        self.count
    }

    pub fn is_full(&self) -> bool {
        self.limit == Some(self.count)
    }

    pub fn add(&mut self, partition: i32, record: &Record<&[u8]>, headers: &[RecordHeader]) {
        if self.is_full() {
            return;
        }
        match self.format {
            Format::Text => self.add_text(partition, record),
            Format::Json => self.add_json(partition, record, headers),
        }
        self.lines.push(b'\n');
        self.count += 1;
    }

    pub fn flush(&mut self) -> Result<(), Failure> {
        output::to_stdout(&std::mem::take(&mut self.lines))
    }

    fn add_text(&mut self, partition: i32, record: &Record<&[u8]>) {
        let Style { print_key, key_separator, print_offset } = self.style;
        if *print_offset {
            self.lines.extend(format!("{partition}:{}\t", record.offset).bytes());
        }
        if *print_key || key_separator.is_some() {
            self.add_field(record.key);
            self.lines.extend(key_separator.as_deref().unwrap_or("\t").bytes());
        }
        self.add_field(record.value);
    }

    /// A pipe gets the bytes as they are.
    fn add_field(&mut self, field: Option<&[u8]>) {
        let bytes = field.unwrap_or_default();
        if self.is_on_terminal {
            self.lines.extend(printable(&String::from_utf8_lossy(bytes)).bytes());
        } else {
            self.lines.extend_from_slice(bytes);
        }
    }

    fn add_json(&mut self, partition: i32, record: &Record<&[u8]>, headers: &[RecordHeader]) {
        let time = Timestamp::from_millisecond(record.timestamp.0).ok().filter(|_| record.timestamp.0 >= 0);
        let ((key, key_encoding), (value, value_encoding)) = (encoded(record.key), encoded(record.value));
        let headers = headers.iter().map(|&(name, value)| {
            let (value, value_encoding) = encoded(value);
            Header { key: String::from_utf8_lossy(name), value, value_encoding }
        });
        let line = Line {
            topic: self.topic,
            partition,
            offset: record.offset.0,
            timestamp: time.map(|time| format!("{time:.3}")),
            key,
            key_encoding,
            value,
            value_encoding,
            headers: headers.collect(),
        };
        serde_json::to_writer(&mut self.lines, &line).expect("writing to memory cannot fail");
    }
}

fn encoded(field: Option<&[u8]>) -> (Option<Cow<'_, str>>, &'static str) {
    match field.map(|bytes| str::from_utf8(bytes).map_err(|_| BASE64_STANDARD.encode(bytes))) {
        Some(Err(base64)) => (Some(base64.into()), "base64"),
        text => (text.and_then(Result::ok).map(Cow::from), "utf-8"),
    }
}

#[cfg(test)]
mod tests {
    use klamm_types::Offset;

    use super::*;

    const PLAIN: Style = Style { print_key: false, key_separator: None, print_offset: false };

    fn printed(format: Format, style: &Style, is_on_terminal: bool) -> Vec<u8> {
        let (key, value) = (Some(&b"k"[..]), Some(&b"\x1b\xff"[..]));
        let record = Record { offset: Offset(7), timestamp: klamm_types::Timestamp(1500), key, value };
        let mut printer = Printer::new("t", format, style, is_on_terminal, Some(1));
        printer.add(2, &record, &[(b"h", None)]);
        printer.add(2, &record, &[]);
        printer.lines
    }

    #[test]
    fn a_pipe_gets_the_bytes_and_a_terminal_nothing_that_steers_it() {
        assert_eq!(printed(Format::Text, &PLAIN, false), b"\x1b\xff\n");
        assert_eq!(printed(Format::Text, &PLAIN, true), "\\u{1b}\u{fffd}\n".as_bytes());
        let full = Style { key_separator: Some("=".to_owned()), print_offset: true, ..PLAIN };
        assert_eq!(printed(Format::Text, &full, false), b"2:7\tk=\x1b\xff\n");
    }

    #[test]
    fn json_loses_no_byte() {
        let expected = concat!(
            r#"{"topic":"t","partition":2,"offset":7,"timestamp":"1970-01-01T00:00:01.500Z","#,
            r#""key":"k","keyEncoding":"utf-8","value":"G/8=","valueEncoding":"base64","#,
            r#""headers":[{"key":"h","value":null,"valueEncoding":"utf-8"}]}"#,
            "\n"
        );
        assert_eq!(printed(Format::Json, &PLAIN, false), expected.as_bytes());
    }
}
