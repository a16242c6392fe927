use base64::prelude::{BASE64_STANDARD, Engine};
use klamm_auth::sasl::scram::{credential, salted_password};
use klamm_auth::sasl::{Client, Identity, Login, Mechanism, OwnLogin, Passwords, Realm, Server, Step};
use klamm_metadata::access::ScramMechanism::{Sha256, Sha512};
use klamm_metadata::access::{Access, AccessRecord, Hidden, ScramMechanism, ScramUser};
use klamm_types::{Timestamp, Uuid};

fn realm(access: &Access) -> Realm<'_> {
    Realm { access, passwords: None, own_login: None, tokens: None, now: Timestamp(0), random: 7 }
}

fn login(user: &str, password: &str) -> Login {
    Login { user: user.to_owned(), password: Hidden(password.into()) }
}

fn with_user(scram: ScramMechanism, name: &str, (salt, iterations): (&[u8], u32)) -> Access {
    let stored = credential(scram, &salted_password(scram, b"pencil", salt, iterations), salt, iterations);
    let user = Some(ScramUser { id: Uuid(1), credentials: [(scram, stored)].into() });
    let mut access = Access::default();
    access.apply(&AccessRecord::DecoyKeyChosen(Hidden(vec![1; 16])));
    access.apply(&AccessRecord::UserChanged { name: name.to_owned(), user });
    access
}

fn log_in(realm: &Realm, scram: Option<ScramMechanism>, login: &Login) -> Result<Identity, &'static str> {
    let (mut message, mut client) = Client::start(scram, login, 5);
    let mut server = Server::new(scram.map_or(Mechanism::Plain, Mechanism::Scram));
    loop {
        match server.step(&message, realm) {
            Step::Challenge(reply, next) => (server, (message, client)) = (next, client.step(&reply)?.unwrap()),
            Step::Done(reply, identity) => return client.step(&reply).map(|_| identity),
            Step::Refused(refusal) | Step::Refusing(_, refusal) => return Err(refusal.cause),
        }
    }
}

fn challenge(realm: &Realm, user: &str) -> (String, Server) {
    match Server::new(Mechanism::Scram(Sha256)).step(format!("n,,n={user},r=abc").as_bytes(), realm) {
        Step::Challenge(reply, server) => (String::from_utf8(reply).unwrap(), server),
        _ => panic!("{user} gets no challenge"),
    }
}

#[test]
fn the_keys_are_those_of_rfc_7677() {
    let salt = BASE64_STANDARD.decode("W22ZaJ0SNY7soEsUEjb6gQ==").unwrap();
    let stored = credential(Sha256, &salted_password(Sha256, b"pencil", &salt, 4096), &salt, 4096);
    let nonce = "rOprNGfwEbeRWgbNEkqO%hvYDpWUa2RaTCAfuxFIlj)hNlF$k0";
    let signed = format!("n=user,r=rOprNGfwEbeRWgbNEkqO,r={nonce},s=W22ZaJ0SNY7soEsUEjb6gQ==,i=4096,c=biws,r={nonce}");
    let key = ring::hmac::Key::new(ring::hmac::HMAC_SHA256, &stored.server_key.0);
    let signature = BASE64_STANDARD.encode(ring::hmac::sign(&key, signed.as_bytes()));
    assert_eq!(signature, "6rriTRBi23WpRR/wtup+mMhUZUn/dB5nLTJRsjl95G4=");
}

#[test]
fn only_the_right_password_under_the_right_mechanism_logs_in() {
    let access = with_user(Sha512, "a=b,c", (b"salt", 4096));
    let identity = log_in(&realm(&access), Some(Sha512), &login("a=b,c", "pencil")).unwrap();
    assert_eq!((identity.user.as_str(), identity.scram_id), ("a=b,c", Some(Uuid(1))));
    assert_eq!(log_in(&realm(&access), Some(Sha512), &login("a=b,c", "pen")), Err("the password is wrong"));
    assert_eq!(log_in(&realm(&access), Some(Sha256), &login("a=b,c", "pencil")), Err("there is no such user"));

    let mut passwords = Passwords::default();
    [("ann", "pencil"), ("blank", "")].iter().for_each(|(user, password)| passwords.insert(user, password));
    let realm = Realm { passwords: Some(&passwords), ..realm(&access) };
    assert!(log_in(&realm, None, &login("ann", "pencil")).is_ok());
    for (user, password) in [("ann", "pen"), ("ann", "pencil\0"), ("bob", "pencil"), ("blank", ""), ("", "")] {
        assert!(log_in(&realm, None, &login(user, password)).is_err(), "{user}");
    }
}

