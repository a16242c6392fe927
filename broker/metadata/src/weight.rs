//! About how much of a node's memory an image takes. Elections and moves do not change it.

use crate::access::{Access, AccessRecord, Acl, QuotaEntity, Quotas, ScramUser, Who};
use crate::{ConfigResource, Configs, Image, Record, Topic};

/// Text is also in the recent entries of the log, and in each snapshot while that is made.
const COPIES_OF_TEXT: usize = 4;
const PARTITION: usize = 1024;
/// For a topic, and for the first node of any tree.
const TREE: usize = 512;
const ENTRY: usize = 128;

fn entry(texts: impl IntoIterator<Item = usize>) -> usize {
    ENTRY + COPIES_OF_TEXT * texts.into_iter().sum::<usize>()
}

fn configs(owner: &str, configs: &Configs) -> usize {
    let entries: usize = configs.iter().map(|(name, value)| entry([name.len(), value.len()])).sum();
    if configs.is_empty() { 0 } else { TREE + COPIES_OF_TEXT * owner.len() + entries }
}

fn topic(topic: &Topic) -> usize {
    TREE + entry([topic.name.len()]) + configs("", &topic.configs) + PARTITION * topic.partitions.len()
}

fn acl(acl: &Acl) -> usize {
    entry([acl.name.len(), acl.principal.len(), acl.host.len()])
}

fn user(name: &str, user: Option<&ScramUser>) -> usize {
    let Some(user) = user else { return 0 };
    let secrets = user.credentials.values().flat_map(|it| [&it.salt, &it.stored_key, &it.server_key]);
    2 * TREE + entry(secrets.map(|secret| secret.0.len()).chain([name.len()]))
}

fn quotas(entity: &QuotaEntity, quotas: Option<&Quotas>) -> usize {
    let length = |who: &Option<Who>| if let Some(Who::Named(name)) = who { name.len() } else { 0 };
    let weight = ENTRY + entry([&entity.user, &entity.client_id, &entity.ip].map(length));
    if quotas.is_some_and(|quotas| !quotas.is_empty()) { weight } else { 0 }
}

/// The weight of what the record is about, before and after it.
fn of_access(access: &Access, record: &AccessRecord) -> (usize, usize) {
    match record {
        AccessRecord::AclAdded(it) => (usize::from(access.has_acl(it)) * acl(it), acl(it)),
        AccessRecord::AclRemoved(it) => (usize::from(access.has_acl(it)) * acl(it), 0),
        AccessRecord::UserChanged { name, user: new } => {
            (user(name, access.scram_user(name)), user(name, new.as_ref()))
        }
        AccessRecord::RevocationChanged { principal, issued_before } => {
            let weight = |_| entry([principal.len()]);
            (access.revoked_before(principal).map_or(0, weight), issued_before.map_or(0, weight))
        }
        AccessRecord::QuotasChanged { entity, quotas: new } => {
            (quotas(entity, access.quotas_of(entity)), quotas(entity, Some(new)))
        }
        AccessRecord::DecoyKeyChosen(_) => (0, 0),
    }
}

impl Image {
    /// In bytes, of all that clients can add.
    pub fn weight(&self) -> usize {
        self.weight
    }

    pub(crate) fn weight_after(&self, record: &Record) -> usize {
        let (before, after) = match record {
            Record::TopicCreated(new) => (0, topic(new)),
            Record::TopicDeleted(id) => (self.topic_by_id(*id).map_or(0, |old| topic(old)), 0),
            Record::PartitionsAdded { topic, partitions } => {
                (0, self.topic_by_id(*topic).map_or(0, |_| PARTITION * partitions.len()))
            }
            Record::ConfigsChanged { resource, configs: new } => {
                let (owner, old) = match resource {
                    ConfigResource::Topic(name) => ("", self.topic(name).map(|topic| &topic.configs)),
                    ConfigResource::Broker(node) => ("", Some(self.broker_configs(*node))),
                    ConfigResource::Cluster => ("", Some(self.cluster_configs())),
                    ConfigResource::Group(id) => (id.as_str(), Some(self.group_configs(id))),
                };
                old.map_or((0, 0), |old| (configs(owner, old), configs(owner, new)))
            }
            Record::AccessChanged(record) => of_access(&self.access, record),
            Record::ClusterFounded { .. }
            | Record::FormatFinalized { .. }
            | Record::BrokerChanged(_)
            | Record::BrokerUnregistered(_)
            | Record::PartitionChanged { .. }
            | Record::ProducerIdsAllocated { .. } => (0, 0),
        };
        (self.weight + after).saturating_sub(before)
    }

    /// For an image that was read from a snapshot.
    pub(crate) fn weigh_anew(&mut self) {
        let topics = self.topics().map(|it| topic(it));
        let brokers = self.broker_configs.values().chain([self.cluster_configs()]).map(|it| configs("", it));
        let groups = self.group_configs.iter().map(|(id, it)| configs(id, it));
        let access = self.access.records().map(|record| of_access(&self.access, &record).1);
        self.weight = topics.chain(brokers).chain(groups).chain(access).sum();
    }
}
