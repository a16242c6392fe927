//! One pass over the `KafkaUser`s of a cluster.

mod admin;
mod batch;
mod memory;
mod vault;

use std::collections::BTreeSet;
use std::time::Duration;

use klamm_api::Kind;
use klamm_plan::names::Names;
use klamm_plan::user::{self, Realm, Task};
use kube::ResourceExt;
use kube::api::DynamicObject;
use kube::runtime::reflector::Store;

use crate::context::{ApiError, Context};
use crate::queue::{Next, Round};
use crate::secrets::SecretName;
use crate::watch::cluster_of;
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
    (store, memories): (&Store<DynamicObject>, &Memories),
    names: &Names,
    round: Round,
) -> Result<Next, ApiError> {
    // Before the first listing, every user would seem to have lost its resource.
    if store.wait_until_ready().await.is_err() {
        return Ok(Next::Forget);
    }
    let group = context.group();
    let bound = store.state_filter(|user| cluster_of(group, &user.metadata) == *names);
    let kafka = context.kafka(names).await?;
    let realm = kafka.as_ref().map(|kafka| Realm::of(group, names, kafka));
    let jobs: Vec<Job> = bound.iter().map(|user| (&**user, user::triage(group, user, realm.as_ref()))).collect();
    let realm = realm.as_ref().and_then(|realm| realm.as_ref().ok());

    let shared: Vec<SecretName> =
        realm.iter().flat_map(|realm| realm.secrets()).map(|name| (names.namespace.clone(), name)).collect();
    let followed = jobs.iter().flat_map(secrets_of).chain(shared.iter().filter(|_| !jobs.is_empty()).cloned());
    let changed = context.followed.set(Kind::KafkaUser, names, followed.collect());
    let kept: BTreeSet<String> = jobs.iter().flat_map(|(resource, task)| task.keeps(resource)).collect();

    // It is put back only at the end, so that a pass that fails is followed by one that looks at everything.
    let mut memory = memories.take(names);
    let is_new = memory.note(kafka.as_ref(), &kept);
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
    let must_withdraw = is_full || memory.has_leavers || due.iter().any(|(_, task)| matches!(task, Task::Withdraw));
    if kafka.is_some() && must_withdraw {
        memory.has_leavers = !users.withdraw_all_but(&kept).await;
    }
    let vault = Vault::open(context, names, realm, &due).await?;
    let mut next = Ok(Next::Resync);
    for jobs in due.chunks(BATCH) {
        let batch = Batch { context, vault: &vault, users: &mut users, memory: &mut memory };
        for outcome in batch.run(jobs).await {
            match outcome {
                // Its change brings another pass.
                Err(error) if error.is_outdated() => {}
                Err(error) => next = Err(error),
                Ok(Next::Resync) => {}
                Ok(sooner) => next = next.map(|_| sooner),
            }
        }
    }
    context.metrics.set_expiration(names, EXPIRING, memory.first_end());
    if kafka.is_none() {
        return next.map(|next| if bound.is_empty() { Next::Forget } else { next });
    }
    memories.keep(names, memory);
    next
}

fn secrets_of((resource, task): &Job) -> Vec<SecretName> {
    let Task::Sync(wanted) = task else { return Vec::new() };
    wanted.secrets().map(|name| (resource.namespace().unwrap_or_default(), name.to_owned())).collect()
}
