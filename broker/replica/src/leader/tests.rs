use super::*;

const A: NodeId = NodeId(1);
const B: NodeId = NodeId(2);
const C: NodeId = NodeId(3);
const LIFE: BrokerEpoch = BrokerEpoch(7);
const MAX_LAG: Duration = Duration::from_secs(30);

/// Node A leading replicas A, B and C.
struct Scene {
    leader: Leader,
    now: Instant,
}

fn assignment(partition_epoch: i32, isr: &[NodeId], min_isr: usize) -> Assignment {
    let partition_epoch = PartitionEpoch(partition_epoch);
    Assignment { leader_epoch: LeaderEpoch(1), partition_epoch, replicas: vec![A, B, C], isr: isr.to_vec(), min_isr }
}

impl Scene {
    #[expect(clippy::disallowed_methods, reason = "any starting point will do")]
    fn new(isr: &[NodeId], min_isr: usize, log_end: i64, high_watermark: i64) -> Scene {
        let now = Instant::now();
        let mut leader = Leader::new(A, assignment(0, isr, min_isr), Offset(log_end), Offset(high_watermark), now);
        leader.stored(Offset(log_end));
        Scene { leader, now }
    }

    fn append(&mut self, end: i64) {
        self.leader.appended(Offset(end), self.now);
        self.leader.stored(Offset(end));
    }

    fn reach(&mut self, node: NodeId, end: i64) {
        self.leader.follower_reached(node, LIFE, Offset(end), self.now);
    }

    fn wait(&mut self, seconds: u64) {
        self.now += Duration::from_secs(seconds);
    }

    fn commit(&mut self, partition_epoch: i32, isr: &[NodeId]) {
        self.leader.reassign(assignment(partition_epoch, isr, self.leader.min_isr()), self.now);
    }

    fn propose(&mut self) -> Option<Proposal> {
        self.leader.propose(self.now, MAX_LAG, |_, _| true)
    }

    fn proposed_isr(&mut self) -> Option<Vec<NodeId>> {
        self.propose().map(|proposal| proposal.members.iter().map(|&(node, _)| node).collect())
    }

    fn committed(&self) -> i64 {
        self.leader.high_watermark().0
    }
}

#[test]
fn a_write_is_committed_once_the_whole_isr_has_it() {
    let mut scene = Scene::new(&[A, B, C], 2, 0, 0);
    scene.append(10);
    scene.reach(B, 10);
    assert_eq!(scene.committed(), 0);
    scene.reach(C, 6);
    assert_eq!(scene.committed(), 6);
}

#[test]
fn an_unsynced_write_is_not_committed_where_syncs_are_required() {
    let mut scene = Scene::new(&[A, B], 2, 0, 0);
    scene.leader.appended(Offset(10), scene.now);
    scene.reach(B, 10);
    assert_eq!(scene.committed(), 0);
    scene.leader.stored(Offset(10));
    assert_eq!(scene.committed(), 10);
}

#[test]
fn high_watermark_freezes_below_min_isr() {
    let mut scene = Scene::new(&[A], 2, 0, 0);
    scene.append(10);
    scene.reach(B, 10);
    assert_eq!(scene.proposed_isr().unwrap(), [A, B]);
    assert_eq!(scene.committed(), 0);
    scene.commit(1, &[A, B]);
    assert_eq!(scene.committed(), 10);
}

#[test]
fn a_dropped_replica_is_awaited_until_the_controller_commits_the_shrink() {
    let mut scene = Scene::new(&[A, B, C], 2, 0, 0);
    scene.append(10);
    scene.reach(B, 10);
    scene.wait(31);
    assert_eq!(scene.proposed_isr().unwrap(), [A, B]);
    assert_eq!(scene.committed(), 0);
    scene.commit(1, &[A, B]);
    assert_eq!(scene.committed(), 10);
}

#[test]
fn a_proposed_replica_is_awaited_until_no_copy_of_the_proposal_can_land() {
    let mut scene = Scene::new(&[A, B], 2, 0, 0);
    scene.reach(C, 0);
    let proposal = scene.propose().unwrap();
    assert_eq!(proposal.members, [(A, None), (B, None), (C, Some(LIFE))]);
    scene.leader.follower_lost(C);
    scene.leader.proposal_failed(&proposal);
    scene.append(10);
    scene.reach(B, 10);
    assert_eq!(scene.proposed_isr().unwrap(), [A, B], "the unchanged ISR is the barrier");
    assert_eq!(scene.committed(), 0);
    scene.commit(1, &[A, B]);
    assert_eq!(scene.committed(), 10);
}

#[test]
fn joining_needs_the_start_of_the_epoch_as_well_as_a_stale_high_watermark() {
    let mut scene = Scene::new(&[A, B], 2, 10, 5);
    scene.reach(C, 5);
    assert!(!scene.leader.may_admit(C));
    assert_eq!(scene.propose(), None);
    scene.reach(C, 10);
    assert!(scene.leader.may_admit(C));
    assert_eq!(scene.proposed_isr().unwrap(), [A, B, C]);
}

#[test]
fn a_fenced_or_restarted_broker_is_not_proposed() {
    let mut scene = Scene::new(&[A, B], 2, 0, 0);
    scene.reach(B, 0);
    scene.reach(C, 0);
    assert_eq!(scene.leader.propose(scene.now, MAX_LAG, |_, life| life > LIFE), None);
}

