use std::net::IpAddr;

use klamm_auth::Operation::*;
use klamm_auth::{Authorizer, Operation, Principal, Resource, ResourceKind};
use klamm_metadata::access::{Access, AccessRecord, Acl, Pattern, Permission};
use proptest::prelude::*;
use proptest::test_runner::RngSeed;

const HERE: &str = "10.1.2.3";

/// `[!]principal operation name[*] [host]`, where `!` denies.
fn acl(text: &str) -> Acl {
    let words: Vec<&str> = text.trim_start_matches('!').split(' ').collect();
    let prefix = words[2].strip_suffix('*').filter(|prefix| !prefix.is_empty());
    Acl {
        kind: ResourceKind::Topic,
        pattern: if prefix.is_some() { Pattern::Prefixed } else { Pattern::Literal },
        name: prefix.unwrap_or(words[2]).to_owned(),
        principal: format!("User:{}", words[0]),
        host: words.get(3).unwrap_or(&"*").to_string(),
        operation: *Operation::ALL.iter().find(|it| format!("{it:?}") == words[1]).unwrap(),
        permission: if text.starts_with('!') { Permission::Deny } else { Permission::Allow },
    }
}

fn access(acls: impl IntoIterator<Item = Acl>) -> Access {
    let mut access = Access::default();
    acls.into_iter().for_each(|acl| access.apply(&AccessRecord::AclAdded(acl)));
    access
}

fn ann_may(authorizer: &Authorizer, acls: &[&str], operation: Operation, topic: &str) -> bool {
    let ann = (&Principal::user("ann"), HERE.parse().unwrap());
    authorizer.allows(&access(acls.iter().copied().map(acl)), ann, operation, Resource::Topic(topic))
}

#[test]
fn a_denial_beats_a_permission_and_only_a_permission_implies_others() {
    for (acls, operation, is_allowed) in [
        (&[][..], Read, false),
        (&["ann Read orders"], Read, true),
        (&["ann Read orders"], Describe, true),
        (&["ann Read orders"], Write, false),
        (&["ann Describe orders"], Read, false),
        (&["ann AlterConfigs orders"], DescribeConfigs, true),
        (&["ann AlterConfigs orders"], Describe, false),
        (&["ann Read order", "ann Read orders2*", "bob Read *"], Read, false),
        (&["* All or*"], Delete, true),
        (&["ann All orders", "!* Read *"], Read, false),
        (&["ann All orders", "!ann Read o*"], Describe, true),
        (&["ann Read orders", "!ann Describe orders"], Read, true),
        (&["ann Read orders", "ann Read ord*", "!ann All or*", "bob Read ora*"], Read, false),
    ] {
        assert_eq!(ann_may(&Authorizer::default(), acls, operation, "orders"), is_allowed, "{operation:?} {acls:?}");
    }
}

#[test]
fn a_host_is_an_address_or_a_network() {
    let admits = |host: &&str| ann_may(&Authorizer::default(), &[&format!("ann Read t {host}")], Read, "t");
    assert!([HERE, "::ffff:10.1.2.3", "10.0.0.0/8", "10.1.2.2/31", "0.0.0.0/0"].iter().all(admits));
    assert!(!["10.1.2.4", "10.1.2.0/31", "::/0", "10.1.2.3/33", "10.1.2.3/", "localhost", ""].iter().any(admits));
}

#[test]
fn an_open_cluster_closes_whatever_any_acl_mentions() {
    let open = Authorizer { allows_unmentioned: true, ..Authorizer::default() };
    assert!(ann_may(&open, &["bob Read other"], Write, "orders"));
    for acl in ["bob Read orders", "bob Read o*", "!bob Read *"] {
        assert!(!ann_may(&open, &[acl], Write, "orders"), "{acl}");
    }
}

#[test]
fn nothing_is_denied_to_a_super_user_or_a_node_and_no_name_makes_one() {
    let authorizer = Authorizer { super_users: ["User:ann".to_owned()].into(), ..Authorizer::default() };
    assert!(ann_may(&authorizer, &["!ann All *"], Delete, "orders"));
    assert!(authorizer.is_super(&Principal::node("CN=any")));
    assert!(!["Node:CN=any", "User:ann", "Ann", "*"].iter().any(|name| authorizer.is_super(&Principal::user(name))));
}

#[test]
fn a_producer_id_needs_one_topic_that_no_denial_covers() {
    for (acls, is_allowed) in [
        (&["ann Read *", "bob Write *"][..], false),
        (&["ann Write orders"], true),
        (&["ann Write orders", "!ann Write or*"], false),
        (&["ann Write or*", "!ann Write or", "!ann Write ord*"], true),
        (&["ann Write or*", "!* All o*"], false),
        (&["* All *", "!ann Write a*"], true),
        (&["ann Write *", "!ann Write *"], false),
        (&["ann Write * 10.9.9.9"], false),
    ] {
        let (access, ann) = (access(acls.iter().copied().map(acl)), (&Principal::user("ann"), HERE.parse().unwrap()));
        assert_eq!(Authorizer::default().allows_writing_somewhere(&access, ann), is_allowed, "{acls:?}");
    }
}

proptest! {
    #![proptest_config(ProptestConfig { cases: 12, rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..ProptestConfig::default() })]

    #[test]
    fn the_index_decides_as_a_look_at_every_acl_would(
        lines in prop::collection::vec("(!| {1,9})(ann|bob|cy|di) (Read|Write) [aéè]{1,5}\\*?", 0..400),
        topics in prop::collection::vec("[aéè]{0,6}", 30),
    ) {
        let acls: Vec<Acl> = lines.iter().map(|line| acl(line.trim_start())).collect();
        let (access, host): (_, IpAddr) = (access(acls.clone()), HERE.parse().unwrap());
        for topic in &topics {
            let covers = |acl: &&Acl| *topic == acl.name || (acl.pattern == Pattern::Prefixed && topic.starts_with(&acl.name));
            let relevant = acls.iter().filter(covers).filter(|acl| acl.principal == "User:ann" && acl.operation == Read);
            let expected = relevant.map(|acl| acl.permission).min() == Some(Permission::Allow);
            let decided = Authorizer::default().allows(&access, (&Principal::user("ann"), host), Read, Resource::Topic(topic));
            prop_assert_eq!(decided, expected, "{}", topic);
        }
    }
}
