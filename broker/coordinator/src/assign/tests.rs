use klamm_types::{TopicId, Uuid};
use proptest::collection::vec;
use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};

use super::*;

fn shapes(sizes: &[i32]) -> Vec<TopicShape> {
    sizes.iter().zip(1..).map(|(&partitions, id)| TopicShape { id: TopicId(Uuid(id)), partitions }).collect()
}

/// Bit n of a member's mask subscribes it to topic n.
fn assign(assignor: Assignor, sizes: &[i32], masks: &[u8], previous: &[Share]) -> Vec<Share> {
    let distinct = Vec::from_iter(BTreeSet::from_iter(masks.iter().copied()));
    let topics_of = |mask: &u8| {
        shapes(sizes).into_iter().zip(0..).filter(|(_, bit)| mask >> bit & 1 == 1).map(|(topic, _)| topic).collect()
    };
    let nothing = Share::new();
    let members = masks.iter().enumerate().map(|(index, mask)| Candidate {
        subscription: distinct.binary_search(mask).unwrap(),
        previous: previous.get(index).unwrap_or(&nothing),
    });
    assignor.assign(&Problem { subscriptions: distinct.iter().map(topics_of).collect(), members: members.collect() })
}

fn reads(mask: u8, partition: &PartitionId) -> bool {
    mask >> (partition.topic.0.0 - 1) & 1 == 1
}

#[test]
fn range_cuts_topics_of_equal_size_alike() {
    let shares = assign(Assignor::Range, &[5, 5], &[3, 3], &[]);
    let indexes = |share: &Share| Vec::from_iter(share.iter().map(|partition| partition.index));
    assert_eq!([indexes(&shares[0]), indexes(&shares[1])], [vec![0, 1, 2, 0, 1, 2], vec![3, 4, 3, 4]]);
}

#[test]
fn uniform_gives_a_new_member_some_of_each_topic() {
    let alone = assign(Assignor::Uniform, &[4, 4], &[3], &[]);
    let shares = assign(Assignor::Uniform, &[4, 4], &[3, 3], &alone);
    assert_eq!(shares[1].iter().filter(|partition| reads(1, partition)).count(), 2);
}

#[test]
fn uniform_copes_with_a_large_group() {
    let few = assign(Assignor::Uniform, &[2500; 8], &[255; 3], &[]);
    assert!(assign(Assignor::Uniform, &[2500; 8], &[255; 1000], &few).iter().all(|share| share.len() == 20));
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn every_partition_goes_to_one_reader_and_stays_there(
        assignor in prop_oneof![Just(Assignor::Uniform), Just(Assignor::Range)],
        steps in vec((vec(1..12i32, 4), vec(0..16u8, 1..8)), 1..4),
    ) {
        let mut shares = Vec::new();
        for (sizes, masks) in steps {
            shares = assign(assignor, &sizes, &masks, &shares);
            for partition in shapes(&sizes).into_iter().flat_map(TopicShape::partition_ids) {
                let owners: Vec<_> = (0..masks.len()).filter(|&at| shares[at].contains(&partition)).collect();
                let readers: Vec<_> = (0..masks.len()).filter(|&at| reads(masks[at], &partition)).collect();
                prop_assert_eq!(owners.len(), readers.len().min(1));
                prop_assert!(owners.iter().all(|owner| readers.contains(owner)));
                let is_fair = readers.iter().all(|&reader| shares[reader].len() + 2 > shares[owners[0]].len());
                prop_assert!(is_fair || assignor == Assignor::Range);
            }
            let exists = |partition: &PartitionId| partition.index < sizes[partition.topic.0.0 as usize - 1];
            prop_assert!(shares.iter().flatten().all(exists));
            prop_assert_eq!(&assign(assignor, &sizes, &masks, &shares), &shares);
        }
    }

    #[test]
    fn uniform_moves_no_more_than_it_must(sizes in vec(1..30i32, 4), before in 1..9usize, after in 1..9usize) {
        let old = assign(Assignor::Uniform, &sizes, &vec![15; before], &[]);
        let new = assign(Assignor::Uniform, &sizes, &vec![15; after], &old);
        for (old, new) in old.iter().zip(&new) {
            let only_gains_or_loses = if after > before { new.is_subset(old) } else { old.is_subset(new) };
            prop_assert!(only_gains_or_loses);
        }
    }
}
