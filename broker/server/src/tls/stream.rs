//! The socket under a TLS session.

use std::io::{self, IoSlice};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::env::Stream;
use crate::net::loans::{Loan, Loans};

const LEAST_BYTES: usize = 4 * 1024;
const MOST_BYTES: usize = 256 * 1024;

/// rustls asks for 4 KiB at a time, and each would be a system call. The buffer grows only while reads fill it, so a
/// quiet connection keeps a small one.
pub(super) struct ReadAhead {
    socket: Box<dyn Stream>,
    buffer: Vec<u8>,
    unread: Range<usize>,
    /// Without any, it grows unasked.
    loans: Option<Loans>,
    borrowed: Vec<Loan>,
}

impl Stream for tokio_rustls::server::TlsStream<ReadAhead> {
    fn limit_unsent(&mut self, bytes: usize) {
        self.get_mut().0.socket.limit_unsent(bytes);
    }
}

impl Stream for tokio_rustls::client::TlsStream<ReadAhead> {}

impl ReadAhead {
    pub fn new(socket: Box<dyn Stream>, loans: Option<Loans>) -> ReadAhead {
        ReadAhead { socket, buffer: vec![0; LEAST_BYTES], unread: 0..0, loans, borrowed: Vec::new() }
    }

    fn grow(&mut self) {
        if let Some(loans) = &self.loans {
            let Some(loan) = loans.take(self.buffer.len()) else { return };
            self.borrowed.push(loan);
        }
        self.buffer = vec![0; self.buffer.len() * 2];
    }

    fn pay_back_if_scarce(&mut self) {
        if !self.borrowed.is_empty() && self.loans.as_ref().is_some_and(Loans::are_scarce) {
            (self.buffer, self.unread) = (vec![0; LEAST_BYTES], 0..0);
            self.borrowed.clear();
        }
    }
}

impl AsyncRead for ReadAhead {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, out: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if this.unread.is_empty() {
            if this.unread.end == this.buffer.len() && this.buffer.len() < MOST_BYTES {
                this.grow();
            }
            let mut buffer = ReadBuf::new(&mut this.buffer);
            if Pin::new(&mut this.socket).poll_read(cx, &mut buffer)?.is_pending() {
                this.pay_back_if_scarce();
                return Poll::Pending;
            }
            this.unread = 0..buffer.filled().len();
            if this.unread.is_empty() {
                // rustls would report every peer that dies as a breach of protocol, with a link to its manual.
                return Poll::Ready(Err(io::Error::new(
                    io::ErrorKind::UnexpectedEof,
                    "the peer closed the connection",
                )));
            }
        }
        let count = this.unread.len().min(out.remaining());
        out.put_slice(&this.buffer[this.unread.start..][..count]);
        this.unread.start += count;
        Poll::Ready(Ok(()))
    }
}

impl AsyncWrite for ReadAhead {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write(cx, bytes)
    }

    fn poll_write_vectored(
        mut self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.socket).poll_write_vectored(cx, parts)
    }

    fn is_write_vectored(&self) -> bool {
        self.socket.is_write_vectored()
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.socket).poll_shutdown(cx)
    }
}

#[cfg(test)]
mod tests {
    use futures::FutureExt;
    use tokio::io::{AsyncReadExt, AsyncWriteExt};

    use super::*;

    #[tokio::test]
    async fn the_buffer_grows_only_by_what_it_can_borrow_and_gives_that_back_when_it_waits() {
        let (loans, sent) = (Loans::new(3 * LEAST_BYTES), Vec::from_iter((0..100_000).map(|at| (at % 251) as u8)));
        let (near, mut far) = tokio::io::duplex(sent.len());
        let (mut reader, mut received) = (ReadAhead::new(Box::new(near), Some(loans.clone())), vec![0; sent.len()]);
        far.write_all(&sent).await.unwrap();
        reader.read_exact(&mut received).await.unwrap();
        assert!(received == sent);
        assert_eq!((reader.buffer.len(), loans.are_scarce()), (4 * LEAST_BYTES, true));
        assert!(reader.read_u8().now_or_never().is_none());
        assert_eq!((reader.buffer.len(), loans.are_scarce()), (LEAST_BYTES, false));
    }
}
