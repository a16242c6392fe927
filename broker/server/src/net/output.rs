//! What waits to be sent on a stream: bytes and file ranges, written with as few calls as they allow.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use klamm_disk::File;

use super::buffers::BufferPool;
use crate::env::Stream;

const PARTS_PER_WRITE: usize = 256;
/// How much of a file range is in memory at a time, on a stream that cannot send files.
const COPY_BYTES: usize = 256 << 10;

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
}

impl Output {
    pub fn new(pool: BufferPool) -> Output {
        Output { pool, parts: VecDeque::new(), unflushed: false }
    }

    pub fn push(&mut self, part: Part) {
        if part.size() > 0 {
            self.parts.push_back(part);
            self.unflushed = true;
        }
    }

    pub fn is_flushed(&self) -> bool {
        !self.unflushed
    }

    pub fn poll_flush(&mut self, cx: &mut Context<'_>, stream: &mut dyn Stream) -> Poll<io::Result<()>> {
        while let Some(first) = self.parts.front_mut() {
            let sent = match first {
                Part::Bytes(_) => ready!(self.poll_write_bytes(cx, stream))?,
                Part::File { file, position, len } => match stream.poll_send_file(cx, &**file, *position, *len) {
                    Some(sent) => ready!(sent)?,
                    None => {
                        let len = COPY_BYTES.min(*len);
                        let mut buffer = self.pool.take(len);
                        file.read_at(&mut buffer[..len], *position)?;
                        self.advance(len);
                        self.parts.push_front(Part::Bytes(buffer.share(len)));
                        continue;
                    }
                },
            };
            if sent == 0 {
                return Poll::Ready(Err(io::ErrorKind::WriteZero.into()));
            }
            self.advance(sent);
        }
        if self.unflushed {
            ready!(Pin::new(stream).poll_flush(cx))?;
            self.unflushed = false;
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
