use std::ops::Range;

use klamm_wire::messages::fetch::{FetchPartition, FetchTopic, ForgottenTopic};

use super::*;
use crate::env;

const LATER: Duration = Duration::from_secs(100);

fn topic(indexes: Range<i32>) -> Vec<FetchTopic> {
    let partitions = indexes.map(|partition| FetchPartition { partition, ..Default::default() }).collect();
    vec![FetchTopic { topic: "orders".to_owned(), partitions, ..Default::default() }]
}

fn interests(partitions: i32) -> Interests {
    let mut interests = Interests::default();
    interests.update(topic(0..partitions));
    interests
}

fn due(interests: &mut Interests) -> Vec<i32> {
    interests.take_due().into_iter().map(|place| interests.get(place).asked.partition).collect()
}

fn fetch(sessions: &FetchSessions, id: i32, epoch: i32, now: Instant) -> Result<(), SessionError> {
    sessions.resume(id, epoch, false, now).map(|interests| sessions.suspend(id, interests, now))
}

#[test]
fn only_the_partitions_that_changed_are_due() {
    let mut interests = interests(10_000);
    let places = interests.take_due();
    assert_eq!((places.len(), due(&mut interests)), (10_000, vec![]));
    interests.update(topic(70..71));
    interests.keep_due(places[5]);
    assert_eq!(due(&mut interests), [5, 70]);
    assert!(due(&mut interests).is_empty());
}

#[test]
fn a_partition_that_was_served_waits_for_the_others() {
    let mut interests = interests(3);
    let first = interests.take_due()[0];
    interests.send_to_back(first);
    interests.update(topic(0..3));
    assert_eq!(due(&mut interests), [1, 2, 0]);
}

#[test]
fn forgetting_and_adding_partitions_takes_no_more_memory() {
    let mut interests = interests(4);
    let size = interests.size();
    for round in 1..100 {
        let partitions = Vec::from_iter(4 * round - 4..4 * round);
        interests.forget(vec![ForgottenTopic { topic: "orders".to_owned(), partitions, ..Default::default() }]);
        assert!(interests.is_empty() && due(&mut interests).is_empty());
        interests.update(topic(4 * round..4 * round + 4));
    }
    assert_eq!((interests.size(), due(&mut interests)), (size, vec![396, 397, 398, 399]));
}

#[test]
fn a_long_name_counts_for_each_partition_that_could_repeat_it_in_a_response() {
    let (mut interests, mut topics) = (Interests::default(), topic(0..10));
    topics[0].topic = "x".repeat(30_000);
    interests.update(topics);
    assert!(interests.size() > 300_000);
}

#[tokio::test]
async fn a_session_takes_each_epoch_once_and_one_request_at_a_time() {
    let (sessions, now) = (FetchSessions::new(10, usize::MAX), env::now());
    let id = sessions.open(interests(1), false, 0, now).unwrap();
    assert_eq!([1, 1, 3].map(|epoch| fetch(&sessions, id, epoch, now).is_ok()), [true, false, false]);
    assert_eq!(sessions.resume(id, 2, true, now).err(), Some(SessionError::WrongNaming));
    let lent = sessions.resume(id, 2, false, now).unwrap();
    assert_eq!(fetch(&sessions, id, 3, now), Err(SessionError::WrongEpoch));
    sessions.close(id);
    sessions.suspend(id, lent, now);
    assert_eq!(fetch(&sessions, id, 3, now), Err(SessionError::NotFound));
}

#[tokio::test]
async fn a_full_cache_gives_up_abandoned_sessions_and_then_smaller_old_ones() {
    let (sessions, start) = (FetchSessions::new(2, usize::MAX), env::now());
    let open = |partitions, now| sessions.open(interests(partitions), false, 7, now);
    let (busy, _abandoned) = (open(2, start).unwrap(), open(9, start).unwrap());
    assert_eq!(open(5, start + LATER), None);
    fetch(&sessions, busy, 1, start + LATER).unwrap();
    let now = start + 2 * LATER;
    assert!(open(1, now).is_some());
    assert_eq!(open(2, now), None);
    assert_eq!(open(3, now), Some(busy), "it takes the old one's place, and so its id");
    assert_eq!((sessions.count(), open(99, now)), (2, None));
}

#[tokio::test]
async fn sessions_never_hold_more_memory_than_the_limit() {
    let (sessions, now) = (FetchSessions::new(9, interests(10).size()), env::now());
    assert_eq!(sessions.open(interests(11), false, 1, now), None);
    let id = sessions.open(interests(6), false, 1, now).unwrap();
    assert_eq!(sessions.open(interests(6), false, 1, now), None);
    let mut grown = sessions.resume(id, 1, false, now).unwrap();
    grown.update(topic(0..11));
    sessions.suspend(id, grown, now);
    assert_eq!(fetch(&sessions, id, 2, now), Err(SessionError::NotFound));
    assert!(sessions.open(interests(10), false, 1, now).is_some());
}
