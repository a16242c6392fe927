//! Cuts a stream into size-prefixed frames, reading many with one call and holding no buffer while idle.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll, ready};

use bytes::{Buf, Bytes};
use tokio::io::{AsyncRead, ReadBuf};

use super::buffers::{self, Buffer, BufferPool};

pub const PREFIX: usize = 4;
/// The start of a frame that is no larger is moved out of its buffer while the rest is awaited.
const SMALL_FRAME: usize = 8 << 10;

pub struct FrameReader {
    pool: BufferPool,
    max_frame: usize,
    /// Whole frames, with their prefixes.
    whole: Bytes,
    /// The start of the frame after those, and how much of the buffer it fills.
    partial: Option<(Buffer, usize)>,
    /// The size of the last read. A buffer that starts large enough saves moving a frame's start to another.
    expected: usize,
    /// It reads little beyond the frame that it is asked for, and keeps no buffer for that.
    pub is_sparing: bool,
}

fn size_at(bytes: &[u8]) -> Option<usize> {
    bytes.first_chunk().map(|prefix| u32::from_be_bytes(*prefix) as usize)
}

impl FrameReader {
    pub fn new(pool: BufferPool, max_frame: usize) -> FrameReader {
        FrameReader { pool, max_frame, whole: Bytes::new(), partial: None, expected: 0, is_sparing: false }
    }

    /// How much has arrived of a frame that is not whole yet.
    pub fn unfinished(&self) -> usize {
        self.partial.as_ref().map_or(0, |(_, filled)| *filled)
    }

    /// The memory that it takes for frames which it has not handed out.
    pub fn held(&self) -> usize {
        self.whole.len() + self.partial.as_ref().map_or(0, |(buffer, _)| buffer.len())
    }

    pub fn set_max_frame(&mut self, max_frame: usize) {
        self.max_frame = max_frame;
    }

