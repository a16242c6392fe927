use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_metadata::Request;
use klamm_types::NodeId;
use klamm_wire::messages::unregister_broker::{UnregisterBrokerRequest, UnregisterBrokerResponse};

use super::Call;
use crate::admin::{self, DEFAULT_PATIENCE};

pub async fn handle(call: Call, request: UnregisterBrokerRequest) -> UnregisterBrokerResponse {
    if let Err(error_code) = call.check(Alter, Resource::Cluster) {
        return UnregisterBrokerResponse { error_code, error_message: None, ..Default::default() };
    }
    let request = Request::UnregisterBroker { node: NodeId(request.broker_id) };
    let (error_code, error_message) = admin::status(&admin::ask(&call.node, request, DEFAULT_PATIENCE).await);
    UnregisterBrokerResponse { error_code, error_message, ..Default::default() }
}
