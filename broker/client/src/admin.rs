//! Sends any request, within a time limit.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use klamm_types::Address;
use klamm_wire::Request;
use rustls::ClientConfig;

use crate::connection::Connection;
use crate::error::{Error, invalid};
use crate::transport::{Endpoint, Tcp};

const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

/// A client of one node. After a request fails or its future is dropped, the next one opens a new connection.
pub struct Admin {
    endpoint: Endpoint,
    timeout: Duration,
    connection: Option<Connection>,
}

impl Admin {
    /// Connects within 5 s. With `tls`, the node's certificate must name the address's host.
    pub async fn connect(address: &Address, tls: Option<Arc<ClientConfig>>) -> Result<Admin, Error> {
        Admin::connect_as(address, &address.host, tls).await
    }

    /// Dials `address`, such as a pod's IP address, but checks the certificate against `server_name`.
    pub async fn connect_as(
        address: &Address,
        server_name: &str,
        tls: Option<Arc<ClientConfig>>,
    ) -> Result<Admin, Error> {
        let (transport, address, server_name) = (Arc::new(Tcp), address.clone(), server_name.to_owned());
        Admin::connect_to(Endpoint { transport, address, server_name, tls, connect_timeout: CONNECT_TIMEOUT }).await
    }

    pub async fn connect_to(endpoint: Endpoint) -> Result<Admin, Error> {
        let connection = Some(open(&endpoint).await?);
        Ok(Admin { endpoint, timeout: REQUEST_TIMEOUT, connection })
    }

    pub fn address(&self) -> &Address {
        &self.endpoint.address
    }

    /// How long a request may take. The default is 15 s.
    pub fn set_timeout(&mut self, timeout: Duration) {
        self.timeout = timeout;
    }

    /// Sends the highest version that both sides speak. Fields that it lacks are left out.
    pub async fn send<R: Request>(&mut self, request: R) -> Result<R::Response, Error> {
        self.send_at_least(0, request).await
    }

    /// For a request that would mean something else without a field that arrived in version `oldest`.
    pub async fn send_at_least<R: Request>(&mut self, oldest: i16, request: R) -> Result<R::Response, Error> {
        // It is put back only after a whole exchange, so a late response is never read as the next one.
        let mut connection = match self.connection.take() {
            Some(connection) => connection,
            None => open(&self.endpoint).await?,
        };
        let Some(version) = connection.version::<R>().filter(|version| *version >= oldest) else {
            self.connection = Some(connection);
            return Err(Error::Unsupported { address: self.address().clone(), api: R::KEY });
        };
        let response = within(self.timeout, connection.call(version, &request)).await;
        let response = response.map_err(|cause| self.no_answer::<R>(cause))?;
        self.connection = Some(connection);
        Ok(response)
    }

    /// The time a node is given, which ends early enough for its own account of the delay to arrive.
    pub(crate) fn node_timeout_ms(&self) -> i32 {
        i32::try_from(self.timeout.as_millis() * 2 / 3).unwrap_or(i32::MAX)
    }

    pub(crate) fn bad_answer<R: Request>(&self, why: String) -> Error {
        self.no_answer::<R>(invalid(why))
    }

    fn no_answer<R: Request>(&self, cause: io::Error) -> Error {
        Error::NoAnswer { address: self.address().clone(), api: R::KEY, cause }
    }
}

async fn open(endpoint: &Endpoint) -> Result<Connection, Error> {
    let connection = within(endpoint.connect_timeout, Connection::open(endpoint)).await;
    connection.map_err(|cause| Error::Connect { address: endpoint.address.clone(), cause })
}

async fn within<T>(limit: Duration, work: impl Future<Output = io::Result<T>>) -> io::Result<T> {
    let timed_out = |_| io::Error::new(io::ErrorKind::TimedOut, format!("no answer within {limit:?}"));
    tokio::time::timeout(limit, work).await.map_err(timed_out)?
}
