//! Who a connection is, what it may do, and how fast.

mod download;
mod issuer;
mod session;
mod throttle;

use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering};

pub use issuer::Issuer;
use klamm_metadata::access::Access;
pub use session::{Credentials, Session};
pub use throttle::{Meters, Throttle};

use crate::control::Control;
use crate::env::Watch;

/// What a node's connections share.
pub struct Guard {
    control: Control,
    /// Changes far less often than the image, so every connection can afford to follow it.
    access: Watch<Arc<Access>>,
    is_informed: Watch<bool>,
    pub meters: Meters,
    pub refusals: Counter,
}

#[derive(Default)]
pub struct Counter(AtomicU64);

impl Guard {
    pub fn start(control: &Control, meters: Meters) -> Guard {
        let (access, is_informed) = (Watch::new(control.image().access().clone()), Watch::new(false));
        let (mut images, published) = (control.images().watcher(), access.clone());
        tokio::spawn(async move {
            loop {
                let image = images.next().await;
                if !Arc::ptr_eq(image.access(), &published.get()) {
                    published.set(image.access().clone());
                }
            }
        });
        let (status, informed) = (control.status().clone(), is_informed.clone());
        tokio::spawn(async move {
            status.wait_for(|status| status.is_current && status.applied_index >= status.commit_index).await;
            informed.set(true);
        });
        Guard { control: control.clone(), access, is_informed, meters, refusals: Counter::default() }
    }

    /// True once this node has caught up with the quorum. Until then its ACLs may be old, or missing.
    pub fn is_informed(&self) -> &Watch<bool> {
        &self.is_informed
    }

    pub async fn withdrawal_of(&self, credentials: &Credentials) {
        if credentials.are_permanent() {
            return std::future::pending().await;
        }
        // The image decides, since the copy here may not yet have a user that has already logged in.
        self.access.wait_for(|_| !credentials.hold_in(self.control.image().access())).await;
    }
}

impl Counter {
    pub fn add_one(&self) {
        self.add(1);
    }

    pub fn add(&self, amount: u64) {
        self.0.fetch_add(amount, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}
