//! The ports and files of a local cluster.

use std::collections::BTreeMap;
use std::fs;
use std::net::{Ipv4Addr, SocketAddr, TcpListener};
use std::path::{Path, PathBuf};

use anyhow::{Context, bail, ensure};

use crate::config::{Config, format_properties};

const MOST_CONTROLLERS: u16 = 3;
const MOST_REPLICAS: u16 = 3;

pub(super) struct NodeLayout {
    pub id: u16,
    pub clients: SocketAddr,
    pub http: SocketAddr,
    pub properties: PathBuf,
    pub log: PathBuf,
}

/// Writes a properties file for each node. Clients' ports come first, then the controllers'.
pub(super) fn prepare(
    dir: &Path,
    count: u16,
    first_port: u16,
    overrides: &[(String, String)],
) -> anyhow::Result<Vec<NodeLayout>> {
    ensure!(dir.to_str().is_some_and(|text| !text.contains(',')), "--data must be UTF-8 and hold no comma");
    let existing = (1..).take_while(|id| dir.join(format!("node-{id}")).is_dir()).count();
    if existing != 0 && existing != usize::from(count) {
        bail!("{} holds a cluster of {existing}; pass --nodes {existing}, or another --data", dir.display());
    }

    let controllers = count.min(MOST_CONTROLLERS);
    let last_port = first_port.checked_add(count + controllers - 1).context("--port leaves too few ports above it")?;
    // Held until the end, so that none of them is handed out as a free port.
    let reserved = (first_port..=last_port).map(|port| {
        TcpListener::bind(loopback(port)).with_context(|| {
            format!("the cluster needs ports {first_port} to {last_port} (change --port), and cannot have {port}")
        })
    });
    let mut reserved = reserved.collect::<anyhow::Result<Vec<_>>>()?;
    let controller = |id: u16| loopback(first_port + count + (id - 1));
    let voters: Vec<String> = (1..=controllers).map(|id| format!("{id}@{}", controller(id))).collect();

    let mut nodes = Vec::new();
    for id in 1..=count {
        let free = TcpListener::bind(loopback(0)).context("cannot find a free port")?;
        let node = NodeLayout {
            id,
            clients: loopback(first_port + (id - 1)),
            http: free.local_addr()?,
            properties: dir.join(format!("node-{id}.properties")),
            log: dir.join(format!("node-{id}.log")),
        };
        reserved.push(free);
        let (roles, listeners) = if id <= controllers {
            ("broker,controller", format!("PLAINTEXT://{},CONTROLLER://{}", node.clients, controller(id)))
        } else {
            ("broker", format!("PLAINTEXT://{}", node.clients))
        };
        let own = [
            ("node.id", id.to_string()),
            ("process.roles", roles.to_owned()),
            ("listeners", listeners),
            ("controller.listener.names", "CONTROLLER".to_owned()),
            ("controller.quorum.voters", voters.join(",")),
            ("log.dirs", dir.join(format!("node-{id}")).display().to_string()),
            ("klamm.http.listener", node.http.to_string()),
        ];
        if let Some((name, _)) = overrides.iter().find(|(name, _)| own.iter().any(|(own, _)| own == name)) {
            bail!("{name}: `dev` sets this itself; use `start` to choose it");
        }
        let defaults = [
            ("default.replication.factor", count.min(MOST_REPLICAS).to_string()),
            ("group.initial.rebalance.delay.ms", "0".to_owned()),
        ];
        let named = own.into_iter().chain(defaults).map(|(name, value)| (name.to_owned(), value));
        write_properties(&node.properties, named.chain(overrides.iter().cloned()).collect(), id == 1)?;
        nodes.push(node);
    }
    Ok(nodes)
}

fn write_properties(path: &Path, properties: BTreeMap<String, String>, show_warnings: bool) -> anyhow::Result<()> {
    let (config, warnings) = Config::from_properties(properties)?;
    if show_warnings {
        warnings.iter().for_each(|warning| eprintln!("warning: {warning}"));
    }
    fs::write(path, format_properties(&config.properties)).with_context(|| format!("cannot write {}", path.display()))
}

fn loopback(port: u16) -> SocketAddr {
    (Ipv4Addr::LOCALHOST, port).into()
}
