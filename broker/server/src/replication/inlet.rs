//! The follower's end of a stream: what waits to go to one leader, for all partitions.

use bytes::{Bytes, BytesMut};
use parking_lot::Mutex;
use tokio::sync::Notify;

use super::message::{FromFollower, Session};

#[derive(Default)]
pub struct Inlet {
    /// `None` while there is no stream. Every partition starts a new session on the next one.
    frame: Mutex<Option<BytesMut>>,
    filled: Notify,
}

impl Inlet {
    pub fn set_connected(&self, connected: bool) {
        *self.frame.lock() = connected.then(BytesMut::new);
    }

    pub fn send(&self, session: Session, message: FromFollower) {
        if let Some(frame) = &mut *self.frame.lock() {
            message.write(session, frame);
            self.filled.notify_one();
        }
    }

    /// Makes [`Inlet::next_frame`] return even if it has nothing.
    pub fn ping(&self) {
        self.filled.notify_one();
    }

    pub async fn next_frame(&self) -> Bytes {
        self.filled.notified().await;
        self.frame.lock().as_mut().map_or_else(Bytes::new, |frame| frame.split().freeze())
    }
}
