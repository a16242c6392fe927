//! What waits to be sent on a stream: bytes and file ranges, written with as few calls as they allow.

use std::collections::VecDeque;
use std::io::{self, IoSlice};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use klamm_disk::File;

use super::buffers::BufferPool;
use super::holdings::{FREE_BYTES, Load};
use super::loans::{Loan, Loans};
use crate::env::{self, Stream};

const PARTS_PER_WRITE: usize = 256;
/// How much of a file range is in memory at a time, on a stream that cannot send files.
const COPY_BYTES: usize = 256 << 10;
/// The copy, and what TLS has made of the one before.
const COPYING_BYTES: usize = 2 * COPY_BYTES;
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

/// How file ranges are copied until the next flush.
enum Copying {
    NotYet,
    Freely {
        _loan: Option<Loan>,
    },
    /// In small pieces, each of which leaves the stream before the next is made.
    Sparingly,
}

pub struct Output {
    pool: BufferPool,
    /// `None` between nodes.
    loans: Option<Loans>,
    copying: Copying,
    parts: VecDeque<Part>,
    /// The stream may still hold something back, as TLS does.
    unflushed: bool,
    /// Of all that was pushed since the last flush, as one slice keeps its whole answer in memory.
    load: Load,
}

impl Output {
    pub fn new(pool: BufferPool) -> Output {
        let (parts, load) = Default::default();
        Output { pool, loans: None, copying: Copying::NotYet, parts, unflushed: false, load }
    }

    pub fn to_client(pool: BufferPool, loans: Loans) -> Output {
        Output { loans: Some(loans), ..Output::new(pool) }
    }

    pub fn push(&mut self, part: Part) {
        if part.size() > 0 {
            match &part {
                Part::Bytes(bytes) => self.load.bytes += bytes.len(),
                Part::File { .. } => self.load.has_files = true,
            }
            self.load.bytes += size_of::<Part>();
            self.parts.push_back(part);
            self.unflushed = true;
        }
    }

    pub fn load(&self) -> Load {
        let copy = match self.copying {
            Copying::NotYet => 0,
            Copying::Freely { .. } => COPYING_BYTES,
            Copying::Sparingly => FREE_BYTES,
        };
        Load { bytes: self.load.bytes + copy, ..self.load }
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
                            let (file, position, len) = (file.clone(), *position, *len);
                            let copy = ready!(self.poll_copy(cx, stream, &*file, position, len))?;
                            self.advance(copy.len());
                            self.parts.push_front(Part::Bytes(copy));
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
            self.copying = Copying::NotYet;
            self.parts.shrink_to(PARTS_PER_WRITE);
        }
        Poll::Ready(Ok(()))
    }

    /// The start of a range, for a stream that cannot send files.
    fn poll_copy(
        &mut self,
        cx: &mut Context<'_>,
        stream: &mut dyn Stream,
        file: &dyn File,
        position: u64,
        len: usize,
    ) -> Poll<io::Result<Bytes>> {
        if !matches!(self.copying, Copying::Freely { .. }) {
            self.copying = match self.loans.as_ref().map(|loans| loans.take(COPYING_BYTES)) {
                Some(None) => Copying::Sparingly,
                loan => Copying::Freely { _loan: loan.flatten() },
            };
        }
        if let Copying::Sparingly = self.copying {
            ready!(Pin::new(stream).poll_flush(cx))?;
            let mut bytes = vec![0; FREE_BYTES.min(len)];
            return Poll::Ready(file.read_at(&mut bytes, position).map(|()| bytes.into()));
        }
        let len = COPY_BYTES.min(len);
        let mut buffer = self.pool.take(len);
        Poll::Ready(file.read_at(&mut buffer[..len], position).map(|()| buffer.share(len)))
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

    #[tokio::test]
    async fn a_slow_reader_that_gets_no_loan_holds_little_and_is_sent_everything() {
        let content: Vec<u8> = (0..2 * COPY_BYTES).map(|at| (at % 251) as u8).collect();
        let file = MemoryDisk::new().create("/log".as_ref()).unwrap();
        file.write_at(&mut [IoSlice::new(&content)], 0).unwrap();
        let loans = Loans::new(COPYING_BYTES);
        let [first, second] = [(); 2].map(|()| {
            let (mut near, far) = tokio::io::duplex(4096);
            let mut output = Output::to_client(BufferPool::default(), loans.clone());
            output.push(Part::File { file: file.clone(), position: 0, len: content.len() });
            assert!(output.poll_flush(&mut Context::from_waker(std::task::Waker::noop()), &mut near).is_pending());
            (output, near, far)
        });
        assert!(first.0.load().bytes >= COPYING_BYTES && second.0.load().bytes < 2 * FREE_BYTES);
        for (mut output, mut near, mut far) in [second, first] {
            let mut received = vec![0; content.len()];
            let sending = poll_fn(|cx| output.poll_flush(cx, &mut near));
            futures::future::try_join(sending, far.read_exact(&mut received)).await.unwrap();
            assert!(received == content);
            assert_eq!(output.load().bytes, 0);
        }
        assert!(!loans.are_scarce());
    }
}
