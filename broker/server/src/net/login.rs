//! SASL on a listener. Until it has succeeded, a connection is served nothing else but ApiVersions.

use std::future::poll_fn;
use std::io;
use std::time::{Duration, Instant};

use bytes::Bytes;
use klamm_auth::sasl::{Identity, Mechanism, OwnLogin, Realm, Refusal, Server, Step, token_in};
use klamm_wire::messages::sasl_authenticate::{SaslAuthenticateRequest, SaslAuthenticateResponse};
use klamm_wire::messages::sasl_handshake::{SaslHandshakeRequest, SaslHandshakeResponse};
use klamm_wire::{ApiKey, ErrorCode, Request, RequestHeader, decode_header, decode_request, encode_response};
use tokio::io::AsyncWriteExt;
use tokio::time::{sleep, timeout};

use super::frames::FrameReader;
use super::output::Output;
use crate::access::Issuer;
use crate::api::{self, Client, Hangup};
use crate::config::SaslConfig;
use crate::env::{self, Env, Stream};
use crate::tls::TlsError;

/// One at a version that we may lack, and one at a version that we have.
const MOST_API_VERSIONS: usize = 2;

/// What a SASL listener checks its clients with.
pub struct Sasl {
    config: SaslConfig,
    own_login: Option<(Mechanism, OwnLogin)>,
    issuer: Option<Issuer>,
}

pub struct Proof {
    pub mechanism: Mechanism,
    pub identity: Identity,
    /// The client must authenticate again before its first request after this.
    pub expires: Option<Instant>,
}

pub struct Wire<'a> {
    pub stream: &'a mut dyn Stream,
    pub frames: &'a mut FrameReader,
}

struct Exchange<'a> {
    sasl: &'a Sasl,
    client: &'a mut Client,
    wire: Wire<'a>,
}

impl Sasl {
    pub fn start(env: &Env, config: &SaslConfig) -> Result<Sasl, TlsError> {
        Ok(Sasl {
            config: config.clone(),
            own_login: config.node_login.as_ref().map(|own| (own.mechanism(), OwnLogin::new(own.login.clone()))),
            issuer: config.oauth.as_ref().map(|oauth| Issuer::start(env, oauth)).transpose()?,
        })
    }

    /// To authenticate again, `again` holds the handshake that has been read and the earlier proof.
    pub async fn authenticate(
        &self,
        client: &mut Client,
        wire: Wire<'_>,
        again: Option<(Bytes, &Proof)>,
    ) -> Result<Proof, Hangup> {
        let node = client.node.clone();
        wire.frames.set_max_frame(self.config.max_message_bytes);
        let mut exchange = Exchange { sasl: self, client, wire };
        let outcome = timeout(self.config.patience, exchange.run(again)).await;
        exchange.wire.frames.set_max_frame(node.config.allowances.largest_request);
        let outcome = outcome.unwrap_or_else(|_| Err(Hangup::Unauthenticated("it took too long".to_owned())));
        if let Err(Hangup::Unauthenticated(_)) = outcome {
            node.census.of(&client.listener).failed_logins.add_one();
        }
        outcome
    }
}

impl Wire<'_> {
    pub async fn next(&mut self) -> io::Result<Bytes> {
        poll_fn(|cx| self.frames.poll_frame(cx, self.stream)).await
    }

    pub async fn send(&mut self, frame: &[u8]) -> io::Result<()> {
        self.stream.write_all(frame).await?;
        self.stream.flush().await
    }
}

