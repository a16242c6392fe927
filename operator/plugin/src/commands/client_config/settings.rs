//! Each client's names for the settings, and its file format.

use clap::ValueEnum;
use klamm_plan::names::key;
use serde::Serialize;

use crate::failure::Failure;
use crate::kubernetes::Credential;

#[derive(Clone, Copy, Default, PartialEq, Eq, ValueEnum, Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Client {
    #[default]
    Java,
    Librdkafka,
}

/// A listener, as a client needs to know it.
pub struct Entry {
    pub bootstrap: String,
    pub has_tls: bool,
    /// In PEM. Without it, the client's own store decides.
    pub trust: Option<String>,
}

pub struct Settings<'a> {
    client: Client,
    pub properties: Vec<(&'static str, String)>,
    /// The names and the contents of the files that the properties refer to.
    pub files: Vec<(&'static str, &'a str)>,
}

impl Client {
    pub fn file_name(self) -> &'static str {
        match self {
            Client::Java => "client.properties",
            Client::Librdkafka => "librdkafka.conf",
        }
    }
}

impl<'a> Settings<'a> {
    /// Java's hold their certificates themselves. So do librdkafka's, unless there is a `dir` for files.
    pub fn of(client: Client, entry: &'a Entry, credential: &'a Credential, dir: Option<&str>) -> Settings<'a> {
        let mut settings = Settings { client, properties: Vec::new(), files: Vec::new() };
        let protocol = match (credential, entry.has_tls) {
            (Credential::Certificate { .. }, _) => "SSL",
            (Credential::Password { .. }, true) => "SASL_SSL",
            (Credential::Password { .. }, false) => "SASL_PLAINTEXT",
        };
        settings.set([("bootstrap.servers", &entry.bootstrap), ("security.protocol", protocol)]);
        match (client, &entry.trust) {
            (_, None) => {}
            (Client::Java, Some(pem)) => {
                settings.set([("ssl.truststore.type", "PEM"), ("ssl.truststore.certificates", pem)]);
            }
            (Client::Librdkafka, Some(pem)) => {
                settings.set_pem(["ssl.ca.pem", "ssl.ca.location"], dir, key::CA_CERTIFICATE, pem);
            }
        }
        match (client, credential) {
            (Client::Java, Credential::Certificate { chain, key }) => settings.set([
                ("ssl.keystore.type", "PEM"),
                ("ssl.keystore.certificate.chain", chain),
                ("ssl.keystore.key", key),
            ]),
            (Client::Java, Credential::Password { jaas, .. }) => {
                settings.set([("sasl.mechanism", "SCRAM-SHA-512"), ("sasl.jaas.config", jaas)]);
            }
            (Client::Librdkafka, Credential::Certificate { chain, key }) => {
                settings.set_pem(
                    ["ssl.certificate.pem", "ssl.certificate.location"],
                    dir,
                    key::USER_CERTIFICATE,
                    chain,
                );
                settings.set_pem(["ssl.key.pem", "ssl.key.location"], dir, key::USER_KEY, key);
            }
            (Client::Librdkafka, Credential::Password { username, password, .. }) => settings.set([
                ("sasl.mechanism", "SCRAM-SHA-512"),
                ("sasl.username", username),
                ("sasl.password", password),
            ]),
        }
        if client == Client::Librdkafka && entry.has_tls {
            // Before version 2.0 it checks no host name unless it is told to.
            settings.set([("ssl.endpoint.identification.algorithm", "https")]);
        }
        settings
    }

    fn set<const N: usize>(&mut self, properties: [(&'static str, &str); N]) {
        self.properties.extend(properties.map(|(name, value)| (name, value.to_owned())));
    }

    fn set_pem(&mut self, [inline, location]: [&'static str; 2], dir: Option<&str>, file: &'static str, pem: &'a str) {
        let Some(dir) = dir else { return self.set([(inline, pem)]) };
        self.set([(location, &format!("{dir}/{file}"))]);
        self.files.push((file, pem));
    }

    pub fn text(&self) -> Result<String, Failure> {
        let line = |(name, value): &(&str, String)| match self.client {
            Client::Java => Ok(format!("{name}={}\n", escaped_for_java(value))),
            // kcat reads a line, trims it, and knows no escapes.
            Client::Librdkafka if value.trim() == value && !value.contains(['\n', '\r', '\0']) => {
                Ok(format!("{name}={value}\n"))
            }
            Client::Librdkafka if name.ends_with(".pem") => Err(Failure::Final(
                "a file for librdkafka cannot hold certificates: add --dir DIR to have them written, or -o json".into(),
            )),
            Client::Librdkafka => Err(Failure::Final(format!(
                "{name} has a line break, or space at an end, which a file for librdkafka cannot hold: use -o json \
                 without --dir"
            ))),
        };
        self.properties.iter().map(line).collect()
    }
}

/// All in ASCII, since `Properties.load` reads Latin-1 from a stream and anything from a reader.
fn escaped_for_java(value: &str) -> String {
    let escape = |(index, unit): (usize, u16)| match u8::try_from(unit) {
        Ok(b'\\') => "\\\\".to_owned(),
        Ok(b'\n') => "\\n".to_owned(),
        Ok(b' ') if index == 0 => "\\ ".to_owned(),
        Ok(byte @ b' '..=b'~') => char::from(byte).to_string(),
        _ => format!("\\u{unit:04x}"),
    };
    value.encode_utf16().enumerate().map(escape).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    fn text(client: Client, credential: &Credential, has_tls: bool, dir: Option<&str>) -> Result<String, String> {
        let entry = Entry { bootstrap: "b:1".to_owned(), has_tls, trust: has_tls.then(|| "C\nA\n".to_owned()) };
        Settings::of(client, &entry, credential, dir).text().map_err(|failure| failure.to_string())
    }

    fn password(password: &str) -> Credential {
        Credential::Password { username: "u".to_owned(), password: password.to_owned(), jaas: password.to_owned() }
    }

    #[test]
    fn java_gets_every_character_back() {
        let text = text(Client::Java, &password(" a\\\"= é😀\r\n"), false, None).unwrap();
        let expected = r#"sasl.jaas.config=\ a\\"= \u00e9\ud83d\ude00\u000d\n"#;
        let lines =
            ["bootstrap.servers=b:1", "security.protocol=SASL_PLAINTEXT", "sasl.mechanism=SCRAM-SHA-512", expected];
        assert_eq!(text.lines().collect::<Vec<_>>(), lines);
    }

    #[test]
    fn what_a_file_for_librdkafka_cannot_hold_is_refused_without_being_quoted() {
        assert!(text(Client::Librdkafka, &password("a#\\ =é"), false, None).unwrap().ends_with("password=a#\\ =é\n"));
        for unfit in ["hidden\nssl.ca.location=x", "hidden ", "\thidden"] {
            let refusal = text(Client::Librdkafka, &password(unfit), false, None).unwrap_err();
            assert!(refusal.starts_with("sasl.password has") && !refusal.contains("hidden"), "{refusal}");
        }
        assert!(text(Client::Librdkafka, &password("p"), true, None).unwrap_err().contains("--dir"));
    }

    #[test]
    fn librdkafka_gets_its_certificates_as_files() {
        let credential = Credential::Certificate { chain: "C\n".to_owned(), key: "K\n".to_owned() };
        let expected = "bootstrap.servers=b:1\nsecurity.protocol=SSL\nssl.ca.location=/d/ca.crt\n\
                        ssl.certificate.location=/d/user.crt\nssl.key.location=/d/user.key\n\
                        ssl.endpoint.identification.algorithm=https\n";
        assert_eq!(text(Client::Librdkafka, &credential, true, Some("/d")).unwrap(), expected);
    }
}
