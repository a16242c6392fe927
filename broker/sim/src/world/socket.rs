//! A process's handles on the network.

use std::future::poll_fn;
use std::io::{self, ErrorKind, IoSlice, Read};
use std::net::{IpAddr, Ipv4Addr};
use std::pin::Pin;
use std::sync::Arc;
use std::task::{Context, Poll};

use futures::future::BoxFuture;
use klamm_broker::env::{Listener, Stream};
use tokio::io::{AsyncRead, AsyncWrite, ReadBuf};

use super::net::{Backlog, Phase, Segment, SocketId};
use super::{Event, Lane, Life, MachineId, State, World};

pub struct Socket {
    world: World,
    life: Arc<Life>,
    id: SocketId,
}

/// A process that has ended waits forever, until it is cleared away.
fn while_alive<T>(world: &World, life: &Life, act: impl FnOnce(&mut State) -> Poll<T>) -> Poll<T> {
    if life.is_over() { Poll::Pending } else { act(&mut world.enter()) }
}

impl Socket {
    pub async fn connect(world: World, life: Arc<Life>, from: MachineId, to: (MachineId, Lane)) -> io::Result<Socket> {
        let id = poll_fn(|_| while_alive(&world, &life, |state| Poll::Ready(state.dial(from, to)))).await;
        let socket = Socket { world, life, id };
        poll_fn(|cx| socket.with(|state| poll_open(state, id, cx))).await.map(|()| socket)
    }

    fn with<T>(&self, act: impl FnOnce(&mut State) -> Poll<T>) -> Poll<T> {
        while_alive(&self.world, &self.life, act)
    }
}

fn poll_open(state: &mut State, id: SocketId, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
    let end = state.network.end(id);
    match end.phase {
        Phase::Opening => {
            end.reader = Some(cx.waker().clone());
            Poll::Pending
        }
        Phase::Refused => Poll::Ready(Err(ErrorKind::ConnectionRefused.into())),
        _ => Poll::Ready(Ok(())),
    }
}

impl AsyncRead for Socket {
    fn poll_read(self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        self.with(|state| {
            let end = state.network.end(self.id);
            match end.phase {
                _ if !end.received.is_empty() => {}
                Phase::Drained => return Poll::Ready(Ok(())),
                Phase::Reset => return Poll::Ready(Err(ErrorKind::ConnectionReset.into())),
                _ => {
                    end.reader = Some(cx.waker().clone());
                    return Poll::Pending;
                }
            }
            let read = end.received.read(buffer.initialize_unfilled_to(buffer.remaining().min(end.received.len())))?;
            buffer.advance(read);
            let sender = state.network.end(self.id.peer());
            sender.unread -= read;
            if let (machine, Some(writer)) = (sender.machine, sender.writer.take()) {
                state.schedule(machine, state.now + 1, Event::Wake(writer));
            }
            Poll::Ready(Ok(()))
        })
    }
}

impl AsyncWrite for Socket {
    fn poll_write(self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        self.poll_write_vectored(cx, &[IoSlice::new(bytes)])
    }

    fn poll_write_vectored(
        self: Pin<&mut Self>,
        cx: &mut Context<'_>,
        parts: &[IoSlice<'_>],
    ) -> Poll<io::Result<usize>> {
        self.with(|state| {
            let (window, end) = (state.network.window, state.network.end(self.id));
            // A full window is probed, and a peer that has closed answers the probe with a reset.
            if end.phase == Phase::Reset || (end.phase == Phase::Drained && end.unread >= window) {
                return Poll::Ready(Err(ErrorKind::BrokenPipe.into()));
            }
            if end.unread >= window {
                end.writer = Some(cx.waker().clone());
                return Poll::Pending;
            }
            let mut bytes = Vec::with_capacity(parts.iter().map(|part| part.len()).sum());
            parts.iter().for_each(|part| bytes.extend_from_slice(part));
            bytes.truncate(window - end.unread);
            let written = bytes.len();
            end.unread += written;
            state.send(self.id, Segment::Data(bytes));
            Poll::Ready(Ok(written))
        })
    }

    fn poll_flush(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        Poll::Ready(Ok(()))
    }

    fn poll_shutdown(self: Pin<&mut Self>, _: &mut Context<'_>) -> Poll<io::Result<()>> {
        self.with(|state| {
            state.send(self.id, Segment::Fin);
            Poll::Ready(Ok(()))
        })
    }
}

impl Stream for Socket {}

impl Drop for Socket {
    fn drop(&mut self) {
        if !self.life.is_over() {
            self.world.enter().close(self.id);
        }
    }
}

pub(super) struct Port {
    world: World,
    life: Arc<Life>,
    place: (MachineId, Lane),
}

impl Port {
    pub fn bind(world: World, life: Arc<Life>, place: (MachineId, Lane)) -> Port {
        world.enter().network.listeners.insert(place, Backlog::default());
        Port { world, life, place }
    }

    fn poll_accept(&self, state: &mut State, cx: &mut Context<'_>) -> Poll<(Box<dyn Stream>, IpAddr)> {
        let backlog = state.network.listeners.get_mut(&self.place).expect("the port is bound");
        let Some(id) = backlog.sockets.pop_front() else {
            backlog.waker = Some(cx.waker().clone());
            return Poll::Pending;
        };
        let peer = Ipv4Addr::new(10, 0, 0, state.network.end(id.peer()).machine as u8);
        Poll::Ready((Box::new(Socket { world: self.world.clone(), life: self.life.clone(), id }), peer.into()))
    }
}

impl Listener for Port {
    fn accept(&mut self) -> BoxFuture<'_, io::Result<(Box<dyn Stream>, IpAddr)>> {
        Box::pin(poll_fn(|cx| while_alive(&self.world, &self.life, |state| self.poll_accept(state, cx)).map(Ok)))
    }
}

impl Drop for Port {
    fn drop(&mut self) {
        if !self.life.is_over() {
            let mut state = self.world.enter();
            let waiting = state.network.listeners.remove(&self.place).into_iter().flat_map(|backlog| backlog.sockets);
            waiting.for_each(|socket| state.close(socket));
        }
    }
}
