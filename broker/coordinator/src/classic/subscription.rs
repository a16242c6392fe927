//! The topics that a group reads. Members' metadata is opaque, unless they are consumers.

use std::collections::BTreeSet;

use super::member::Member;
use super::{Classic, State};
use crate::embedded::{PROTOCOL_TYPE, Subscription};

pub(crate) enum TopicsInUse<'a> {
    Only(BTreeSet<&'a str>),
    /// The members do not say, so none of their offsets is safe to drop.
    Unknown,
}

impl TopicsInUse<'_> {
    pub fn contains(&self, topic: &str) -> bool {
        match self {
            TopicsInUse::Only(topics) => topics.contains(topic),
            TopicsInUse::Unknown => true,
        }
    }
}

impl Classic {
    pub fn is_of_consumers(&self) -> bool {
        self.protocol_type == PROTOCOL_TYPE
    }

    pub fn topics_in_use(&self) -> TopicsInUse<'_> {
        let topics = match self.state {
            State::Empty { .. } => Some(BTreeSet::new()),
            // A member that is about to come back may read topics that the present ones do not.
            State::Stable { .. } if self.is_of_consumers() => {
                self.members.values().try_fold(BTreeSet::new(), |mut all, member| {
                    all.extend(member.topics(&self.protocol)?);
                    Some(all)
                })
            }
            _ => None,
        };
        topics.map_or(TopicsInUse::Unknown, TopicsInUse::Only)
    }
}

impl Member {
    pub(super) fn topics(&self, protocol: &str) -> Option<BTreeSet<&str>> {
        Some(Subscription::parse(self.metadata(protocol)?)?.topics)
    }
}
