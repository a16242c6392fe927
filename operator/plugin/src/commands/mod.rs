//! One module for each command, and what they share.

pub mod client_config;
pub mod consume;
pub mod groups;
pub mod produce;
pub mod restart;
pub mod status;
pub mod topics;

use clap::Args;
use klamm_client::NodeId;
use serde::Serialize;

use crate::failure::Failure;
use crate::kafka::{Brokers, Identity, Purpose};
use crate::kubernetes::{Choice, Cluster, Kubernetes, User};
use crate::output::{self, Format, Progress};

pub struct Session {
    pub api: Kubernetes,
    pub choice: Choice,
    pub format: Format,
    pub progress: Progress,
}

/// The options of a command that only looks.
#[derive(Args)]
pub struct Survey {
    /// Look at every Kafka in every namespace
    #[arg(short = 'A', long, conflicts_with = "kafka_user")]
    all_namespaces: bool,
    #[command(flatten)]
    identity: Identity,
}

/// What was found, and why that is not all.
#[derive(Serialize)]
struct Listing<T> {
    items: Vec<T>,
    errors: Vec<String>,
}

trait Listed: Serialize {
    /// Of the document that `-o json` prints.
    const KIND: &str;
    const NOUN: &str;

    fn name(&self) -> &str;
}

impl Session {
    /// The one Kafka that is meant, and the user to act as.
    async fn target(&self, choice: &Choice, identity: &Identity) -> Result<(Cluster, Option<User>), Failure> {
        self.progress.set("looking for the Kafka");
        let Some(name) = &identity.kafka_user else { return Ok((choice.one(&self.api).await?, None)) };
        let user = User::read(&self.api, choice, name).await?;
        Ok((user.cluster(&self.api).await?, Some(user)))
    }

    async fn targets(&self, choice: &Choice, survey: &Survey) -> Result<(Vec<Cluster>, Option<User>), Failure> {
        if survey.all_namespaces {
            return Ok((choice.all(&self.api, None).await?, None));
        }
        let (cluster, user) = self.target(choice, &survey.identity).await?;
        Ok((vec![cluster], user))
    }

    /// Asks each Kafka that is meant. One that fails does not hide the others.
    async fn survey<T>(
        &self,
        survey: &Survey,
        ask: impl AsyncFn(&Brokers, &mut Vec<Failure>) -> Result<Vec<T>, Failure>,
    ) -> Result<Listing<T>, Failure> {
        let (clusters, user) = self.targets(&self.choice, survey).await?;
        let mut listing = Listing { items: Vec::new(), errors: Vec::new() };
        for cluster in &clusters {
            self.progress.set(format!("asking Kafka {}", cluster.names));
            let mut failures = Vec::new();
            let items = match survey.identity.access(cluster, user.as_ref(), Purpose::Inspect).await {
                Ok(access) => ask(&Brokers::new(cluster, access), &mut failures).await,
                Err(failure) => Err(failure),
            };
            match items {
                Ok(items) => listing.items.extend(items),
                Err(failure) if survey.all_namespaces => failures.push(failure),
                Err(failure) => return Err(failure),
            }
            failures.dedup();
            listing.errors.extend(failures.iter().map(|failure| format!("Kafka {}: {failure}", cluster.names)));
        }
        Ok(listing)
    }

    /// Prints a listing, in which each of the names that were `asked` for should be.
    fn list<T: Listed>(
        &self,
        mut listing: Listing<T>,
        asked: &[String],
        text: impl FnOnce(&[T]) -> String,
    ) -> Result<(), Failure> {
        for name in asked.iter().filter(|name| listing.items.iter().all(|item| item.name() != *name)) {
            listing.errors.push(format!("there is no {} {name}, or none that this identity may describe", T::NOUN));
        }
        self.print(T::KIND, &listing, || if listing.items.is_empty() { String::new() } else { text(&listing.items) })?;
        if listing.items.is_empty() && listing.errors.is_empty() {
            self.progress.say(&format!("No {}s found.", T::NOUN));
        }
        fail_on(&listing.errors)
    }

    fn print(&self, kind: &str, body: &impl Serialize, text: impl FnOnce() -> String) -> Result<(), Failure> {
        self.progress.finish();
        let printed = match self.format {
            Format::Text => text(),
            Format::Json => output::document(kind, body),
        };
        output::to_stdout(printed.as_bytes())
    }
}

impl Survey {
    /// Of a table that begins with the namespace and the Kafka.
    fn hidden_columns(&self) -> usize {
        if self.all_namespaces { 0 } else { 2 }
    }
}

/// An answer with gaps is printed, and is still a failure.
fn fail_on(errors: &[String]) -> Result<(), Failure> {
    if errors.is_empty() { Ok(()) } else { Err(Failure::Final(errors.join("\n"))) }
}

fn ids(nodes: &[NodeId]) -> Vec<i32> {
    nodes.iter().map(|node| node.0).collect()
}

fn records(count: u64) -> String {
    format!("{count} record{}", if count == 1 { "" } else { "s" })
}
