//! The tasks behind the control lane: one dials each voter, one serves each link, and one checks on a vanished peer.

use std::io;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use bytes::Bytes;
use klamm_quorum::RaftId;
use klamm_types::{Address, Uuid};
use prost::Message;
use tokio::sync::mpsc::{self, Receiver};
use tokio::time::{sleep, timeout};
use tracing::{debug, warn};

use super::Control;
use super::driver::Event;
use super::frame::Frame;
use crate::net::peer::{Dialer, Lane, Link, LinkReader, LinkWriter};

/// A link with this many frames unsent is closed.
const MAX_UNSENT: usize = 4096;
const PINGS_PER_TIMEOUT: u32 = 4;
const FIRST_REDIAL: Duration = Duration::from_millis(20);
/// A lone founder counts on being dialled this often by the cluster that it may have belonged to.
const LAST_REDIAL: Duration = Duration::from_millis(400);
/// A dying process may close its listener after its connections, so one attempt is not enough.
const PROBE_PAUSES_MS: [u64; 6] = [2, 8, 20, 70, 200, 700];

/// Rises with each link.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct LinkId(u64);

#[derive(Clone)]
pub struct Lanes {
    control: Control,
    dialer: Dialer,
    opened: Arc<AtomicU64>,
    /// How long a link may be silent.
    patience: Duration,
}

impl Lanes {
    pub fn new(control: Control, dialer: Dialer) -> Lanes {
        let config = &control.0.config;
        let patience = config.session_timeout.max(config.election_timeout * 2);
        Lanes { control, dialer, opened: Arc::default(), patience }
    }

    pub async fn keep_dialling(self, address: Address) {
        let (mut pause, mut complaint) = (FIRST_REDIAL, None);
        loop {
            // Cluster ids are compared by the quorum, which alone knows what a mismatch means for this node.
            match self.dialer.connect(&address, Lane::Control, None).await {
                Ok(link) => {
                    (pause, complaint) = (FIRST_REDIAL, None);
                    // In a task of its own, the link reports its end even if this address is given up.
                    let _ = tokio::spawn(self.clone().serve(link)).await;
                }
                Err(error) if matches!(error.kind(), io::ErrorKind::PermissionDenied | io::ErrorKind::InvalidData) => {
                    if complaint.replace(error.to_string()) != complaint {
                        warn!(%address, %error, "cannot link to a voter");
                    }
                }
                Err(error) => debug!(%address, %error, "cannot reach a voter"),
            }
            sleep(pause).await;
            pause = LAST_REDIAL.min(pause * 2);
        }
    }

    pub async fn serve(self, link: Link) {
        let id = LinkId(self.opened.fetch_add(1, Ordering::Relaxed));
        let (sender, unsent) = mpsc::channel(MAX_UNSENT);
        self.control.tell(Event::Opened(id, sender));
        let outcome = tokio::select! {
            biased;
            outcome = self.read(id, link.reader) => outcome,
            outcome = self.write(link.writer, unsent) => outcome,
        };
        if let Err(error) = outcome {
            debug!(peer = %link.peer, %error, "a control link ended");
        }
        self.control.tell(Event::Closed(id));
    }

    async fn read(&self, id: LinkId, mut reader: LinkReader) -> io::Result<()> {
        loop {
            let frame = reader.next_unless_silent(self.patience).await?;
            // A copy, since an entry stays in memory for long, and would keep a whole pooled buffer there.
            if let Some(content) = Frame::decode(Bytes::copy_from_slice(&frame))?.content {
                self.control.meters().frames_in.add_one();
                self.control.meters().bytes_in.add(frame.len() as u64);
                self.control.tell(Event::Frame(id, content));
            }
        }
    }

    async fn write(&self, mut writer: LinkWriter, mut unsent: Receiver<Bytes>) -> io::Result<()> {
        loop {
            match timeout(self.patience / PINGS_PER_TIMEOUT, unsent.recv()).await {
                Ok(Some(frame)) => {
                    writer.send(&frame).await?;
                    self.control.meters().frames_out.add_one();
                    self.control.meters().bytes_out.add(frame.len() as u64);
                }
                Ok(None) => return Ok(()),
                Err(_) => writer.send(&[]).await?,
            }
        }
    }

    pub async fn probe(self, id: RaftId, incarnation: Uuid, listener: Address) {
        for pause in PROBE_PAUSES_MS {
            if self.dialer.is_refused(&listener).await {
                return self.control.tell(Event::Refused(id, incarnation));
            }
            sleep(Duration::from_millis(pause)).await;
        }
    }
}
