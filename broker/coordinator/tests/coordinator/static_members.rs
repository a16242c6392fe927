use klamm_coordinator::Outcome;
use klamm_wire::ErrorCode;

use crate::harness::{Client, ORDERS, REBALANCE, World};

fn pair(world: &mut World) -> [Client; 2] {
    world.form([Client::instance("a", 9), Client::instance("b", 9)])
}

#[test]
fn a_restarted_member_keeps_its_share_and_fences_its_earlier_life() {
    let mut world = World::with(|settings| settings.max_group_size = 2);
    let [leader, old] = pair(&mut world);
    let mut new = Client::instance("b", 9);
    let ticket = world.join(&new);
    assert_eq!(world.joined(&mut new, ticket).generation_id, 1);

    world.move_coordinator();
    let ticket = world.sync(&new, &[]);
    assert_eq!((world.share(ticket).to_owned(), world.heartbeat(&leader)), (old.id.clone(), ErrorCode::NONE));
    let tickets = [world.join(&old), world.sync(&old, &[]), world.commit(&old, ORDERS, 1)];
    assert_eq!(tickets.map(|ticket| world.code(ticket)), [Some(ErrorCode::FENCED_INSTANCE_ID); 3]);
    assert_eq!([world.heartbeat(&old), world.leave(&old)], [ErrorCode::FENCED_INSTANCE_ID; 2]);
}

#[test]
fn a_restarted_leader_is_kept_from_assigning() {
    let mut world = World::new();
    pair(&mut world);
    let mut modern = Client::instance("a", 9);
    let ticket = world.join(&modern);
    let response = world.joined(&mut modern, ticket);
    assert_eq!((&response.leader, response.skip_assignment, response.members.len()), (&modern.id, true, 2));

    let mut older = Client::instance("a", 5);
    let ticket = world.join(&older);
    let response = world.joined(&mut older, ticket);
    assert_ne!(response.leader, older.id);
    assert_eq!((response.members.len(), world.state().as_str()), (0, "Stable"));
}

#[test]
fn a_restart_with_other_topics_rebalances() {
    let mut world = World::new();
    let [leader, _] = pair(&mut world);
    world.join(&Client { topics: vec!["payments"], ..Client::instance("b", 9) });
    assert_eq!(world.heartbeat(&leader), ErrorCode::REBALANCE_IN_PROGRESS);
}

#[test]
fn a_restart_while_the_leader_assigns_rebalances() {
    let mut world = World::new();
    let [leader, old] = world.gather([Client::instance("a", 9), Client::instance("b", 9)]);
    let waiting = world.sync(&old, &[]);
    world.join(&Client::instance("b", 9));
    let assigning = world.sync(&leader, &[(&old.id, "would reach nobody")]);
    assert_eq!(world.code(waiting), Some(ErrorCode::FENCED_INSTANCE_ID));
    assert_eq!(world.code(assigning), Some(ErrorCode::REBALANCE_IN_PROGRESS));
}

#[test]
fn a_new_id_is_told_only_once_it_is_stored() {
    let mut world = World::new();
    let [_, old] = pair(&mut world);
    world.holds_writes = true;
    let mut new = Client::instance("b", 9);
    let refused = world.join(&new);
    assert_eq!(world.code(refused), None);
    world.finish_write(Outcome::Refused);
    assert_eq!(world.code(refused), Some(ErrorCode::COORDINATOR_NOT_AVAILABLE));

    let retried = world.join(&new);
    world.finish_write(Outcome::Committed);
    world.joined(&mut new, retried);
    let ticket = world.sync(&new, &[]);
    assert_eq!(world.share(ticket), old.id);
}

#[test]
fn a_late_static_member_stays_in_the_group_but_does_not_lead() {
    let mut world = World::new();
    let [late, mut prompt] = pair(&mut world);
    prompt.topics.push("payments");
    let ticket = world.join(&prompt);
    world.wait_with(REBALANCE, &[&late]);
    let response = world.joined(&mut prompt, ticket);
    assert_eq!((response.leader, response.members.len()), (prompt.id, 2));
}

#[test]
fn a_tool_removes_a_member_by_its_instance_id() {
    let mut world = World::new();
    let [_, removed] = pair(&mut world);
    assert_eq!(world.leave(&Client::instance("nobody", 9)), ErrorCode::UNKNOWN_MEMBER_ID);
    assert_eq!(world.leave(&Client::instance("b", 9)), ErrorCode::NONE);
    assert_eq!((world.heartbeat(&removed), world.member_count()), (ErrorCode::UNKNOWN_MEMBER_ID, 1));
}