#[test]
fn a_name_that_no_user_has_is_challenged_like_a_real_one() {
    let salt_of = |reply: &str| BASE64_STANDARD.decode(&reply.split(',').nth(1).unwrap()[2..]).unwrap();
    for (salt, iterations) in [(&b"1f9zqk3vx0p7w2m5n8c4r6t1yb"[..], 8192), (&[0xfe; 70][..], 4096)] {
        let access = with_user(Sha256, "m", (salt, iterations));
        let [real, before, after, again] = ["m", "a", "z", "z"].map(|user| challenge(&realm(&access), user).0);
        assert!(after == again && salt_of(&after) != salt_of(&before));
        for decoy in [before, after] {
            assert!(decoy.len() == real.len() && decoy.ends_with(&format!(",i={iterations}")), "{decoy}");
            assert_eq!(salt_of(&decoy).is_ascii(), salt.is_ascii());
        }
    }
}

#[test]
fn a_proof_counts_only_in_the_exchange_that_it_was_made_for() {
    let access = with_user(Sha256, "ann", (b"salt", 4096));
    let (first, client) = Client::start(Some(Sha256), &login("ann", "pencil"), 5);
    let open = |random| match Server::new(Mechanism::Scram(Sha256)).step(&first, &Realm { random, ..realm(&access) }) {
        Step::Challenge(reply, server) => (reply, server),
        _ => panic!("there is no challenge"),
    };
    let (proof, client) = client.step(&open(1).0).unwrap().unwrap();
    assert!(matches!(open(1).1.step(&proof, &realm(&access)), Step::Done(..)));
    assert!(matches!(open(2).1.step(&proof, &realm(&access)), Step::Refused(_)));
    for cut in 0..proof.len() {
        assert!(matches!(open(1).1.step(&proof[..cut], &realm(&access)), Step::Refused(_)));
    }
    assert!(client.step(b"v=AAAA").is_err(), "a node must not trust a server that does not know the password");
}

/// As franz-go before 1.22.3 does.
#[test]
fn a_client_that_acts_as_itself_may_leave_that_out_of_its_proof() {
    let access = with_user(Sha256, "ann", (b"salt", 4096));
    let logs_in = |header: &str| {
        let (first, client) = Client::start(Some(Sha256), &login("ann", "pencil"), 5);
        let first = String::from_utf8(first).unwrap().replacen("n,,", header, 1);
        let Step::Challenge(reply, server) =
            Server::new(Mechanism::Scram(Sha256)).step(first.as_bytes(), &realm(&access))
        else {
            return false;
        };
        matches!(server.step(&client.step(&reply).unwrap().unwrap().0, &realm(&access)), Step::Done(..))
    };
    assert_eq!(["n,a=ann,", "n,a=root,"].map(logs_in), [true, false]);
}

#[test]
fn a_nodes_own_login_holds_until_the_cluster_has_a_credential_of_that_name() {
    let own = OwnLogin::new(login("kafka", "from-file"));
    let (empty, other) = (Access::default(), with_user(Sha256, "ann", (b"salt", 8192)));
    for access in [&empty, &other] {
        let with_own = Realm { own_login: Some(&own), ..realm(access) };
        assert_eq!(log_in(&with_own, Some(Sha256), &login("kafka", "from-file")).unwrap().scram_id, None);
        assert!(log_in(&with_own, Some(Sha256), &login("other", "from-file")).is_err());
        assert_eq!(challenge(&with_own, "kafka").0, challenge(&realm(access), "kafka").0);
    }
    let stored = with_user(Sha256, "kafka", (b"salt", 4096));
    let realm = Realm { own_login: Some(&own), ..realm(&stored) };
    assert!(log_in(&realm, Some(Sha256), &login("kafka", "from-file")).is_err());
    assert!(log_in(&realm, Some(Sha256), &login("kafka", "pencil")).is_ok());
}

#[test]
fn a_malformed_opening_or_one_for_another_user_is_refused() {
    let access = with_user(Sha256, "ann", (b"salt", 4096));
    let messages: [&[u8]; 9] = [
        b"",
        b"\xff",
        b"n,,",
        b"n,,n=ann",
        b"n,,n=a=\xc3\xa9\xc3\xa9,r=x",
        b"n,,m=needed,n=ann,r=x",
        b"p=tls-unique,,n=ann,r=x",
        b"n,a=root,n=ann,r=x",
        b"n,,\x01auth=Basic x\x01\x01",
    ];
    for (mechanism, message) in Mechanism::ALL.into_iter().flat_map(|it| messages.map(|message| (it, message))) {
        assert!(matches!(Server::new(mechanism).step(message, &realm(&access)), Step::Refused(_)), "{message:?}");
    }
}
