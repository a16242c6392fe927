use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_metadata::{OFFSETS_TOPIC, TRANSACTIONS_TOPIC};
use klamm_wire::ErrorCode;
use klamm_wire::messages::find_coordinator::{Coordinator, FindCoordinatorRequest, FindCoordinatorResponse};

use super::Call;

const GROUP: i8 = 0;
const TRANSACTION: i8 = 1;
const SHARE: i8 = 2;

type Refusal = (ErrorCode, String);

pub async fn handle(call: Call, request: FindCoordinatorRequest) -> FindCoordinatorResponse {
    let resource = |key| match request.key_type {
        TRANSACTION => Resource::TransactionalId(key),
        _ => Resource::Group(key),
    };
    let keys = if call.version >= 4 { &request.coordinator_keys[..] } else { std::slice::from_ref(&request.key) };
    // A stranger must not be able to make the cluster create a topic.
    let is_wanted = keys.iter().any(|key| call.may(Describe, resource(key)));
    let served = if is_wanted { prepare(&call, request.key_type).await } else { Err(unavailable("Try again.")) };
    let permit = |key| call.require(Describe, resource(key)).map_err(|failure| (failure.code, failure.message));
    let mut coordinators = keys.iter().map(|key| {
        match permit(key).and(served.clone()).and_then(|()| locate(&call, request.key_type, key)) {
            Ok(found) => Coordinator { key: key.clone(), ..found },
            Err((error_code, message)) => {
                let key = key.clone();
                Coordinator {
                    key,
                    node_id: -1,
                    host: String::new(),
                    port: -1,
                    error_code,
                    error_message: Some(message),
                }
            }
        }
    });
    if call.version >= 4 {
        return FindCoordinatorResponse { coordinators: coordinators.collect(), ..Default::default() };
    }
    let Coordinator { node_id, host, port, error_code, error_message, .. } = coordinators.next().unwrap_or_default();
    FindCoordinatorResponse { node_id, host, port, error_code, error_message, ..Default::default() }
}

async fn prepare(call: &Call, key_type: i8) -> Result<(), Refusal> {
    match key_type {
        GROUP => call.node.groups.ensure_topic().await.map_err(unavailable),
        TRANSACTION => call.node.transactions.coordinators.ensure_topic().await.map_err(unavailable),
        // Not retriable, so that the client fails at once.
        SHARE => Err((ErrorCode::UNSUPPORTED_VERSION, "Klamm does not support share groups.".to_owned())),
        other => Err((ErrorCode::INVALID_REQUEST, format!("{other} is not a type of coordinator."))),
    }
}

fn locate(call: &Call, key_type: i8, key: &str) -> Result<Coordinator, Refusal> {
    let image = call.node.image();
    let (node, topic) = match key_type {
        TRANSACTION => (call.node.transactions.coordinators.coordinating_node(&image, key), TRANSACTIONS_TOPIC),
        _ => (call.node.groups.coordinating_node(&image, key), OFFSETS_TOPIC),
    };
    let broker = node.and_then(|node| image.broker(node));
    let broker = broker.ok_or_else(|| unavailable(format!("The key's partition of {topic} has no leader.")))?;
    let listener = &call.listener.name;
    let address = broker.listeners.get(listener);
    let address = address.ok_or_else(|| unavailable(format!("Broker {} has no listener {listener}.", broker.id)))?;
    Ok(Coordinator {
        node_id: broker.id.0,
        host: address.host.clone(),
        port: address.port.into(),
        error_message: None,
        ..Default::default()
    })
}

fn unavailable(why: impl Into<String>) -> Refusal {
    (ErrorCode::COORDINATOR_NOT_AVAILABLE, why.into())
}
