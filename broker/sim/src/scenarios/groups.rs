//! What a group keeps when its coordinator moves.

use futures::future::join;
use klamm_metadata::OFFSETS_TOPIC;

use super::*;
use crate::client::{GroupProtocol, Member, Protocol, SESSION};
use crate::world::Fate;

impl Stage {
    /// C is their coordinator.
    async fn open_groups(&mut self) {
        self.cluster.in_time("a coordinator", self.client.find_coordinator()).await;
        self.place(OFFSETS_TOPIC, &[C, B, A]).await;
    }

    async fn keep_up(&self, member: &mut Member, duration: Millis) {
        let until = self.world.now() + duration;
        while self.world.now() < until {
            member.step().await.ok();
            self.sleep(200).await;
        }
    }

    async fn settled_pair(&self, protocol: GroupProtocol) -> [Member; 2] {
        let [mut one, mut other] = [(); 2].map(|()| Member::new(self, protocol, TOPIC));
        join(self.keep_up(&mut one, 2 * SESSION), self.keep_up(&mut other, 2 * SESSION)).await;
        assert_ne!(one.is_owner, other.is_owner);
        if one.is_owner { [one, other] } else { [other, one] }
    }
}

#[test]
fn stable_group_goes_on_without_a_rebalance() {
    for protocol in [GroupProtocol::Classic, GroupProtocol::Consumer] {
        scene(Kind::Plain).play(async move |stage| {
            stage.open_groups().await;
            let [mut owner, mut other] = stage.settled_pair(protocol).await;
            let before = (owner.generation, other.generation, true);
            stage.crash(C, Fate::Killed).await;
            join(stage.keep_up(&mut owner, 3 * SESSION), stage.keep_up(&mut other, 3 * SESSION)).await;
            stage.expect(
                "the generations, and the owner",
                (owner.generation, other.generation, owner.is_owner),
                before,
            );
            stage.restart(C);
            stage.last_clients.extend([owner, other].map(|member| spawn_local(member.run(200))));
        });
    }
}

#[test]
fn new_coordinator_fences_the_member_that_the_old_one_had_replaced() {
    for protocol in [GroupProtocol::Classic, GroupProtocol::Consumer] {
        scene(Kind::Plain).play(async move |stage| {
            stage.open_groups().await;
            let [mut zombie, mut successor] = stage.settled_pair(protocol).await;
            stage.keep_up(&mut successor, 3 * SESSION).await;
            assert!(successor.is_owner);
            stage.crash(C, Fate::Killed).await;
            join(stage.keep_up(&mut zombie, SESSION), stage.keep_up(&mut successor, SESSION)).await;
            stage.restart(C);
            stage.last_clients.extend([zombie, successor].map(|member| spawn_local(member.run(200))));
        });
    }
}

#[test]
fn offsets_of_an_open_transaction_stay_pending_under_a_new_coordinator() {
    for commits in [true, false] {
        scene(Kind::Plain).play(async move |stage| {
            stage.open_groups().await;
            let mut transactor = stage.transactor(Protocol::V2).await;
            stage.succeed("a commit", transactor.commit_offset(TOPIC)).await;
            stage.elect_for(OFFSETS_TOPIC, &[B, C, A]).await;
            stage.sleep(1_000).await;
            let coordinator = stage.cluster.leader(OFFSETS_TOPIC).expect("it was just elected");
            let fetched = stage.client.fetch_offset(transactor.name, TOPIC, coordinator).await;
            stage.expect("a stable offset", fetched, Err(klamm_wire::ErrorCode::UNSTABLE_OFFSET_COMMIT));
            stage.succeed("the end", transactor.end(commits)).await;
            stage.sleep(1_000).await;
            let fetched = stage.client.fetch_offset(transactor.name, TOPIC, coordinator).await;
            stage.expect("whether there is an offset", fetched.map(|offset| offset.is_some()), Ok(commits));
            stage.elect_for(OFFSETS_TOPIC, &[A, B, C]).await;
            // It may dawdle for longer than its timeout, and the ending does not wait for minutes.
            transactor.timeout = 5_000;
            stage.last_clients.push(spawn_local(transactor.run(vec![(TOPIC, Kind::Plain)], 200)));
        });
    }
}
