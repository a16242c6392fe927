//! Reads a history as JSON lines and prints the report as JSON.

use std::fs::File;
use std::io::{self, BufRead, BufReader};
use std::process::ExitCode;

use klamm_checker::{Event, check};

const USAGE: &str = "Usage: klamm-checker FILE (or - for standard input)\n\
    Exits with 0 if the history keeps every rule, 1 if it breaks one, and 2 if it cannot be read.";

fn main() -> ExitCode {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let history = match arguments.as_slice() {
        [path] if path == "-" => read(io::stdin().lock()),
        [path] if !path.starts_with('-') => {
            File::open(path).map_err(|error| format!("{path}: {error}")).and_then(|file| read(BufReader::new(file)))
        }
        _ => Err(USAGE.into()),
    };
    let report = match history {
        Ok(history) => check(&history),
        Err(why) => {
            eprintln!("{why}");
            return ExitCode::from(2);
        }
    };
    println!("{}", serde_json::to_string(&report).expect("a report has only strings and numbers"));
    report.violations.iter().for_each(|violation| eprintln!("{violation}"));
    ExitCode::from(u8::from(!report.violations.is_empty()))
}

fn read(input: impl BufRead) -> Result<Vec<Event>, String> {
    let parse = |line: io::Result<String>| Ok::<Event, io::Error>(serde_json::from_str(&line?)?);
    let numbered = (1..).zip(input.lines());
    numbered.map(|(number, line)| parse(line).map_err(|error| format!("line {number} is no event: {error}"))).collect()
}
