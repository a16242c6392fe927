//! The memory limit of the container that this process runs in.

use std::path::Path;

/// Version 1 says "no limit" with a number close to the largest.
const UNLIMITED_FROM: usize = 1 << 60;

/// The lowest limit on the process's group and those above it. A container that is told its group's full path may
/// yet see that group as the root, which is among those.
pub fn memory_limit(read: impl Fn(&Path) -> Option<String>) -> Option<usize> {
    let memberships = read("/proc/self/cgroup".as_ref())?;
    let limit_in = |line: &str| {
        let (controllers, group) = line.split_once(':')?.1.split_once(":/")?;
        let (mount, file) = match controllers {
            "" => ("/sys/fs/cgroup", "memory.max"),
            _ if controllers.split(',').any(|it| it == "memory") => ("/sys/fs/cgroup/memory", "memory.limit_in_bytes"),
            _ => return None,
        };
        let limit_of = |group| read(&Path::new(mount).join(group).join(file))?.trim().parse().ok();
        Path::new(group).ancestors().filter_map(limit_of).min()
    };
    memberships.lines().filter_map(limit_in).min().filter(|&limit| limit < UNLIMITED_FROM)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn limit(memberships: &str, files: &[(&str, &str)]) -> Option<usize> {
        memory_limit(|path| match path.strip_prefix("/sys/fs/cgroup") {
            Ok(name) => files.iter().find(|file| Path::new(file.0) == name).map(|file| format!("{}\n", file.1)),
            Err(_) => Some(memberships.to_owned()),
        })
    }

    #[test]
    fn the_lowest_limit_above_the_process_holds() {
        assert_eq!(limit("0::/\n", &[("memory.max", "1000")]), Some(1000));
        let nested = [("pod/memory.max", "500"), ("pod/kafka/memory.max", "max"), ("other/memory.max", "1")];
        assert_eq!(limit("0::/pod/kafka\n", &nested), Some(500));
        let version_1 = "5:cpu,cpuacct:/other\n4:memory:/pod/kafka\n0::/\n";
        assert_eq!(limit(version_1, &[("memory/pod/kafka/memory.limit_in_bytes", "700")]), Some(700));
        assert_eq!(limit(version_1, &[("memory/memory.limit_in_bytes", "800")]), Some(800));
    }

    #[test]
    fn no_limit_is_none_in_either_version() {
        assert_eq!(limit("0::/\n", &[("memory.max", "max")]), None);
        assert_eq!(limit("4:memory:/\n", &[("memory/memory.limit_in_bytes", "9223372036854771712")]), None);
        assert_eq!(limit("nonsense", &[]), None);
    }
}
