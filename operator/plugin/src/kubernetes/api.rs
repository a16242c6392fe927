//! Requests to the API server, each within the time limit, and each able to name the right that it needs.

use std::collections::BTreeMap;
use std::time::Duration;

use k8s_openapi::api::core::v1::Secret;
use klamm_api::{ApiResource, DynamicObject};
use kube::api::{GetParams, ListParams, ObjectList, Patch, PatchParams};
use kube::core::Request;
use kube::{Client, Resource};
use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::failure::{Failure, with_causes};

#[derive(Clone)]
pub struct Kubernetes {
    pub(super) client: Client,
    pub(super) server: String,
    pub namespace: String,
    /// For one request.
    pub timeout: Duration,
}

/// What a Secret holds.
pub struct Entries {
    name: String,
    data: BTreeMap<String, Vec<u8>>,
}

impl Kubernetes {
    /// `None` if what was asked for is not there. `right` continues "you need the right to".
    pub(super) async fn ask<T>(
        &self,
        right: &str,
        request: impl Future<Output = kube::Result<T>>,
    ) -> Result<Option<T>, Failure> {
        let server = &self.server;
        let silent = |_| Failure::Passing(format!("the API server {server} gave no answer in {:?}", self.timeout));
        match tokio::time::timeout(self.timeout, request).await.map_err(silent)? {
            Ok(answer) => Ok(Some(answer)),
            Err(kube::Error::Api(status)) => Err(match status.code {
                404 => return Ok(None),
                401 => Failure::Final(format!("the API server {server} does not accept your credentials")),
                // It is the impersonation that is denied, and the request's own right may well be there.
                403 if status.message.contains("cannot impersonate") => Failure::Forbidden(status.message),
                403 => Failure::Forbidden(format!("you need the right to {right}: {}", status.message)),
                _ => Failure::Passing(format!("cannot {right}: {}", status.message)),
            }),
            Err(error) => Err(Failure::Passing(format!("cannot use the API server {server}: {}", with_causes(&error)))),
        }
    }

    pub async fn groups(&self) -> Result<Vec<String>, Failure> {
        let groups = self.ask("get /apis", self.client.list_api_groups()).await?;
        Ok(groups.into_iter().flat_map(|list| list.groups).map(|group| group.name).collect())
    }

    pub async fn get<K: DeserializeOwned>(
        &self,
        kind: &ApiResource,
        namespace: &str,
        name: &str,
    ) -> Result<Option<K>, Failure> {
        let request = requests(kind, Some(namespace))?.get(valid(name)?, &GetParams::default()).map_err(unsent)?;
        let right = format!("get {} {name} {}", plural(kind), place(Some(namespace)));
        self.ask(&right, self.client.request(request)).await
    }

    /// Without a namespace, in all.
    pub async fn list<K: Clone + DeserializeOwned>(
        &self,
        kind: &ApiResource,
        namespace: Option<&str>,
        selector: &str,
    ) -> Result<Vec<K>, Failure> {
        let request = requests(kind, namespace)?.list(&ListParams::default().labels(selector)).map_err(unsent)?;
        let right = format!("list {} {}", plural(kind), place(namespace));
        let found: Option<ObjectList<K>> = self.ask(&right, self.client.request(request)).await?;
        Ok(found.map(|list| list.items).unwrap_or_default())
    }

    pub async fn merge(&self, kind: &ApiResource, namespace: &str, name: &str, patch: &Value) -> Result<(), Failure> {
        let params = PatchParams { field_manager: Some("kubectl-klamm".to_owned()), ..Default::default() };
        let request = requests(kind, Some(namespace))?.patch(name, &params, &Patch::Merge(patch)).map_err(unsent)?;
        let right = format!("patch {} {}", plural(kind), place(Some(namespace)));
        self.ask(&right, self.client.request_text(request)).await.map(drop)
    }

    pub async fn secret(&self, namespace: &str, name: &str) -> Result<Entries, Failure> {
        let found: Option<Secret> = self.get(&ApiResource::erase::<Secret>(&()), namespace, name).await?;
        let secret = found.ok_or_else(|| Failure::Final(format!("namespace {namespace} has no Secret {name}")))?;
        let data = secret.data.into_iter().flatten().map(|(key, bytes)| (key, bytes.0)).collect();
        Ok(Entries { name: name.to_owned(), data })
    }
}

impl Entries {
    pub fn find(&self, key: &str) -> Option<&str> {
        str::from_utf8(self.data.get(key)?).ok()
    }

    pub fn text(&self, key: &str) -> Result<String, Failure> {
        let missing = || Failure::Final(format!("Secret {} has no text under {key}", self.name));
        self.find(key).map(str::to_owned).ok_or_else(missing)
    }

    pub fn keys(&self) -> impl Iterator<Item = &str> {
        self.data.keys().map(String::as_str)
    }
}

fn requests(kind: &ApiResource, namespace: Option<&str>) -> Result<Request, Failure> {
    Ok(Request::new(DynamicObject::url_path(kind, namespace.map(valid).transpose()?)))
}

/// Any other name would change the meaning of the request's path.
fn valid(name: &str) -> Result<&str, Failure> {
    let is_plain = |c: char| c.is_ascii_lowercase() || c.is_ascii_digit();
    if name.starts_with(is_plain) && name.chars().all(|c| is_plain(c) || c == '-' || c == '.') {
        Ok(name)
    } else {
        Err(Failure::Final(format!("`{name}` cannot be the name of a Kubernetes object")))
    }
}

fn unsent(error: kube::core::request::Error) -> Failure {
    Failure::Final(with_causes(&error))
}

fn plural(kind: &ApiResource) -> String {
    if kind.group.is_empty() { kind.plural.clone() } else { format!("{}.{}", kind.plural, kind.group) }
}

pub(super) fn place(namespace: Option<&str>) -> String {
    namespace.map_or("in any namespace".to_owned(), |namespace| format!("in namespace {namespace}"))
}
