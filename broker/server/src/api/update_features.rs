use std::collections::BTreeSet;

use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::update_features::{UpdatableFeatureResult, UpdateFeaturesRequest, UpdateFeaturesResponse};

use super::Call;
use crate::admin::{self, Failure, Verdict, features};

/// An upgrade, a safe downgrade and an unsafe one.
const UPGRADE_TYPES: [i8; 3] = [1, 2, 3];

pub async fn handle(call: Call, request: UpdateFeaturesRequest) -> UpdateFeaturesResponse {
    let verdict = update(&call, &request).await;
    let (error_code, error_message) = admin::status(&verdict);
    let done = request.feature_updates.into_iter().filter(|_| verdict.is_ok());
    let results = done.map(|it| UpdatableFeatureResult { feature: it.feature, error_code, error_message: None });
    UpdateFeaturesResponse { error_code, error_message, results: results.collect(), ..Default::default() }
}

/// All of the updates are made, or none.
async fn update(call: &Call, request: &UpdateFeaturesRequest) -> Verdict {
    call.require(Alter, Resource::Cluster)?;
    let mut names = BTreeSet::new();
    let mut change = None;
    for update in &request.feature_updates {
        let name = &update.feature;
        if !names.insert(name) {
            return Err(Failure::invalid_request(format!("The feature {name} is named more than once.")));
        }
        if !UPGRADE_TYPES.contains(&update.upgrade_type) {
            let message = format!("There is no upgrade type {}.", update.upgrade_type);
            return Err(Failure::new(ErrorCode::INVALID_UPDATE_VERSION, message));
        }
        change = change.or(features::update(name, update.max_version_level, request.validate_only)?);
    }
    let Some(change) = change else { return Ok(()) };
    admin::ask(&call.node, change, admin::patience(request.timeout_ms)).await.map(drop)
}
