//! The series that Kafka Exporter has for consumer groups. Each group's come from its coordinator.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use klamm_coordinator::Shard;
use klamm_metadata::Image;
use klamm_types::{Offset, PartitionId, TopicId};

use super::exposition::Page;
use crate::config::ExporterConfig;
use crate::metrics::watermarks::{Findings, Survey};
use crate::node::Node;

pub(super) struct Lags {
    image: Arc<Image>,
    groups: Vec<Group>,
    findings: Findings,
}

struct Group {
    id: String,
    members: usize,
    /// A topic's are next to each other.
    offsets: Vec<(PartitionId, Offset)>,
}

impl Lags {
    /// `None` if this node has no part in the exporter's series. That includes a node that is cut off from the quorum,
    /// whose partitions and groups others may have taken over and be reporting.
    pub async fn gather(node: &Arc<Node>) -> Option<Lags> {
        node.config.metrics.exporter.as_ref().filter(|_| node.config.roles.broker)?;
        node.control.status().get().leader?;
        let own = node.clone();
        let read = node.env.blocking(move || {
            let image = own.image();
            let groups = read_groups(&own, &image, own.config.metrics.exporter.as_ref()?);
            let survey = Survey::new(&image, groups.iter().flat_map(|it| &it.offsets).map(|(id, _)| *id).collect());
            Some((image, groups, survey))
        });
        // The watermarks are read after the offsets, so that a quick consumer does not seem to be ahead of them.
        let (image, groups, survey) = read.await?;
        Some(Lags { image, groups, findings: survey.run(node).await })
    }

    pub fn write(self, page: &mut Page) {
        let Lags { image, groups, findings } = self;
        let mut family = page.gauge("kafka_consumergroup_members", "The group's members.");
        groups.iter().for_each(|group| family.sample(&[("consumergroup", &group.id)], group.members));

        let mut write = |name: &str, help: &str, figure: &dyn Fn(PartitionId, Offset) -> Option<i64>| {
            let mut family = page.gauge(name, help);
            for (group, topic, offsets) in by_topic(&image, &groups) {
                for (id, value) in offsets.iter().filter_map(|&(id, offset)| Some((id, figure(id, offset)?))) {
                    family.sample(&[("consumergroup", &group), ("topic", &topic), ("partition", &id.index)], value);
                }
            }
            let name = format!("{name}_sum");
            let mut family = page.gauge(&name, "The same, over all of the topic's partitions.");
            for (group, topic, offsets) in by_topic(&image, &groups) {
                let figures = offsets.iter().map(|&(id, offset)| figure(id, offset).map(i128::from));
                // A sum with a partition missing would pass for a consumer that has caught up.
                if let Some(sum) = figures.sum::<Option<i128>>() {
                    family.sample(&[("consumergroup", &group), ("topic", &topic)], sum);
                }
            }
        };
        write("kafka_consumergroup_current_offset", "The committed offset.", &|_, offset| Some(offset.0));
        let watermarks: BTreeMap<PartitionId, Offset> = findings.into_map();
        let lag = |id, offset: Offset| Some((*watermarks.get(&id)? - offset).max(0));
        write("kafka_consumergroup_lag", "How far the committed offset is below the high watermark.", &lag);
    }
}

/// Takes a coordinator's lock for one group at a time, so that commits and heartbeats get in between.
fn read_groups(node: &Node, image: &Image, exporter: &ExporterConfig) -> Vec<Group> {
    let topics = image.topics().filter(|topic| exporter.topics.admits(&topic.name));
    let topics: BTreeSet<TopicId> = topics.map(|topic| topic.id).collect();
    let mut ids = Vec::new();
    node.groups.visit_loaded(|shard| ids.extend(shard.list().map(|group| group.group_id)));
    let read = |id: String| {
        let copy = |shard: &mut Shard, _| {
            let offsets = shard.offsets(&id).iter();
            let offsets = offsets.map(|(at, it)| (PartitionId { topic: it.topic_id, index: at.index }, it.offset));
            Some((shard.member_count(&id)?, offsets.collect::<Vec<_>>()))
        };
        let (members, mut offsets) = node.groups.with_shard(&id, copy).ok()??;
        // A deleted topic's offsets stay until the next retention check. A negative one stands for none.
        let is_shown = members > 0 || exporter.shows_empty_groups;
        offsets.retain(|(id, offset)| is_shown && topics.contains(&id.topic) && offset.0 >= 0);
        Some(Group { id, members, offsets })
    };
    ids.into_iter().filter(|id| exporter.groups.admits(id)).filter_map(read).collect()
}

fn by_topic<'a>(
    image: &'a Image,
    groups: &'a [Group],
) -> impl Iterator<Item = (&'a str, &'a str, &'a [(PartitionId, Offset)])> {
    groups.iter().flat_map(move |group| {
        let topics = group.offsets.chunk_by(|(one, _), (next, _)| one.topic == next.topic);
        topics.filter_map(move |offsets| Some((&*group.id, &*image.topic_by_id(offsets[0].0.topic)?.name, offsets)))
    })
}
