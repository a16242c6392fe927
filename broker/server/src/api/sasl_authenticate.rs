use klamm_wire::ErrorCode;
use klamm_wire::messages::sasl_authenticate::{SaslAuthenticateRequest, SaslAuthenticateResponse};

use super::Call;

/// Reached only outside a login, which `net::login` conducts.
pub async fn handle(_: Call, _: SaslAuthenticateRequest) -> SaslAuthenticateResponse {
    let error_message = Some("SaslAuthenticate must follow a successful SaslHandshake.".to_owned());
    SaslAuthenticateResponse { error_code: ErrorCode::ILLEGAL_SASL_STATE, error_message, ..Default::default() }
}
