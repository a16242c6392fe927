//! A program's log, on standard error. Each event is one line, whatever text from users it holds.

use std::io::{self, Write};

use tracing::dispatcher::{set_global_default, with_default};
use tracing::{Dispatch, Level, error, info};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start(format: LogFormat, level: Level) {
    set_global_default(logger(format, level, io::stderr)).expect("a process has one log");
    if format == LogFormat::Json {
        std::panic::set_hook(Box::new(|panic| error!("{panic}")));
    }
}

/// For what is said before the log has started.
pub fn notice(format: LogFormat, text: &str) {
    match format {
        LogFormat::Text => drop(writeln!(io::stderr(), "{text}")),
        LogFormat::Json => with_default(&logger(format, Level::INFO, io::stderr), || info!("{text}")),
    }
}

/// Says why `program` ends, whether or not its log has started.
pub fn failure(format: LogFormat, program: &str, text: &str) {
    match format {
        LogFormat::Text => drop(writeln!(io::stderr(), "{program}: {text}")),
        LogFormat::Json => with_default(&logger(format, Level::ERROR, io::stderr), || error!("{text}")),
    }
}

fn logger<W: Write>(format: LogFormat, level: Level, output: impl Fn() -> W + Send + Sync + 'static) -> Dispatch {
    // A closed standard error must not stop the program, and reporting a failed write there would panic.
    let logger = tracing_subscriber::fmt().log_internal_errors(false).with_max_level(level).with_target(false);
    match format {
        LogFormat::Text => Dispatch::new(logger.with_writer(move || OneLine(output())).finish()),
        LogFormat::Json => {
            let logger = logger.json().flatten_event(true).with_current_span(false).with_span_list(false);
            Dispatch::new(logger.with_writer(output).finish())
        }
    }
}

/// Takes a whole event in each write. A line break in a name would forge another, and an escape reach a terminal.
struct OneLine<W>(W);

impl<W: Write> Write for OneLine<W> {
    fn write(&mut self, event: &[u8]) -> io::Result<usize> {
        let mut line = String::with_capacity(event.len());
        for c in String::from_utf8_lossy(event.strip_suffix(b"\n").unwrap_or(event)).chars() {
            if c.is_control() || matches!(c, '\u{2028}' | '\u{2029}') {
                line.extend(c.escape_default());
            } else {
                line.push(c);
            }
        }
        line.push('\n');
        self.0.write_all(line.as_bytes()).map(|()| event.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.0.flush()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn logged(format: LogFormat) -> String {
        let (reader, writer) = io::pipe().unwrap();
        let name = "a\r\nERROR forged\u{2028}\x07é";
        with_default(&logger(format, Level::INFO, move || writer.try_clone().unwrap()), || info!(%name, "met {name}"));
        io::read_to_string(reader).unwrap()
    }

    #[test]
    fn no_message_or_field_starts_a_line_of_its_own() {
        let text = logged(LogFormat::Text);
        assert!(text.ends_with(concat!(r"name=a\r\nERROR forged\u{2028}\u{7}é", "\n")), "{text}");
        for log in [text, logged(LogFormat::Json)] {
            assert_eq!(log.matches(char::is_control).collect::<String>(), "\n", "{log}");
        }
    }
}
