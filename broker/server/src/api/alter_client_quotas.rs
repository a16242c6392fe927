use klamm_auth::Operation::AlterConfigs;
use klamm_auth::Resource;
use klamm_metadata::Request;
use klamm_metadata::access::{AccessRequest, QuotaChange, QuotaEntity, QuotaKind, Rate};
use klamm_wire::messages::alter_client_quotas::{
    AlterClientQuotasRequest, AlterClientQuotasResponse, EntityData, EntryData, ResponseEntryData,
};

use super::Call;
use crate::admin::quotas::{self, ENTITY_TYPES};
use crate::admin::{self, DEFAULT_PATIENCE, Failure, Verdict};

pub async fn handle(call: Call, request: AlterClientQuotasRequest) -> AlterClientQuotasResponse {
    let (permitted, validate_only) = (call.require(AlterConfigs, Resource::Cluster), request.validate_only);
    let named = request.entries.iter().filter_map(|entry| entity(&entry.entity).ok());
    let repeated = klamm_metadata::repeated(named);
    let changes = request.entries.iter().map(|entry| {
        let change = permitted.clone().and_then(|()| translate(entry))?;
        if repeated.contains(&change.entity) {
            return Err(Failure::invalid_request("The request names this entity more than once."));
        }
        Ok(change)
    });
    let alter = |changes| Request::Access(AccessRequest::AlterQuotas { changes, validate_only });
    let verdicts = admin::ask_each(&call.node, changes.collect(), DEFAULT_PATIENCE, alter).await;
    let result = |(entry, verdict): (EntryData, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        ResponseEntryData { error_code, error_message, entity: entry.entity }
    };
    let entries = request.entries.into_iter().zip(verdicts).map(result).collect();
    AlterClientQuotasResponse { entries, ..Default::default() }
}

fn translate(entry: &EntryData) -> Verdict<QuotaChange> {
    let mut change = QuotaChange { entity: entity(&entry.entity)?, ..Default::default() };
    if let Some(key) = klamm_metadata::repeated(entry.ops.iter().map(|op| &op.key)).first() {
        return Err(Failure::invalid_request(format!("{key} is changed more than once.")));
    }
    for op in &entry.ops {
        let kind = QuotaKind::ALL.iter().copied().find(|kind| kind.name() == op.key);
        if op.remove {
            change.remove.extend(kind);
        } else {
            let kind = kind.ok_or_else(|| Failure::invalid_request(format!("`{}` is not a kind of quota.", op.key)))?;
            change.set.insert(kind, Rate::new(op.value));
        }
    }
    Ok(change)
}

fn entity(asked: &[EntityData]) -> Verdict<QuotaEntity> {
    let mut parts = [None, None, None];
    for EntityData { entity_type, entity_name } in asked {
        let place = ENTITY_TYPES.iter().position(|known| known == entity_type).filter(|&at| parts[at].is_none());
        let unknown = || Failure::invalid_request(format!("The entity type `{entity_type}` is unknown, or repeated."));
        parts[place.ok_or_else(unknown)?] = Some(quotas::who(entity_type, entity_name.as_deref())?);
    }
    let [user, client_id, ip] = parts;
    Ok(QuotaEntity { user, client_id, ip })
}
