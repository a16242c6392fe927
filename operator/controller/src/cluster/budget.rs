//! Keeps the disruption budget in step with the ISRs, of whose changes no watch tells.
//!
//! A pass reads a dozen lists, which is too much to repeat every few seconds. So it leaves a sentry behind, which asks
//! one question on one connection and calls for another pass when the answer changes.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::rc::Rc;
use std::time::Duration;

use futures::future::join_all;
use futures::{Stream, StreamExt, stream};
use klamm_client::Admin;
use klamm_plan::names::Names;
use klamm_plan::{Observed, budget};
use tokio::time::{sleep, timeout};

use super::pass::{Pass, Stepped};
use crate::context::Context;
use crate::nodes::Nodes;
use crate::watch::Scope;

const INTERVAL: Duration = Duration::from_secs(1);
/// Longer than a node itself waits for the controller.
const QUESTION_LIMIT: Duration = Duration::from_secs(4);

#[derive(Default)]
pub struct Sentries(RefCell<BTreeMap<Names, Rc<Sentry>>>);

struct Sentry {
    nodes: Nodes,
    admin: Cell<Option<Admin>>,
    is_closed: bool,
}

/// `None` if there is no need to ask, or no answer.
pub async fn shortages(context: &Context, observed: &Observed) -> Option<Vec<String>> {
    let nodes = Nodes::of(context, observed).ok().filter(|_| budget::depends_on_replicas(observed))?;
    Sentry { nodes, admin: Cell::new(None), is_closed: false }.ask().await
}

pub async fn step(pass: &mut Pass<'_>) -> Stepped {
    if budget::depends_on_replicas(pass.observed) {
        let is_closed = budget::is_closed(pass.context.group(), pass.observed);
        let sentry = Sentry { nodes: pass.nodes()?, admin: Cell::new(None), is_closed };
        pass.context.sentries.0.borrow_mut().insert(pass.names.clone(), Rc::new(sentry));
    }
    Ok(None)
}

impl Sentry {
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

    /// The clusters whose budget is out of step.
    pub fn alarms<'a>(&'a self, scope: &'a Scope) -> impl Stream<Item = Names> + 'a {
        stream::repeat(()).then(move |()| self.make_round(scope)).flat_map(stream::iter)
    }

    async fn make_round(&self, scope: &Scope) -> Vec<Names> {
        sleep(INTERVAL).await;
        let mut sentries = self.0.borrow().clone();
        sentries.retain(|names, _| *scope == Scope::All || *scope == Scope::Namespace(names.namespace.clone()));
        let alarm = async |(names, sentry): (Names, Rc<Sentry>)| {
            (sentry.ask().await?.is_empty() == sentry.is_closed).then_some(names)
        };
        join_all(sentries.into_iter().map(alarm)).await.into_iter().flatten().collect()
    }
}
