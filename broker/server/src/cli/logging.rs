//! A node's log, on standard error. In JSON every line is an object, those about a failed start or a panic included.

use std::io::{self, Write};

use tracing::dispatcher::{set_global_default, with_default};
use tracing::{Dispatch, Level, error, info};

use crate::config::LogFormat;

pub(super) fn start(format: LogFormat, level: Level) {
    set_global_default(logger(format, level)).expect("a process starts one node");
    if format == LogFormat::Json {
        std::panic::set_hook(Box::new(|panic| error!("{panic}")));
    }
}

/// For what is said before the node's own log has started.
pub(super) fn notice(format: LogFormat, text: &str) {
    match format {
        LogFormat::Text => drop(writeln!(io::stderr(), "{text}")),
        LogFormat::Json => with_default(&logger(format, Level::INFO), || info!("{text}")),
    }
}

/// Says why the program ends.
pub(super) fn failure(format: LogFormat, error: &anyhow::Error) {
    match format {
        LogFormat::Text => drop(writeln!(io::stderr(), "klamm-broker: {error:#}")),
        LogFormat::Json => with_default(&logger(format, Level::ERROR), || error!("{error:#}")),
    }
}

fn logger(format: LogFormat, level: Level) -> Dispatch {
    // A closed standard error must not stop the node, and reporting a failed write there would panic.
    let logger = tracing_subscriber::fmt().log_internal_errors(false).with_writer(io::stderr);
    let logger = logger.with_max_level(level).with_target(false);
    match format {
        LogFormat::Text => Dispatch::new(logger.finish()),
        LogFormat::Json => Dispatch::new(logger.json().flatten_event(true).finish()),
    }
}
