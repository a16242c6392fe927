//! Logging in with SCRAM-SHA-512.

use klamm_auth::sasl::{Client, Login};
use klamm_client::{Admin, ErrorCode, Refusal};
use klamm_metadata::access::{Hidden, ScramMechanism};
use klamm_wire::messages::sasl_authenticate::SaslAuthenticateRequest;
use klamm_wire::messages::sasl_handshake::SaslHandshakeRequest;
use ring::rand::{self, SystemRandom};

use crate::failure::Failure;

const MECHANISM: &str = "SCRAM-SHA-512";
/// After an older handshake, the messages are sent without Kafka's framing.
const FRAMED: i16 = 1;

pub async fn log_in(admin: &mut Admin, user: &str, password: &str) -> Result<(), Failure> {
    let failed = |why: &str| Failure::Final(format!("cannot log in as {user}: {why}"));
    let check = |code: ErrorCode, message| Refusal::check(code, message).map_err(|it| failed(&it.to_string()));
    check(
        admin.send_at_least(FRAMED, SaslHandshakeRequest { mechanism: MECHANISM.to_owned() }).await?.error_code,
        None,
    )?;
    let nonce = rand::generate(&SystemRandom::new()).map_err(|_| failed("the system gave no random numbers"))?;
    let login = Login { user: user.to_owned(), password: Hidden(password.into()) };
    let mut next = Some(Client::start(Some(ScramMechanism::Sha512), &login, u128::from_le_bytes(nonce.expose())));
    while let Some((message, client)) = next {
        let answer = admin.send(SaslAuthenticateRequest { auth_bytes: message.into() }).await?;
        check(answer.error_code, answer.error_message)?;
        next =
            client.step(&answer.auth_bytes).map_err(|why| failed(&format!("the broker is not believed, as {why}")))?;
    }
    Ok(())
}
