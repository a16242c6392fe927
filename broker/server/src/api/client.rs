//! What lasts from one request of a connection to the next.

use std::net::IpAddr;
use std::sync::Arc;

use klamm_auth::Principal;
use klamm_metadata::access::Access;

use super::Hangup;
use crate::access::{Credentials, Session, Throttle};
use crate::config::ListenerConfig;
use crate::node::Node;

/// Who is at the other end of a connection.
pub struct Client {
    pub node: Arc<Node>,
    pub listener: Arc<ListenerConfig>,
    pub peer: IpAddr,
    pub session: Arc<Session>,
    pub throttle: Throttle,
    /// What the credentials were last checked against and the quotas taken from, and for which client id.
    reviewed: Option<(Arc<Access>, String)>,
}

impl Client {
    pub fn new(node: Arc<Node>, listener: Arc<ListenerConfig>, peer: IpAddr) -> Client {
        let session = Arc::new(Session::new(Principal::anonymous(), Credentials::default()));
        Client { node, listener, peer, session, throttle: Throttle::default(), reviewed: None }
    }

    pub fn log_in(&mut self, session: Arc<Session>) {
        (self.session, self.reviewed) = (session, None);
    }

    /// Costs two comparisons while nothing changes.
    pub(super) fn review(&mut self, client_id: &str) -> Result<(), Hangup> {
        let image = self.node.image();
        let (access, Session { principal, credentials, .. }) = (image.access(), &*self.session);
        if self.reviewed.as_ref().is_some_and(|(known, id)| Arc::ptr_eq(known, access) && id == client_id) {
            return Ok(());
        }
        if !credentials.hold_in(access) {
            return Err(Hangup::Withdrawn(principal.clone()));
        }
        self.throttle = self.node.guard.meters.throttle(access, principal, client_id);
        self.reviewed = Some((access.clone(), client_id.to_owned()));
        Ok(())
    }
}
