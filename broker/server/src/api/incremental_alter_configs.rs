use klamm_auth::Operation::AlterConfigs;
use klamm_metadata::{ConfigChange, ConfigEdit, ConfigOp};
use klamm_wire::messages::incremental_alter_configs::{
    AlterConfigsResource, AlterConfigsResourceResponse, AlterableConfig, IncrementalAlterConfigsRequest,
    IncrementalAlterConfigsResponse,
};

use super::Call;
use crate::admin::{self, Failure, Verdict, alter};

pub async fn handle(call: Call, request: IncrementalAlterConfigsRequest) -> IncrementalAlterConfigsResponse {
    let changes = request.resources.iter().map(|asked| translate(&call, asked)).collect();
    let verdicts = alter::apply(&call.node, changes, request.validate_only).await;
    let result = |(asked, verdict): (AlterConfigsResource, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        let (resource_type, resource_name) = (asked.resource_type, asked.resource_name);
        AlterConfigsResourceResponse { error_code, error_message, resource_type, resource_name }
    };
    let responses = request.resources.into_iter().zip(verdicts).map(result).collect();
    IncrementalAlterConfigsResponse { responses, ..Default::default() }
}

fn translate(call: &Call, asked: &AlterConfigsResource) -> Verdict<ConfigChange> {
    alter::permit(call, AlterConfigs, asked.resource_type, &asked.resource_name)?;
    let resource = alter::resource(asked.resource_type, &asked.resource_name)?;
    Ok(ConfigChange { resource, replace: false, edits: asked.configs.iter().map(edit).collect::<Verdict<_>>()? })
}

fn edit(AlterableConfig { name, config_operation, value }: &AlterableConfig) -> Verdict<ConfigEdit> {
    let op = match config_operation {
        0 => ConfigOp::Set(alter::required(name, value)?),
        1 => ConfigOp::Delete,
        2 => ConfigOp::Append(alter::required(name, value)?),
        3 => ConfigOp::Subtract(alter::required(name, value)?),
        other => return Err(Failure::invalid_request(format!("Unknown operation {other} on {name}."))),
    };
    Ok(ConfigEdit { name: name.clone(), op })
}
