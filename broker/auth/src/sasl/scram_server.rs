//! The server's side of SCRAM. A name that no user has gets a challenge like any other, and fails like a wrong password.

use std::sync::{Mutex, PoisonError};

use base64::prelude::{BASE64_STANDARD, Engine};
use klamm_metadata::access::{Access, Hidden, ScramCredential, ScramMechanism};
use klamm_types::Uuid;
use subtle::ConstantTimeEq;

use super::scram::{self, ITERATIONS, hash, key_size, sign, xor};
use super::{Identity, Login, Realm, Refusal, Server, State, Step, split_header, unescape};

/// The login in a node's own JAAS line. It is accepted unless the cluster has a credential of that name, which lets
/// nodes that share it form a cluster before there is any metadata.
pub struct OwnLogin {
    login: Login,
    salted: Mutex<Option<ScramCredential>>,
}

pub(super) struct Challenged {
    scram: ScramMechanism,
    user: String,
    holder: Holder,
    credential: ScramCredential,
    header: String,
    client_nonce: String,
    nonce: String,
    transcript: String,
}

enum Holder {
    User(Uuid),
    Node,
    Nobody,
}

impl OwnLogin {
    pub fn new(login: Login) -> OwnLogin {
        OwnLogin { login, salted: Mutex::default() }
    }

    /// Takes the decoy's salt, so that this name does not stand out either.
    fn credential(&self, scram: ScramMechanism, decoy: &ScramCredential) -> ScramCredential {
        let mut salted = self.salted.lock().unwrap_or_else(PoisonError::into_inner);
        salted.take_if(|known| (&known.salt, known.iterations) != (&decoy.salt, decoy.iterations));
        let derive = || {
            let password = scram::salted_password(scram, &self.login.password.0, &decoy.salt.0, decoy.iterations);
            scram::credential(scram, &password, &decoy.salt.0, decoy.iterations)
        };
        salted.get_or_insert_with(derive).clone()
    }
}

pub(super) fn challenge(scram: ScramMechanism, message: &str, realm: &Realm) -> Result<Step, Refusal> {
    let (acting, bare) = split_header(message).ok_or(Refusal::MALFORMED)?;
    let mut attributes = bare.split(',');
    let mut next = |name| attributes.next().and_then(|it| it.strip_prefix(name)).filter(|it| !it.is_empty());
    let (user, client_nonce) = next("n=").and_then(unescape).zip(next("r=")).ok_or(Refusal::MALFORMED)?;
    if acting.is_some_and(|acting| acting != user) {
        return Err(Refusal::of(&user, Refusal::IMPERSONATION));
    }
    // Made for every name, so that the time taken does not tell either.
    let decoy = decoy(realm.access, scram, &user);
    let stored = realm.access.scram_user(&user).and_then(|it| Some((it.id, it.credentials.get(&scram)?)));
    let (holder, credential) = match (stored, realm.own_login.filter(|own| own.login.user == user)) {
        (Some((id, credential)), _) => (Holder::User(id), credential.clone()),
        (None, Some(own)) => (Holder::Node, own.credential(scram, &decoy)),
        (None, None) => (Holder::Nobody, decoy),
    };
    let nonce = format!("{client_nonce}{:032x}", realm.random);
    let reply = format!("r={nonce},s={},i={}", BASE64_STANDARD.encode(&credential.salt.0), credential.iterations);
    let challenged = Challenged {
        header: BASE64_STANDARD.encode(&message[..message.len() - bare.len()]),
        client_nonce: client_nonce.to_owned(),
        transcript: format!("{bare},{reply}"),
        scram,
        user,
        holder,
        credential,
        nonce,
    };
    Ok(Step::Challenge(reply.into(), Server(State::Challenged(Box::new(challenged)))))
}

impl Challenged {
    pub fn check(self, message: &str) -> Result<Step, Refusal> {
        let refuse = |cause| Refusal::of(&self.user, cause);
        let (unproved, proof) = message.rsplit_once(",p=").ok_or(Refusal::MALFORMED)?;
        let proof = BASE64_STANDARD.decode(proof).map_err(|_| Refusal::MALFORMED)?;
        let mut attributes = unproved.split(',');
        let mut next = |name| attributes.next().and_then(|it| it.strip_prefix(name)).ok_or(Refusal::MALFORMED);
        let (header, nonce) = (next("c=")?, next("r=")?);
        // librdkafka before 2.6.1 sends its own part twice. Ours is still there and signed, so nothing is replayed.
        let has_nonce = nonce == self.nonce || nonce.strip_prefix(&self.client_nonce) == Some(&self.nonce);
        // franz-go before 1.22.3 leaves out whom it acts as, which can only be the user.
        let has_header = header == self.header || header == BASE64_STANDARD.encode("n,,");
        if !has_header || !has_nonce {
            return Err(refuse("the proof belongs to another exchange"));
        }
        let (scram, signed) = (self.scram, format!("{},{unproved}", self.transcript));
        let stored_key = &self.credential.stored_key.0;
        let client_key = xor(&proof, &sign(scram, stored_key, signed.as_bytes()));
        let is_right = bool::from(hash(scram, &client_key).ct_eq(stored_key)) && proof.len() == key_size(scram);
        let scram_id = match self.holder {
            Holder::Nobody => return Err(refuse("there is no such user")),
            _ if !is_right => return Err(refuse("the password is wrong")),
            Holder::User(id) => Some(id),
            Holder::Node => None,
        };
        let reply =
            format!("v={}", BASE64_STANDARD.encode(sign(scram, &self.credential.server_key.0, signed.as_bytes())));
        Ok(Step::Done(reply.into(), Identity { user: self.user, scram_id, expires: None }))
    }
}

/// The same on every node and at every time, and shaped like a real user's: Java's salts are 26 letters and digits,
/// and other tools' are bytes.
fn decoy(access: &Access, scram: ScramMechanism, user: &str) -> ScramCredential {
    const ALPHABET: &[u8] = b"0123456789abcdefghijklmnopqrstuvwxyz";
    let neighbours = access.scram_users_from(user).chain(access.scram_users_from(""));
    let model = neighbours.take(16).find_map(|(_, user)| user.credentials.get(&scram));
    let (shape, iterations) = model.map_or((&ALPHABET[..26], *ITERATIONS.start()), |it| (&it.salt.0, it.iterations));
    let is_text = shape.iter().all(|byte| ALPHABET.contains(byte));
    let block = |number: u32| sign(scram, access.decoy_key(), format!("{number},{user}").as_bytes());
    let spell = |byte| if is_text { ALPHABET[usize::from(byte) % ALPHABET.len()] } else { byte };
    let salt = (0..).flat_map(block).map(spell).take(shape.len()).collect();
    let key = Hidden(vec![0; key_size(scram)]);
    ScramCredential { salt: Hidden(salt), iterations, stored_key: key.clone(), server_key: key }
}
