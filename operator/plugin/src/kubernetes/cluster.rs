//! Finding the `Kafka` that is meant, under whichever API group.

use clap::Args;
use k8s_openapi::api::apps::v1::StatefulSet;
use k8s_openapi::api::core::v1::Pod;
use k8s_openapi::jiff::Timestamp;
use klamm_api::{ApiResource, DynamicObject, Group, KafkaSpec, KafkaStatus, Kind, spec_of, status_of};
use klamm_plan::census::{self, Node};
use klamm_plan::names::Names;
use klamm_plan::selector;
use kube::ResourceExt;

use super::Kubernetes;
use super::api::place;
use crate::failure::Failure;

/// Klamm's own comes first: while both exist, it is usually Strimzi that serves the other.
const GROUPS: [&str; 2] = ["kafka.klamm.io", "kafka.strimzi.io"];

#[derive(Args, Clone)]
pub struct Choice {
    /// The Kafka's name, if the namespace has several
    #[arg(long, global = true, value_name = "NAME")]
    pub kafka: Option<String>,
    /// The operator's API group, if it is neither kafka.klamm.io nor kafka.strimzi.io, or to choose between them
    #[arg(long, global = true, value_name = "GROUP")]
    api_group: Option<Group>,
}

pub struct Cluster {
    pub api: Kubernetes,
    pub group: Group,
    pub names: Names,
    pub resource: DynamicObject,
}

impl Choice {
    /// The objects of a kind, by name or all of them. A group that may not be read counts only if none has any.
    pub(super) async fn find(
        &self,
        api: &Kubernetes,
        kind: Kind,
        namespace: Option<&str>,
        name: Option<&str>,
    ) -> Result<Vec<(Group, DynamicObject)>, Failure> {
        let (mut found, mut denied) = (Vec::new(), None);
        for group in self.groups(api).await? {
            let objects: Result<Vec<DynamicObject>, _> = match namespace.zip(name) {
                Some((namespace, name)) => api.get(&group.resource(kind), namespace, name).await.map(Vec::from_iter),
                None => api.list(&group.resource(kind), namespace, "").await,
            };
            match objects {
                Ok(objects) => found.extend(objects.into_iter().map(|object| (group.clone(), object))),
                Err(Failure::Forbidden(why)) => denied.get_or_insert_with(Vec::new).push(why),
                Err(failure) => return Err(failure),
            }
        }
        found.retain(|(_, object)| name.is_none_or(|name| object.name_any() == name));
        match (found.is_empty(), denied) {
            (false, _) => Ok(found),
            (true, Some(denied)) => Err(Failure::Forbidden(denied.join("\nor "))),
            (true, None) => {
                let named = name.map(|name| format!(" named {name}")).unwrap_or_default();
                Err(Failure::Final(format!("there is no {}{named} {}", kind.name(), place(namespace))))
            }
        }
    }

    async fn groups(&self, api: &Kubernetes) -> Result<Vec<Group>, Failure> {
        let served = api.groups().await?;
        let wanted = self.api_group.as_ref().map_or(GROUPS.map(str::to_owned).into(), |group| vec![group.to_string()]);
        let groups = wanted.iter().filter(|group| served.contains(group)).filter_map(|group| group.parse().ok());
        let groups: Vec<Group> = groups.collect();
        if groups.is_empty() {
            return Err(Failure::Final(format!(
                "Klamm is not installed: there is no API group {}",
                wanted.join(" or ")
            )));
        }
        Ok(groups)
    }

    /// The Kafka of the given name, or else the namespace's only one.
    pub async fn one(&self, api: &Kubernetes) -> Result<Cluster, Failure> {
        let mut found = self.all(api, Some(&api.namespace)).await?;
        let mut names: Vec<&str> = found.iter().map(|cluster| cluster.names.cluster.as_str()).collect();
        if names.len() > 1 {
            names.sort_unstable();
            let (namespace, names) = (&api.namespace, names.join(", "));
            return Err(Failure::Final(format!(
                "namespace {namespace} has several Kafkas; give --kafka one of {names}"
            )));
        }
        Ok(found.remove(0))
    }

    /// At least one, by namespace and name.
    pub async fn all(&self, api: &Kubernetes, namespace: Option<&str>) -> Result<Vec<Cluster>, Failure> {
        let found = self.find(api, Kind::Kafka, namespace, self.kafka.as_deref()).await?;
        let mut clusters: Vec<_> = found.into_iter().map(|(group, kafka)| Cluster::of(api, group, kafka)).collect();
        clusters.sort_by(|one, other| one.names.cmp(&other.names));
        clusters.dedup_by(|later, first| later.names == first.names);
        Ok(clusters)
    }
}

impl Cluster {
    fn of(api: &Kubernetes, group: Group, resource: DynamicObject) -> Cluster {
        let names = Names { namespace: resource.namespace().unwrap_or_default(), cluster: resource.name_any() };
        Cluster { api: api.clone(), group, names, resource }
    }

    pub async fn read(api: &Kubernetes, group: &Group, names: &Names) -> Result<Cluster, Failure> {
        let found = api.get(&group.resource(Kind::Kafka), &names.namespace, &names.cluster).await?;
        let resource = found.ok_or_else(|| Failure::Final(format!("there is no Kafka {names}")))?;
        Ok(Cluster::of(api, group.clone(), resource))
    }

    pub fn spec(&self) -> Result<KafkaSpec, Failure> {
        spec_of(&self.resource).map_err(|error| Failure::Final(format!("cannot read Kafka {}: {error}", self.names)))
    }

    pub fn status(&self) -> KafkaStatus {
        status_of(&self.resource)
    }

    pub async fn pods(&self) -> Result<Vec<Pod>, Failure> {
        let kind = ApiResource::erase::<Pod>(&());
        self.api.list(&kind, Some(&self.names.namespace), &selector(&self.group, &self.names)).await
    }

    pub async fn nodes(&self) -> Result<Vec<Node>, Failure> {
        let (kind, selector) = (ApiResource::erase::<StatefulSet>(&()), selector(&self.group, &self.names));
        let sets = self.api.list(&kind, Some(&self.names.namespace), &selector);
        let (pods, sets) = tokio::join!(self.pods(), sets);
        let (pods, sets) = (pods?, sets?);
        Ok(census::nodes(&self.group, &sets, &pods, Timestamp::now()))
    }
}
