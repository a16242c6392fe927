//! One socket: the TLS handshake, version negotiation and framing.

use std::io;

use bytes::Bytes;
use klamm_wire::messages::api_versions::{ApiVersion, ApiVersionsRequest};
use klamm_wire::{ErrorCode, Request, decode_response, encode_request};
use rustls::pki_types::ServerName;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio_rustls::TlsConnector;

use crate::error::{Refusal, invalid};
use crate::transport::{Endpoint, Stream};

const CLIENT_ID: &str = "klamm-admin";
/// Below the size that the first four bytes of a TLS alert or an HTTP reply would be taken for.
const MAX_RESPONSE_BYTES: u32 = 128 << 20;

pub(crate) struct Connection {
    stream: Box<dyn Stream>,
    correlation_id: i32,
    offered: Vec<ApiVersion>,
}

impl Connection {
    pub async fn open(endpoint: &Endpoint) -> io::Result<Connection> {
        let plain = endpoint.transport.open(&endpoint.address).await?;
        let stream: Box<dyn Stream> = match &endpoint.tls {
            Some(config) => {
                let name = ServerName::try_from(endpoint.server_name.clone())
                    .map_err(|_| invalid(format!("`{}` cannot be a certificate's name", endpoint.server_name)))?;
                Box::new(TlsConnector::from(config.clone()).connect(name, plain).await?)
            }
            None => plain,
        };
        let mut connection = Connection { stream, correlation_id: 0, offered: Vec::new() };
        connection.offered = connection.ask_versions().await?;
        Ok(connection)
    }

    async fn ask_versions(&mut self) -> io::Result<Vec<ApiVersion>> {
        let request = ApiVersionsRequest {
            client_software_name: "klamm-client".to_owned(),
            client_software_version: env!("CARGO_PKG_VERSION").to_owned(),
        };
        let version = *ApiVersionsRequest::VERSIONS.end();
        let frame = self.exchange(version, &request).await?;
        // An older node refuses in the layout of version 0, so the code is read before the rest is decoded.
        let response = if frame.get(4..6) == Some(&ErrorCode::UNSUPPORTED_VERSION.0.to_be_bytes()) {
            self.call(0, &request).await?
        } else {
            decode_response::<ApiVersionsRequest>(frame, version).map_err(invalid)?.1
        };
        Refusal::check(response.error_code, None).map_err(io::Error::other)?;
        Ok(response.api_keys)
    }

    /// The highest version that both sides speak.
    pub fn version<R: Request>(&self) -> Option<i16> {
        let offered = self.offered.iter().find(|offered| offered.api_key == R::KEY.0)?;
        let version = offered.max_version.min(*R::VERSIONS.end());
        (version >= offered.min_version.max(*R::VERSIONS.start())).then_some(version)
    }

    pub async fn call<R: Request>(&mut self, version: i16, request: &R) -> io::Result<R::Response> {
        let frame = self.exchange(version, request).await?;
        Ok(decode_response::<R>(frame, version).map_err(invalid)?.1)
    }

    async fn exchange<R: Request>(&mut self, version: i16, request: &R) -> io::Result<Bytes> {
        self.correlation_id = self.correlation_id.wrapping_add(1);
        self.stream.write_all(&encode_request(self.correlation_id, CLIENT_ID, version, request)).await?;
        self.stream.flush().await?;
        let frame = self.read_frame().await.map_err(|error| match error.kind() {
            io::ErrorKind::UnexpectedEof => io::Error::new(error.kind(), "the node closed the connection"),
            _ => error,
        })?;
        if !frame.starts_with(&self.correlation_id.to_be_bytes()) {
            return Err(invalid("the response belongs to another request"));
        }
        Ok(frame)
    }

    async fn read_frame(&mut self) -> io::Result<Bytes> {
        let size = self.stream.read_u32().await?;
        if size > MAX_RESPONSE_BYTES {
            return Err(invalid(format!("the response claims {size} bytes; the port may speak TLS, or not Kafka")));
        }
        // The buffer grows with what arrives, not with what is claimed.
        let mut frame = Vec::new();
        if (&mut self.stream).take(size.into()).read_to_end(&mut frame).await? < size as usize {
            return Err(io::ErrorKind::UnexpectedEof.into());
        }
        Ok(frame.into())
    }
}
