//! What arrives before anybody has logged in. Only the right password may get through.

use std::sync::LazyLock;
use std::time::Duration;

use klamm_auth::oauth::{KeySet, TokenRules};
use klamm_auth::sasl::scram::{credential, salted_password};
use klamm_auth::sasl::{Client, Login, Mechanism, Passwords, Realm, Server, Step, token_in};
use klamm_auth::{Certificate, JaasEntry};
use klamm_metadata::access::ScramMechanism::{Sha256, Sha512};
use klamm_metadata::access::{Access, AccessRecord, Hidden, ScramUser};
use klamm_types::Uuid;

use crate::{NOW, tagged};

const USER: &str = "a=b,c";
const PASSWORD: &str = "pencil";
/// Lies between the messages of an exchange. No UTF-8 text holds it.
const BREAK: u8 = 0xff;
const KEYS: &str =
    r#"{"keys":[{"kty":"OKP","crv":"Ed25519","kid":"k","x":"11qYAYKxCrfVS_7TyWQHOg7hcvPapiMlrwIaaPcHURo"}]}"#;
/// Its header is `{"alg":"EdDSA","kid":"k"}`, and its signature is wrong.
const BEARER: &str = "n,a=ann,\x01auth=Bearer eyJhbGciOiJFZERTQSIsImtpZCI6ImsifQ.e30.AAAA\x01\x01";

// The tags below these are the mechanisms' places in `Mechanism::ALL`.
const CHALLENGE: u8 = 4;
const KEY_SET: u8 = 5;
const CERTIFICATE: u8 = 6;
const JAAS: u8 = 7;

static KNOWN: LazyLock<(Access, Passwords, TokenRules, KeySet)> = LazyLock::new(|| {
    let salted = |scram| credential(scram, &salted_password(scram, PASSWORD.as_bytes(), b"salt", 4096), b"salt", 4096);
    let user = Some(ScramUser { id: Uuid(1), credentials: [Sha256, Sha512].map(|it| (it, salted(it))).into() });
    let (mut access, mut passwords) = (Access::default(), Passwords::default());
    access.apply(&AccessRecord::DecoyKeyChosen(Hidden(vec![1; 16])));
    access.apply(&AccessRecord::UserChanged { name: USER.to_owned(), user });
    passwords.insert(USER, PASSWORD);
    let rules = TokenRules { issuer: None, audiences: vec![], user_claim: "sub".into(), clock_skew: Duration::ZERO };
    (access, passwords, rules, KeySet::parse(KEYS.as_bytes()).unwrap())
});

fn realm() -> Realm<'static> {
    let (access, passwords, rules, keys) = &*KNOWN;
    Realm { access, passwords: Some(passwords), own_login: None, tokens: Some((rules, keys)), now: NOW, random: 7 }
}

fn client(mechanism: Mechanism) -> (Vec<u8>, Client) {
    let scram = if let Mechanism::Scram(scram) = mechanism { Some(scram) } else { None };
    Client::start(scram, &Login { user: USER.to_owned(), password: Hidden(PASSWORD.into()) }, 5)
}

fn log_in(mechanism: Mechanism, messages: &[u8]) {
    let mut server = Server::new(mechanism);
    for message in messages.split(|&byte| byte == BREAK) {
        token_in(message).map(|token| KNOWN.3.may_be_too_old_for(token));
        match server.step(message, &realm()) {
            Step::Challenge(_, next) => server = next,
            Step::Done(_, identity) => {
                assert!(identity.user == USER && mechanism != Mechanism::OAuthBearer);
                return assert!(mechanism != Mechanism::Plain || message.ends_with(format!("\0{PASSWORD}").as_bytes()));
            }
            Step::Refused(_) | Step::Refusing(..) => return,
        }
    }
}

pub fn check(input: &[u8]) {
    let Some((&tag, rest)) = input.split_first() else { return };
    match tag % 8 {
        CHALLENGE => drop(client(Mechanism::Scram(Sha256)).1.step(rest)),
        KEY_SET => drop(KeySet::parse(rest)),
        CERTIFICATE => drop(Certificate::parse(rest)),
        JAAS => drop(str::from_utf8(rest).map(JaasEntry::parse)),
        place => log_in(Mechanism::ALL[usize::from(place)], rest),
    }
}

/// Unsigned, with the subject `CN=a`.
fn certificate() -> Vec<u8> {
    let der = |tag: u8, parts: &[&[u8]]| [&[tag, parts.concat().len() as u8][..], &parts.concat()].concat();
    let name = der(0x30, &[&der(0x31, &[&der(0x30, &[&der(6, &[&[0x55, 4, 3]]), &der(0x0c, &[b"a"])])])]);
    let validity = der(0x30, &[&der(0x17, &[b"240101000000Z"]), &der(0x18, &[b"20500101000000Z"])]);
    let (version, algorithm) = (der(0xa0, &[&der(2, &[&[2]])]), der(0x30, &[&der(6, &[&[0x2b, 0x65, 0x70]])]));
    let key = der(0x30, &[&algorithm, &der(3, &[&[0]])]);
    let signed = der(0x30, &[&version, &der(2, &[&[1]]), &algorithm, &name, &validity, &name, &key]);
    der(0x30, &[&signed, &algorithm, &der(3, &[&[0]])])
}

pub fn seeds() -> Vec<Vec<u8>> {
    let jaas = r#"a.PlainLoginModule required username="a" /* b */ user_a='c\"d';"#;
    let mut seeds = vec![tagged(KEY_SET, KEYS), tagged(CERTIFICATE, certificate()), tagged(JAAS, jaas)];
    for (tag, mechanism) in (0..).zip(Mechanism::ALL) {
        let (mut messages, client) = client(mechanism);
        if let Step::Challenge(challenge, _) = Server::new(mechanism).step(&messages, &realm()) {
            messages.extend(tagged(BREAK, client.step(&challenge).unwrap().unwrap().0));
            seeds.push(tagged(CHALLENGE, challenge));
        }
        seeds.push(tagged(tag, if mechanism == Mechanism::OAuthBearer { BEARER.into() } else { messages }));
    }
    seeds
}
