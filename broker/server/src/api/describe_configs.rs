use std::collections::BTreeSet;

use klamm_auth::Operation::DescribeConfigs;
use klamm_metadata::{ConfigResource, Image};
use klamm_wire::messages::describe_configs::{
    DescribeConfigsRequest, DescribeConfigsResource, DescribeConfigsResourceResult, DescribeConfigsResponse,
    DescribeConfigsResult,
};

use super::Call;
use crate::admin::view::missing_topic;
use crate::admin::{self, Failure, Verdict, alter, describe};
use crate::config::Config;

/// Any name is a group's, and is answered with kilobytes.
const MAX_GROUPS: usize = 10_000;

pub async fn handle(call: Call, mut request: DescribeConfigsRequest) -> DescribeConfigsResponse {
    let image = call.node.image();
    // Repeating one name must not turn a small request into gigabytes of answer.
    let mut seen = BTreeSet::new();
    request.resources.retain(|asked| seen.insert((asked.resource_type, asked.resource_name.clone())));
    let mut groups = 0;
    let result = |asked: DescribeConfigsResource| {
        let permitted = alter::permit(&call, DescribeConfigs, asked.resource_type, &asked.resource_name);
        let verdict = permitted.and_then(|()| settings(&image, &call.node.config, &asked, &mut groups));
        let (error_code, error_message) = admin::status(&verdict);
        let mut configs = verdict.unwrap_or_default();
        let keys = BTreeSet::from_iter(asked.configuration_keys.unwrap_or_default());
        configs.retain(|config| keys.is_empty() || keys.contains(&config.name));
        configs.shrink_to_fit();
        for config in &mut configs {
            config.synonyms.retain(|_| request.include_synonyms);
            config.documentation.take_if(|_| !request.include_documentation);
        }
        let (resource_type, resource_name) = (asked.resource_type, asked.resource_name);
        DescribeConfigsResult { error_code, error_message, resource_type, resource_name, configs }
    };
    DescribeConfigsResponse { results: request.resources.into_iter().map(result).collect(), ..Default::default() }
}

fn settings(
    image: &Image,
    config: &Config,
    asked: &DescribeConfigsResource,
    groups: &mut usize,
) -> Verdict<Vec<DescribeConfigsResourceResult>> {
    match alter::resource(asked.resource_type, &asked.resource_name)? {
        ConfigResource::Topic(name) => match image.topic(&name) {
            Some(topic) => Ok(describe::topic(image, config, &topic.configs)),
            None => Err(Failure::new(missing_topic(&name), format!("Topic '{name}' does not exist."))),
        },
        ConfigResource::Group(_) if *groups == MAX_GROUPS => {
            Err(Failure::invalid_request(format!("One request may describe at most {MAX_GROUPS} groups.")))
        }
        ConfigResource::Group(id) => {
            *groups += 1;
            Ok(describe::group(config, image.group_configs(&id)))
        }
        ConfigResource::Cluster => Ok(describe::cluster(image)),
        ConfigResource::Broker(node) if node == config.node_id => Ok(describe::broker(image, config)),
        ConfigResource::Broker(node) => Err(Failure::invalid_request(format!(
            "Only broker {node} knows its own settings, and this is broker {}.",
            config.node_id
        ))),
    }
}
