//! The range assignor.

use super::{Problem, Share};

pub(super) fn assign(problem: &Problem<'_>) -> Vec<Share> {
    let mut shares = vec![Share::new(); problem.members.len()];
    for (topic, subscriptions) in problem.topics() {
        let subscribes = |member: &usize| subscriptions.binary_search(&problem.members[*member].subscription).is_ok();
        let readers: Vec<usize> = (0..shares.len()).filter(subscribes).collect();
        let (count, mut partitions) = (topic.partitions as usize, topic.partition_ids());
        for (place, &member) in readers.iter().enumerate() {
            let quota = count / readers.len() + usize::from(place < count % readers.len());
            shares[member].extend(partitions.by_ref().take(quota));
        }
    }
    shares
}
