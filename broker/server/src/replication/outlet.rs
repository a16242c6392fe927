//! The leader's end of a stream: what waits to go to one follower, for all partitions.

use std::collections::VecDeque;
use std::sync::Arc;

use bytes::{Bytes, BytesMut};
use klamm_log::Batch;
use klamm_types::NodeId;
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::message::{FromLeader, Session};
use crate::partitions::Partition;
use crate::queue::Queue;

/// Old batches are queued only below this, so that they never delay new ones by much.
const CATCH_UP_BELOW: usize = 512 << 10;
/// A frame takes no further message from here on. The follower holds all of it in memory before it can use any.
const FULL_FRAME: usize = 256 << 10;
/// Smaller payloads are copied: that is cheaper than another part to write, and frees their request's buffer.
const SHARE_FROM: usize = 4 << 10;
/// A shared payload keeps its whole request in memory, which a slow follower must not be able to prolong.
const SHARE_WHILE_BELOW: usize = 2 << 20;

pub struct Outlet {
    pub follower: NodeId,
    /// Beyond this, new batches are left in the log and read from there when the follower is ready for them.
    max_queued: usize,
    backlog: Mutex<Backlog>,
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
struct Backlog {
    /// The parts of each frame that is full.
    full: VecDeque<Vec<Bytes>>,
    full_size: usize,
    /// The frame that is being filled, but for `tail`.
    parts: Vec<Bytes>,
    parts_size: usize,
    /// Small pieces that follow `parts`.
    tail: BytesMut,
    is_pinged: bool,
}

impl Backlog {
    fn size(&self) -> usize {
        self.full_size + self.parts_size + self.tail.len()
    }

    fn is_due(&self) -> bool {
        self.is_pinged || self.size() > 0
    }

    fn begin_message(&mut self, session: Session, message: FromLeader, batch_bytes: usize) {
        if self.size() - self.full_size >= FULL_FRAME {
            self.close_frame();
        }
        message.write(session, batch_bytes, &mut self.tail);
    }

    fn put(&mut self, payload: &Bytes) {
        if payload.len() < SHARE_FROM || self.size() >= SHARE_WHILE_BELOW {
            return self.tail.extend_from_slice(payload);
        }
        self.parts_size += self.tail.len() + payload.len();
        self.parts.extend([self.tail.split().freeze(), payload.clone()]);
    }

    fn close_frame(&mut self) {
        (self.full_size, self.parts_size) = (self.size(), 0);
        self.parts.push(self.tail.split().freeze());
        self.full.push_back(std::mem::take(&mut self.parts));
    }

    fn take_due(&mut self) -> Option<Vec<Bytes>> {
        if !self.is_due() {
            return None;
        }
        if self.full.is_empty() {
            self.close_frame();
        }
        let parts = self.full.pop_front()?;
        self.full_size -= parts.iter().map(Bytes::len).sum::<usize>();
        self.is_pinged = false;
        Some(parts)
    }
}

impl Outlet {
    pub fn new(follower: NodeId, max_queued: usize) -> Outlet {
        Outlet {
            follower,
            max_queued,
            backlog: Mutex::default(),
            filled: Notify::new(),
            drained: Notify::new(),
            behind: Queue::default(),
            throttled: Queue::default(),
            outdated: Queue::default(),
            copying: tokio::sync::Mutex::default(),
        }
    }

    fn change<T>(&self, change: impl FnOnce(&mut Backlog) -> T) -> T {
        let mut backlog = self.backlog.lock();
        let was_due = backlog.is_due();
        let outcome = change(&mut backlog);
        if !was_due && backlog.is_due() {
            drop(backlog);
            self.filled.notify_one();
        }
        outcome
    }

    /// Queues a message and the batches that belong to it, as they were read from the log.
    pub fn send(&self, session: Session, message: FromLeader, stored: &Bytes) {
        self.change(|backlog| {
            backlog.begin_message(session, message, stored.len());
            backlog.put(stored);
        });
    }

    /// Queues batches that were just appended, unless the follower is too slow for that.
    pub fn offer(&self, session: Session, message: FromLeader, batches: &[Batch]) -> bool {
        let size = batches.iter().map(Batch::size).sum();
        self.change(|backlog| {
            if backlog.size() + size > self.max_queued {
                return false;
            }
            backlog.begin_message(session, message, size);
            for (header, body) in batches.iter().map(Batch::parts) {
                backlog.tail.extend_from_slice(header);
                backlog.put(body);
            }
            true
        })
    }

    /// Makes [`Outlet::next_frame`] return even if it has nothing.
    pub fn ping(&self) {
        self.change(|backlog| backlog.is_pinged = true);
    }

    pub async fn next_frame(&self) -> Vec<Bytes> {
        loop {
            if let Some(parts) = self.backlog.lock().take_due() {
                self.drained.notify_waiters();
                return parts;
            }
            self.filled.notified().await;
        }
    }

    pub fn has_room_to_catch_up(&self) -> bool {
        self.backlog.lock().size() < CATCH_UP_BELOW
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

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use klamm_types::{PartitionId, Timestamp, TopicId, Uuid};

    use super::*;

    const PARTITION: PartitionId = PartitionId { topic: TopicId(Uuid(1)), index: 0 };

    fn offer(outlet: &Outlet, number: u64, size: usize) -> bool {
        let batch = Batch::build(Timestamp(0), [(None, Some(&vec![0; size][..]))]);
        outlet.offer(Session { partition: PARTITION, number }, FromLeader::Copy, &[batch])
    }

    /// The session numbers in each frame that is due.
    fn frames(outlet: &Outlet) -> Vec<Vec<u64>> {
        let numbers = |parts: Vec<Bytes>| {
            let mut frame = Bytes::from(parts.concat());
            std::iter::from_fn(|| (!frame.is_empty()).then(|| FromLeader::read(&mut frame).unwrap().0.number)).collect()
        };
        std::iter::from_fn(|| outlet.next_frame().now_or_never()).map(numbers).collect()
    }

    #[test]
    fn messages_share_a_frame_and_only_a_ping_sends_an_empty_one() {
        let outlet = Outlet::new(NodeId(2), 1 << 20);
        let mut waiting = Box::pin(outlet.next_frame());
        assert!(waiting.as_mut().now_or_never().is_none());
        (0..3).for_each(|number| assert!(offer(&outlet, number, 10)));
        assert!(waiting.now_or_never().is_some());
        assert!(frames(&outlet).is_empty());
        outlet.ping();
        assert_eq!(frames(&outlet), [Vec::<u64>::new()]);
    }

    #[test]
    fn a_backlog_is_bounded_and_leaves_in_frames_of_bounded_size() {
        let outlet = Outlet::new(NodeId(2), FULL_FRAME * 3);
        assert_eq!((0..10).filter(|&number| offer(&outlet, number, FULL_FRAME / 2)).count(), 5);
        assert_eq!(frames(&outlet), [vec![0, 1], vec![2, 3], vec![4]]);
        assert!(!offer(&outlet, 5, FULL_FRAME * 3), "it is read from the log instead");
    }
}
