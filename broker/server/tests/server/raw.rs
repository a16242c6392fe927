//! A connection that sends exactly the version that a test asks for.

use std::io::{Read, Write};
use std::net::TcpStream;
use std::time::Duration;

use klamm_types::Uuid;
use klamm_wire::messages::create_topics::{CreatableTopic, CreateTopicsRequest};
use klamm_wire::messages::find_coordinator::FindCoordinatorRequest;
use klamm_wire::messages::list_groups::ListGroupsRequest;
use klamm_wire::{ErrorCode, Request, decode_response, encode_request};

use crate::node::eventually;

pub struct Raw(TcpStream);

impl Raw {
    pub fn new(stream: TcpStream) -> Raw {
        stream.set_read_timeout(Some(Duration::from_secs(60))).unwrap();
        Raw(stream)
    }

    pub fn call<R: Request>(&mut self, version: i16, request: R) -> R::Response {
        self.send(version, request);
        self.receive::<R>(version)
    }

    pub fn send<R: Request>(&mut self, version: i16, request: R) {
        self.0.write_all(&encode_request(0, "raw", version, &request)).unwrap();
    }

    pub fn receive<R: Request>(&mut self, version: i16) -> R::Response {
        let mut size = [0; 4];
        self.0.read_exact(&mut size).unwrap();
        let mut frame = vec![0; u32::from_be_bytes(size) as usize];
        self.0.read_exact(&mut frame).unwrap();
        decode_response::<R>(frame.into(), version).unwrap().1
    }

    /// It gets two partitions.
    pub fn create_topic(&mut self, name: &str) -> Uuid {
        let topic =
            CreatableTopic { name: name.into(), num_partitions: 2, replication_factor: 1, ..Default::default() };
        let request = CreateTopicsRequest { topics: vec![topic], ..Default::default() };
        let created = self.call(7, request).topics.remove(0);
        assert_eq!(created.error_code, ErrorCode::NONE);
        created.topic_id
    }

    pub fn wait_for_coordinators(&mut self) {
        eventually("the coordinators to load", || {
            let found = self.call(3, FindCoordinatorRequest::default()).error_code;
            let listed = self.call(0, ListGroupsRequest::default()).error_code;
            ([found, listed] == [ErrorCode::NONE; 2]).then_some(())
        });
    }
}
