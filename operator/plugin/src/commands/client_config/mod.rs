//! `client-config`: the settings with which a client of your own logs in as a `KafkaUser`.

mod files;
mod settings;

use std::collections::BTreeMap;
use std::path::PathBuf;

use clap::Args;
use klamm_plan::names::key;
use klamm_plan::security::holds_root;
use serde::Serialize;

use self::settings::{Client, Entry, Settings};
use super::Session;
use crate::failure::Failure;
use crate::kafka::listeners;
use crate::kubernetes::User;
use crate::output::Format;

#[derive(Args)]
pub struct Options {
    /// The KafkaUser
    #[arg(value_name = "USER")]
    name: String,
    /// The client to write for; librdkafka also stands for kcat and confluent-kafka
    #[arg(long, value_enum, default_value_t)]
    client: Client,
    /// The listener to connect to; the default is the first that takes the user, with TLS if any has it
    #[arg(long, value_name = "NAME")]
    listener: Option<String>,
    /// Also write the settings, and the files that they name, into this directory, for you alone to read
    #[arg(long, value_name = "DIR")]
    dir: Option<PathBuf>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Outcome<'a> {
    kafka_namespace: &'a str,
    kafka: &'a str,
    client: Client,
    properties: BTreeMap<&'a str, &'a str>,
    files: Vec<String>,
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let Options { name, client, listener, dir } = options;
    let user = User::read(&session.api, &session.choice, &name).await?;
    let mut entry = match from_secret(&user, listener.as_deref())? {
        Some(entry) => entry,
        None => from_kafka(session, &user, listener.as_deref()).await?,
    };
    if entry.trust.take_if(|trust| client == Client::Librdkafka && !holds_root(trust)).is_some() {
        session.progress.say("warning: the listener's root CA is unknown, so the client must trust it");
    }
    let dir = dir.as_deref().map(files::absolute).transpose()?;
    let settings = Settings::of(client, &entry, &user.credential, dir.as_deref());
    // Before any file is written, since a setting may not fit the format.
    let text = (dir.is_some() || session.format == Format::Text).then(|| settings.text()).transpose()?;
    let mut written = Vec::new();
    if let Some((dir, text)) = dir.zip(text.as_deref()) {
        for (name, content) in settings.files.iter().copied().chain([(client.file_name(), text)]) {
            written.push(files::write(&dir, name, content)?);
        }
        session.progress.say(&format!("Wrote {}.", written.join(", ")));
    }
    let properties = settings.properties.iter().map(|(name, value)| (*name, value.as_str())).collect();
    let (kafka_namespace, kafka) = (&user.kafka.namespace, &user.kafka.cluster);
    let outcome = Outcome { kafka_namespace, kafka, client, properties, files: written };
    session.print("ClientConfig", &outcome, || text.unwrap_or_default())
}

/// The Secret of a user from another namespace tells the way, since its owner may have no right to see the Kafka.
fn from_secret(user: &User, listener: Option<&str>) -> Result<Option<Entry>, Failure> {
    if user.secret.find(key::BOOTSTRAP).is_none() {
        return Ok(None);
    }
    let of_listener = |key: &str| listener.map_or(key.to_owned(), |listener| format!("{key}.{listener}"));
    let Some(bootstrap) = user.secret.find(&of_listener(key::BOOTSTRAP)) else {
        let names = user.secret.keys().filter_map(|it| it.strip_prefix(key::BOOTSTRAP)?.strip_prefix('.'));
        let (user, names) = (&user.name, names.collect::<Vec<_>>().join(", "));
        return Err(Failure::Final(format!("KafkaUser {user} can use only these listeners: {names}")));
    };
    let has_tls = user.secret.text(&of_listener(key::PROTOCOL))?.ends_with("SSL");
    let trust = user.secret.find(key::TRUST).filter(|_| has_tls).map(str::to_owned);
    Ok(Some(Entry { bootstrap: bootstrap.to_owned(), has_tls, trust }))
}

async fn from_kafka(session: &Session, user: &User, wanted: Option<&str>) -> Result<Entry, Failure> {
    let cluster = user.cluster(&session.api).await?;
    let listeners = listeners::of(&cluster)?;
    let chosen = listeners::choose(&listeners, wanted, Some(user.credential.listener_type()))?;
    let others = listeners.iter().filter(|it| it.authentication == chosen.authentication && it.name != chosen.name);
    let others: Vec<&str> = others.map(|other| other.name.as_str()).collect();
    if wanted.is_none() && !others.is_empty() {
        session.progress.say(&format!(
            "This is for listener {}; --listener also takes {}.",
            chosen.name,
            others.join(", ")
        ));
    }
    // OpenSSL refuses a chain without its root, and a certificate that comes without one is mostly from a public CA.
    let trust = chosen.trust.clone().filter(|chain| !chosen.has_own_certificate || holds_root(chain));
    if chosen.trust.is_some() && trust.is_none() {
        let name = &chosen.name;
        session.progress.say(&format!("warning: the CA of listener {name} is unknown, so the client must trust it"));
    }
    Ok(Entry { bootstrap: chosen.bootstrap.clone().unwrap_or_default(), has_tls: chosen.trust.is_some(), trust })
}
