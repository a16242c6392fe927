//! How a node logs in to another.

use base64::prelude::{BASE64_STANDARD, Engine};
use klamm_metadata::access::{Hidden, ScramMechanism};
use subtle::ConstantTimeEq;

use super::Login;
use super::scram::{self, ITERATIONS, client_key, sign, xor};

pub struct Client(State);

enum State {
    Plain,
    Opened { scram: ScramMechanism, password: Hidden, nonce: String, bare: String },
    Proved { expected: String },
}

impl Client {
    /// The first message, and what reads the answer to it. Without `scram`, the mechanism is PLAIN.
    pub fn start(scram: Option<ScramMechanism>, login: &Login, random: u128) -> (Vec<u8>, Client) {
        let Some(scram) = scram else {
            return ([b"\0", login.user.as_bytes(), b"\0", &login.password.0].concat(), Client(State::Plain));
        };
        let nonce = format!("{random:032x}");
        let bare = format!("n={},r={nonce}", login.user.replace('=', "=3D").replace(',', "=2C"));
        (format!("n,,{bare}").into(), Client(State::Opened { scram, password: login.password.clone(), nonce, bare }))
    }

    /// The next message, or `None` when the login is complete. May take milliseconds.
    pub fn step(self, answer: &[u8]) -> Result<Option<(Vec<u8>, Client)>, &'static str> {
        match self.0 {
            State::Plain => Ok(None),
            State::Opened { scram, password, nonce, bare } => {
                let proved = prove(scram, &password, &nonce, &bare, answer);
                proved.map(Some).ok_or("its SCRAM challenge is malformed, or asks for too few or too many iterations")
            }
            State::Proved { expected } if bool::from(answer.ct_eq(expected.as_bytes())) => Ok(None),
            State::Proved { .. } => Err("it did not prove that it knows the password"),
        }
    }
}

fn prove(scram: ScramMechanism, password: &Hidden, own: &str, bare: &str, answer: &[u8]) -> Option<(Vec<u8>, Client)> {
    let challenge = str::from_utf8(answer).ok()?;
    let mut attributes = challenge.split(',');
    let mut next = |name| attributes.next()?.strip_prefix(name);
    let nonce = next("r=").filter(|nonce| nonce.starts_with(own))?;
    let salt = BASE64_STANDARD.decode(next("s=")?).ok()?;
    let iterations = next("i=")?.parse().ok().filter(|count| ITERATIONS.contains(count))?;

    let salted = scram::salted_password(scram, &password.0, &salt, iterations);
    let credential = scram::credential(scram, &salted, &salt, iterations);
    let unproved = format!("c=biws,r={nonce}");
    let signed = format!("{bare},{challenge},{unproved}");
    let proof = xor(&client_key(scram, &salted), &sign(scram, &credential.stored_key.0, signed.as_bytes()));
    let expected = format!("v={}", BASE64_STANDARD.encode(sign(scram, &credential.server_key.0, signed.as_bytes())));
    Some((format!("{unproved},p={}", BASE64_STANDARD.encode(proof)).into(), Client(State::Proved { expected })))
}
