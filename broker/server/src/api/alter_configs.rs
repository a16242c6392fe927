use klamm_auth::Operation::AlterConfigs;
use klamm_metadata::{ConfigChange, ConfigEdit, ConfigOp};
use klamm_wire::messages::alter_configs::{
    AlterConfigsRequest, AlterConfigsResource, AlterConfigsResourceResponse, AlterConfigsResponse, AlterableConfig,
};

use super::Call;
use crate::admin::{self, Verdict, alter};

pub async fn handle(call: Call, request: AlterConfigsRequest) -> AlterConfigsResponse {
    let changes = request.resources.iter().map(|asked| translate(&call, asked)).collect();
    let verdicts = alter::apply(&call.node, changes, request.validate_only).await;
    let result = |(asked, verdict): (AlterConfigsResource, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        let (resource_type, resource_name) = (asked.resource_type, asked.resource_name);
        AlterConfigsResourceResponse { error_code, error_message, resource_type, resource_name }
    };
    let responses = request.resources.into_iter().zip(verdicts).map(result).collect();
    AlterConfigsResponse { responses, ..Default::default() }
}

fn translate(call: &Call, asked: &AlterConfigsResource) -> Verdict<ConfigChange> {
    alter::permit(call, AlterConfigs, asked.resource_type, &asked.resource_name)?;
    let resource = alter::resource(asked.resource_type, &asked.resource_name)?;
    Ok(ConfigChange { resource, replace: true, edits: asked.configs.iter().map(edit).collect::<Verdict<_>>()? })
}

fn edit(AlterableConfig { name, value }: &AlterableConfig) -> Verdict<ConfigEdit> {
    Ok(ConfigEdit { name: name.clone(), op: ConfigOp::Set(alter::required(name, value)?) })
}
