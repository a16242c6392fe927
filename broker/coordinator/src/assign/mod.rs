//! The assignors of the consumer protocol: which member should own which partition.

mod range;
#[cfg(test)]
mod tests;
mod uniform;

use std::collections::{BTreeMap, BTreeSet};

use klamm_types::PartitionId;

use crate::TopicShape;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Assignor {
    /// Evens out the number of partitions, and moves as few as it can.
    Uniform,
    /// Cuts each topic into runs, so that topics of equal size are cut alike and can be joined.
    Range,
}

pub(crate) type Share = BTreeSet<PartitionId>;

pub(crate) struct Problem<'a> {
    /// Each distinct set of topics once. Most groups have only one.
    pub subscriptions: Vec<Vec<TopicShape>>,
    /// In an order that outlasts their restarts as far as possible.
    pub members: Vec<Candidate<'a>>,
}

pub(crate) struct Candidate<'a> {
    /// An index into [`Problem::subscriptions`].
    pub subscription: usize,
    /// No partition is in two members' shares.
    pub previous: &'a Share,
}

impl Assignor {
    pub fn named(name: &str) -> Option<Assignor> {
        [Assignor::Uniform, Assignor::Range].into_iter().find(|assignor| assignor.name() == name)
    }

    pub fn name(self) -> &'static str {
        match self {
            Assignor::Uniform => "uniform",
            Assignor::Range => "range",
        }
    }

    /// A share for each member, in their order. Given its own result, it changes nothing.
    pub(crate) fn assign(self, problem: &Problem<'_>) -> Vec<Share> {
        match self {
            Assignor::Uniform => uniform::assign(problem),
            Assignor::Range => range::assign(problem),
        }
    }
}

impl Problem<'_> {
    /// Each topic, with the subscriptions that include it in rising order.
    fn topics(&self) -> BTreeMap<TopicShape, Vec<usize>> {
        let mut topics = BTreeMap::<_, Vec<_>>::new();
        for (index, subscription) in self.subscriptions.iter().enumerate() {
            subscription.iter().for_each(|topic| topics.entry(*topic).or_default().push(index));
        }
        topics
    }
}
