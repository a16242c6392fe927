//! Keeps the disruption budget in step with the ISRs, of whose changes no watch tells.
//!
//! A pass reads a dozen lists, which is too much to repeat every few seconds. So it leaves a sentry behind, which asks
//! one question on one connection and calls for another pass when the answer changes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::future::ready;
use std::rc::Rc;
use std::time::Duration;

use futures::{Stream, StreamExt, stream};
use klamm_client::Admin;
use klamm_plan::names::Names;
use klamm_plan::{Observed, budget};
use tokio::time::{sleep, timeout};

use super::pass::{Pass, Stepped};
use crate::context::Context;
use crate::nodes::Nodes;

const INTERVAL: Duration = Duration::from_secs(1);
/// Longer than a node itself waits for the controller.
const QUESTION_LIMIT: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Sentries(RefCell<BTreeMap<Names, Rc<Sentry>>>);

struct Sentry {
    nodes: Nodes,
    admin: Cell<Option<Admin>>,
    is_closed: bool,
    is_asking: Cell<bool>,
}

/// `None` if there is no need to ask, or no answer.
pub async fn shortages(context: &Context, observed: &Observed) -> Option<Vec<String>> {
    let nodes = Nodes::of(context, observed).ok().filter(|_| budget::depends_on_replicas(observed))?;
    Sentry::new(nodes, false).ask().await
}

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    if budget::depends_on_replicas(pass.observed) {
        let is_closed = budget::is_closed(pass.context.group(), pass.observed);
        let sentry = Sentry::new(pass.nodes()?, is_closed);
        pass.context.sentries.0.borrow_mut().insert(pass.names.clone(), Rc::new(sentry));
    }
    Ok(None)
}

impl Sentry {
    fn new(nodes: Nodes, is_closed: bool) -> Sentry {
        Sentry { nodes, admin: Cell::new(None), is_closed, is_asking: Cell::new(false) }
    }

    async fn ask(&self) -> Option<Vec<String>> {
        let ask = async {
            let mut admin = match self.admin.take() {
                Some(admin) => admin,
                None => self.nodes.broker().await.ok()?.1,
            };
            let shortages = admin.shortages().await.ok()?;
            self.admin.set(Some(admin));
            Some(shortages)
        };
        timeout(QUESTION_LIMIT, ask).await.ok().flatten()
    }
}

impl Sentries {
    pub fn dismiss(&self, names: &Names) {
        self.0.borrow_mut().remove(names);
    }

    /// The clusters whose budget is out of step. One that does not answer holds up the question to no other.
    pub fn alarms(&self) -> impl Stream<Item = Names> + '_ {
        let ticks = stream::repeat(()).then(|()| sleep(INTERVAL));
        let all = ticks.flat_map(|()| stream::iter(self.0.borrow().clone()));
        let asked =
            all.filter(|(_, sentry)| ready(!sentry.is_asking.replace(true))).map(|(names, sentry)| async move {
                let shortages = sentry.ask().await;
                sentry.is_asking.set(false);
                (shortages?.is_empty() == sentry.is_closed).then_some(names)
            });
        asked.buffer_unordered(usize::MAX).filter_map(ready)
    }
}
