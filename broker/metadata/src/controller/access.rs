//! Changes to ACLs, SCRAM credentials, revocations and quotas.

use std::collections::{BTreeMap, BTreeSet};
use std::net::IpAddr;

use klamm_types::{Timestamp, Uuid};

use super::Context;
use super::draft::Draft;
use super::room::Reach;
use crate::access::{
    AccessRecord, AccessRequest, Acl, AclFilter, Hidden, QuotaChange, QuotaEntity, QuotaKind, ResourceKind,
    ScramChange, ScramUser, Who,
};
use crate::{Outcome, Record, Refusal, RefusalKind, Response};

/// One request becomes one entry of the log, which every node must take in before the next heartbeat.
const MAX_CHANGES: usize = 10_000;

pub(super) fn decide(draft: &mut Draft, request: AccessRequest, context: &mut Context) -> Outcome<Response> {
    match request {
        AccessRequest::CreateAcls(acls) => each(acls, |acl| create_acl(draft, acl)),
        AccessRequest::DeleteAcls(filters) => delete_acls(draft, &filters).map(Response::AclsDeleted),
        AccessRequest::AlterScram(changes) => each(changes, |change| alter_scram(draft, change, context)),
        AccessRequest::Revoke(changes) => revoke(draft, changes).map(|()| Response::Done),
        AccessRequest::AlterQuotas { changes, validate_only } => {
            draft.keep_records(!validate_only);
            each(changes, |change| alter_quotas(draft, change))
        }
    }
}

fn each<T>(entries: Vec<T>, decide: impl FnMut(T) -> Outcome) -> Outcome<Response> {
    check_count(entries.len())?;
    Ok(Response::Each(entries.into_iter().map(decide).collect()))
}

fn check_count(count: usize) -> Outcome {
    match count {
        ..=MAX_CHANGES => Ok(()),
        _ => Err(RefusalKind::OverLimit.because(format!("One request can make at most {MAX_CHANGES} changes."))),
    }
}

fn emit(draft: &mut Draft, record: AccessRecord) {
    draft.emit(Record::AccessChanged(record));
}

fn emit_within(draft: &mut Draft, reach: Reach, record: AccessRecord) -> Outcome {
    draft.emit_within(reach, Record::AccessChanged(record))
}

fn invalid(message: impl Into<String>) -> Refusal {
    RefusalKind::InvalidRequest.because(message)
}

fn check_principal(principal: &str) -> Outcome {
    match principal.contains(':') {
        true => Ok(()),
        false => Err(invalid(format!("`{principal}` is not a principal. Write it as `User:name`."))),
    }
}

/// A denial for a mistyped network would be stored, and deny nobody.
fn check_host(host: &str) -> Outcome {
    let is_network = |address: &str, length: &str| match (address.parse(), length.parse::<u8>()) {
        (Ok(IpAddr::V4(_)), Ok(length)) => length <= 32,
        (Ok(IpAddr::V6(_)), Ok(length)) => length <= 128,
        _ => false,
    };
    match host.split_once('/') {
        None if host.is_empty() => Err(invalid("An ACL needs a host. `*` stands for any.")),
        Some((address, length)) if !is_network(address, length) => {
            Err(invalid(format!("`{host}` is not a network. Write it like `10.0.0.0/8`.")))
        }
        _ => Ok(()),
    }
}

fn create_acl(draft: &mut Draft, acl: Acl) -> Outcome {
    if acl.name.is_empty() {
        return Err(invalid("An ACL needs the name of a resource."));
    }
    if acl.kind == ResourceKind::Cluster && acl.name != Acl::CLUSTER {
        return Err(invalid(format!("The only name of the cluster resource is {}.", Acl::CLUSTER)));
    }
    check_host(&acl.host)?;
    check_principal(&acl.principal)?;
    if !draft.image().access().has_acl(&acl) {
        emit_within(draft, Reach::Rules, AccessRecord::AclAdded(acl))?;
    }
    Ok(())
}

