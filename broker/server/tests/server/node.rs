//! A cluster of one, in a process of its own.

use std::fs;
use std::net::{TcpListener, TcpStream};
use std::process::{Child, Command};
use std::thread;
use std::time::Duration;

use klamm_types::Address;
use klamm_wire::messages::metadata::MetadataRequest;
use tempfile::TempDir;

use crate::raw::Raw;

pub const CLUSTER_ID: &str = "S2xhbW1UZXN0Q2x1c3Rlcg";

pub struct Node {
    pub address: Address,
    directory: TempDir,
    process: Child,
}

impl Node {
    /// `properties` are further lines for its `server.properties`.
    pub fn start(properties: &str) -> Node {
        Node::start_with_listener(None, properties)
    }

    pub fn start_with_listener(second: Option<String>, properties: &str) -> Node {
        let directory = TempDir::new().unwrap();
        let address = unused_address();
        let second = second.map(|listener| format!(",{listener}")).unwrap_or_default();
        let data = directory.path().join("data");
        let properties = format!(
            "node.id=1\ncluster.id={CLUSTER_ID}\nlisteners=PLAINTEXT://{address}{second}\nlog.dirs={}\n\
             broker.session.timeout.ms=60000\noffsets.topic.num.partitions=2\ngroup.initial.rebalance.delay.ms=0\n\
             {properties}",
            data.display()
        );
        fs::write(directory.path().join("server.properties"), properties).unwrap();
        let mut node = Node { address, process: spawn(&directory), directory };
        node.wait_until_serving();
        node
    }

    pub fn connect(&self) -> Raw {
        Raw::new(TcpStream::connect(self.address.to_string()).unwrap())
    }

    pub fn kill(&mut self) {
        self.process.kill().unwrap();
        self.process.wait().unwrap();
    }

    pub fn kill_and_restart(&mut self) {
        self.kill();
        self.process = spawn(&self.directory);
        self.wait_until_serving();
    }

    pub fn log(&self) -> String {
        fs::read_to_string(self.directory.path().join("log")).unwrap()
    }

    fn wait_until_serving(&mut self) {
        eventually("the node to serve", || {
            assert_eq!(self.process.try_wait().unwrap(), None, "the node ended");
            let mut client = Raw::new(TcpStream::connect(self.address.to_string()).ok()?);
            client.call(12, MetadataRequest::default()).brokers.pop()
        });
    }
}

impl Drop for Node {
    fn drop(&mut self) {
        self.kill();
        if thread::panicking() {
            eprintln!("The node's log:\n{}", self.log());
        }
    }
}

fn spawn(directory: &TempDir) -> Child {
    let log = fs::File::options().create(true).append(true).open(directory.path().join("log")).unwrap();
    let mut command = Command::new(env!("CARGO_BIN_EXE_klamm-broker"));
    command.args(["start", "--config"]).arg(directory.path().join("server.properties"));
    command.stdout(log.try_clone().unwrap()).stderr(log).spawn().unwrap()
}

pub fn unused_address() -> Address {
    let port = TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port();
    Address { host: "127.0.0.1".to_owned(), port }
}

/// Only a failing test waits the whole minute.
pub fn eventually<T>(what: &str, mut probe: impl FnMut() -> Option<T>) -> T {
    for _ in 0..3000 {
        if let Some(found) = probe() {
            return found;
        }
        thread::sleep(Duration::from_millis(20));
    }
    panic!("waited a minute for {what}");
}
