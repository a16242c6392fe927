//! Moving leadership.

use std::collections::BTreeMap;

use klamm_wire::ErrorCode;
use klamm_wire::messages::elect_leaders::{ElectLeadersRequest, TopicPartitions};

use crate::{Admin, Error, Refusal};

const PREFERRED: i8 = 0;

impl Admin {
    /// Has the preferred replicas of these partitions lead, or with `None` those of all, wherever they are in sync.
    /// Returns how many leaders changed.
    pub async fn elect_preferred(&mut self, partitions: Option<&[(String, i32)]>) -> Result<usize, Error> {
        let request = ElectLeadersRequest {
            election_type: PREFERRED,
            topic_partitions: partitions.map(by_topic),
            timeout_ms: self.node_timeout_ms(),
        };
        let response = self.send(request).await?;
        Refusal::check(response.error_code, None)?;
        let mut elected = 0;
        for result in response.replica_election_results.into_iter().flat_map(|topic| topic.partition_result) {
            match result.error_code {
                ErrorCode::NONE => elected += 1,
                ErrorCode::ELECTION_NOT_NEEDED
                | ErrorCode::PREFERRED_LEADER_NOT_AVAILABLE
                | ErrorCode::UNKNOWN_TOPIC_OR_PARTITION => {}
                code => Refusal::check(code, result.error_message)?,
            }
        }
        Ok(elected)
    }
}

fn by_topic(partitions: &[(String, i32)]) -> Vec<TopicPartitions> {
    let mut topics = BTreeMap::<_, Vec<_>>::new();
    partitions.iter().for_each(|(topic, index)| topics.entry(topic.clone()).or_default().push(*index));
    topics.into_iter().map(|(topic, partitions)| TopicPartitions { topic, partitions }).collect()
}
