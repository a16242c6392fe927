use klamm_auth::Operation::DescribeConfigs;
use klamm_auth::Resource;
use klamm_metadata::access::{QuotaEntity, Quotas, Who};
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_client_quotas::{
    ComponentData, DescribeClientQuotasRequest, DescribeClientQuotasResponse, EntityData, EntryData, ValueData,
};

use super::Call;
use crate::admin::quotas::{self, ENTITY_TYPES, IP};
use crate::admin::{self, Failure, Verdict};

const EXACT: i8 = 0;
const DEFAULT: i8 = 1;
const ANY: i8 = 2;

/// What one part of an entity must be.
#[derive(PartialEq)]
enum Wanted {
    Unmentioned,
    Any,
    Exactly(Who),
}

pub async fn handle(call: Call, request: DescribeClientQuotasRequest) -> DescribeClientQuotasResponse {
    let filter = call.require(DescribeConfigs, Resource::Cluster).and_then(|()| translate(&request.components));
    let (error_code, error_message) = admin::status(&filter);
    let image = call.node.image();
    let entries = filter.ok().map(|filter| {
        let passes = |(wanted, part): (&Wanted, &Option<Who>)| match wanted {
            Wanted::Unmentioned => part.is_none() || !request.strict,
            Wanted::Any => part.is_some(),
            Wanted::Exactly(who) => part.as_ref() == Some(who),
        };
        let matching =
            image.access().quotas().filter(|(entity, _)| filter.iter().zip(quotas::parts(entity)).all(passes));
        matching.map(describe).collect()
    });
    DescribeClientQuotasResponse { error_code, error_message, entries, ..Default::default() }
}

fn translate(components: &[ComponentData]) -> Verdict<[Wanted; 3]> {
    let mut filter = ENTITY_TYPES.map(|_| Wanted::Unmentioned);
    for ComponentData { entity_type, match_type, r#match } in components {
        let Some(place) = ENTITY_TYPES.iter().position(|known| known == entity_type) else {
            let code = if entity_type.is_empty() { ErrorCode::INVALID_REQUEST } else { ErrorCode::UNSUPPORTED_VERSION };
            return Err(Failure::new(code, format!("`{entity_type}` is not a type of entity.")));
        };
        if filter[place] != Wanted::Unmentioned || (entity_type == IP && components.len() > 1) {
            return Err(Failure::invalid_request("A filter names each type once, and an address alone."));
        }
        filter[place] = match (*match_type, r#match) {
            (EXACT, Some(name)) => {
                Wanted::Exactly(quotas::who(entity_type, Some(name)).unwrap_or(Who::Named(name.clone())))
            }
            (DEFAULT, None) => Wanted::Exactly(Who::Default),
            (ANY, None) => Wanted::Any,
            _ => return Err(Failure::invalid_request("An exact match needs a name, and no other kind takes one.")),
        };
    }
    Ok(filter)
}

fn describe((entity, quotas): (&QuotaEntity, &Quotas)) -> EntryData {
    let part = |(entity_type, who): (&str, &Option<Who>)| {
        let entity_name = if let Who::Named(name) = who.as_ref()? { Some(name.clone()) } else { None };
        Some(EntityData { entity_type: entity_type.to_owned(), entity_name })
    };
    EntryData {
        entity: ENTITY_TYPES.into_iter().zip(quotas::parts(entity)).filter_map(part).collect(),
        values: quotas
            .iter()
            .map(|(kind, rate)| ValueData { key: kind.name().to_owned(), value: rate.get() })
            .collect(),
    }
}
