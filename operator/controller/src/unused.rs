//! Asks a broker which settings it accepts and does not act on. Only it can know, since any image may be running.

use std::collections::BTreeSet;

use klamm_client::{Admin, Error, Refusal};
use klamm_plan::model::NodeId;
use klamm_wire::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource};

const RESOURCE_TOPIC: i8 = 2;
const RESOURCE_BROKER: i8 = 4;

/// How the documentation of such a setting begins.
const NO_EFFECT: &str = "Has no effect";

/// `admin` must be connected to `node` itself.
pub async fn of_broker(admin: &mut Admin, node: NodeId) -> Result<BTreeSet<String>, Error> {
    ask(admin, RESOURCE_BROKER, node.to_string()).await
}

pub async fn of_topic(admin: &mut Admin, topic: &str) -> Result<BTreeSet<String>, Error> {
    ask(admin, RESOURCE_TOPIC, topic.to_owned()).await
}

async fn ask(admin: &mut Admin, resource_type: i8, resource_name: String) -> Result<BTreeSet<String>, Error> {
    let resources = vec![DescribeConfigsResource { resource_type, resource_name, configuration_keys: None }];
    let request = DescribeConfigsRequest { resources, include_documentation: true, ..Default::default() };
    let mut unused = BTreeSet::new();
    for result in admin.send(request).await?.results {
        if result.error_code.is_error() {
            return Err(Refusal { code: result.error_code, message: result.error_message }.into());
        }
        for config in result.configs {
            let has_no_effect = config.documentation.is_some_and(|text| text.starts_with(NO_EFFECT));
            unused.extend(has_no_effect.then_some(config.name));
        }
    }
    Ok(unused)
}
