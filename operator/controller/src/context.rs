//! What every pass needs: access to the resources, and the ways of reporting on them.

use std::fmt;
use std::sync::Arc;
use std::time::Duration;

use axum::http::{Request, Uri};
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::api::events::v1::Event;
use klamm_api::{Condition, Group, Kind};
use klamm_plan::names::Names;
use klamm_plan::status::{State, ready_condition};
use klamm_plan::{Platform, Problem, Reason};
use kube::api::{Api, DynamicObject, ListParams, Patch, PatchParams, PostParams};
use kube::core::response::StatusCause;
use kube::{Client, Resource, ResourceExt};
use serde::Serialize;
use serde_json::{Value, json};
use tokio::time::{Instant, timeout};
use tracing::{info, warn};

use crate::clients::Clients;
use crate::cluster::{Sentries, Told};
use crate::events::{Reporter, Severity};
use crate::metrics::Metrics;
use crate::options::Options;
use crate::queue::{Next, Round};
use crate::secrets::Followed;
use crate::teardown::Namespaces;

/// A connection that has gone silent must not hold up a cluster for ever. A pass may be abandoned at any line.
const PASS_LIMIT: Duration = Duration::from_secs(300);
const RETRY_AFTER_ERROR: Duration = Duration::from_secs(2);

pub struct Context {
    /// These two are those of [`Clients`].
    pub client: Client,
    pub prompt_client: Client,
    pub platform: Platform,
    pub metrics: Arc<Metrics>,
    pub sentries: Sentries,
    pub told: Told,
    pub followed: Followed,
    pub namespaces: Namespaces,
    reporter: Reporter,
}

/// A failed call to the Kubernetes API, and what it was for.
#[derive(Debug)]
pub struct ApiError {
    doing: String,
    cause: Box<kube::Error>,
}

pub trait Doing<T> {
    fn doing(self, what: impl fmt::Display) -> Result<T, ApiError>;
}

impl Context {
    pub fn new(clients: Clients, options: &Options, metrics: Arc<Metrics>) -> Context {
        let reporter = Reporter { controller: options.api_group.key("operator"), instance: options.identity.clone() };
        Context {
            reporter,
            client: clients.patient,
            prompt_client: clients.prompt,
            platform: options.platform(),
            sentries: Sentries::default(),
            told: Told::default(),
            namespaces: Namespaces::default(),
            followed: Followed::default(),
            metrics,
        }
    }

    pub fn group(&self) -> &Group {
        &self.platform.group
    }

    pub fn api(&self, kind: Kind, names: &Names) -> Api<DynamicObject> {
        Api::namespaced_with(self.client.clone(), &names.namespace, &self.group().resource(kind))
    }

    /// The Kafka as it is now, unless it is gone or going. A resource with no cluster label has an empty name for it.
    pub async fn kafka(&self, names: &Names) -> Result<Option<DynamicObject>, ApiError> {
        if names.cluster.is_empty() {
            return Ok(None);
        }
        let read = async || self.api(Kind::Kafka, names).get_opt(&names.cluster).await.doing("read the Kafka");
        let mut found = read().await;
        // An API server that is starting forbids everything until it has loaded the roles.
        if found.as_ref().is_err_and(ApiError::is_forbidden) {
            let mut probe = Request::new(Vec::new());
            *probe.uri_mut() = Uri::from_static("/readyz");
            self.client.request_text(probe).await.doing("find the API server ready")?;
            found = read().await;
        }
        match found {
            // A watched namespace takes the operator's Role with it, while topics elsewhere may still name its Kafka.
            Err(error) if error.is_forbidden() => Ok(None),
            kafka => Ok(kafka?.filter(|kafka| kafka.metadata.deletion_timestamp.is_none())),
        }
    }

    pub fn objects_of(&self, names: &Names) -> ListParams {
        ListParams::default().labels(&klamm_plan::selector(self.group(), names))
    }

    pub async fn pods(&self, names: &Names) -> Result<Vec<Pod>, ApiError> {
        let api = Api::<Pod>::namespaced(self.client.clone(), &names.namespace);
        Ok(api.list(&self.objects_of(names)).await.doing("list the pods")?.items)
    }

    /// Gives the resource as written, or `None` if its status is unchanged or it is gone.
    pub async fn set_status<S>(
        &self,
        kind: Kind,
        names: &Names,
        resource: &DynamicObject,
        status: &S,
    ) -> Result<Option<DynamicObject>, ApiError>
    where
        S: Serialize + serde::de::DeserializeOwned + Default + PartialEq,
    {
        if klamm_api::status_of::<S>(resource) == *status {
            return Ok(None);
        }
        let name = resource.name_any();
        let write = async {
            let patch = status_patch(resource, &json!(status)).map_err(kube::Error::SerdeError)?;
            self.api(kind, names).patch_status(&name, &PatchParams::default(), &patch).await
        };
        match write.await.doing(format_args!("write the status of {} {name}", kind.name())) {
            Err(error) if error.is_not_found() || error.is_failed_test() => Ok(None),
            written => written.map(Some),
        }
    }

    /// Tells of a failure once, and not on every pass that finds it still there.
    pub async fn announce_failure(
        &self,
        kind: Kind,
        resource: &DynamicObject,
        before: &Option<Vec<Condition>>,
        state: &State,
    ) {
        let State::NotReady(Problem { reason, message }) = state else { return };
        let known = ready_condition(before).and_then(|ready| ready.reason.clone());
        if reason.is_failure() && known != Some(reason.to_string()) {
            self.publish(kind, resource, Severity::Warning, &reason.to_string(), message).await;
        }
    }

