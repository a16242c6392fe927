//! Writes to `KafkaTopic` resources.

use std::cell::RefCell;
use std::time::Duration;

use k8s_openapi::jiff::Timestamp;
use klamm_api::{KafkaTopicStatus, Kind, status_of};
use klamm_plan::names::Names;
use klamm_plan::status::State;
use klamm_plan::topic::{self, Synced};
use kube::ResourceExt;
use kube::api::{DynamicObject, Patch, PatchParams};
use kube::runtime::reflector::{ObjectRef, Store};
use tokio::time::{sleep, timeout};

use crate::context::{ApiError, Context, Doing};

const STORE_LAG_LIMIT: Duration = Duration::from_secs(5);
const STORE_POLL: Duration = Duration::from_millis(20);

pub struct Resources<'a> {
    context: &'a Context,
    names: &'a Names,
    /// The name and `resourceVersion` of the newest status that this pass wrote.
    newest: RefCell<Option<(u64, String)>>,
}

impl<'a> Resources<'a> {
    pub fn new(context: &'a Context, names: &'a Names) -> Resources<'a> {
        Resources { context, names, newest: RefCell::default() }
    }

    pub async fn set_finalizer(&self, resource: &DynamicObject, is_wanted: bool) -> Result<(), ApiError> {
        let Some(patch) = topic::finalizer_patch(self.context.group(), resource, is_wanted) else { return Ok(()) };
        let (api, name) = (self.context.api(Kind::KafkaTopic, self.names), resource.name_any());
        let patched = api.patch(&name, &PatchParams::default(), &Patch::Merge(patch)).await;
        patched.map(drop).doing(format_args!("set the finalizers of KafkaTopic {name}"))
    }

    pub async fn report(
        &self,
        resource: &DynamicObject,
        state: &State,
        synced: Option<Synced>,
    ) -> Result<(), ApiError> {
        let status = topic::status(resource, state, synced, Timestamp::now());
        let Some(written) = self.context.set_status(Kind::KafkaTopic, self.names, resource, &status).await? else {
            return Ok(());
        };
        let written = version(&written).map(|version| (version, written.name_any()));
        self.newest.replace_with(|newest| newest.take().max(written));
        let before = status_of::<KafkaTopicStatus>(resource).conditions;
        self.context.announce_failure(Kind::KafkaTopic, resource, &before, state).await;
        Ok(())
    }

    /// A pass that did not see which resource holds a topic could give it to a second. A watch is in order, so the
    /// newest write stands for all.
    pub async fn await_store(self, store: &Store<DynamicObject>) {
        let Some((written, name)) = self.newest.into_inner() else { return };
        let kind = self.context.group().resource(Kind::KafkaTopic);
        let key = ObjectRef::new_with(&name, kind).within(&self.names.namespace);
        let caught_up = async {
            while store.get(&key).and_then(|cached| version(&cached)).is_some_and(|cached| cached < written) {
                sleep(STORE_POLL).await;
            }
        };
        let _ = timeout(STORE_LAG_LIMIT, caught_up).await;
    }
}

fn version(resource: &DynamicObject) -> Option<u64> {
    resource.metadata.resource_version.as_ref()?.parse().ok()
}
