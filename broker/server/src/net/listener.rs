//! Accepts connections, learns who they are, and hands each to whatever its first frame asks for: another node's link,
//! or the APIs.

use std::future::poll_fn;
use std::io;
use std::net::IpAddr;
use std::sync::Arc;
use std::task::{Poll, ready};
use std::time::Duration;

use klamm_auth::sasl::Mechanism;
use klamm_auth::{Certificate, Operation, Principal, Resource};
use tokio::time::{sleep, timeout};
use tracing::{debug, info, warn};

use super::connection::Connection;
use super::frames::FrameReader;
use super::limits::Seat;
use super::login::{Proof, Sasl, Wire};
use super::peer::{Caller, Hello, Lane, MAX_HELLO};
use crate::access::{Credentials, Session};
use crate::api::{Client, Hangup};
use crate::config::ListenerConfig;
use crate::env::{Listener, Stream};
use crate::metrics::watermarks;
use crate::node::Node;
use crate::tls::Acceptor;

/// Descriptors that clients cannot take: half for other nodes, and half for files outside the segment cache.
const RESERVED_SOCKETS: usize = 128;
/// How long a client waits for a starting node before it is sent to try another.
const STARTUP_PATIENCE: Duration = Duration::from_secs(3);
/// How long a connection over a limit has, to show that it is a node's.
const HELLO_PATIENCE: Duration = Duration::from_secs(3);
const DESCRIPTORS: &str = "this process's limit on open files";

#[derive(Clone)]
pub struct Endpoint {
    pub node: Arc<Node>,
    pub config: Arc<ListenerConfig>,
    pub tls: Option<Acceptor>,
    pub sasl: Option<Arc<Sasl>>,
}

/// Or the limit that a client would be over.
type Place = Result<Seat, &'static str>;

impl Endpoint {
    pub async fn accept_from(self, mut listener: Box<dyn Listener>) {
        loop {
            match listener.accept().await {
                Ok((stream, peer)) => self.admit(stream, peer),
                Err(error) => {
                    // Out of descriptors, most likely. Trying again at once would only spin.
                    warn!(listener = self.config.name, %error, "cannot accept a connection");
                    sleep(Duration::from_millis(100)).await;
                }
            }
        }
    }

    fn admit(&self, mut stream: Box<dyn Stream>, peer: IpAddr) {
        let (node, config) = (&self.node, &self.config);
        let place = match self.lacks_sockets(RESERVED_SOCKETS) {
            true => Err(DESCRIPTORS),
            false => node.census.seat(node, config, peer),
        };
        if let Err(limit) = place {
            // franz-go takes an orderly close for a wrong security setting, and fails all its buffered records.
            stream.reset_when_closed();
            if !config.is_controller && (!config.is_inter_broker || self.lacks_sockets(RESERVED_SOCKETS / 2)) {
                return self.report(peer, Hangup::OverLimit(limit));
            }
        }
        let (endpoint, counted) = (self.clone(), node.connections.clone());
        tokio::spawn(async move {
            let _counted = counted;
            if let Err(hangup) = endpoint.route(stream, peer, place).await {
                endpoint.report(peer, hangup);
            }
        });
    }

    /// Without a descriptor to open its next segment, a log would go offline.
    fn lacks_sockets(&self, reserve: usize) -> bool {
        Arc::strong_count(&self.node.connections) + reserve > self.node.socket_budget
    }

    fn report(&self, peer: IpAddr, hangup: Hangup) {
        use io::ErrorKind::{InvalidData, PermissionDenied};
        let listener = self.config.name.as_str();
        if let Hangup::OverLimit(_) = hangup {
            self.node.census.of(&self.config).turned_away.add_one();
        }
        match hangup {
            Hangup::Io(error) if !matches!(error.kind(), InvalidData | PermissionDenied) => {
                debug!(listener, %peer, %error, "a connection ended");
            }
            cause => info!(listener, %peer, %cause, "closed a connection"),
        }
    }

