//! The socket under a TLS session.

use std::io::{self, IoSlice};
use std::ops::Range;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use crate::env::Stream;

const LEAST_BYTES: usize = 4 * 1024;
const MOST_BYTES: usize = 256 * 1024;

/// rustls asks for 4 KiB at a time, and each would be a system call. The buffer grows only while reads fill it, so a
/// quiet connection keeps a small one.
pub(super) struct ReadAhead {
    socket: Box<dyn Stream>,
    buffer: Vec<u8>,
    unread: Range<usize>,
}

impl Stream for tokio_rustls::server::TlsStream<ReadAhead> {}
impl Stream for tokio_rustls::client::TlsStream<ReadAhead> {}

impl ReadAhead {
    pub fn new(socket: Box<dyn Stream>) -> ReadAhead {
        ReadAhead { socket, buffer: vec![0; LEAST_BYTES], unread: 0..0 }
    }
}

impl AsyncRead for ReadAhead {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, out: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let this = self.get_mut();
        if this.unread.is_empty() {
            if this.unread.end == this.buffer.len() && this.buffer.len() < MOST_BYTES {
                this.buffer = vec![0; this.buffer.len() * 2];
            }
            let mut buffer = ReadBuf::new(&mut this.buffer);
            ready!(Pin::new(&mut this.socket).poll_read(cx, &mut buffer))?;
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