impl Exchange<'_> {
    async fn run(&mut self, again: Option<(Bytes, &Proof)>) -> Result<Proof, Hangup> {
        let (frame, earlier) = match again {
            Some((frame, earlier)) => (frame, Some(earlier)),
            None => (self.frame_after_api_versions().await?, None),
        };
        let (header, handshake) = expect::<SaslHandshakeRequest>(frame)?;
        let mechanism = self.agree(&header, &handshake, earlier).await?;
        let (mut server, is_wrapped) = (Server::new(mechanism), header.version > 0);
        loop {
            let (header, message) = self.receive(is_wrapped).await?;
            let header = header.as_ref();
            let refusal = match self.step(server, mechanism, &message).await? {
                Step::Challenge(reply, next) => {
                    server = next;
                    self.reply(header, reply, None).await?;
                    continue;
                }
                Step::Done(_, identity) if earlier.is_some_and(|earlier| earlier.identity.user != identity.user) => {
                    Refusal { user: Some(identity.user), cause: "a connection cannot change its user" }
                }
                Step::Done(reply, identity) => {
                    let lifetime = self.lifetime(mechanism, &identity);
                    self.reply(header, reply, lifetime).await?;
                    return Ok(Proof { mechanism, identity, expires: lifetime.map(|it| env::now() + it) });
                }
                Step::Refused(refusal) => refusal,
                Step::Refusing(reply, refusal) => {
                    // Whatever the client does now, it is refused.
                    if self.reply(header, reply, None).await.is_ok()
                        && let Ok((header, _)) = self.receive(is_wrapped).await
                    {
                        self.refuse(header.as_ref(), mechanism).await;
                    }
                    return Err(hangup(mechanism, refusal));
                }
            };
            self.refuse(header, mechanism).await;
            return Err(hangup(mechanism, refusal));
        }
    }

    async fn frame_after_api_versions(&mut self) -> Result<Bytes, Hangup> {
        for _ in 0..MOST_API_VERSIONS {
            let frame = self.wire.next().await?;
            if api::key_of(&frame) != Some(ApiKey::API_VERSIONS) {
                return Ok(frame);
            }
            let (now, mut output) = (env::now(), Output::new(self.client.node.pool.clone()));
            let mut reply = api::start(self.client, frame, now)?.reply;
            poll_fn(|cx| reply.poll_into(cx, now, &mut output)).await?;
            poll_fn(|cx| output.poll_flush(cx, self.wire.stream)).await?;
        }
        Ok(self.wire.next().await?)
    }

    async fn agree(
        &mut self,
        header: &RequestHeader,
        handshake: &SaslHandshakeRequest,
        earlier: Option<&Proof>,
    ) -> Result<Mechanism, Hangup> {
        let offered =
            earlier.map_or(&self.sasl.config.mechanisms[..], |earlier| std::slice::from_ref(&earlier.mechanism));
        let chosen = Mechanism::named(&handshake.mechanism).filter(|mechanism| offered.contains(mechanism));
        let response = SaslHandshakeResponse {
            error_code: if chosen.is_some() { ErrorCode::NONE } else { ErrorCode::UNSUPPORTED_SASL_MECHANISM },
            mechanisms: offered.iter().map(Mechanism::to_string).collect(),
        };
        self.respond::<SaslHandshakeRequest>(header, &response).await?;
        let asked = &handshake.mechanism[..handshake.mechanism.floor_char_boundary(40)];
        chosen.ok_or_else(|| Hangup::Unauthenticated(format!("the mechanism {asked:?} is not on offer")))
    }

    /// After version 0 of the handshake, a mechanism's messages are bare frames.
    async fn receive(&mut self, is_wrapped: bool) -> Result<(Option<RequestHeader>, Bytes), Hangup> {
        let frame = self.wire.next().await?;
        if !is_wrapped {
            return Ok((None, frame));
        }
        expect::<SaslAuthenticateRequest>(frame).map(|(header, request)| (Some(header), request.auth_bytes))
    }

    async fn step(&mut self, server: Server, mechanism: Mechanism, message: &[u8]) -> Result<Step, Hangup> {
        let (sasl, node) = (self.sasl, &self.client.node);
        let keys = match sasl.issuer.as_ref().filter(|_| mechanism == Mechanism::OAuthBearer).zip(token_in(message)) {
            // Clients give up on a refusal, and this token may be good. They try again after a closed connection.
            Some((issuer, token)) => Some(issuer.keys_for(token).await.map_err(Hangup::IssuerUnreachable)?),
            None => None,
        };
        let image = node.image();
        let realm = Realm {
            access: image.access(),
            passwords: Some(&sasl.config.passwords),
            own_login: sasl.own_login.as_ref().filter(|(own, _)| *own == mechanism).map(|(_, login)| login),
            tokens: sasl.config.oauth.as_ref().map(|oauth| &oauth.rules).zip(keys.as_deref()),
            now: node.env.wall_clock(),
            random: node.env.random_uuid().0,
        };
        Ok(server.step(message, &realm))
    }

    fn lifetime(&self, mechanism: Mechanism, identity: &Identity) -> Option<Duration> {
        const LONGEST: i64 = 10 * 365 * 24 * 60 * 60 * 1000;
        let now = self.client.node.env.wall_clock();
        // Never 0, which would tell the client that the session has no end.
        let left =
            identity.expires.map(|at| Duration::from_millis(at.0.saturating_sub(now.0).clamp(1, LONGEST) as u64));
        left.into_iter().chain(self.sasl.config.max_sessions.get(&mechanism).copied()).min()
    }

    async fn reply(
        &mut self,
        to: Option<&RequestHeader>,
        message: Vec<u8>,
        lifetime: Option<Duration>,
    ) -> io::Result<()> {
        let Some(header) = to else {
            return self.wire.send(&[&(message.len() as u32).to_be_bytes()[..], &message].concat()).await;
        };
        let response = SaslAuthenticateResponse {
            auth_bytes: message.into(),
            session_lifetime_ms: lifetime.map_or(0, |lifetime| lifetime.as_millis() as i64),
            ..Default::default()
        };
        self.respond::<SaslAuthenticateRequest>(header, &response).await
    }

    async fn refuse(&mut self, to: Option<&RequestHeader>, mechanism: Mechanism) {
        sleep(self.sasl.config.failure_delay).await;
        if let Some(header) = to {
            let (error_code, error_message) = (ErrorCode::SASL_AUTHENTICATION_FAILED, Some(mechanism.refusal()));
            let response = SaslAuthenticateResponse { error_code, error_message, ..Default::default() };
            let _ = self.respond::<SaslAuthenticateRequest>(header, &response).await;
        }
    }

    async fn respond<R: Request>(&mut self, to: &RequestHeader, response: &R::Response) -> io::Result<()> {
        self.wire.send(&encode_response::<R>(to.correlation_id, to.version, response).bytes).await
    }
}

fn expect<R: Request>(frame: Bytes) -> Result<(RequestHeader, R), Hangup> {
    let sent = api::key_of(&frame).map_or("Unknown", ApiKey::name);
    if api::key_of(&frame) != Some(R::KEY) {
        return Err(Hangup::Unauthenticated(format!("a request of kind {sent} came in place of {}", R::KEY.name())));
    }
    let (header, body) = decode_header(frame)?;
    if !R::VERSIONS.contains(&header.version) {
        return Err(Hangup::Unsupported { key: R::KEY, version: header.version });
    }
    let request = decode_request(body, header.version)?;
    Ok((header, request))
}

fn hangup(mechanism: Mechanism, Refusal { user, cause }: Refusal) -> Hangup {
    let claim = user.map(|user| format!(" as {user:?}")).unwrap_or_default();
    Hangup::Unauthenticated(format!("{mechanism}{claim}: {cause}"))
}
