//! How bytes reach a node.

use std::io;
use std::pin::Pin;
use std::sync::Arc;
use std::time::Duration;

use klamm_types::Address;
use rustls::ClientConfig;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;

pub trait Stream: AsyncRead + AsyncWrite + Send + Sync + Unpin {}

impl<T: AsyncRead + AsyncWrite + Send + Sync + Unpin> Stream for T {}

pub type Opening<'a> = Pin<Box<dyn Future<Output = io::Result<Box<dyn Stream>>> + Send + 'a>>;

/// Opens streams, and so decides what an address's host means.
pub trait Transport: Send + Sync {
    fn open<'a>(&'a self, address: &'a Address) -> Opening<'a>;
}

/// All that it takes to connect to a node.
pub struct Endpoint {
    pub transport: Arc<dyn Transport>,
    pub address: Address,
    /// What the node's certificate must name.
    pub server_name: String,
    pub tls: Option<Arc<ClientConfig>>,
    /// For the stream, the TLS handshake and the choice of versions together.
    pub connect_timeout: Duration,
}

pub(crate) struct Tcp;

impl Transport for Tcp {
    fn open<'a>(&'a self, address: &'a Address) -> Opening<'a> {
        Box::pin(async move {
            let tcp = TcpStream::connect((address.host.as_str(), address.port)).await?;
            tcp.set_nodelay(true)?;
            Ok(Box::new(tcp) as Box<dyn Stream>)
        })
    }
}
