//! An open link, over which both sides send frames.

use std::future::poll_fn;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use bytes::{Buf, BufMut, Bytes};
use klamm_types::NodeId;
use parking_lot::Mutex;
use tokio::time::timeout;

use super::Hello;
use crate::env::Stream;
use crate::net::buffers::BufferPool;
use crate::net::frames::FrameReader;
use crate::net::output::{Output, Part};

const MAX_FRAME: usize = 1 << 30;

pub struct Link {
    pub peer: NodeId,
    pub reader: LinkReader,
    pub writer: LinkWriter,
}

type SharedStream = Arc<Mutex<Box<dyn Stream>>>;

pub struct LinkReader {
    stream: SharedStream,
    frames: FrameReader,
}

pub struct LinkWriter {
    stream: SharedStream,
    output: Output,
}

impl LinkReader {
    /// Gives up only when nothing at all arrives for this long: a large cluster's snapshot may take longer.
    pub async fn next_unless_silent(&mut self, patience: Duration) -> io::Result<Bytes> {
        loop {
            let arrived = self.frames.unfinished();
            match timeout(patience, self.next()).await {
                Err(_) if self.frames.unfinished() > arrived => {}
                outcome => return outcome?,
            }
        }
    }

    /// Safe to cancel.
    pub async fn next(&mut self) -> io::Result<Bytes> {
        poll_fn(|cx| self.frames.poll_frame(cx, &mut **self.stream.lock())).await
    }
}

impl LinkWriter {
    /// Sends one frame. If this is cancelled, the next call sends the rest first.
    pub async fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        let mut framed = Vec::with_capacity(4 + frame.len());
        framed.put_u32(frame.len() as u32);
        framed.put_slice(frame);
        self.output.push(Part::Bytes(framed.into()));
        self.flush().await
    }

    /// Sends `parts` as one frame, without copying them.
    pub async fn send_parts(&mut self, parts: Vec<Bytes>) -> io::Result<()> {
        let size = parts.iter().map(Buf::remaining).sum::<usize>() as u32;
        self.output.push(Part::Bytes(Bytes::copy_from_slice(&size.to_be_bytes())));
        parts.into_iter().for_each(|part| self.output.push(Part::Bytes(part)));
        self.flush().await
    }

    async fn flush(&mut self) -> io::Result<()> {
        poll_fn(|cx| self.output.poll_flush(cx, &mut **self.stream.lock())).await
    }
}

pub(super) fn halves(stream: Box<dyn Stream>, frames: FrameReader, pool: BufferPool) -> (LinkReader, LinkWriter) {
    let stream = Arc::new(Mutex::new(stream));
    (LinkReader { stream: stream.clone(), frames }, LinkWriter { stream, output: Output::new(pool) })
}

pub(super) fn linked(theirs: Hello, mut reader: LinkReader, writer: LinkWriter) -> Link {
    reader.frames.set_max_frame(MAX_FRAME);
    Link { peer: NodeId(theirs.node), reader, writer }
}

#[cfg(test)]
mod tests {
    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test(start_paused = true)]
    async fn a_frame_may_take_any_time_as_long_as_it_keeps_arriving() {
        let (patience, (near, mut far)) = (Duration::from_secs(3), tokio::io::duplex(64));
        let frames = FrameReader::new(BufferPool::default(), MAX_FRAME);
        let mut reader = LinkReader { stream: Arc::new(Mutex::new(Box::new(near))), frames };
        let trickle = async {
            for byte in [0, 0, 0, 3, 7, 8, 9, 0, 0, 0, 2, 1] {
                tokio::time::sleep(Duration::from_secs(2)).await;
                far.write_u8(byte).await.unwrap();
            }
        };
        let read = async { (reader.next_unless_silent(patience).await, reader.next_unless_silent(patience).await) };
        let ((), (whole, cut_off)) = futures::future::join(trickle, read).await;
        assert_eq!((&whole.unwrap()[..], cut_off.unwrap_err().kind()), (&[7, 8, 9][..], io::ErrorKind::TimedOut));
    }
}
