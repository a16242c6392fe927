//! Reading and changing the settings of topics.

use std::collections::BTreeMap;

use klamm_wire::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource};
use klamm_wire::messages::incremental_alter_configs::{
    AlterConfigsResource, AlterableConfig, IncrementalAlterConfigsRequest,
};

use crate::{Admin, Error, PerTopic, Refusal};

const RESOURCE_TOPIC: i8 = 2;
const SOURCE_TOPIC: i8 = 1;
const OPERATION_SET: i8 = 0;
const OPERATION_DELETE: i8 = 1;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Setting {
    pub value: Option<String>,
    /// Set on the topic itself, not inherited from the broker.
    pub overridden: bool,
}

/// New values by name. `None` removes the topic's own value, and settings that are not named stay as they are.
pub type ConfigChanges = BTreeMap<String, Option<String>>;

impl Admin {
    /// Every setting of each topic, by name.
    pub async fn topic_configs(&mut self, names: &[&str]) -> Result<PerTopic<BTreeMap<String, Setting>>, Error> {
        let resource = |name: &&str| DescribeConfigsResource {
            resource_type: RESOURCE_TOPIC,
            resource_name: name.to_string(),
            configuration_keys: None,
        };
        let request = DescribeConfigsRequest { resources: names.iter().map(resource).collect(), ..Default::default() };
        let outcomes = self.send(request).await?.results.into_iter().map(|topic| {
            let settings = topic.configs.into_iter().map(|config| {
                (config.name, Setting { value: config.value, overridden: config.config_source == SOURCE_TOPIC })
            });
            (topic.resource_name, Refusal::check(topic.error_code, topic.error_message).map(|()| settings.collect()))
        });
        self.per_topic::<DescribeConfigsRequest, _>(names.iter().copied(), outcomes)
    }

    /// A topic takes all of its changes or none.
    pub async fn alter_topic_configs(
        &mut self,
        topics: &[(&str, ConfigChanges)],
        validate_only: bool,
    ) -> Result<PerTopic<()>, Error> {
        let resources = topics.iter().map(|(name, changes)| alteration(name, changes)).collect();
        let results = self.send(IncrementalAlterConfigsRequest { resources, validate_only }).await?.responses;
        let outcomes = results
            .into_iter()
            .map(|topic| (topic.resource_name, Refusal::check(topic.error_code, topic.error_message)));
        self.per_topic::<IncrementalAlterConfigsRequest, _>(topics.iter().map(|(name, _)| *name), outcomes)
    }
}

pub(crate) fn alteration(topic: &str, changes: &ConfigChanges) -> AlterConfigsResource {
    let configs = changes.clone().into_iter().map(|(name, value)| {
        let config_operation = if value.is_some() { OPERATION_SET } else { OPERATION_DELETE };
        AlterableConfig { name, config_operation, value }
    });
    AlterConfigsResource { resource_type: RESOURCE_TOPIC, resource_name: topic.to_owned(), configs: configs.collect() }
}
