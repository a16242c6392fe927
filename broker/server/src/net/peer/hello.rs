//! What two nodes say first, and when one refuses the other.

use klamm_types::NodeId;
use prost::Message;

/// Stands where a Kafka request has its API key.
const HELLO_KEY: [u8; 2] = *b"KL";
/// The one version of the protocol between nodes that this build speaks.
const VERSION: u32 = 1;

#[derive(Clone, Copy, Debug, PartialEq, Eq, prost::Enumeration)]
pub enum Lane {
    Control = 0,
    Replication = 1,
    Transactions = 2,
    Watermarks = 3,
}

#[derive(Clone, PartialEq, Message)]
pub struct Hello {
    #[prost(uint32, tag = "1")]
    oldest_version: u32,
    #[prost(uint32, tag = "2")]
    newest_version: u32,
    #[prost(enumeration = "Lane", tag = "3")]
    pub(super) lane: i32,
    #[prost(int32, tag = "4")]
    pub(super) node: i32,
    /// Absent until the node has learnt it from the quorum.
    #[prost(string, optional, tag = "5")]
    cluster_id: Option<String>,
    /// Why the link is refused, in an answer.
    #[prost(string, optional, tag = "6")]
    pub(super) refusal: Option<String>,
}

impl Hello {
    pub(super) fn new(lane: i32, node: NodeId, cluster_id: Option<String>) -> Hello {
        Hello { oldest_version: VERSION, newest_version: VERSION, lane, node: node.0, cluster_id, refusal: None }
    }

    /// `None` if the frame is something else, such as a client's request.
    pub fn parse(frame: &[u8]) -> Option<Hello> {
        Hello::decode(frame.strip_prefix(&HELLO_KEY)?).ok()
    }

    pub(super) fn to_frame(&self) -> Vec<u8> {
        [&HELLO_KEY[..], &self.encode_to_vec()].concat()
    }

    pub(super) fn objection_to(&self, theirs: &Hello) -> Option<String> {
        if !(theirs.oldest_version..=theirs.newest_version).contains(&VERSION) {
            return Some(format!(
                "node {} speaks versions {} to {} of the protocol between nodes, and node {} only {VERSION}",
                theirs.node, theirs.oldest_version, theirs.newest_version, self.node
            ));
        }
        match (&self.cluster_id, &theirs.cluster_id) {
            (Some(own), Some(other)) if own != other => {
                Some(format!("node {} is in cluster {other}, and node {} in cluster {own}", theirs.node, self.node))
            }
            (None, _) | (_, None) if self.lane() != Lane::Control => {
                Some("replication needs both nodes to know their cluster".to_owned())
            }
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn hello(lane: Lane, node: i32, cluster: Option<&str>) -> Hello {
        Hello::new(lane.into(), NodeId(node), cluster.map(str::to_owned))
    }

    #[test]
    fn a_foreign_cluster_is_refused_by_name() {
        let objection = hello(Lane::Control, 1, Some("ours")).objection_to(&hello(Lane::Control, 2, Some("theirs")));
        assert_eq!(objection.unwrap(), "node 2 is in cluster theirs, and node 1 in cluster ours");
    }

    #[test]
    fn an_empty_node_may_join_the_quorum_but_not_replicate() {
        assert!(hello(Lane::Control, 1, Some("ours")).objection_to(&hello(Lane::Control, 2, None)).is_none());
        assert!(hello(Lane::Replication, 1, Some("ours")).objection_to(&hello(Lane::Replication, 2, None)).is_some());
    }

    #[test]
    fn a_node_with_no_common_version_is_refused() {
        let newer = Hello { oldest_version: 2, newest_version: 3, ..hello(Lane::Control, 2, None) };
        assert!(hello(Lane::Control, 1, None).objection_to(&newer).unwrap().contains("versions 2 to 3"));
    }
}
