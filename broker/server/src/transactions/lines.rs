//! This node's questions to other brokers: one link to each, dialled when there is something to ask.

use std::collections::BTreeMap;
use std::io;
use std::time::Duration;

use klamm_types::{Address, BrokerEpoch, NodeId};
use klamm_wire::ErrorCode;
use parking_lot::Mutex;
use prost::Message;
use tokio::sync::mpsc::{self, UnboundedReceiver, UnboundedSender};
use tokio::sync::oneshot;
use tokio::task::JoinSet;
use tokio::time::timeout;
use tracing::debug;

use super::message::{Answer, Answers, Matter, Question, Questions};
use crate::coordinators::Context;
use crate::net::peer::{Dialer, Lane, Link};

/// A link that owes answers and is silent for this long is given up. The other side answers sooner, come what may.
const SILENCE: Duration = Duration::from_secs(3);
const QUESTIONS_PER_FRAME: usize = 1024;

type Call = (Matter, oneshot::Sender<Answer>);

pub struct Lines {
    context: Context,
    dialer: Dialer,
    open: Mutex<BTreeMap<NodeId, Line>>,
}

/// It ends with its link, and with it every call that it had taken.
struct Line {
    life: BrokerEpoch,
    calls: UnboundedSender<Call>,
    _task: JoinSet<()>,
}

impl Lines {
    pub fn new(context: Context, dialer: Dialer) -> Lines {
        Lines { context, dialer, open: Mutex::default() }
    }

    /// Calls to one node start there in the order in which they were made, or not at all.
    pub async fn call(&self, node: NodeId, matter: Matter) -> Answer {
        let (reply, answer) = oneshot::channel();
        self.hand_in(node, (matter, reply));
        answer.await.unwrap_or_else(|_| ErrorCode::NETWORK_EXCEPTION.into())
    }

    fn hand_in(&self, node: NodeId, call: Call) -> Option<()> {
        let image = self.context.control.image();
        let broker = image.broker(node)?;
        let address = broker.listeners.get(&self.context.config.inter_broker_listener()?.name)?;
        let mut open = self.open.lock();
        if open.get(&node).is_none_or(|line| line.life < broker.epoch || line.calls.is_closed()) {
            let ((calls, queue), mut task) = (mpsc::unbounded_channel(), JoinSet::new());
            let cluster_id = image.cluster_id().map(str::to_owned);
            task.spawn(keep_open(self.dialer.clone(), (node, address.clone()), cluster_id, queue));
            open.insert(node, Line { life: broker.epoch, calls, _task: task });
        }
        open[&node].calls.send(call).ok()
    }
}

async fn keep_open(
    dialer: Dialer,
    (node, address): (NodeId, Address),
    cluster_id: Option<String>,
    calls: UnboundedReceiver<Call>,
) {
    let ended = match dialer.connect(&address, Lane::Transactions, cluster_id).await {
        Ok(link) if link.peer == node => exchange(link, calls).await,
        Ok(link) => Err(io::Error::other(format!("node {} answered instead", link.peer))),
        Err(error) => Err(error),
    };
    if let Err(error) = ended {
        debug!(node = node.0, %address, %error, "no link for transactions");
    }
}

async fn exchange(Link { mut reader, mut writer, .. }: Link, mut calls: UnboundedReceiver<Call>) -> io::Result<()> {
    let owed = Mutex::new(BTreeMap::<u64, oneshot::Sender<Answer>>::new());
    let ask = async {
        let (mut taken, mut number) = (Vec::new(), 0);
        while calls.recv_many(&mut taken, QUESTIONS_PER_FRAME).await > 0 {
            let question = |(matter, reply): Call| {
                number += 1;
                owed.lock().insert(number, reply);
                Question { number, matter: Some(matter) }
            };
            let frame = Questions { all: taken.drain(..).map(question).collect() }.encode_to_vec();
            writer.send(&frame).await?;
        }
        Ok(())
    };
    let listen = async {
        loop {
            let was_owed = !owed.lock().is_empty();
            let frame = match timeout(SILENCE, reader.next()).await {
                Err(_) if !was_owed => continue,
                frame => frame??,
            };
            for answer in Answers::decode(frame)?.all {
                let reply = owed.lock().remove(&answer.number);
                reply.into_iter().zip([answer]).for_each(|(reply, answer)| drop(reply.send(answer)));
            }
        }
    };
    tokio::select! {
        biased;
        ended = ask => ended,
        ended = listen => ended,
    }
}
