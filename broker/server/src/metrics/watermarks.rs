//! The high watermarks of partitions that any broker leads. A link carries one question and its answer, so nothing is
//! kept or sent between scrapes.

use std::collections::{BTreeMap, BTreeSet};
use std::io;
use std::sync::Arc;
use std::time::Duration;

use futures::future::join_all;
use klamm_metadata::Image;
use klamm_types::{NodeId, Offset, PartitionId, TopicId, Uuid};
use prost::Message;
use tokio::time::timeout;
use tracing::debug;

use crate::net::peer::{Lane, Link};
use crate::node::Node;

/// Well within the ten seconds that Prometheus gives a scrape by default.
const PATIENCE: Duration = Duration::from_secs(3);

/// Three lists of one length.
#[derive(Clone, Message)]
struct Question {
    #[prost(fixed64, repeated, tag = "1")]
    topics_high: Vec<u64>,
    #[prost(fixed64, repeated, tag = "2")]
    topics_low: Vec<u64>,
    #[prost(int32, repeated, tag = "3")]
    indexes: Vec<i32>,
}

#[derive(Message)]
struct Answer {
    /// In the question's order. Negative where the broker does not lead.
    #[prost(sint64, repeated, tag = "1")]
    watermarks: Vec<i64>,
}

/// The partitions to ask about, by their leaders.
pub struct Survey(BTreeMap<NodeId, Question>);

/// What the leaders that could be reached have said.
#[derive(Default)]
pub struct Findings(Vec<(Question, Answer)>);

impl Question {
    fn push(&mut self, PartitionId { topic: TopicId(Uuid(topic)), index }: PartitionId) {
        self.topics_high.push((topic >> 64) as u64);
        self.topics_low.push(topic as u64);
        self.indexes.push(index);
    }

    fn partitions(&self) -> impl Iterator<Item = PartitionId> {
        let topics = self.topics_high.iter().zip(&self.topics_low);
        let topics = topics.map(|(&high, &low)| TopicId(Uuid(u128::from(high) << 64 | u128::from(low))));
        topics.zip(&self.indexes).map(|(topic, &index)| PartitionId { topic, index })
    }

    /// Off the data threads, since it takes the lock of each partition.
    async fn answer(self, node: &Arc<Node>) -> Answer {
        let partitions = node.partitions.clone();
        let look_up = move |id| partitions.get(id)?.stats().filter(|it| it.is_leader).map(|it| it.high_watermark.0);
        let answer = move || Answer { watermarks: self.partitions().map(|id| look_up(id).unwrap_or(-1)).collect() };
        node.env.blocking(answer).await
    }
}

impl Survey {
    pub fn new(image: &Image, partitions: BTreeSet<PartitionId>) -> Survey {
        let mut questions = BTreeMap::<NodeId, Question>::new();
        for id in partitions {
            if let Some(leader) = image.partition(id).and_then(|partition| partition.leader) {
                questions.entry(leader).or_default().push(id);
            }
        }
        Survey(questions)
    }

    pub async fn run(self, node: &Arc<Node>) -> Findings {
        let answers = self.0.into_iter().map(|(leader, question)| async move {
            let answer = async { timeout(PATIENCE, ask(node, leader, &question)).await? }.await;
            let answer =
                answer.inspect_err(|error| debug!(leader = leader.0, %error, "no high watermarks for a scrape"));
            Some((question, answer.ok()?))
        });
        Findings(join_all(answers).await.into_iter().flatten().collect())
    }
}

impl Findings {
    pub fn into_map(self) -> BTreeMap<PartitionId, Offset> {
        let all = self.0.iter().flat_map(|(question, answer)| question.partitions().zip(&answer.watermarks));
        all.filter(|(_, watermark)| **watermark >= 0).map(|(id, &watermark)| (id, Offset(watermark))).collect()
    }
}

async fn ask(node: &Arc<Node>, leader: NodeId, question: &Question) -> io::Result<Answer> {
    if leader == node.config.node_id {
        return Ok(question.clone().answer(node).await);
    }
    let image = node.image();
    let listener = node.config.inter_broker_listener().zip(image.broker(leader));
    let address = listener.and_then(|(listener, broker)| broker.listeners.get(&listener.name));
    let address = address.ok_or_else(|| io::Error::other("it has no inter-broker listener"))?;
    let mut link = node.dialer.connect(address, Lane::Watermarks, image.cluster_id().map(str::to_owned)).await?;
    link.writer.send(&question.encode_to_vec()).await?;
    Ok(Answer::decode(link.reader.next().await?)?)
}

pub async fn serve(node: &Arc<Node>, mut link: Link) -> io::Result<()> {
    let exchange = async {
        let answer = Question::decode(link.reader.next().await?)?.answer(node).await;
        link.writer.send(&answer.encode_to_vec()).await
    };
    timeout(PATIENCE, exchange).await?
}
