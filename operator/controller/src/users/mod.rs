//! One pass over the `KafkaUser`s of a cluster.

mod admin;
mod batch;
mod memory;
mod vault;

use std::collections::BTreeSet;
use std::time::Duration;

use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::tenancy::{Standing, Tenancy};
use klamm_plan::topic;
use klamm_plan::user::{self, Realm, Task};
use kube::ResourceExt;
use kube::api::DynamicObject;

use crate::cache::Cache;
use crate::context::{ApiError, Context};
use crate::queue::{self, Next, Round};
use crate::secrets::SecretName;
use admin::Users;
use batch::Batch;
pub use memory::Memories;
use memory::Memory;
use vault::Vault;

/// How many users are changed in one request, and how many objects are written at once.
const BATCH: usize = 64;
const RETRY_WHILE_UNREADY: Duration = Duration::from_secs(5);
pub const EXPIRING: &str = "users";

type Job<'a> = (&'a DynamicObject, Task);

pub async fn pass(
    context: &Context,
    (cache, topics, memories): (&Cache, &Cache, &Memories),
    names: &Names,
    round: Round,
) -> Result<Next, ApiError> {
    let group = context.group();
    let (bound, unlisted) = (cache.bound(names), cache.unlisted());
    context.metrics.count_resources(Kind::KafkaUser, names, bound.iter().map(|entry| &entry.resource));
    let kafka = cache.kafka(context, names).await?;
    if kafka.as_ref().is_some_and(|kafka| klamm_plan::strimzi::runs(group, kafka)) {
        return Ok(Next::Resync);
    }
    let mut tenancy = kafka.as_ref().map(Tenancy::of);
    if let Some(tenancy) = &mut tenancy {
        // Before the first listing, every user would seem to have lost its resource, and no topic to have one.
        if unlisted.includes(&names.namespace) || tenancy.is_shared() && topics.unlisted().includes(&names.namespace) {
            return Ok(Next::WHILE_LISTING);
        }
        reserve(tenancy, topics, names);
    }
    let realm = kafka.as_ref().map(|kafka| Realm::of(group, names, kafka));
    let cluster = tenancy.as_ref().zip(realm.as_ref());
    let jobs: Vec<Job> = bound.iter().map(|it| (&it.resource, user::triage(group, &it.resource, cluster))).collect();
    let realm = realm.as_ref().and_then(|realm| realm.as_ref().ok());

    let shared: Vec<SecretName> =
        realm.iter().flat_map(|realm| realm.secrets()).map(|name| (names.namespace.clone(), name)).collect();
    let followed = jobs.iter().flat_map(secrets_of).chain(shared.iter().filter(|_| !jobs.is_empty()).cloned());
    let changed = context.followed.set(Kind::KafkaUser, names, followed.collect());
    let kept: BTreeSet<String> = jobs.iter().flat_map(|(resource, task)| task.keeps(group, resource)).collect();

    // It is put back only at the end, so that a pass that fails is followed by one that looks at everything.
    let mut memory = memories.take(names);
    let reserved = tenancy.as_ref().map(Tenancy::reserved).unwrap_or_default();
    let is_new = memory.note(kafka.as_ref(), &reserved, &kept);
    let is_full = is_new || round == Round::Everything;
    let is_ca_changed = shared.iter().any(|secret| changed.contains(secret));
    let is_due = |job: &&Job| match &job.1 {
        Task::Sync(wanted) if !is_full && user::is_settled(group, job.0) => {
            is_ca_changed && wanted.needs_clients_ca() || secrets_of(job).iter().any(|secret| changed.contains(secret))
        }
        _ => true,
    };
    let due: Vec<&Job> = jobs.iter().filter(is_due).collect();

    let mut users = Users::new(context, names);
    // Access is taken away before any is given, so that a user whose type changes never has both.
    let must_review = is_full || memory.has_leavers || due.iter().any(|(_, task)| matches!(task, Task::Withdraw));
    if let Some(tenancy) = tenancy.as_ref().filter(|_| must_review) {
        let is_unseen = |namespace: &str| {
            unlisted.includes(namespace) && matches!(tenancy.standing_of_users(namespace), Standing::Guest(_))
        };
        let stays = |name: &str| kept.contains(name) || user::guest_namespace(name).is_some_and(is_unseen);
        memory.has_leavers = !users.review(tenancy, stays).await;
    }
    let vault = Vault::open(context, names, realm, &due).await;
    // A paused user has no retry of its own, and no event tells the users that a reserved topic was handed over.
    let is_unfinished = (memory.has_leavers || !reserved.is_empty()) && kafka.is_some() && !jobs.is_empty();
    let mut next = Ok(if is_unfinished { Next::Retry(RETRY_WHILE_UNREADY) } else { Next::Resync });
    for jobs in due.chunks(BATCH) {
        let batch = Batch { context, vault: &vault, users: &mut users, memory: &mut memory };
        next = queue::soonest(next, batch.run(jobs).await);
    }
    context.metrics.set_expiration(names, EXPIRING, memory.first_end());
    if kafka.is_none() {
        return next.map(|next| if bound.is_empty() { Next::Forget } else { next });
    }
    memories.keep(names, memory);
    next
}

/// Keeps the topics that the Kafka's own namespace holds from the users of others.
fn reserve(tenancy: &mut Tenancy, topics: &Cache, names: &Names) {
    let bound = if tenancy.is_shared() { topics.bound(names) } else { Vec::new() };
    let at_home = bound.iter().filter(|it| it.resource.metadata.namespace.as_ref() == Some(&names.namespace));
    at_home.filter_map(|entry| topic::held_by(&entry.resource)).for_each(|topic| tenancy.reserve(topic));
}

fn secrets_of((resource, task): &Job) -> Vec<SecretName> {
    let Task::Sync(wanted) = task else { return Vec::new() };
    wanted.secrets().map(|name| (resource.namespace().unwrap_or_default(), name.to_owned())).collect()
}
