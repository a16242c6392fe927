use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_types::{Address, NodeId};
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_cluster::{DescribeClusterBroker, DescribeClusterRequest, DescribeClusterResponse};

use super::Call;
use crate::admin::view::View;

const BROKERS: i8 = 1;
const CONTROLLERS: i8 = 2;

pub async fn handle(call: Call, request: DescribeClusterRequest) -> DescribeClusterResponse {
    if call.listener.is_controller
        && let Err(error_code) = call.check(Alter, Resource::Cluster)
    {
        return DescribeClusterResponse { error_code, ..Default::default() };
    }
    let (endpoint_type, role) =
        if call.listener.is_controller { (CONTROLLERS, "controller") } else { (BROKERS, "broker") };
    if request.endpoint_type != endpoint_type {
        let error_code = match request.endpoint_type {
            _ if call.version == 0 => ErrorCode::INVALID_REQUEST,
            BROKERS | CONTROLLERS => ErrorCode::MISMATCHED_ENDPOINT_TYPE,
            _ => ErrorCode::UNSUPPORTED_ENDPOINT_TYPE,
        };
        let error_message = Some(format!("This is a {role}'s listener, and describes only {role}s."));
        return DescribeClusterResponse { error_code, error_message, ..Default::default() };
    }
    let view = View::of(&call);
    let (controller_id, brokers) = if call.listener.is_controller {
        let status = call.node.control.status().get();
        let voters = status.voters.iter().filter_map(|(id, at)| Some(endpoint(*id, at.as_ref()?)));
        (status.leader.map_or(-1, |leader| leader.0), voters.collect())
    } else {
        let listed = view.brokers().filter(|(broker, _)| request.include_fenced_brokers || !broker.is_fenced());
        let brokers = listed.map(|(broker, at)| DescribeClusterBroker {
            rack: broker.rack.clone(),
            is_fenced: broker.is_fenced(),
            ..endpoint(broker.id, at)
        });
        (view.controller_id(), brokers.collect())
    };
    let cluster_id = view.image.cluster_id().unwrap_or_default().to_owned();
    let mut response =
        DescribeClusterResponse { endpoint_type, cluster_id, controller_id, brokers, ..Default::default() };
    if request.include_cluster_authorized_operations {
        response.cluster_authorized_operations = view.cluster_operations();
    }
    response
}

fn endpoint(id: NodeId, at: &Address) -> DescribeClusterBroker {
    DescribeClusterBroker { broker_id: id.0, host: at.host.clone(), port: at.port.into(), ..Default::default() }
}
