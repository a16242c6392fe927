//! Holds a node back while its properties file is meant for another machine.
//!
//! A node that moves with its file would otherwise register the rack and the addresses of the place that it left.

use std::collections::BTreeMap;
use std::time::Duration;

use anyhow::Context;
use klamm_logging::LogFormat;
use klamm_types::Address;
use tokio::runtime::Builder;

use crate::http;
use crate::process::stop_signal;

const PROPERTY: &str = "klamm.config.machine";
const READ_EVERY: Duration = Duration::from_millis(100);

type Properties = BTreeMap<String, String>;

/// Reads the properties until they are for this machine or for any. `None` if the process is told to stop first.
pub(super) fn properties_for(
    machine: &str,
    first: Properties,
    read: impl Fn() -> anyhow::Result<Properties>,
    log_format: LogFormat,
) -> anyhow::Result<Option<Properties>> {
    let fit =
        |properties: &Properties| properties.get(PROPERTY).is_none_or(|meant| meant.is_empty() || meant == machine);
    if fit(&first) {
        return Ok(Some(first));
    }
    let reason = format!("waiting for the configuration of machine {machine}: {PROPERTY} is {}", first[PROPERTY]);
    Builder::new_current_thread().enable_all().build()?.block_on(async {
        let mut stop = std::pin::pin!(stop_signal()?);
        // An address that does not parse is reported with the rest of the configuration.
        if let Some(address) = first.get("klamm.http.listener").and_then(|text| text.parse::<Address>().ok()) {
            let server = http::serve_waiting(&address, reason.clone()).await;
            tokio::spawn(server.with_context(|| format!("klamm.http.listener: cannot listen on {address}"))?);
        }
        klamm_logging::notice(log_format, &reason);
        loop {
            if tokio::time::timeout(READ_EVERY, &mut stop).await.is_ok() {
                return Ok(None);
            }
            // A file that is being replaced may be missing or empty for a moment.
            if let Some(properties) = read().ok().filter(|properties| !properties.is_empty() && fit(properties)) {
                return Ok(Some(properties));
            }
        }
    })
}
