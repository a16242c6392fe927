//! Keeps a stream open to one other broker, and applies what it sends.

use std::io;
use std::sync::Arc;
use std::time::Duration;

use klamm_metadata::Image;
use klamm_types::{Address, BrokerEpoch, NodeId};
use tokio::time::sleep;
use tracing::info;

use super::message::FromLeader;
use super::{Inlet, Liveness, Replication};
use crate::env::Turn;
use crate::net::peer::{Lane, LinkReader, LinkWriter};

const FIRST_RETRY: Duration = Duration::from_millis(20);
const SLOWEST_RETRY: Duration = Duration::from_millis(500);

impl Replication {
    pub(super) async fn follow(self: Arc<Self>, leader: NodeId) {
        let images = self.control.images();
        loop {
            let image = images.wait_for(|image| self.locate(image, leader).is_some()).await;
            let Some(life) = self.locate(&image, leader) else { continue };
            let cluster_id = image.cluster_id().map(str::to_owned);
            drop(image);
            tokio::select! {
                biased;
                _ = images.wait_for(|image| self.locate(image, leader).as_ref() != Some(&life)) => {}
                () = self.stay_connected(leader, &life.1, cluster_id) => {}
            }
            self.partitions.inlet(leader).set_connected(false);
        }
    }

    /// Where a broker's present life can be dialled, unless it is fenced and so leads nothing.
    fn locate(&self, image: &Image, broker: NodeId) -> Option<(BrokerEpoch, Address)> {
        let broker = image.broker(broker).filter(|broker| !broker.is_fenced())?;
        Some((broker.epoch, broker.listeners.get(&self.config.inter_broker_listener()?.name)?.clone()))
    }

    async fn stay_connected(&self, leader: NodeId, address: &Address, cluster_id: Option<String>) {
        let inlet = self.partitions.inlet(leader);
        let (mut retry, mut reported) = (FIRST_RETRY, None);
        loop {
            let ended = match self.dialer.connect(address, Lane::Replication, cluster_id.clone()).await {
                Ok(link) if link.peer == leader => {
                    (retry, reported) = (FIRST_RETRY, None);
                    self.exchange(&inlet, link.reader, link.writer).await
                }
                Ok(link) => Err(io::Error::other(format!("node {} answered instead", link.peer))),
                Err(error) => Err(error),
            };
            inlet.set_connected(false);
            if let Err(error) = ended
                && reported.replace(error.kind()) != Some(error.kind())
            {
                info!(leader = leader.0, %address, %error, "no replication stream; retrying");
            }
            sleep(retry).await;
            retry = SLOWEST_RETRY.min(retry * 2);
        }
    }

    async fn exchange(&self, inlet: &Arc<Inlet>, reader: LinkReader, writer: LinkWriter) -> io::Result<()> {
        inlet.set_connected(true);
        self.partitions.all().iter().for_each(|partition| partition.reconnected(inlet));
        let liveness = Liveness::default();
        tokio::select! {
            biased;
            ended = send(inlet, writer) => ended,
            ended = self.receive(reader, &liveness) => ended,
            ended = liveness.watch(|| inlet.ping()) => ended,
        }
    }

    async fn receive(&self, mut reader: LinkReader, liveness: &Liveness) -> io::Result<()> {
        loop {
            let mut frame = reader.next().await?;
            liveness.heard();
            let (now, mut turn) = (self.dialer.env.wall_clock(), Turn::begin());
            while !frame.is_empty() {
                let (session, message, batches) = FromLeader::read(&mut frame)?;
                if let Some(partition) = self.partitions.get(session.partition) {
                    partition.hear_leader(session, message, batches, now);
                }
                turn.pause_if_long().await;
                // The leader's pings wait behind this frame, however slow the disk is.
                liveness.heard();
            }
        }
    }
}

async fn send(inlet: &Inlet, mut writer: LinkWriter) -> io::Result<()> {
    loop {
        writer.send(&inlet.next_frame().await).await?;
    }
}
