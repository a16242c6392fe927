//! Prometheus's text format, handed on in pieces so that no page is ever in memory as a whole.

use std::fmt::{self, Display, Write};

use crate::config::MetricNames;

pub(super) const CONTENT_TYPE: &str = "text/plain; version=0.0.4; charset=utf-8";
const PIECE_BYTES: usize = 64 << 10;

pub(super) type Labels<'a> = [(&'a str, &'a dyn Display)];

pub(super) struct Page {
    text: String,
    names: MetricNames,
    sink: Box<dyn FnMut(String)>,
}

/// The samples of one metric, which the format wants in one run.
pub(super) struct Family<'a> {
    page: &'a mut Page,
    name: &'a str,
}

impl Page {
    pub fn new(names: MetricNames, sink: impl FnMut(String) + 'static) -> Page {
        Page { text: String::new(), names, sink: Box::new(sink) }
    }

    /// Chooses between what Strimzi's JMX rules and its metrics reporter have.
    pub fn either<T>(&self, jmx: T, reporter: T) -> T {
        match self.names {
            MetricNames::Jmx => jmx,
            MetricNames::Reporter => reporter,
        }
    }

    pub fn gauge<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        self.family(name, "gauge", help)
    }

    pub fn counter<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        // Some parsers would add the suffix to a counter that lacks it.
        self.family(name, if name.ends_with("_total") { "counter" } else { "untyped" }, help)
    }

    pub fn histogram<'a>(&'a mut self, name: &'a str, help: &str) -> Family<'a> {
        self.family(name, "histogram", help)
    }

    pub fn finish(mut self) {
        (self.sink)(self.text);
    }

    fn family<'a>(&'a mut self, name: &'a str, kind: &str, help: &str) -> Family<'a> {
        let _ = writeln!(self.text, "# HELP {name} {help}\n# TYPE {name} {kind}");
        Family { page: self, name }
    }
}

impl Family<'_> {
    pub fn value(&mut self, value: impl Display) {
        self.sample(&[], value);
    }

    pub fn sample(&mut self, labels: &Labels, value: impl Display) {
        self.part("", labels, value);
    }

    pub fn of_partition(&mut self, topic: &str, index: i32, value: impl Display) {
        self.sample(&[("topic", &topic), ("partition", &index)], value);
    }

    /// A sample whose name has a suffix, as those of a histogram do.
    pub fn part(&mut self, suffix: &str, labels: &Labels, value: impl Display) {
        let text = &mut self.page.text;
        text.extend([self.name, suffix]);
        for (index, (label, content)) in labels.iter().enumerate() {
            text.extend([if index == 0 { "{" } else { "," }, label, "=\""]);
            let _ = write!(Escaped(text), "{content}");
            text.push('"');
        }
        let _ = writeln!(text, "{} {value}", if labels.is_empty() { "" } else { "}" });
        if text.len() >= PIECE_BYTES {
            (self.page.sink)(std::mem::take(text));
        }
    }
}

struct Escaped<'a>(&'a mut String);

impl Write for Escaped<'_> {
    fn write_str(&mut self, text: &str) -> fmt::Result {
        for character in text.chars() {
            match character {
                '\\' | '"' => self.0.extend(['\\', character]),
                '\n' => self.0.push_str(r"\n"),
                _ => self.0.push(character),
            }
        }
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use std::sync::mpsc::channel;

    use super::*;

    fn pieces(write: impl FnOnce(&mut Family)) -> Vec<String> {
        let (sender, pieces) = channel();
        let mut page = Page::new(MetricNames::Jmx, move |piece| sender.send(piece).unwrap());
        write(&mut page.gauge("size", "How large."));
        page.finish();
        pieces.into_iter().collect()
    }

    #[test]
    fn label_values_are_escaped() {
        let written = pieces(|family| {
            family.value(1);
            family.sample(&[("rack", &"a\"b\\c\nd"), ("partition", &7)], 2);
        });
        let expected = "# HELP size How large.\n# TYPE size gauge\nsize 1\n".to_owned()
            + r#"size{rack="a\"b\\c\nd",partition="7"} 2"#;
        assert_eq!(written, [expected + "\n"]);
    }

    #[test]
    fn a_long_page_leaves_in_small_pieces() {
        let written = pieces(|family| (0..10_000).for_each(|index| family.of_partition("orders", index, 1)));
        assert!(written.iter().all(|piece| piece.len() < PIECE_BYTES + 100));
        assert_eq!(written.concat().lines().count(), 10_002);
    }
}
