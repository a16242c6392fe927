//! What waits to be sent on a stream: bytes and file ranges, written with as few calls as they allow.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use klamm_disk::File;

use super::buffers::BufferPool;
use super::holdings::Load;
use crate::env::{self, Stream};

const PARTS_PER_WRITE: usize = 256;
/// How much of a file range is in memory at a time, on a stream that cannot send files.
const COPY_BYTES: usize = 256 << 10;
/// A consumer that catches up takes megabytes at a time, and the thread's other connections must not wait for all that.
const BYTES_PER_TURN: usize = 512 << 10;

pub enum Part {
    Bytes(Bytes),
    /// A range that is expected to be in the page cache, since it is read on a network thread.
    File {
        file: Arc<dyn File>,
        position: u64,
        len: usize,
    },
}

impl Part {
    pub fn size(&self) -> usize {
        match self {
            Part::Bytes(bytes) => bytes.len(),
            Part::File { len, .. } => *len,
        }
    }

    fn advance(&mut self, sent: usize) {
        match self {
            Part::Bytes(bytes) => bytes.advance(sent),
            Part::File { position, len, .. } => {
                *position += sent as u64;
                *len -= sent;
            }
        }
    }
}

pub struct Output {
    pool: BufferPool,
    parts: VecDeque<Part>,
    /// The stream may still hold something back, as TLS does.
    unflushed: bool,
    /// Of all that was pushed since the last flush, as one slice keeps its whole answer in memory.
    load: Load,
}

impl Output {
    pub fn new(pool: BufferPool) -> Output {
        Output { pool, parts: VecDeque::new(), unflushed: false, load: Load::default() }
    }

    pub fn push(&mut self, part: Part) {
        if part.size() > 0 {
            match &part {
                Part::Bytes(bytes) => self.load.bytes += bytes.len(),
                Part::File { .. } => self.load.has_files = true,
            }
            self.parts.push_back(part);
            self.unflushed = true;
        }
    }

    pub fn load(&self) -> Load {
        let has_copy = self.load.has_files && matches!(self.parts.front(), Some(Part::Bytes(_)));
        Load { bytes: self.load.bytes + if has_copy { COPY_BYTES } else { 0 }, ..self.load }
    }

    pub fn is_flushed(&self) -> bool {
        !self.unflushed
    }

    pub fn poll_flush(&mut self, cx: &mut Context<'_>, stream: &mut dyn Stream) -> Poll<io::Result<()>> {
        let mut allowance = BYTES_PER_TURN;
        while let Some(first) = self.parts.front_mut() {
            if allowance == 0 {
                return env::resume_later(cx);
            }
            let sent = match first {
                Part::Bytes(_) => ready!(self.poll_write_bytes(cx, stream))?,
                Part::File { file, position, len } => {
                    match stream.poll_send_file(cx, &**file, *position, BYTES_PER_TURN.min(*len)) {
                        Some(sent) => ready!(sent)?,
                        None => {
                            let len = COPY_BYTES.min(*len);
                            let mut buffer = self.pool.take(len);
                            file.read_at(&mut buffer[..len], *position)?;
                            self.advance(len);
                            self.parts.push_front(Part::Bytes(buffer.share(len)));
                            continue;
                        }
                    }
                }
            };
            if sent == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            self.advance(sent);
            self.load.progress = self.load.progress.wrapping_add(sent);
            allowance = allowance.saturating_sub(sent);
        }
        if self.unflushed {
            ready!(Pin::new(stream).poll_flush(cx))?;
            (self.unflushed, self.load.bytes, self.load.has_files) = (false, 0, false);
        }
        Poll::Ready(Ok(()))
    }

    fn poll_write_bytes(&self, cx: &mut Context<'_>, stream: &mut dyn Stream) -> Poll<io::Result<usize>> {
        let leading = self.parts.iter().take(PARTS_PER_WRITE).map_while(|part| match part {
            Part::Bytes(bytes) => Some(IoSlice::new(bytes)),
            Part::File { .. } => None,
        });
        let slices: Vec<IoSlice<'_>> = leading.collect();
        match (self.parts.get(slices.len()), &slices[..]) {
            (Some(Part::File { .. }), _) => Pin::new(stream).poll_write_before_file(cx, &slices),
            (_, [only]) => Pin::new(stream).poll_write(cx, only),
            _ => Pin::new(stream).poll_write_vectored(cx, &slices),
        }
    }

    fn advance(&mut self, mut sent: usize) {
        while let Some(first) = self.parts.front_mut() {
            if first.size() > sent {
                return first.advance(sent);
            }
            sent -= first.size();
            self.parts.pop_front();
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use klamm_disk::{Disk, MemoryDisk};
    use tokio::io::AsyncReadExt;

    use super::*;

    #[tokio::test]
    async fn a_large_answer_takes_several_turns_though_its_reader_is_quick() {
        let content: Vec<u8> = (0..3 * BYTES_PER_TURN).map(|at| (at % 251) as u8).collect();
        let file = MemoryDisk::new().create("/log".as_ref()).unwrap();
        file.write_at(&mut [IoSlice::new(&content)], 0).unwrap();
        let ((mut near, mut far), mut turns) = (tokio::io::duplex(content.len()), 0);
        let mut output = Output::new(BufferPool::default());
        output.push(Part::File { file, position: 0, len: content.len() });
        let flush = |cx: &mut Context<'_>| {
            turns += 1;
            output.poll_flush(cx, &mut near)
        };
        poll_fn(flush).await.unwrap();
        let mut received = vec![0; content.len()];
        far.read_exact(&mut received).await.unwrap();
        assert!(received == content);
        assert_eq!(turns, 3);
    }
}
