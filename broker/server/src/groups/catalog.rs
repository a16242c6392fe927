//! The cluster's topics, as groups see them.

use std::sync::Arc;

use klamm_coordinator::{Catalog, Matched, Pattern, PatternError, TopicShape};
use klamm_metadata::Image;
use klamm_types::TopicId;

use crate::node::Node;

pub struct Topics {
    edition: u64,
    pub image: Arc<Image>,
}

impl Topics {
    /// Call it under the shard's lock, or a group could see an older image after a newer one.
    pub fn of(node: &Node) -> Topics {
        let (edition, image) = node.control.images().numbered();
        Topics { edition, image }
    }

    /// Reads every name, so it belongs on a thread that may block.
    pub fn matching(&self, re2: &str) -> Result<Matched, PatternError> {
        let mut pattern = Pattern::new(re2)?;
        let mut matched = Matched { edition: self.edition, topics: Default::default() };
        for topic in self.image.topics() {
            if pattern.matches(&topic.name)? {
                matched.topics.insert(topic.name.clone());
            }
        }
        Ok(matched)
    }
}

impl Catalog for Topics {
    fn edition(&self) -> u64 {
        self.edition
    }

    fn topic(&self, name: &str) -> Option<TopicShape> {
        self.image.topic(name).map(|topic| TopicShape { id: topic.id, partitions: topic.partitions.len() as i32 })
    }

    fn name_of(&self, id: TopicId) -> Option<&str> {
        self.image.topic_by_id(id).map(|topic| topic.name.as_str())
    }
}
