use std::collections::BTreeSet;

use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::update_features::{UpdatableFeatureResult, UpdateFeaturesRequest, UpdateFeaturesResponse};

use super::Call;
use crate::admin::features::{self, Feature};
use crate::admin::{self, Failure, Verdict};

const UPGRADE: i8 = 1;
const SAFE_DOWNGRADE: i8 = 2;
const UNSAFE_DOWNGRADE: i8 = 3;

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
        let refuse = |message: String| Err(Failure::new(ErrorCode::INVALID_UPDATE_VERSION, message));
        let is_downgrade = match update.upgrade_type {
            UPGRADE => update.allow_downgrade,
            SAFE_DOWNGRADE | UNSAFE_DOWNGRADE => true,
            other => return refuse(format!("There is no upgrade type {other}.")),
        };
        // A mistyped downgrade must not raise a level, which can never be undone.
        let is_lower = |it: &Feature| it.name == name && it.finalized < Some(update.max_version_level);
        if is_downgrade && features::of(&call.node).0.iter().any(is_lower) {
            return refuse(format!("Level {} of {name} would be an upgrade.", update.max_version_level));
        }
        change = change.or(features::update(name, update.max_version_level, request.validate_only)?);
    }
    let Some(change) = change else { return Ok(()) };
    admin::ask(&call.node, change, admin::patience(request.timeout_ms)).await.map(drop)
}