/// Every filter is matched before anything is deleted, so each lists all of its ACLs, as in Kafka.
fn delete_acls(draft: &mut Draft, filters: &[AclFilter]) -> Outcome<Vec<Outcome<Vec<Acl>>>> {
    check_count(filters.len())?;
    let access = draft.image().access().clone();
    let (mut outcomes, mut doomed, mut count) = (Vec::new(), BTreeSet::new(), 0);
    for filter in filters {
        let matching: Vec<&Acl> = access.acls_matching(filter).take(MAX_CHANGES + 1).collect();
        count += matching.len();
        check_count(count).map_err(|refusal| invalid(refusal.message))?;
        outcomes.push(Ok(matching.iter().map(|&acl| acl.clone()).collect()));
        doomed.extend(matching);
    }
    doomed.into_iter().for_each(|acl| emit(draft, AccessRecord::AclRemoved(acl.clone())));
    Ok(outcomes)
}

fn alter_scram(draft: &mut Draft, change: ScramChange, context: &mut Context) -> Outcome {
    let ScramChange { user: name, set, remove } = change;
    let known = draft.image().access().scram_user(&name).cloned();
    let new = || ScramUser { id: Uuid::from_random((context.random)()), credentials: BTreeMap::new() };
    let mut user = known.clone().unwrap_or_else(new);
    for mechanism in remove {
        let unknown = || format!("User {name} has no credential for {}.", mechanism.name());
        user.credentials.remove(&mechanism).ok_or_else(|| RefusalKind::UnknownCredential.because(unknown()))?;
    }
    user.credentials.extend(set);
    let user = (!user.credentials.is_empty()).then_some(user);
    if user == known {
        return Ok(());
    }
    emit_within(draft, Reach::Rules, AccessRecord::UserChanged { name, user })?;
    if draft.image().access().decoy_key().is_empty() {
        emit(draft, AccessRecord::DecoyKeyChosen(Hidden((context.random)().to_be_bytes().to_vec())));
    }
    Ok(())
}

fn revoke(draft: &mut Draft, changes: BTreeMap<String, Timestamp>) -> Outcome {
    check_count(changes.len())?;
    for (principal, time) in changes {
        check_principal(&principal)?;
        let issued_before = (time.0 > 0).then_some(time);
        if draft.image().access().revoked_before(&principal) != issued_before {
            emit_within(draft, Reach::Upkeep, AccessRecord::RevocationChanged { principal, issued_before })?;
        }
    }
    Ok(())
}

fn alter_quotas(draft: &mut Draft, change: QuotaChange) -> Outcome {
    let QuotaChange { entity, set, remove } = change;
    check_entity(&entity)?;
    if let Some(kind) = set.keys().find(|&&it| (it == QuotaKind::Connections) != entity.ip.is_some()) {
        let owner = if entity.ip.is_some() { "an address" } else { "a user or a client id" };
        return Err(invalid(format!("{} cannot be set for {owner}.", kind.name())));
    }
    for (kind, rate) in &set {
        let (name, value) = (kind.name(), rate.get());
        if !(value > 0.0 && value.is_finite()) {
            return Err(invalid(format!("{name} must be greater than 0.")));
        }
        let most = match kind {
            QuotaKind::RequestTime | QuotaKind::Mutations => continue,
            QuotaKind::Produce | QuotaKind::Fetch => i64::MAX,
            QuotaKind::Connections => i32::MAX.into(),
        };
        if value.fract() != 0.0 || value > most as f64 {
            return Err(invalid(format!("{name} must be a whole number, and at most {most}.")));
        }
    }
    let before = draft.image().access().quotas_of(&entity).cloned().unwrap_or_default();
    let mut quotas = before.clone();
    quotas.retain(|kind, _| !remove.contains(kind));
    quotas.extend(set);
    if quotas != before {
        emit_within(draft, Reach::Rules, AccessRecord::QuotasChanged { entity, quotas })?;
    }
    Ok(())
}

fn check_entity(entity: &QuotaEntity) -> Outcome {
    let QuotaEntity { user, client_id, ip } = entity;
    if ip.is_some() == (user.is_some() || client_id.is_some()) {
        return Err(invalid("A quota is for a user, a client id or both, or else for an address."));
    }
    if [user, client_id].into_iter().any(|who| matches!(who, Some(Who::Named(name)) if name.is_empty())) {
        return Err(invalid("A quota cannot be for an empty name."));
    }
    Ok(())
}
