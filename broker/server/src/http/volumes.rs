//! How full the node's disks are. The kubelet reports that only for some kinds of volume.

use std::collections::BTreeSet;

use super::exposition::Page;
use crate::config::Config;

pub(super) fn write(page: &mut Page, config: &Config) {
    let logs = config.log_dirs.iter().filter(|_| config.roles.broker);
    let paths: BTreeSet<_> = logs.chain([&config.metadata_dir]).collect();
    let found: Vec<_> = paths.into_iter().filter_map(|path| Some((path, rustix::fs::statvfs(path).ok()?))).collect();
    let mut family = page.gauge("klamm_volume_size_bytes", "The size of the file system that a directory is on.");
    found.iter().for_each(|(path, it)| family.sample(&[("path", &path.display())], it.f_blocks * it.f_frsize));
    let mut family = page.gauge("klamm_volume_available_bytes", "What is left of it.");
    found.iter().for_each(|(path, it)| family.sample(&[("path", &path.display())], it.f_bavail * it.f_frsize));
}
