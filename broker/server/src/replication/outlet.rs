//! The leader's end of a stream: what waits to go to one follower, for all partitions.

use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use klamm_log::Batch;
use klamm_types::NodeId;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::message::{FromLeader, Session};
use crate::partitions::Partition;
use crate::queue::Queue;

/// Beyond this, new batches are left in the log and read from there when the follower is ready for them.
const MAX_QUEUED: usize = 8 << 20;
/// Old batches are queued only below this, so that they never delay new ones by much.
const CATCH_UP_BELOW: usize = 512 << 10;
/// Smaller payloads are copied: that is cheaper than another part to write, and frees their request's buffer.
const SHARE_FROM: usize = 4 << 10;
/// A shared payload keeps its whole request in memory, which a slow follower must not be able to prolong.
const SHARE_WHILE_BELOW: usize = 2 << 20;

pub struct Outlet {
    pub follower: NodeId,
    frame: Mutex<Frame>,
    filled: Notify,
    drained: Notify,
    /// Partitions in which the follower needs batches from the log.
    pub behind: Queue<Arc<Partition>>,
    /// Those of them that a replication throttle applies to.
    pub throttled: Queue<Arc<Partition>>,
    /// Partitions whose marks have moved since the follower last heard of them.
    pub outdated: Queue<Arc<Partition>>,
    /// Held while a copy is read for a repair.
    pub copying: tokio::sync::Mutex<()>,
}

#[derive(Default)]
struct Frame {
    parts: Vec<Bytes>,
    parts_size: usize,
    /// Small pieces that follow `parts`.
    tail: BytesMut,
}

impl Frame {
    fn size(&self) -> usize {
        self.parts_size + self.tail.len()
    }

    fn put(&mut self, payload: &Bytes) {
        if payload.len() < SHARE_FROM || self.size() >= SHARE_WHILE_BELOW {
            return self.tail.extend_from_slice(payload);
        }
        self.parts_size += self.tail.len() + payload.len();
        self.parts.extend([self.tail.split().freeze(), payload.clone()]);
    }
}

impl Outlet {
    pub fn new(follower: NodeId) -> Outlet {
        Outlet {
            follower,
            frame: Mutex::default(),
            filled: Notify::new(),
            drained: Notify::new(),
            behind: Queue::default(),
            throttled: Queue::default(),
            outdated: Queue::default(),
            copying: tokio::sync::Mutex::default(),
        }
    }

    /// Queues a message and the batches that belong to it, as they were read from the log.
    pub fn send(&self, session: Session, message: FromLeader, stored: &Bytes) {
        let mut frame = self.frame.lock();
        message.write(session, stored.len(), &mut frame.tail);
        frame.put(stored);
        self.filled.notify_one();
    }

    /// Queues batches that were just appended, unless the follower is too slow for that.
    pub fn offer(&self, session: Session, message: FromLeader, batches: &[Batch]) -> bool {
        let mut frame = self.frame.lock();
        if frame.size() >= MAX_QUEUED {
            return false;
        }
        message.write(session, batches.iter().map(Batch::size).sum(), &mut frame.tail);
        for batch in batches {
            let (header, body) = batch.parts();
            frame.tail.extend_from_slice(header);
            frame.put(body);
        }
        self.filled.notify_one();
        true
    }

    /// Makes [`Outlet::next_frame`] return even if it has nothing.
    pub fn ping(&self) {
        self.filled.notify_one();
    }

    pub async fn next_frame(&self) -> Vec<Bytes> {
        self.filled.notified().await;
        let mut frame = self.frame.lock();
        let mut parts = std::mem::take(&mut frame.parts);
        parts.push(frame.tail.split().freeze());
        frame.parts_size = 0;
        self.drained.notify_waiters();
        parts
    }

    pub fn has_room_to_catch_up(&self) -> bool {
        self.frame.lock().size() < CATCH_UP_BELOW
    }

    pub async fn room_to_catch_up(&self) {
        loop {
            let drained = self.drained.notified();
            if self.has_room_to_catch_up() {
                return;
            }
            drained.await;
        }
    }
}
