//! With `KLAMM_TRACE=info` or `debug`, prints every node's log and every fault, under the simulated time.

use std::cell::Cell;
use std::fmt;
use std::sync::Once;

use tokio::time::Instant;
use tracing::Level;
use tracing_subscriber::fmt::format::Writer;

use super::{MachineId, Millis, host_name};

thread_local! {
    static RUNNING: Cell<Option<(MachineId, (Instant, Millis))>> = const { Cell::new(None) };
}

pub(super) fn enter(machine: MachineId, anchor: (Instant, Millis)) {
    RUNNING.set(Some((machine, anchor)));
}

pub(super) fn install() {
    static SUBSCRIBER: Once = Once::new();
    SUBSCRIBER.call_once(|| {
        let Ok(level) = std::env::var("KLAMM_TRACE") else { return };
        let level: Level = level.parse().expect("KLAMM_TRACE is a log level, such as info or debug");
        let timer: fn(&mut Writer) -> fmt::Result = stamp;
        tracing_subscriber::fmt().with_max_level(level).with_target(false).with_timer(timer).init();
    });
}

fn stamp(out: &mut Writer) -> fmt::Result {
    let Some((machine, (instant, then))) = RUNNING.get() else { return Ok(()) };
    let now = then + instant.elapsed().as_millis() as Millis;
    write!(out, "{:3}.{:03} {}", now / 1000, now % 1000, host_name(machine))
}
