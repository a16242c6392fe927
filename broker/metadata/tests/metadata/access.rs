use std::sync::Arc;

use klamm_metadata::access::*;
use klamm_metadata::{Changes, Image, Record, RefusalKind, Request, Response};
use klamm_types::{Timestamp, Uuid};

use crate::harness::{Cluster, outcome, placed};

/// Written at level 1. Clusters hold such bytes, so this file never changes.
const LOG_ENTRY: &str = include_str!("golden/access-1.hex");

fn acl(name: &str) -> Acl {
    Acl {
        kind: ResourceKind::Group,
        pattern: Pattern::Prefixed,
        name: name.to_owned(),
        principal: "User:a".to_owned(),
        host: "*".to_owned(),
        operation: Operation::Describe,
        permission: Permission::Deny,
    }
}

fn credential(salt: u8) -> ScramCredential {
    let [salt, stored_key, server_key] = [salt, 2, 3].map(|byte| Hidden(vec![byte]));
    ScramCredential { salt, iterations: 4096, stored_key, server_key }
}

fn set_password(salt: u8) -> AccessRequest {
    let set = [(ScramMechanism::Sha512, credential(salt))].into();
    AccessRequest::AlterScram(vec![ScramChange { user: "a".to_owned(), set, remove: Vec::new() }])
}

fn ask(cluster: &mut Cluster, request: AccessRequest) -> Response {
    cluster.ask(Request::Access(request))
}

#[test]
fn records_keep_their_bytes_and_a_snapshot_keeps_what_they_built() {
    let user = Some(ScramUser { id: Uuid(1), credentials: [(ScramMechanism::Sha512, credential(1))].into() });
    let entity = QuotaEntity { user: Some(Who::Named("a".to_owned())), client_id: Some(Who::Default), ip: None };
    let records = [
        AccessRecord::AclAdded(acl("g")),
        AccessRecord::AclRemoved(acl("h")),
        AccessRecord::UserChanged { name: "a".to_owned(), user },
        AccessRecord::RevocationChanged { principal: "User:b".to_owned(), issued_before: Some(Timestamp(i64::MAX)) },
        AccessRecord::QuotasChanged { entity, quotas: [(QuotaKind::RequestTime, Rate::new(0.5))].into() },
        AccessRecord::DecoyKeyChosen(Hidden(vec![4])),
    ]
    .map(Record::AccessChanged);
    let bytes = Record::encode_batch(&records, 1);
    let hex: String = bytes.iter().map(|byte| format!("{byte:02x}")).collect();
    assert_eq!(hex, LOG_ENTRY.split_whitespace().collect::<String>());
    assert_eq!(Record::decode_batch(&bytes, Default::default()).unwrap(), records);

    let mut image = Cluster::of(1).image;
    records.iter().for_each(|record| image.apply(record, &mut Changes::default()));
    assert_eq!(Image::decode(&image.encode(), Default::default()), Ok(image));
}

#[test]
fn what_is_already_so_writes_nothing_and_leaves_every_cache_valid() {
    let mut cluster = Cluster::of(1);
    let entity = QuotaEntity { user: Some(Who::Default), ..QuotaEntity::default() };
    let quota =
        QuotaChange { entity, set: [(QuotaKind::Fetch, Rate::new(5.0))].into(), remove: vec![QuotaKind::Produce] };
    let requests = [
        AccessRequest::CreateAcls(vec![acl("g")]),
        AccessRequest::Revoke([("User:a".to_owned(), Timestamp(1)), ("User:b".to_owned(), Timestamp(0))].into()),
        AccessRequest::AlterQuotas { changes: vec![quota], validate_only: false },
        set_password(1),
    ];
    for (request, is_new) in [true, false].into_iter().flat_map(|is_new| requests.clone().map(|it| (it, is_new))) {
        let before = cluster.image.access().clone();
        ask(&mut cluster, request.clone());
        assert_eq!(Arc::ptr_eq(&before, cluster.image.access()), !is_new, "{request:?}");
    }
    let before = cluster.image.access().clone();
    cluster.create(placed("t", 1, 1)).unwrap();
    assert!(Arc::ptr_eq(&before, cluster.image.access()));
}

#[test]
fn a_user_keeps_its_id_through_a_new_password_but_not_through_deletion() {
    let mut cluster = Cluster::of(1);
    let remove = vec![ScramMechanism::Sha512];
    let delete = AccessRequest::AlterScram(vec![ScramChange { user: "a".to_owned(), remove, ..Default::default() }]);
    assert_eq!(outcome(ask(&mut cluster, delete.clone())), Err(RefusalKind::UnknownCredential));
    let [first, changed, deleted, again] = [set_password(1), set_password(2), delete, set_password(2)].map(|request| {
        outcome(ask(&mut cluster, request)).unwrap();
        cluster.image.access().scram_user("a").map(|user| user.id)
    });
    assert!(first.is_some() && changed == first && deleted.is_none() && again.is_some() && again != first);
}

#[test]
fn a_deletion_too_large_for_one_entry_deletes_nothing() {
    let mut cluster = Cluster::of(1);
    for index in 0..10_001 {
        let record = Record::AccessChanged(AccessRecord::AclAdded(acl(&index.to_string())));
        cluster.image.apply(&record, &mut Changes::default());
    }
    let response = ask(&mut cluster, AccessRequest::DeleteAcls(vec![AclFilter::default()]));
    assert_eq!((outcome(response), cluster.image.access().acls().count()), (Err(RefusalKind::InvalidRequest), 10_001));
}