    pub async fn announce(&self, kind: Kind, resource: &DynamicObject, reason: &str, note: &str) {
        self.publish(kind, resource, Severity::Normal, reason, note).await;
    }

    /// Logs the Event too. One that cannot be stored is not worth failing a pass for.
    async fn publish(&self, kind: Kind, resource: &DynamicObject, severity: Severity, reason: &str, note: &str) {
        let subject = format!("{} {}/{}", kind.name(), resource.namespace().unwrap_or_default(), resource.name_any());
        info!("{subject}: {reason}: {note}");
        let event = self.reporter.event(resource.object_ref(&self.group().resource(kind)), severity, reason, note);
        // It is not worth waiting for either: a step of a roll may come next.
        let events = Api::<Event>::namespaced(self.prompt_client.clone(), &resource.namespace().unwrap_or_default());
        let published = events.create(&PostParams::default(), &event).await;
        if let Err(error) = published.doing("store an Event") {
            warn!("{subject}: {error}");
        }
    }

    /// Runs a pass under a time limit, and counts it.
    pub async fn measure(
        &self,
        kind: Kind,
        names: &Names,
        round: Round,
        pass: impl Future<Output = Result<Next, ApiError>>,
    ) -> Next {
        let started = Instant::now();
        let outcome = match timeout(PASS_LIMIT, pass).await {
            Ok(outcome) => outcome.map_err(|error| error.to_string()),
            Err(_) => Err(format!("the pass did not end within {PASS_LIMIT:?}")),
        };
        match outcome {
            Ok(Next::Forget) => self.metrics.forget_kind(kind, names),
            _ => self.metrics.count_pass(kind, names, round, outcome.is_ok(), started.elapsed()),
        }
        outcome.unwrap_or_else(|error| {
            warn!("{} of {names}: {error}", kind.plural());
            Next::Retry(RETRY_AFTER_ERROR)
        })
    }
}

/// A resource that was deleted and made again must not get its predecessor's status. The status subresource ignores
/// a uid in a merge patch, so this is a JSON patch that tests it. Fields that only Strimzi writes stay.
fn status_patch(resource: &DynamicObject, status: &Value) -> serde_json::Result<Patch<()>> {
    let mut fields = resource.data["status"].as_object().cloned().unwrap_or_default();
    fields.extend(status.as_object().cloned().unwrap_or_default());
    fields.retain(|_, value| !value.is_null());
    let test = json!({ "op": "test", "path": "/metadata/uid", "value": resource.metadata.uid });
    serde_json::from_value(json!([test, { "op": "add", "path": "/status", "value": fields }])).map(Patch::Json)
}

impl<T> Doing<T> for kube::Result<T> {
    fn doing(self, what: impl fmt::Display) -> Result<T, ApiError> {
        self.map_err(|cause| ApiError { doing: what.to_string(), cause: Box::new(cause) })
    }
}

impl ApiError {
    pub fn is_forbidden(&self) -> bool {
        matches!(&*self.cause, kube::Error::Api(status) if status.is_forbidden())
    }

    pub fn is_not_found(&self) -> bool {
        matches!(&*self.cause, kube::Error::Api(status) if status.is_not_found())
    }

    /// Whether the object changed or went after it was read, so that another pass has something new to go by.
    pub fn is_outdated(&self) -> bool {
        // A patch that names the uid of a predecessor counts as a change to an immutable field.
        self.causes().iter().any(|cause| cause.field == "metadata.uid")
            || matches!(&*self.cause, kube::Error::Api(status) if status.is_conflict() || status.is_not_found())
    }

    pub fn has_cause(&self, reason: &str) -> bool {
        self.causes().iter().any(|cause| cause.reason == reason)
    }

    pub fn is_too_many_requests(&self) -> bool {
        matches!(&*self.cause, kube::Error::Api(status) if status.code == 429)
    }

    /// Of a JSON patch. An object that is invalid has the same code, and a cause for each field.
    fn is_failed_test(&self) -> bool {
        self.causes().is_empty() && matches!(&*self.cause, kube::Error::Api(status) if status.is_invalid())
    }

    fn causes(&self) -> &[StatusCause] {
        match &*self.cause {
            kube::Error::Api(status) => status.details.as_ref().map_or(&[], |details| &details.causes),
            _ => &[],
        }
    }
}

impl From<ApiError> for Problem {
    fn from(error: ApiError) -> Problem {
        let reason = match &*error.cause {
            _ if error.has_cause("NamespaceTerminating") => Reason::NamespaceTerminating,
            // A conflict, throttling, and an API server that is starting, stopping or gone.
            kube::Error::Api(status) if matches!(status.code, 409 | 429 | 503 | 504) => Reason::Retrying,
            kube::Error::HyperError(_) | kube::Error::Service(_) => Reason::Retrying,
            _ => Reason::KubernetesError,
        };
        reason.because(error.to_string())
    }
}

impl fmt::Display for ApiError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match &*self.cause {
            kube::Error::Api(status) => write!(f, "cannot {}: {}", self.doing, status.message),
            other => write!(f, "cannot {}: {other}", self.doing),
        }
    }
}
