//! The older way to change settings: an incremental change that sets each, and removes all others.

use klamm_wire::messages::alter_configs::{
    AlterConfigsRequest, AlterConfigsResource, AlterConfigsResourceResponse, AlterConfigsResponse, AlterableConfig,
};
use klamm_wire::messages::incremental_alter_configs as newer;

use super::Call;
use super::incremental_alter_configs::{Others, SET, alter_each};

pub async fn handle(call: Call, request: AlterConfigsRequest) -> AlterConfigsResponse {
    let resources = request.resources.into_iter().map(as_incremental).collect();
    let responses = alter_each(&call, resources, Others::Removed, request.validate_only).await;
    let responses = responses.into_iter().map(|it| AlterConfigsResourceResponse {
        error_code: it.error_code,
        error_message: it.error_message,
        resource_type: it.resource_type,
        resource_name: it.resource_name,
    });
    AlterConfigsResponse { responses: responses.collect(), ..Default::default() }
}

fn as_incremental(asked: AlterConfigsResource) -> newer::AlterConfigsResource {
    let AlterConfigsResource { resource_type, resource_name, configs } = asked;
    let set = |AlterableConfig { name, value }| newer::AlterableConfig { name, config_operation: SET, value };
    newer::AlterConfigsResource { resource_type, resource_name, configs: configs.into_iter().map(set).collect() }
}