    /// The size of the next frame, before any memory is set aside for it.
    pub fn poll_size<S>(&mut self, cx: &mut Context<'_>, stream: &mut S) -> Poll<io::Result<usize>>
    where
        S: AsyncRead + Unpin + ?Sized,
    {
        loop {
            let started = || self.partial.as_ref().and_then(|(buffer, filled)| size_at(&buffer[..*filled]));
            match size_at(&self.whole).or_else(started) {
                Some(size) if size > self.max_frame => {
                    let cause = format!("a frame of {size} bytes is over the limit of {}", self.max_frame);
                    return Poll::Ready(Err(io::Error::new(io::ErrorKind::InvalidData, cause)));
                }
                Some(size) => return Poll::Ready(Ok(size)),
                None => ready!(self.poll_fill(cx, stream, PREFIX))?,
            }
        }
    }

    /// The next frame, without its prefix. The end of the stream is `UnexpectedEof`.
    pub fn poll_frame<S>(&mut self, cx: &mut Context<'_>, stream: &mut S) -> Poll<io::Result<Bytes>>
    where
        S: AsyncRead + Unpin + ?Sized,
    {
        let size = ready!(self.poll_size(cx, stream))?;
        while self.whole.is_empty() {
            ready!(self.poll_fill(cx, stream, PREFIX + size))?;
        }
        self.whole.advance(PREFIX);
        let frame = self.whole.split_to(size);
        if self.whole.is_empty() {
            self.whole = Bytes::new();
        }
        Poll::Ready(Ok(frame))
    }

    fn poll_fill<S>(&mut self, cx: &mut Context<'_>, stream: &mut S, needed: usize) -> Poll<io::Result<()>>
    where
        S: AsyncRead + Unpin + ?Sized,
    {
        let (mut buffer, filled) = match self.partial.take() {
            Some((buffer, filled)) if buffer.len() >= needed => (buffer, filled),
            Some((small, filled)) => (self.start_with(&small[..filled], needed), filled),
            None => (self.pool.take(if self.is_sparing { 0 } else { self.expected }), 0),
        };
        let end = if self.is_sparing { buffer.len().min(needed + SMALL_FRAME) } else { buffer.len() };
        let mut unfilled = ReadBuf::new(&mut buffer[filled..end]);
        let polled = Pin::new(stream).poll_read(cx, &mut unfilled)?;
        let read = unfilled.filled().len();
        if polled.is_ready() && read == 0 {
            return Poll::Ready(Err(io::ErrorKind::UnexpectedEof.into()));
        }
        if polled.is_pending() && filled > 0 && needed <= SMALL_FRAME {
            // Or one byte from each of many clients would take a buffer each.
            self.partial = Some((self.pool.tight(&buffer[..filled]), filled));
        } else if filled + read > 0 {
            self.cut(buffer, filled + read, needed);
        }
        polled.map(Ok)
    }

    /// Moves the whole frames of `buffer` to `whole`, and the rest to `partial`.
    fn cut(&mut self, buffer: Buffer, filled: usize, needed: usize) {
        let mut end = 0;
        while let Some(size) = size_at(&buffer[end..filled]).filter(|size| end + PREFIX + size <= filled) {
            end += PREFIX + size;
        }
        if end == 0 {
            let is_unasked = self.is_sparing && needed == PREFIX;
            self.partial = Some((if is_unasked { self.pool.tight(&buffer[..filled]) } else { buffer }, filled));
            return;
        }
        self.expected = end.min(buffers::LARGEST / 2);
        if end < filled {
            let rest = &buffer[end..filled];
            let next = if self.is_sparing { self.pool.tight(rest) } else { self.start_with(rest, self.expected) };
            self.partial = Some((next, rest.len()));
        }
        // A few small frames must not keep a large buffer from the pool while they wait for their replicas.
        let few = buffer.len() / if self.is_sparing { 2 } else { 8 };
        self.whole = if end < few { Bytes::copy_from_slice(&buffer[..end]) } else { buffer.share(end) };
    }

    fn start_with(&self, start: &[u8], size: usize) -> Buffer {
        let mut buffer = self.pool.take(size.max(start.len()));
        buffer[..start.len()].copy_from_slice(start);
        buffer
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use tokio::io::AsyncWriteExt;

    use super::*;

    #[tokio::test]
    async fn frames_survive_any_split_of_the_stream() {
        let sizes = [0, 1, 65_532, 3, 65_533, 200_000, 0, 7, 3 << 20, 9_000];
        let frames: Vec<Vec<u8>> = sizes.iter().map(|&size| (0..size).map(|i| (i % 251) as u8).collect()).collect();
        let sent: Vec<u8> = frames.iter().flat_map(|f| [&(f.len() as u32).to_be_bytes()[..], f].concat()).collect();
        for (piece, sparing) in [1_001, 65_536, 70_001, 8 << 20].into_iter().flat_map(|it| (0..4).map(move |n| (it, n)))
        {
            let (mut near, mut far) = tokio::io::duplex(piece);
            let sent = sent.clone();
            tokio::spawn(async move { far.write_all(&sent).await });
            let mut reader = FrameReader::new(BufferPool::new(8 << 20), 4 << 20);
            for (index, frame) in frames.iter().enumerate() {
                reader.is_sparing = index % 3 < sparing;
                assert!(poll_fn(|cx| reader.poll_frame(cx, &mut near)).await.unwrap() == *frame);
            }
            let end = poll_fn(|cx| reader.poll_frame(cx, &mut near)).await.unwrap_err();
            assert_eq!(end.kind(), io::ErrorKind::UnexpectedEof);
        }
    }

    #[tokio::test]
    async fn a_small_frame_that_stops_halfway_holds_only_what_has_arrived() {
        let (mut near, mut far) = tokio::io::duplex(100);
        let mut reader = FrameReader::new(BufferPool::default(), 1_000);
        for (sent, byte) in (1..).zip([0, 0, 0, 2, 7]) {
            far.write_all(&[byte]).await.unwrap();
            assert!(poll_fn(|cx| Poll::Ready(reader.poll_frame(cx, &mut near))).await.is_pending());
            assert_eq!(reader.held(), sent);
        }
        far.write_all(&[8]).await.unwrap();
        assert_eq!(poll_fn(|cx| reader.poll_frame(cx, &mut near)).await.unwrap()[..], [7, 8]);
    }

    #[tokio::test]
    async fn a_sparing_reader_holds_little_of_a_frame_that_it_was_not_asked_for() {
        let sent = [&600_000u32.to_be_bytes()[..], &[7; 600_000]].concat().repeat(3);
        let (mut stream, mut reader) = (&sent[..], FrameReader::new(BufferPool::default(), 1 << 20));
        reader.is_sparing = true;
        for _ in 0..3 {
            assert_eq!(poll_fn(|cx| reader.poll_size(cx, &mut stream)).await.unwrap(), 600_000);
            assert!(reader.held() <= PREFIX + SMALL_FRAME, "{}", reader.held());
            assert_eq!(poll_fn(|cx| reader.poll_frame(cx, &mut stream)).await.unwrap()[..], [7; 600_000]);
        }
    }

    #[tokio::test]
    async fn an_oversized_frame_is_refused_by_its_prefix() {
        let mut reader = FrameReader::new(BufferPool::default(), 1_000);
        let error = poll_fn(|cx| reader.poll_frame(cx, &mut &[0xff; 4][..])).await.unwrap_err();
        assert!(error.to_string().contains("over the limit of 1000"), "{error}");
    }
}
