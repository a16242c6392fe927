use klamm_wire::ErrorCode;
use klamm_wire::messages::sasl_handshake::{SaslHandshakeRequest, SaslHandshakeResponse};

use super::Call;

/// Reached only on a listener without SASL. On the others, `net::login` takes the connection over.
pub async fn handle(_: Call, _: SaslHandshakeRequest) -> SaslHandshakeResponse {
    SaslHandshakeResponse { error_code: ErrorCode::ILLEGAL_SASL_STATE, mechanisms: Vec::new() }
}
