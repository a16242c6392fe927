//! Results go to standard output, and all else to standard error.

mod progress;
mod table;

use std::io::{self, Write};

use clap::ValueEnum;
use serde::Serialize;

pub use progress::Progress;
pub use table::{Table, age, list, or_dash};

use crate::failure::Failure;

/// Of every JSON document. Within a version, fields are only added.
const API_VERSION: &str = "cli.klamm.io/v1";

#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, ValueEnum)]
pub enum Format {
    #[default]
    Text,
    Json,
}

pub fn document(kind: &str, body: &impl Serialize) -> String {
    #[derive(Serialize)]
    #[serde(rename_all = "camelCase")]
    struct Document<'a, T> {
        api_version: &'a str,
        kind: &'a str,
        #[serde(flatten)]
        body: &'a T,
    }
    let document = Document { api_version: API_VERSION, kind, body };
    serde_json::to_string_pretty(&document).expect("every key is a string") + "\n"
}

/// Ends the process, with success, if the reader has seen enough and closed the pipe.
pub fn to_stdout(bytes: &[u8]) -> Result<(), Failure> {
    let mut stdout = io::stdout().lock();
    match stdout.write_all(bytes).and_then(|()| stdout.flush()) {
        Err(error) if error.kind() == io::ErrorKind::BrokenPipe => std::process::exit(0),
        written => written.map_err(|error| Failure::Final(format!("cannot write the output: {error}"))),
    }
}

/// Unlike `eprintln!`, it survives a closed pipe.
pub fn to_stderr(line: &str) {
    let _ = writeln!(io::stderr(), "{}", printable(line));
}

/// Any client chooses its group's name and its records, and must not steer the terminal with them.
pub fn printable(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for c in text.chars() {
        if c.is_control() && c != '\t' { shown.extend(c.escape_default()) } else { shown.push(c) }
    }
    shown
}
