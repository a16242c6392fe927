//! Reading and changing the settings that brokers take while they run.

use std::collections::BTreeMap;

use klamm_types::NodeId;
use klamm_wire::messages::describe_configs::{DescribeConfigsRequest, DescribeConfigsResource};
use klamm_wire::messages::incremental_alter_configs::IncrementalAlterConfigsRequest;

use crate::configs::alteration;
use crate::{Admin, ConfigChanges, Error, Refusal};

const RESOURCE_BROKER: i8 = 4;
const SOURCE_BROKER: i8 = 2;
const SOURCE_ALL_BROKERS: i8 = 3;

impl Admin {
    /// What was set on one broker, which must be the one that is asked, or with `None` as the default of all.
    pub async fn dynamic_broker_configs(&mut self, broker: Option<NodeId>) -> Result<BTreeMap<String, String>, Error> {
        let resource = DescribeConfigsResource {
            resource_type: RESOURCE_BROKER,
            resource_name: name_of(broker),
            configuration_keys: None,
        };
        let source = if broker.is_some() { SOURCE_BROKER } else { SOURCE_ALL_BROKERS };
        let response = self.send(DescribeConfigsRequest { resources: vec![resource], ..Default::default() }).await?;
        let missing = || self.bad_answer::<DescribeConfigsRequest>("it describes nothing".to_owned());
        let result = response.results.into_iter().next().ok_or_else(missing)?;
        Refusal::check(result.error_code, result.error_message)?;
        let own = result.configs.into_iter().filter(|config| config.config_source == source);
        Ok(own.map(|config| (config.name, config.value.unwrap_or_default())).collect())
    }

    /// Changes one broker's settings, or with `None` the defaults of all. All of the changes are made, or none.
    pub async fn alter_broker_configs(&mut self, broker: Option<NodeId>, changes: &ConfigChanges) -> Result<(), Error> {
        let mut resource = alteration(&name_of(broker), changes);
        resource.resource_type = RESOURCE_BROKER;
        let response =
            self.send(IncrementalAlterConfigsRequest { resources: vec![resource], validate_only: false }).await?;
        let missing = || self.bad_answer::<IncrementalAlterConfigsRequest>("it names no outcome".to_owned());
        let result = response.responses.into_iter().next().ok_or_else(missing)?;
        Ok(Refusal::check(result.error_code, result.error_message)?)
    }
}

fn name_of(broker: Option<NodeId>) -> String {
    broker.map(|broker| broker.to_string()).unwrap_or_default()
}
