use klamm_auth::Operation::AlterConfigs;
use klamm_metadata::{ConfigChange, ConfigEdit, ConfigOp};
use klamm_wire::messages::incremental_alter_configs::{
    AlterConfigsResource, AlterConfigsResourceResponse, AlterableConfig, IncrementalAlterConfigsRequest,
    IncrementalAlterConfigsResponse,
};

use super::Call;
use crate::admin::{self, Failure, Verdict, alter};

pub(super) const SET: i8 = 0;
const DELETE: i8 = 1;
const APPEND: i8 = 2;
const SUBTRACT: i8 = 3;

/// What becomes of the settings that a request does not name.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Others {
    Kept,
    Removed,
}

pub async fn handle(call: Call, request: IncrementalAlterConfigsRequest) -> IncrementalAlterConfigsResponse {
    let responses = alter_each(&call, request.resources, Others::Kept, request.validate_only).await;
    IncrementalAlterConfigsResponse { responses, ..Default::default() }
}

pub(super) async fn alter_each(
    call: &Call,
    resources: Vec<AlterConfigsResource>,
    others: Others,
    validate_only: bool,
) -> Vec<AlterConfigsResourceResponse> {
    let changes =
        admin::each_once(&resources, |it| (it.resource_type, &it.resource_name), |it| translate(call, it, others));
    let verdicts = alter::apply(&call.node, changes, validate_only).await;
    let result = |(asked, verdict): (AlterConfigsResource, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        let (resource_type, resource_name) = (asked.resource_type, asked.resource_name);
        AlterConfigsResourceResponse { error_code, error_message, resource_type, resource_name }
    };
    resources.into_iter().zip(verdicts).map(result).collect()
}

fn translate(call: &Call, asked: &AlterConfigsResource, others: Others) -> Verdict<ConfigChange> {
    alter::permit(call, AlterConfigs, asked.resource_type, &asked.resource_name)?;
    let resource = alter::resource(asked.resource_type, &asked.resource_name)?;
    let edits = asked.configs.iter().map(edit).collect::<Verdict<_>>()?;
    Ok(ConfigChange { resource, replace: others == Others::Removed, edits })
}

fn edit(AlterableConfig { name, config_operation, value }: &AlterableConfig) -> Verdict<ConfigEdit> {
    let value = || value.clone().ok_or_else(|| Failure::invalid_request(format!("The value of {name} is null.")));
    let op = match *config_operation {
        SET => ConfigOp::Set(value()?),
        DELETE => ConfigOp::Delete,
        APPEND => ConfigOp::Append(value()?),
        SUBTRACT => ConfigOp::Subtract(value()?),
        other => return Err(Failure::invalid_request(format!("Unknown operation {other} on {name}."))),
    };
    Ok(ConfigEdit { name: name.clone(), op })
}
