//! Writes to `KafkaTopic` resources.

use k8s_openapi::jiff::Timestamp;
use klamm_api::{KafkaTopicStatus, Kind, status_of};
use klamm_plan::status::State;
use klamm_plan::topic::{self, Synced};
use kube::ResourceExt;
use kube::api::{DynamicObject, Patch, PatchParams};

use crate::cache::Cache;
use crate::context::{ApiError, Context, Doing};
use crate::watch::cluster_of;

pub async fn set_finalizer(context: &Context, resource: &DynamicObject, is_wanted: bool) -> Result<(), ApiError> {
    let Some(patch) = topic::finalizer_patch(context.group(), resource, is_wanted) else { return Ok(()) };
    let (beside, name) = (cluster_of(context.group(), &resource.metadata), resource.name_any());
    let api = context.api(Kind::KafkaTopic, &beside);
    let patched = api.patch_metadata(&name, &PatchParams::default(), &Patch::Merge(patch)).await;
    patched.map(drop).doing(format_args!("set the finalizers of KafkaTopic {name}"))
}

pub async fn report(
    (context, cache): (&Context, &Cache),
    resource: &DynamicObject,
    state: &State,
    synced: Option<Synced>,
) -> Result<(), ApiError> {
    let status = topic::status(resource, state, synced, Timestamp::now());
    let beside = cluster_of(context.group(), &resource.metadata);
    if let Some(written) = context.set_status(Kind::KafkaTopic, &beside, resource, &status).await? {
        cache.note_written(written);
        let before = status_of::<KafkaTopicStatus>(resource).conditions;
        context.announce_failure(Kind::KafkaTopic, resource, &before, state).await;
    }
    Ok(())
}
