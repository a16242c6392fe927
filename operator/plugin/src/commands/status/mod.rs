//! `status`: what Kubernetes knows of a cluster, and then what its nodes say, if they answer.

mod report;
mod text;

use clap::Args;
use k8s_openapi::jiff::Timestamp;
use klamm_client::Quorum;

use self::report::{Partitions, Report};
use super::{Listing, Session, Survey, fail_on};
use crate::failure::Failure;
use crate::kafka::{Access, Brokers, Identity, Purpose};
use crate::kubernetes::{Cluster, User};

#[derive(Args)]
pub struct Options {
    /// The same as --kafka
    #[arg(value_name = "KAFKA")]
    name: Option<String>,
    #[command(flatten)]
    survey: Survey,
}

pub async fn run(session: &Session, options: Options) -> Result<(), Failure> {
    let mut choice = session.choice.clone();
    choice.kafka = options.name.or(choice.kafka);
    let (clusters, user) = session.targets(&choice, &options.survey).await?;
    let (mut items, mut errors) = (Vec::new(), Vec::new());
    for cluster in &clusters {
        session.progress.set(format!("asking Kafka {}", cluster.names));
        let report = look(cluster, &options.survey.identity, user.as_ref()).await;
        errors.extend(report.errors.iter().map(|error| format!("Kafka {}: {error}", cluster.names)));
        items.push(report);
    }
    let text = |items: &[Report]| items.iter().map(|it| text::of(it, Timestamp::now())).collect::<Vec<_>>().join("\n");
    let listing = Listing { items, errors };
    match &listing.items[..] {
        [one] if !options.survey.all_namespaces => session.print("Status", one, || text(&listing.items))?,
        all => session.print("StatusList", &listing, || text(all))?,
    }
    fail_on(&listing.errors)
}

/// Nothing is tried twice: in an outage, what is known now is worth more than a complete answer later.
async fn look(cluster: &Cluster, identity: &Identity, user: Option<&User>) -> Report {
    let answers = async {
        let access = match identity.access(cluster, user, Purpose::Inspect).await {
            Ok(access) => access,
            Err(failure) => return (Err(failure.clone()), Err(failure)),
        };
        let may_try_operator = !identity.is_chosen() && !access.is_operator();
        let brokers = Brokers::new(cluster, access);
        let (mut answer, partitions) = tokio::join!(quorum(&brokers), partitions(&brokers));
        if may_try_operator && answer.is_err() && has_plain_controllers(cluster).await {
            // With the brokers down, only the controllers' own port is left.
            answer = async { quorum(&Brokers::new(cluster, Access::of_operator(cluster).await?)).await }.await;
        }
        (answer, partitions)
    };
    let (nodes, (quorum, partitions)) = tokio::join!(cluster.nodes(), answers);
    Report::of(&cluster.group, &cluster.resource, nodes, quorum, partitions)
}

async fn has_plain_controllers(cluster: &Cluster) -> bool {
    cluster.nodes().await.is_ok_and(|nodes| nodes.iter().any(|node| !node.roles.is_broker()))
}

async fn quorum(brokers: &Brokers<'_>) -> Result<Quorum, Failure> {
    brokers.any_node(async |admin| admin.describe_quorum().await).await
}

async fn partitions(brokers: &Brokers<'_>) -> Result<Partitions, Failure> {
    let mut partitions = Partitions::of(&brokers.any(async |admin| admin.all_topics().await).await?);
    let mut names: Vec<&str> = partitions.short.iter().map(|short| short.topic.as_str()).collect();
    names.dedup();
    if !names.is_empty() {
        let configs = brokers.any(async |admin| admin.topic_configs(&names).await).await.unwrap_or_default();
        for short in &mut partitions.short {
            let setting = configs.get(&short.topic).and_then(|it| it.as_ref().ok()?.get("min.insync.replicas"));
            short.min_in_sync_replicas = setting.and_then(|setting| setting.value.as_ref()?.parse().ok());
        }
    }
    Ok(partitions)
}