#[test]
fn a_stalled_leader_does_not_blame_its_followers() {
    let mut scene = Scene::new(&[A, B, C], 2, 0, 0);
    scene.append(10);
    scene.wait(60);
    scene.leader.restart_timers(scene.now);
    assert_eq!(scene.propose(), None);
}

#[test]
fn followers_that_keep_up_or_have_nothing_to_fetch_stay_in_sync() {
    let mut scene = Scene::new(&[A, B], 2, 0, 0);
    for end in 1..100 {
        scene.append(end);
        scene.wait(1);
        scene.reach(B, end - 1);
        assert_eq!(scene.propose(), None);
    }
    scene.reach(B, 99);
    scene.wait(1_000);
    assert_eq!(scene.propose(), None);
}

#[test]
fn a_follower_joins_under_steady_load_though_it_always_trails() {
    let mut scene = Scene::new(&[A], 1, 0, 0);
    for end in 1..4 {
        scene.append(end);
        scene.reach(B, end - 1);
    }
    assert_eq!(scene.proposed_isr().unwrap(), [A, B]);
}

#[test]
fn a_close_follower_that_goes_silent_stops_holding_the_high_watermark() {
    let mut scene = Scene::new(&[A], 1, 0, 0);
    scene.reach(B, 0);
    scene.append(10);
    assert_eq!(scene.committed(), 0);
    scene.wait(1);
    assert_eq!(scene.propose(), None);
    assert_eq!(scene.committed(), 10);
}

#[test]
fn a_new_leader_knows_when_its_high_watermark_may_be_stale() {
    let mut scene = Scene::new(&[A, B], 2, 10, 5);
    assert!(!scene.leader.has_committed_its_inheritance());
    scene.reach(B, 10);
    assert!(scene.leader.has_committed_its_inheritance());
}

#[test]
fn tombstones_wait_for_a_replica_that_is_down() {
    let mut scene = Scene::new(&[A, B], 2, 100, 100);
    scene.leader.follower_compacted(B, Offset(80));
    assert_eq!(scene.leader.tombstone_floor(Offset(90)), Offset(0));
    scene.leader.follower_compacted(C, Offset(70));
    assert_eq!(scene.leader.tombstone_floor(Offset(90)), Offset(70));
}

#[test]
fn a_follower_with_a_full_disk_is_dropped_at_once_and_returns_only_when_it_has_caught_up() {
    let mut scene = Scene::new(&[A, B, C], 2, 0, 0);
    scene.append(10);
    scene.reach(B, 10);
    scene.leader.follower_withdrew(C);
    assert_eq!(scene.proposed_isr(), Some(vec![A, B]));
    scene.commit(1, &[A, B]);
    assert_eq!(scene.committed(), 10);
    scene.reach(C, 0);
    assert_eq!(scene.proposed_isr(), None);
    scene.reach(C, 10);
    assert_eq!(scene.proposed_isr(), Some(vec![A, B, C]));
}

#[test]
fn low_watermark_waits_for_every_replica_that_could_lead_next() {
    let mut scene = Scene::new(&[A, B], 1, 10, 10);
    assert_eq!(scene.leader.low_watermark(Offset(5)), Offset(0));
    scene.leader.follower_starts_at(B, Offset(7));
    assert_eq!(scene.leader.low_watermark(Offset(5)), Offset(5));
    scene.reach(C, 10);
    assert!(scene.leader.propose(scene.now, MAX_LAG, |_, _| true).is_some());
    assert_eq!(scene.leader.low_watermark(Offset(5)), Offset(0));
}

#[test]
fn consumers_are_referred_only_to_an_in_sync_follower_that_has_their_offset() {
    let mut scene = Scene::new(&[A, B], 1, 10, 0);
    scene.reach(B, 8);
    scene.reach(C, 10);
    scene.leader.follower_starts_at(B, Offset(2));
    let readers = [1, 2, 8, 9].map(|offset| scene.leader.best_reader_among(&[B, C], Offset(offset)));
    assert_eq!(readers, [None, Some(B), Some(B), None]);
    scene.leader.follower_lost(B);
    assert_eq!(scene.leader.best_reader_among(&[B, C], Offset(5)), None);
}

#[test]
fn a_leader_rests_only_while_time_can_change_nothing() {
    let mut scene = Scene::new(&[A, B, C], 2, 0, 0);
    assert!(!scene.leader.is_at_rest(), "a follower that never calls must leave the ISR");
    [B, C].into_iter().for_each(|node| scene.reach(node, 0));
    assert!(scene.leader.is_at_rest());
    scene.append(1);
    scene.reach(B, 1);
    assert!(!scene.leader.is_at_rest(), "C lags");
    scene.leader.follower_lost(C);
    scene.wait(31);
    assert_eq!((scene.proposed_isr(), scene.leader.is_at_rest()), (Some(vec![A, B]), false));
    scene.commit(1, &[A, B]);
    assert!(scene.leader.is_at_rest(), "a broker that stays away costs nothing");
    scene.wait(3_600);
    assert_eq!(scene.proposed_isr(), None);
    scene.reach(C, 1);
    assert!(!scene.leader.is_at_rest(), "C may join once its broker is active");
}
