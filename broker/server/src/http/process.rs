//! What the process uses, from Linux's `/proc`. Where that is missing, so are these metrics.

use std::fs;

use rustix::process::{Resource, getrlimit};

use super::exposition::Page;

/// Linux reports CPU time in hundredths of a second, whatever its own tick.
const TICKS_PER_SECOND: f64 = 100.0;

pub(super) fn write(page: &mut Page) {
    page.gauge("klamm_build_info", "The broker's version.").sample(&[("version", &env!("CARGO_PKG_VERSION"))], 1);
    if let Some(seconds) = cpu_seconds() {
        page.counter("process_cpu_seconds_total", "User and system CPU time.").value(seconds);
    }
    if let Some(kib) = field("/proc/self/status", "VmRSS:") {
        page.gauge("process_resident_memory_bytes", "Resident memory.").value(kib * 1024);
    }
    if let Ok(descriptors) = fs::read_dir("/proc/self/fd") {
        page.gauge("process_open_fds", "Open files and sockets.").value(descriptors.count());
    }
    if let Some(limit) = getrlimit(Resource::Nofile).current {
        page.gauge("process_max_fds", "The limit on open files and sockets.").value(limit);
    }
    if let Some(bytes) = field("/proc/self/io", "read_bytes:") {
        page.counter("kafka_server_kafkaserver_linux_disk_read_bytes", "Bytes read from devices, not the page cache.")
            .value(bytes);
    }
    if let Some(bytes) = field("/proc/self/io", "write_bytes:") {
        page.counter(
            "kafka_server_kafkaserver_linux_disk_write_bytes",
            "Bytes written, or due to be written, to devices.",
        )
        .value(bytes);
    }
}

fn field(file: &str, name: &str) -> Option<u64> {
    let text = fs::read_to_string(file).ok()?;
    text.lines().find_map(|line| line.strip_prefix(name))?.split_whitespace().next()?.parse().ok()
}

fn cpu_seconds() -> Option<f64> {
    let stat = fs::read_to_string("/proc/self/stat").ok()?;
    // The program's name may hold spaces. User and system time are the 12th and 13th fields after it.
    let times = stat.rsplit_once(')')?.1.split_whitespace().skip(11).take(2);
    Some(times.map(|ticks| ticks.parse::<f64>().ok()).sum::<Option<f64>>()? / TICKS_PER_SECOND)
}
