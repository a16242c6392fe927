//! The SASL mechanisms: a server for each, and the clients with which nodes log in to each other.

mod bearer;
mod client;
mod plain;
pub mod scram;
mod scram_server;

use std::fmt;

pub use bearer::token_in;
pub use client::Client;
use klamm_metadata::access::{Access, Hidden, ScramMechanism};
use klamm_types::{Timestamp, Uuid};
pub use plain::Passwords;
pub use scram_server::OwnLogin;

use crate::oauth::{KeySet, TokenRules};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Mechanism {
    Plain,
    Scram(ScramMechanism),
    OAuthBearer,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Login {
    pub user: String,
    pub password: Hidden,
}

/// What a server checks a client against.
pub struct Realm<'a> {
    pub access: &'a Access,
    pub passwords: Option<&'a Passwords>,
    pub own_login: Option<&'a OwnLogin>,
    pub tokens: Option<(&'a TokenRules, &'a KeySet)>,
    pub now: Timestamp,
    /// New for each message.
    pub random: u128,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Identity {
    pub user: String,
    /// Set if the session must end when this SCRAM user is deleted.
    pub scram_id: Option<Uuid>,
    pub expires: Option<Timestamp>,
}

/// For the log. The client is told only [`Mechanism::refusal`].
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Refusal {
    /// As claimed.
    pub user: Option<String>,
    pub cause: &'static str,
}

pub enum Step {
    Challenge(Vec<u8>, Server),
    Done(Vec<u8>, Identity),
    Refused(Refusal),
    /// The mechanism wants the client to acknowledge this message before it is refused.
    Refusing(Vec<u8>, Refusal),
}

/// A step consumes the server, so nothing can follow a refusal.
pub struct Server(State);

enum State {
    Fresh(Mechanism),
    Challenged(Box<scram_server::Challenged>),
}

impl Mechanism {
    pub const ALL: [Mechanism; 4] = [
        Mechanism::Plain,
        Mechanism::Scram(ScramMechanism::Sha256),
        Mechanism::Scram(ScramMechanism::Sha512),
        Mechanism::OAuthBearer,
    ];

    pub fn named(name: &str) -> Option<Mechanism> {
        Mechanism::ALL.into_iter().find(|mechanism| mechanism.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Mechanism::Plain => "PLAIN",
            Mechanism::Scram(scram) => scram.name(),
            Mechanism::OAuthBearer => "OAUTHBEARER",
        }
    }

    /// The same whatever the cause, so that it does not tell which users exist.
    pub fn refusal(self) -> String {
        match self {
            Mechanism::OAuthBearer => bearer::INVALID_TOKEN.to_owned(),
            _ => format!("Authentication failed: invalid credentials for SASL mechanism {self}"),
        }
    }
}

impl fmt::Display for Mechanism {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.name())
    }
}

impl Server {
    pub fn new(mechanism: Mechanism) -> Server {
        Server(State::Fresh(mechanism))
    }

    pub fn step(self, message: &[u8], realm: &Realm) -> Step {
        let Ok(message) = str::from_utf8(message) else { return Step::Refused(Refusal::MALFORMED) };
        let step = match self.0 {
            State::Fresh(Mechanism::Plain) => plain::check(message, realm),
            State::Fresh(Mechanism::Scram(scram)) => scram_server::challenge(scram, message, realm),
            State::Fresh(Mechanism::OAuthBearer) => bearer::check(message, realm),
            State::Challenged(challenged) => challenged.check(message),
        };
        step.unwrap_or_else(Step::Refused)
    }
}

impl Refusal {
    const MALFORMED: Refusal = Refusal { user: None, cause: "the message is malformed" };
    const IMPERSONATION: &str = "it asks to act as another user";

    fn of(user: &str, cause: &'static str) -> Refusal {
        Refusal { user: Some(user[..user.floor_char_boundary(256)].to_owned()), cause }
    }
}

/// Splits off the header that SCRAM and OAUTHBEARER share, and returns the user to act as. Neither binds a channel.
fn split_header(message: &str) -> Option<(Option<String>, &str)> {
    let (acting, rest) = message.strip_prefix(['n', 'y'])?.strip_prefix(',')?.split_once(',')?;
    match acting {
        "" => Some((None, rest)),
        _ => Some((Some(unescape(acting.strip_prefix("a=")?)?), rest)),
    }
}

fn unescape(name: &str) -> Option<String> {
    let mut parts = name.split('=');
    let first = parts.next()?.to_owned();
    parts.try_fold(first, |name, part| match part.split_at_checked(2)? {
        ("2C", rest) => Some(format!("{name},{rest}")),
        ("3D", rest) => Some(format!("{name}={rest}")),
        _ => None,
    })
}
