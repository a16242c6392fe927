//! The real machine.

use std::io::{self, IoSlice};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll, ready};
use std::time::{SystemTime, UNIX_EPOCH};

use futures::future::BoxFuture;
use klamm_disk::{Disk, File, OsDisk};
use klamm_types::{Address, Timestamp};
use ring::rand::SystemRandom;
use rustix::net::{SendAncillaryBuffer, SendFlags};
use rustix::process::{Resource, getrlimit};
use tokio::io::Interest;
use tokio::net::{TcpListener, TcpSocket, TcpStream, lookup_host};
use tokio::runtime::Handle;

use super::{Host, Listener, Stream, cgroup};

const BACKLOG: u32 = 4096;
const MAX_OPEN_FILES: usize = 32_768;

pub struct OsHost {
    pub data: Handle,
    pub control: Handle,
}

impl Host for OsHost {
    fn disk(&self) -> Arc<dyn Disk> {
        Arc::new(OsDisk)
    }

    fn open_file_budget(&self) -> usize {
        // The other half is for sockets.
        getrlimit(Resource::Nofile).current.map_or(MAX_OPEN_FILES, |limit| MAX_OPEN_FILES.min(limit as usize / 2))
    }

    fn socket_budget(&self) -> usize {
        getrlimit(Resource::Nofile).current.map_or(usize::MAX, |limit| limit as usize - self.open_file_budget())
    }

    fn listen(&self, address: Address) -> BoxFuture<'static, io::Result<Box<dyn Listener>>> {
        Box::pin(async move { Ok(Box::new(bind(&address).await?) as Box<dyn Listener>) })
    }

    fn connect(&self, address: Address) -> BoxFuture<'static, io::Result<Box<dyn Stream>>> {
        Box::pin(async move {
            let stream = TcpStream::connect((address.host.as_str(), address.port)).await?;
            // Dialling a free local port can connect a socket to itself, which would keep its owner from binding it.
            if stream.local_addr()? == stream.peer_addr()? {
                return Err(io::ErrorKind::ConnectionRefused.into());
            }
            stream.set_nodelay(true)?;
            Ok(Box::new(stream) as Box<dyn Stream>)
        })
    }

    #[expect(clippy::disallowed_methods, reason = "this is the seam")]
    fn wall_clock(&self) -> Timestamp {
        Timestamp(SystemTime::now().duration_since(UNIX_EPOCH).unwrap_or_default().as_millis() as i64)
    }

    fn random(&self) -> u64 {
        let bytes = ring::rand::generate(&SystemRandom::new()).expect("the kernel provides randomness");
        u64::from_ne_bytes(bytes.expose())
    }

    fn spawn_blocking(&self, job: Box<dyn FnOnce() + Send>) {
        // Each runtime has a pool of its own, so Raft's syncs never queue behind those of the logs.
        Handle::try_current().as_ref().unwrap_or(&self.data).spawn_blocking(job);
    }

    fn spawn_control(&self, task: BoxFuture<'static, ()>) {
        self.control.spawn(task);
    }
}

/// The container's, if there is one.
pub fn memory_limit() -> Option<usize> {
    cgroup::memory_limit(|path| std::fs::read_to_string(path).ok())
}

/// An empty host stands for every interface.
pub async fn bind(address: &Address) -> io::Result<TcpListener> {
    if address.host.is_empty() {
        return bind_socket((Ipv6Addr::UNSPECIFIED, address.port).into())
            .or_else(|_| bind_socket((Ipv4Addr::UNSPECIFIED, address.port).into()));
    }
    // Like Java, prefer IPv4 where a name such as `localhost` has both.
    let found = lookup_host((address.host.as_str(), address.port)).await?.min_by_key(SocketAddr::is_ipv6);
    bind_socket(found.ok_or(io::ErrorKind::AddrNotAvailable)?)
}

fn bind_socket(address: SocketAddr) -> io::Result<TcpListener> {
    let socket = if address.is_ipv4() { TcpSocket::new_v4()? } else { TcpSocket::new_v6()? };
    if address.is_ipv6() {
        rustix::net::sockopt::set_ipv6_v6only(&socket, false)?;
    }
    socket.set_reuseaddr(true)?;
    socket.set_keepalive(true)?;
    socket.bind(address)?;
    socket.listen(BACKLOG)
}

impl Listener for TcpListener {
    fn accept(&mut self) -> BoxFuture<'_, io::Result<(Box<dyn Stream>, IpAddr)>> {
        Box::pin(async move {
            let (stream, peer) = TcpListener::accept(self).await?;
            stream.set_nodelay(true)?;
            Ok((Box::new(stream) as Box<dyn Stream>, peer.ip().to_canonical()))
        })
    }
}

impl Stream for TcpStream {
    fn reset_when_closed(&mut self) {
        // This fails only if the connection is already gone.
        let _ = rustix::net::sockopt::set_socket_linger(&*self, Some(std::time::Duration::ZERO));
    }

    fn limit_unsent(&mut self, bytes: usize) {
        // Where the kernel does not know the option, the connection works without it.
        let _ = socket2::SockRef::from(&*self).set_tcp_notsent_lowat(bytes.try_into().unwrap_or(u32::MAX));
    }

    fn poll_send_file(
        &mut self,
        cx: &mut Context<'_>,
        file: &dyn File,
        position: u64,
        len: usize,
    ) -> Option<Poll<io::Result<usize>>> {
        use io::ErrorKind::{InvalidInput, Unsupported};
        let file = file.descriptor()?;
        match poll_send(self, cx, || rustix::fs::sendfile(&*self, file, Some(&mut { position }), len)) {
            // Not every file system allows it, and its consumers would be cut off at every fetch.
            Poll::Ready(Err(error)) if matches!(error.kind(), InvalidInput | Unsupported) => None,
            sent => Some(sent),
        }
    }

    fn poll_write_before_file(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        let flags = SendFlags::MORE | SendFlags::NOSIGNAL;
        poll_send(&self, cx, || rustix::net::sendmsg(&*self, parts, &mut SendAncillaryBuffer::default(), flags))
    }
}

fn poll_send(
    stream: &TcpStream,
    cx: &mut Context<'_>,
    send: impl Fn() -> rustix::io::Result<usize>,
) -> Poll<io::Result<usize>> {
    loop {
        ready!(stream.poll_write_ready(cx))?;
        match stream.try_io(Interest::WRITABLE, || Ok(send()?)) {
            Err(error) if error.kind() == io::ErrorKind::WouldBlock => {}
            sent => return Poll::Ready(sent),
        }
    }
}

#[cfg(test)]
mod tests {
    use std::future::poll_fn;

    use tokio::io::AsyncReadExt;

    use super::*;
    use crate::net::buffers::BufferPool;
    use crate::net::output::{Output, Part};

    #[tokio::test]
    async fn a_file_that_the_kernel_cannot_send_is_copied() {
        let listener = bind(&Address { host: "127.0.0.1".into(), port: 0 }).await.unwrap();
        let mut near = TcpStream::connect(listener.local_addr().unwrap()).await.unwrap();
        let (mut far, _) = listener.accept().await.unwrap();
        let (path, mut output) = ("/proc/self/oom_score_adj".as_ref(), Output::new(BufferPool::default()));
        output.push(Part::File { file: OsDisk.open(path).unwrap(), position: 0, len: 1 });
        poll_fn(|cx| output.poll_flush(cx, &mut near)).await.unwrap();
        assert_eq!(far.read_u8().await.unwrap(), OsDisk.read(path).unwrap().unwrap()[0]);
    }
}
