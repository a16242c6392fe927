//! Questions about nodes.

use klamm_types::{Address, NodeId};
use klamm_wire::messages::check_stop::CheckStopRequest;
use klamm_wire::messages::describe_cluster::{DescribeClusterBroker, DescribeClusterRequest};

use crate::{Admin, Error, Refusal};

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Cluster {
    pub id: String,
    /// Fenced brokers are included where the node can list them.
    pub brokers: Vec<Broker>,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Broker {
    pub id: NodeId,
    /// On the listener that was asked.
    pub address: Address,
    pub rack: Option<String>,
    pub fenced: bool,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct StopCheck {
    pub active_controller: Option<NodeId>,
    /// Why the node must not stop now. Empty if it may.
    pub blockers: Vec<String>,
}

impl Admin {
    /// Asks a broker. A controller listener refuses this.
    pub async fn describe_cluster(&mut self) -> Result<Cluster, Error> {
        let response = self.send(DescribeClusterRequest { include_fenced_brokers: true, ..Default::default() }).await?;
        Refusal::check(response.error_code, response.error_message)?;
        let broker = |DescribeClusterBroker { broker_id, host, port, rack, is_fenced }| {
            let bad_port = |_| self.bad_answer::<DescribeClusterRequest>(format!("broker {broker_id} has port {port}"));
            let address = Address { host, port: u16::try_from(port).map_err(bad_port)? };
            Ok(Broker { id: NodeId(broker_id), address, rack, fenced: is_fenced })
        };
        let brokers = response.brokers.into_iter().map(broker).collect::<Result<_, Error>>()?;
        Ok(Cluster { id: response.cluster_id, brokers })
    }

    /// Asks the active controller, through an inter-broker or controller listener, whether `node` may stop now.
    pub async fn check_stop(&mut self, node: NodeId) -> Result<StopCheck, Error> {
        let response = self.send(CheckStopRequest { node_id: node.0 }).await?;
        Refusal::check(response.error_code, response.error_message)?;
        Ok(StopCheck { active_controller: known_node(response.active_controller_id), blockers: response.blockers })
    }

    /// The partitions that have no in-sync replica to spare, in words. Empty if any one broker may stop.
    pub async fn shortages(&mut self) -> Result<Vec<String>, Error> {
        Ok(self.check_stop(NodeId(-1)).await?.blockers)
    }
}

pub(crate) fn known_node(id: i32) -> Option<NodeId> {
    (id >= 0).then_some(NodeId(id))
}
