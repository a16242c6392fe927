//! SASL for a node that dials another. It logs in as any client would, and then sends its hello.

use std::io;

use klamm_auth::sasl::Client;
use klamm_wire::messages::sasl_authenticate::SaslAuthenticateRequest;
use klamm_wire::messages::sasl_handshake::SaslHandshakeRequest;
use klamm_wire::{Request, decode_response, encode_request};

use super::login::Wire;
use crate::config::NodeLogin;
use crate::env::Env;

const VERSION: i16 = 1;

pub async fn log_in(env: &Env, mut wire: Wire<'_>, own: &NodeLogin) -> io::Result<()> {
    let (mechanism, user) = (own.mechanism(), &own.login.user);
    let refused = |cause: &str| {
        io::Error::new(io::ErrorKind::PermissionDenied, format!("cannot log in as {user} with {mechanism}: {cause}"))
    };
    let handshake = ask(&mut wire, SaslHandshakeRequest { mechanism: mechanism.to_string() }).await?;
    if handshake.error_code.is_error() {
        return Err(refused(&format!("the other node offers [{}]", handshake.mechanisms.join(", "))));
    }
    let mut turn = Some(Client::start(own.scram, &own.login, env.random_uuid().0));
    while let Some((message, client)) = turn {
        let answer = ask(&mut wire, SaslAuthenticateRequest { auth_bytes: message.into() }).await?;
        if answer.error_code.is_error() {
            return Err(refused("the other node refuses the name or the password"));
        }
        // Salting the password would hold up the heartbeats of this thread.
        turn = env.blocking(move || client.step(&answer.auth_bytes)).await.map_err(refused)?;
    }
    Ok(())
}

async fn ask<R: Request>(wire: &mut Wire<'_>, request: R) -> io::Result<R::Response> {
    wire.send(&encode_request(0, "klamm-node", VERSION, &request)).await?;
    let decoded = decode_response::<R>(wire.next().await?, VERSION);
    decoded.map(|(_, response)| response).map_err(|error| io::Error::new(io::ErrorKind::InvalidData, error))
}
