//! The topics that a group reads. Members' metadata is opaque, except for how a consumer's begins.

use std::collections::BTreeSet;

use super::member::Member;
use super::{Classic, State};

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
        self.protocol_type == "consumer"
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
    /// Every version of a consumer's subscription starts with a 16-bit version and an array of topic names.
    pub(super) fn topics(&self, protocol: &str) -> Option<BTreeSet<&str>> {
        let (_version, rest) = self.metadata(protocol)?.split_first_chunk::<2>()?;
        let (count, mut rest) = rest.split_first_chunk()?;
        let mut topics = BTreeSet::new();
        for _ in 0..u32::from_be_bytes(*count) {
            let (len, tail) = rest.split_first_chunk()?;
            let (name, tail) = tail.split_at_checked(u16::from_be_bytes(*len).into())?;
            topics.insert(str::from_utf8(name).ok()?);
            rest = tail;
        }
        Some(topics)
    }
}