    /// Handshakes and links are boxed, or every client would keep room for them for as long as it stays.
    async fn route(&self, mut stream: Box<dyn Stream>, peer: IpAddr, place: Place) -> Result<(), Hangup> {
        let node = &self.node;
        if let Some(seat) = place.as_ref().ok().filter(|seat| !seat.delay.is_zero()) {
            sleep(seat.delay).await;
        }
        // Until then the metadata may be old or empty: its ACLs, and the topics that the client would think gone.
        let has_joined = node.partitions.has_joined().wait_for(|&joined| joined);
        if !self.config.is_controller && timeout(STARTUP_PATIENCE, has_joined).await.is_err() {
            stream.reset_when_closed();
            return Err(io::Error::from(io::ErrorKind::TimedOut).into());
        }
        let (mut stream, mut principal, mut credentials) = self.secure(stream).await?;
        let mut frames = FrameReader::new(node.pool.clone(), node.config.allowances.largest_request);
        let mut client = Client::new(node.clone(), self.config.clone(), peer);
        let mut login = None;
        if let Some(sasl) = &self.sasl {
            let wire = Wire { stream: &mut *stream, frames: &mut frames };
            let proof = Box::pin(sasl.authenticate(&mut client, wire, None)).await?;
            principal = Principal::user(&proof.identity.user);
            if let (Mechanism::Scram(scram), Some(id)) = (proof.mechanism, proof.identity.scram_id) {
                credentials.scram = Some((proof.identity.user.clone(), id, scram));
            }
            login = Some((sasl.clone(), proof));
        }
        let session = Arc::new(Session::new(principal, credentials));
        client.log_in(session.clone());
        tokio::select! {
            biased;
            () = node.guard.withdrawal_of(&session.credentials) => Err(Hangup::Withdrawn(session.principal.clone())),
            ended = self.serve(client, (stream, frames), login, place) => ended,
        }
    }

    async fn serve(
        &self,
        client: Client,
        (mut stream, mut frames): (Box<dyn Stream>, FrameReader),
        login: Option<(Arc<Sasl>, Proof)>,
        place: Place,
    ) -> Result<(), Hangup> {
        let (node, session, peer) = (&self.node, client.session.clone(), client.peer);
        let first = poll_fn(|cx| match ready!(frames.poll_size(cx, &mut *stream))? {
            ..=MAX_HELLO => frames.poll_frame(cx, &mut *stream).map_ok(Some),
            // A client's, which must wait for its share of the memory budget.
            _ => Poll::Ready(Ok(None)),
        });
        let patience = if place.is_ok() { node.config.idle_timeout } else { HELLO_PATIENCE };
        let first = timeout(patience, first).await.map_err(io::Error::from)??;
        if let Some(hello) = first.as_deref().and_then(Hello::parse) {
            drop((first, place, client));
            return Ok(Box::pin(self.link(Caller { hello, stream, frames }, &session.principal, peer)).await?);
        }
        let _seat = place.map_err(Hangup::OverLimit)?;
        if self.waits_for_acls(&session.principal) {
            let informed = timeout(STARTUP_PATIENCE, node.guard.is_informed().wait_for(|&informed| informed)).await;
            informed.map_err(io::Error::from)?;
        }
        Err(Connection::new(client, stream, frames, login).serve(first).await)
    }

    /// Shakes hands, if the listener has TLS, and says who the peer is so far.
    async fn secure(&self, stream: Box<dyn Stream>) -> Result<(Box<dyn Stream>, Principal, Credentials), Hangup> {
        let Some(tls) = &self.tls else { return Ok((stream, Principal::anonymous(), Credentials::default())) };
        let failed = || self.node.census.of(&self.config).failed_logins.add_one();
        // Clients must not be able to slow replication down.
        let is_for_nodes = self.config.is_inter_broker || self.config.is_controller;
        let accepted = Box::pin(tls.accept(stream, (!is_for_nodes).then(|| self.node.read_ahead.clone()))).await;
        let (stream, certificate) = accepted.inspect_err(|error| {
            if error.kind() == io::ErrorKind::InvalidData {
                failed();
            }
        })?;
        let Some(der) = certificate else { return Ok((stream, Principal::anonymous(), Credentials::default())) };
        let holder = self.holder_of(&der).inspect_err(|_| failed());
        let (principal, credentials) = holder.map_err(Hangup::Unauthenticated)?;
        Ok((stream, principal, credentials))
    }

