//! One node of a local cluster, as a child process.

use std::fmt;
use std::fs::{self, File};
use std::io;
use std::net::SocketAddr;
use std::process::{ExitStatus, Stdio};
use std::time::Duration;

use anyhow::{Context, bail};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;
use tokio::process::{Child, ChildStdin, Command};

use super::layout::NodeLayout;

const POLL_INTERVAL: Duration = Duration::from_millis(25);
const TAIL_LINES: usize = 10;

pub(super) struct NodeProcess<'a> {
    pub layout: &'a NodeLayout,
    child: Child,
    /// The node stops when this closes, which the kernel sees to however this process ends.
    lifeline: Option<ChildStdin>,
}

impl<'a> NodeProcess<'a> {
    pub fn start(layout: &'a NodeLayout) -> anyhow::Result<NodeProcess<'a>> {
        let log = File::options().create(true).append(true).open(&layout.log);
        let log = log.with_context(|| format!("cannot write {}", layout.log.display()))?;
        let mut command = Command::new(std::env::current_exe()?);
        command.args(["start", "--stop-when-stdin-closes", "--config"]).arg(&layout.properties);
        command.stdin(Stdio::piped()).stdout(log.try_clone()?).stderr(log).kill_on_drop(true);
        // In a group of its own, so that Ctrl-C reaches a node once, through its parent.
        let mut child = command.process_group(0).spawn().with_context(|| format!("cannot start node {}", layout.id))?;
        Ok(NodeProcess { layout, lifeline: child.stdin.take(), child })
    }

    pub async fn become_ready(&mut self) -> anyhow::Result<()> {
        while !is_ready(self.layout.http).await.unwrap_or(false) {
            if let Some(status) = self.child.try_wait()? {
                bail!("node {} did not start ({status}):\n{}", self.layout.id, self.log_tail());
            }
            tokio::time::sleep(POLL_INTERVAL).await;
        }
        Ok(())
    }

    pub fn ask_to_stop(&mut self) {
        self.lifeline = None;
    }

    pub async fn wait(&mut self) -> io::Result<ExitStatus> {
        self.child.wait().await
    }

    pub async fn kill(&mut self) -> io::Result<()> {
        if self.child.try_wait()?.is_none() { self.child.kill().await } else { Ok(()) }
    }

    pub fn log_tail(&self) -> String {
        let log = fs::read_to_string(&self.layout.log).unwrap_or_default();
        let lines: Vec<&str> = log.lines().collect();
        lines[lines.len().saturating_sub(TAIL_LINES)..].join("\n")
    }
}

impl fmt::Display for NodeProcess<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let NodeLayout { id, clients, http, .. } = self.layout;
        write!(f, "node {id}  {clients}  http://{http}/metrics  pid {}", self.child.id().unwrap_or_default())
    }
}

async fn is_ready(http: SocketAddr) -> io::Result<bool> {
    let mut stream = TcpStream::connect(http).await?;
    stream.write_all(b"GET /readyz HTTP/1.0\r\n\r\n").await?;
    let mut response = String::new();
    stream.read_to_string(&mut response).await?;
    Ok(response.split(' ').nth(1) == Some("200"))
}
