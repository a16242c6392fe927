//! TLS for listeners and for dialling other nodes. Renewed certificates are picked up without a restart.
//!
//! The streams buffer what is written to them, so a writer must flush before it waits for an answer.

mod reload;
mod settings;
mod store;
mod stream;
#[cfg(test)]
mod tests;
mod verify;

use std::collections::BTreeSet;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use rustls::pki_types::ServerName;
use rustls::{ClientConfig, ServerConfig};
use tokio_rustls::{TlsAcceptor, TlsConnector};

use crate::config::TlsConfig;
use crate::env::{Env, Stream};
use crate::net::loans::Loans;
pub use reload::Loaded;
use reload::{Refresh, Reloading};
use stream::ReadAhead;

const HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);

/// How much is encrypted for one system call. rustls's own 64 KiB would take four times as many.
const WRITE_BUFFER_BYTES: usize = 256 * 1024;

/// Keys or certificates that cannot be used.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{property}: {problem}")]
pub struct TlsError {
    pub property: String,
    pub problem: String,
}

#[derive(Clone)]
pub struct Acceptor(Arc<Reloading<ServerConfig>>);

#[derive(Clone)]
pub struct Connector(Arc<Reloading<ClientConfig>>);

/// Every use that a node makes of key stores and trust stores.
#[derive(Clone, Default)]
pub struct Stores(Vec<Arc<dyn Refresh>>);

impl Stores {
    pub fn acceptor(&mut self, env: &Env, config: &TlsConfig) -> Result<Acceptor, TlsError> {
        Acceptor::new(env, config).inspect(|acceptor| self.0.push(acceptor.0.clone()))
    }

    pub fn connector(&mut self, env: &Env, config: &TlsConfig) -> Result<Connector, TlsError> {
        Connector::new(env, config).inspect(|connector| self.0.push(connector.0.clone()))
    }

    /// Loads whatever has changed, even where no handshake has asked for it, and tells what is then in use.
    pub async fn refresh(&self, env: &Env) -> BTreeSet<Loaded> {
        let all = self.clone();
        env.blocking(move || all.0.iter().flat_map(|one| one.refresh()).collect()).await
    }
}

impl Acceptor {
    /// Reads the stores, and so may wait for the disk.
    pub fn new(env: &Env, config: &TlsConfig) -> Result<Acceptor, TlsError> {
        Reloading::new(env, config, settings::server).map(Acceptor)
    }

    /// Also returns the client's certificate, if it has shown one.
    pub async fn accept(
        &self,
        stream: Box<dyn Stream>,
        loans: Option<Loans>,
    ) -> io::Result<(Box<dyn Stream>, Option<Vec<u8>>)> {
        let acceptor = TlsAcceptor::from(self.0.current().await);
        let mut stream = in_time(acceptor.accept(ReadAhead::new(stream, loans))).await?;
        stream.get_mut().1.set_buffer_limit(Some(WRITE_BUFFER_BYTES));
        let certificate = stream.get_ref().1.peer_certificates().and_then(<[_]>::first).map(|it| it.to_vec());
        Ok((Box::new(stream), certificate))
    }
}

impl Connector {
    /// Reads the stores, and so may wait for the disk.
    pub fn new(env: &Env, config: &TlsConfig) -> Result<Connector, TlsError> {
        Reloading::new(env, config, settings::client).map(Connector)
    }

    pub async fn connect(&self, host: &str, stream: Box<dyn Stream>) -> io::Result<Box<dyn Stream>> {
        let name = ServerName::try_from(host.to_owned()).map_err(|_| {
            io::Error::new(io::ErrorKind::InvalidInput, format!("`{host}` is not a name that a certificate can hold"))
        })?;
        let connector = TlsConnector::from(self.0.current().await);
        let mut stream = in_time(connector.connect(name, ReadAhead::new(stream, None))).await?;
        stream.get_mut().1.set_buffer_limit(Some(WRITE_BUFFER_BYTES));
        Ok(Box::new(stream))
    }
}

async fn in_time<T>(handshake: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    match tokio::time::timeout(HANDSHAKE_TIMEOUT, handshake).await {
        Ok(result) => result.map_err(|error| io::Error::new(error.kind(), format!("TLS handshake failed: {error}"))),
        Err(_) => Err(io::Error::new(io::ErrorKind::TimedOut, "TLS handshake timed out")),
    }
}

impl TlsError {
    fn new(property: &str, problem: impl Into<String>) -> TlsError {
        TlsError { property: property.to_owned(), problem: problem.into() }
    }
}