    fn holder_of(&self, der: &[u8]) -> Result<(Principal, Credentials), String> {
        let Certificate { subject, not_before, not_after } =
            Certificate::parse(der).ok_or("the certificate's subject cannot be read")?;
        // A resumed TLS session does not look at the certificate again.
        if not_after.0 / 1000 < self.node.env.wall_clock().0 / 1000 {
            return Err(format!("the certificate of {subject:?} has expired"));
        }
        if self.config.is_for_nodes {
            return Ok((Principal::node(&subject), Credentials::default()));
        }
        let name = self.config.mapping.name_of(&subject);
        let principal = Principal::user(&name.ok_or_else(|| format!("no mapping rule matches {subject:?}"))?);
        let credentials = Credentials { certificate: Some((principal.clone(), not_before)), scram: None };
        match credentials.hold_in(self.node.image().access()) {
            true => Ok((principal, credentials)),
            false => Err(format!("the certificate of {principal} is revoked")),
        }
    }

    /// A controller's listener is open from the start, and only super users need no ACLs to be judged by.
    fn waits_for_acls(&self, who: &Principal) -> bool {
        let node = &self.node;
        self.config.is_controller
            && node.config.authorizer.as_ref().is_some_and(|authorizer| !authorizer.is_super(who))
            && !node.guard.is_informed().get()
    }

    fn objection_to_link(&self, who: &Principal, peer: IpAddr) -> Option<String> {
        let node = &self.node;
        if node.config.has_node_listeners && !who.is_node() {
            return Some(format!("{who} is not a node, as it did not come through klamm.node.listeners"));
        }
        let (authorizer, image) = (node.config.authorizer.as_ref()?, node.image());
        if self.waits_for_acls(who) {
            return Some(format!("{who} is not in super.users, and no ACL counts until the quorum has formed"));
        }
        let is_allowed = authorizer.allows(image.access(), (who, peer), Operation::ClusterAction, Resource::Cluster);
        (!is_allowed).then(|| format!("{who} is not allowed ClusterAction on {}", Resource::Cluster))
    }

    async fn link(&self, caller: Caller, who: &Principal, peer: IpAddr) -> io::Result<()> {
        let node = &self.node;
        if let Some(cause) = self.objection_to_link(who, peer) {
            node.guard.refusals.add_one();
            return Err(node.dialer.turn_away(caller, cause).await);
        }
        if self.config.is_controller {
            // The quorum compares cluster ids itself, since it alone knows what a mismatch means for this node.
            node.control.accept(node.dialer.answer(caller, Some(Lane::Control), None).await?);
            return Ok(());
        }
        let wanted = Some(caller.hello.lane()).filter(|&lane| lane != Lane::Control).unwrap_or(Lane::Replication);
        let lane = self.config.is_inter_broker.then_some(wanted);
        let link = node.dialer.answer(caller, lane, node.image().cluster_id().map(str::to_owned)).await?;
        match wanted {
            Lane::Transactions => node.transactions.serve(link).await,
            Lane::Watermarks => watermarks::serve(node, link).await,
            _ => node.replication.feed(link).await,
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_connection_has_a_small_task() {
        fn size_of_result<A, B, C, D, R>(_: fn(A, B, C, D) -> R) -> usize {
            size_of::<R>()
        }
        let size = size_of_result(Endpoint::route);
        assert!(size <= 4 << 10, "{size} bytes");
    }
}
