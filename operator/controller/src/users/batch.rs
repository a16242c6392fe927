//! Takes some users through their tasks together. One's failure is its own.

use futures::future::join_all;
use k8s_openapi::jiff::Timestamp;
use klamm_api::{KafkaUserStatus, Kind, status_of};
use klamm_plan::status::State;
use klamm_plan::user::{self, Grant, Proof, Task, WantedUser};
use klamm_plan::{Problem, finalizer};
use kube::ResourceExt;
use kube::api::{DynamicObject, Patch, PatchParams};

use super::{Job, Memory, RETRY_WHILE_UNREADY, Users, Vault};
use crate::context::{ApiError, Context, Doing};
use crate::queue::Next;
use crate::teardown;
use crate::watch::cluster_of;

pub(super) struct Batch<'a, 'b> {
    pub context: &'a Context,
    pub vault: &'a Vault<'b>,
    pub users: &'a mut Users<'b>,
    pub memory: &'a mut Memory,
}

impl Batch<'_, '_> {
    pub async fn run(self, jobs: &[&Job<'_>]) -> Vec<Result<Next, ApiError>> {
        let Batch { context, vault, users, memory } = self;
        let wanted = jobs.iter().filter_map(|(resource, task)| match task {
            Task::Sync(wanted) => Some((*resource, &**wanted)),
            _ => None,
        });
        let wanted: Vec<(&DynamicObject, &WantedUser)> = wanted.collect();
        let answers = !wanted.is_empty() && users.describe().await;
        let live = users.live();
        // The Secret does not wait for the cluster, so that a pod which mounts it can start. The finalizer goes on
        // only where the cluster answers, and can thus take the access away again.
        let prepare = async |(resource, user): &(&DynamicObject, &WantedUser)| {
            if let Err(problem) = user::admission(user, live) {
                return (Ok(()), Err(problem));
            }
            let guarded = if answers { set_finalizer(context, resource, true).await } else { Ok(()) };
            (guarded, vault.settle(resource, user).await)
        };
        let (guarded, proofs): (Vec<_>, Vec<Result<Proof, Problem>>) =
            join_all(wanted.iter().map(prepare)).await.into_iter().unzip();

        let ready = wanted.iter().zip(&proofs).zip(&guarded).filter(|(_, guarded)| guarded.is_ok());
        let grants = ready.map(|(((_, user), proof), _)| Grant { user, proof: proof.as_ref().ok() });
        let grants: Vec<Grant> = grants.collect();
        let mut passwords = Vec::new();
        for grant in &grants {
            passwords.extend(grant.proof.and_then(|proof| memory.credential(grant.user, proof)));
            // Salting is slow by design, and the Lease is renewed on this thread.
            tokio::task::yield_now().await;
        }
        users.grant(&grants, passwords).await;

        let users = &*users;
        let synced = wanted.iter().zip(&proofs).zip(guarded).map(async |(((resource, user), proof), guarded)| {
            guarded?;
            // A user whose type has changed is not ready while its old name still works.
            let outcome = proof.as_ref().map(drop).map_err(Problem::clone).and_then(|()| users.outcome(resource));
            match outcome {
                Ok(()) => report(context, resource, &State::Ready, Some(user)).await.map(|()| Next::Resync),
                Err(problem) => retry(context, resource, problem).await,
            }
        });
        let others = jobs.iter().map(async |(resource, task)| {
            match task {
                Task::Sync(_) => {}
                Task::Withdraw => match users.outcome(resource) {
                    Ok(()) => set_finalizer(context, resource, false).await?,
                    Err(_) if teardown::gives_up(context, resource).await => {
                        set_finalizer(context, resource, false).await?;
                    }
                    Err(problem) => return retry(context, resource, problem).await,
                },
                Task::Expel(refusal) => {
                    // One that never got the finalizer never got any access, and has no cluster to wait for.
                    let is_guarded = finalizer::patch(context.group(), resource, user::FINALIZER, false).is_some();
                    if is_guarded && let Err(problem) = users.outcome(resource) {
                        return retry(context, resource, problem).await;
                    }
                    set_finalizer(context, resource, false).await?;
                    let state = State::NotReady(refusal.clone());
                    let status = user::status_when_expelled(resource, &state, Timestamp::now());
                    write(context, resource, &state, &status).await?;
                }
                Task::Release => set_finalizer(context, resource, false).await?,
                Task::Detach(state) => {
                    set_finalizer(context, resource, false).await?;
                    report(context, resource, state, None).await?;
                }
                Task::Report(state) => report(context, resource, state, None).await?,
            }
            Ok(Next::Resync)
        });
        let (synced, others) = tokio::join!(join_all(synced), join_all(others));
        synced.into_iter().chain(others).collect()
    }
}

async fn retry(context: &Context, resource: &DynamicObject, problem: Problem) -> Result<Next, ApiError> {
    report(context, resource, &State::NotReady(problem), None).await.map(|()| Next::Retry(RETRY_WHILE_UNREADY))
}

async fn set_finalizer(context: &Context, resource: &DynamicObject, is_wanted: bool) -> Result<(), ApiError> {
    let Some(patch) = finalizer::patch(context.group(), resource, user::FINALIZER, is_wanted) else { return Ok(()) };
    let (api, name) =
        (context.api(Kind::KafkaUser, &cluster_of(context.group(), &resource.metadata)), resource.name_any());
    let patched = api.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await;
    patched.map(drop).doing(format_args!("set the finalizers of KafkaUser {name}"))
}

async fn report(
    context: &Context,
    resource: &DynamicObject,
    state: &State,
    synced: Option<&WantedUser>,
) -> Result<(), ApiError> {
    write(context, resource, state, &user::status(resource, state, synced, Timestamp::now())).await
}

async fn write(
    context: &Context,
    resource: &DynamicObject,
    state: &State,
    status: &KafkaUserStatus,
) -> Result<(), ApiError> {
    let names = cluster_of(context.group(), &resource.metadata);
    if context.set_status(Kind::KafkaUser, &names, resource, status).await?.is_some() {
        let before = status_of::<KafkaUserStatus>(resource).conditions;
        context.announce_failure(Kind::KafkaUser, resource, &before, state).await;
    }
    Ok(())
}
