//! The operator's log, on standard error. In JSON every line is an object, the last words of a failure included.

use std::io;

use tracing::{Level, error};

#[derive(Clone, Copy, Debug, PartialEq, Eq, clap::ValueEnum)]
pub enum LogFormat {
    Text,
    Json,
}

pub fn start(format: LogFormat, level: Level) {
    let logger = tracing_subscriber::fmt().with_writer(io::stderr).with_max_level(level).with_target(false);
    match format {
        LogFormat::Text => logger.init(),
        LogFormat::Json => {
            logger.json().flatten_event(true).with_current_span(false).with_span_list(false).init();
            std::panic::set_hook(Box::new(|panic| error!("{panic}")));
        }
    }
}
