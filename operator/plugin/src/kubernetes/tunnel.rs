//! Streams to pods' ports through the API server. Nothing listens on this machine, so no other process can use them.

use std::io;
use std::pin::Pin;
use std::task::{Context, Poll};

use futures::future::{Fuse, FutureExt};
use k8s_openapi::api::core::v1::Pod;
use klamm_client::{Address, Opening, Stream, Transport};
use kube::Api;
use kube::api::Portforwarder;
use tokio::io::{AsyncRead, AsyncWrite, DuplexStream, ReadBuf};

use super::Kubernetes;
use crate::failure::Failure;

/// Takes an address's host for the name of a pod.
pub struct Tunnels {
    pub api: Kubernetes,
    pub namespace: String,
}

struct Tunnel<E> {
    forwarder: Portforwarder,
    stream: DuplexStream,
    /// The kubelet tells of a refused connection here, and not in the stream.
    error: Pin<Box<Fuse<E>>>,
}

impl Transport for Tunnels {
    fn open<'a>(&'a self, address: &'a Address) -> Opening<'a> {
        Box::pin(async move {
            let pods = Api::<Pod>::namespaced(self.api.client.clone(), &self.namespace);
            let right = format!("get and create pods/portforward in namespace {}", self.namespace);
            let mut forwarder = match self.api.ask(&right, pods.portforward(&address.host, &[address.port])).await {
                Ok(forwarder) => forwarder.ok_or_else(|| io::Error::other("the pod is gone"))?,
                Err(Failure::Forbidden(why)) => return Err(io::Error::new(io::ErrorKind::PermissionDenied, why)),
                Err(failure) => return Err(io::Error::other(failure.to_string())),
            };
            let parts = forwarder.take_stream(address.port).zip(forwarder.take_error(address.port));
            let (stream, error) = parts.expect("this port was asked for, and is taken once");
            Ok(Box::new(Tunnel { forwarder, stream, error: Box::pin(error.fuse()) }) as Box<dyn Stream>)
        })
    }
}

impl<E: Future<Output = Option<String>>> AsyncRead for Tunnel<E> {
    fn poll_read(mut self: Pin<&mut Self>, cx: &mut Context<'_>, buffer: &mut ReadBuf<'_>) -> Poll<io::Result<()>> {
        let before = buffer.filled().len();
        let read = Pin::new(&mut self.stream).poll_read(cx, buffer);
        if buffer.filled().len() == before
            && let Poll::Ready(Some(why)) = self.error.as_mut().poll(cx)
        {
            return Poll::Ready(Err(io::Error::other(why)));
        }
        read
    }
}

impl<E> AsyncWrite for Tunnel<E> {
    fn poll_write(mut self: Pin<&mut Self>, cx: &mut Context<'_>, bytes: &[u8]) -> Poll<io::Result<usize>> {
        Pin::new(&mut self.stream).poll_write(cx, bytes)
    }

    fn poll_flush(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_flush(cx)
    }

    fn poll_shutdown(mut self: Pin<&mut Self>, cx: &mut Context<'_>) -> Poll<io::Result<()>> {
        Pin::new(&mut self.stream).poll_shutdown(cx)
    }
}

/// The forwarder's task would otherwise wait for a silent pod for ever.
impl<E> Drop for Tunnel<E> {
    fn drop(&mut self) {
        self.forwarder.abort();
    }
}
