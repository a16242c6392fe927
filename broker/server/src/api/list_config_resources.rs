use klamm_auth::Operation::DescribeConfigs;
use klamm_auth::Resource;
use klamm_wire::ErrorCode;
use klamm_wire::messages::list_config_resources::{
    ConfigResource, ListConfigResourcesRequest, ListConfigResourcesResponse,
};

use super::Call;
use crate::admin::alter::resource_type::{BROKER, BROKER_LOGGER, CLIENT_METRICS, GROUP, TOPIC};

const KNOWN: [i8; 5] = [TOPIC, BROKER, BROKER_LOGGER, CLIENT_METRICS, GROUP];

pub async fn handle(call: Call, request: ListConfigResourcesRequest) -> ListConfigResourcesResponse {
    if let Err(error_code) = call.check(DescribeConfigs, Resource::Cluster) {
        return ListConfigResourcesResponse { error_code, ..Default::default() };
    }
    let wanted = match &request.resource_types[..] {
        _ if call.version == 0 => &[CLIENT_METRICS][..],
        [] => &KNOWN[..],
        wanted => wanted,
    };
    if !wanted.iter().all(|kind| KNOWN.contains(kind)) {
        return ListConfigResourcesResponse { error_code: ErrorCode::UNSUPPORTED_VERSION, ..Default::default() };
    }
    let image = call.node.image();
    let mut config_resources = Vec::new();
    let mut add = |resource_type, resource_name| config_resources.push(ConfigResource { resource_name, resource_type });
    if wanted.contains(&BROKER) {
        image.brokers().for_each(|broker| add(BROKER, broker.id.to_string()));
    }
    if wanted.contains(&GROUP) {
        image.configured_groups().for_each(|id| add(GROUP, id.clone()));
    }
    if wanted.contains(&TOPIC) {
        image.topics().for_each(|topic| add(TOPIC, topic.name.clone()));
    }
    ListConfigResourcesResponse { config_resources, ..Default::default() }
}
