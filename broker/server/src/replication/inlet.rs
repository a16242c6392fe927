//! The follower's end of a stream: what waits to go to one leader, for all partitions.

use bytes::{Bytes, BytesMut};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::message::{FromFollower, Session};

#[derive(Default)]
pub struct Inlet {
    /// `None` while there is no stream. Every partition starts a new session on the next one.
    frame: Mutex<Option<Frame>>,
    filled: Notify,
}

#[derive(Default)]
struct Frame {
    messages: BytesMut,
    is_due: bool,
}

impl Inlet {
    pub fn set_connected(&self, connected: bool) {
        *self.frame.lock() = connected.then(Frame::default);
    }

    pub fn send(&self, session: Session, message: FromFollower) {
        self.make_due(|messages| message.write(session, messages));
    }

    /// Makes [`Inlet::next_frame`] return even if it has nothing.
    pub fn ping(&self) {
        self.make_due(|_| {});
    }

    fn make_due(&self, add: impl FnOnce(&mut BytesMut)) {
        if let Some(frame) = &mut *self.frame.lock() {
            add(&mut frame.messages);
            if !std::mem::replace(&mut frame.is_due, true) {
                self.filled.notify_one();
            }
        }
    }

    pub async fn next_frame(&self) -> Bytes {
        loop {
            if let Some(frame) = self.frame.lock().as_mut().filter(|frame| frame.is_due) {
                frame.is_due = false;
                return frame.messages.split().freeze();
            }
            self.filled.notified().await;
        }
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use klamm_types::{PartitionId, TopicId, Uuid};

    use super::*;

    #[test]
    fn messages_share_a_frame_and_only_a_ping_sends_an_empty_one() {
        let (inlet, partition) = (Inlet::default(), PartitionId { topic: TopicId(Uuid(1)), index: 0 });
        inlet.set_connected(true);
        let mut waiting = Box::pin(inlet.next_frame());
        assert!(waiting.as_mut().now_or_never().is_none());
        (0..3).for_each(|number| inlet.send(Session { partition, number }, FromFollower::Withdraw));
        let mut frame = waiting.now_or_never().unwrap();
        assert_eq!([(); 3].map(|()| FromFollower::read(&mut frame).unwrap().0.number), [0, 1, 2]);
        assert_eq!(inlet.next_frame().now_or_never(), None);
        inlet.ping();
        assert_eq!(inlet.next_frame().now_or_never(), Some(Bytes::new()));
    }
}
