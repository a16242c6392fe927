//! The one connection to a broker that a pass over topics or users has.

use klamm_client::{Admin, Error, Refusal};
use klamm_plan::names::Names;
use klamm_plan::{Problem, Reason};

use crate::context::Context;
use crate::nodes::Nodes;

pub struct Session<'a> {
    context: &'a Context,
    names: &'a Names,
    /// Opened at its first use. A failure stands for the rest of the pass, or each call would wait for a timeout.
    connection: Option<Result<Admin, Problem>>,
}

impl<'a> Session<'a> {
    pub fn new(context: &'a Context, names: &'a Names) -> Session<'a> {
        Session { context, names, connection: None }
    }

    pub async fn call<T>(&mut self, request: impl AsyncFnOnce(&mut Admin) -> Result<T, Error>) -> Result<T, Problem> {
        let connection = match &mut self.connection {
            Some(connection) => connection,
            unopened => unopened.insert(connect(self.context, self.names).await),
        };
        match request(connection.as_mut().map_err(|problem| problem.clone())?).await {
            Ok(answer) => Ok(answer),
            Err(Error::Refused(refusal)) => Err(refused(&refusal)),
            Err(error) => {
                let problem = not_ready(self.names, &error.to_string());
                *connection = Err(problem.clone());
                Err(problem)
            }
        }
    }
}

/// One that Kafka's clients would retry is no failure of the resource.
pub fn refused(refusal: &Refusal) -> Problem {
    let reason = if refusal.code.is_retriable() { Reason::ClusterNotReady } else { Reason::KafkaError };
    reason.because(refusal.to_string())
}

async fn connect(context: &Context, names: &Names) -> Result<Admin, Problem> {
    let pods = context.pods(names).await?;
    if pods.is_empty() {
        return Err(not_ready(names, "it has no pods"));
    }
    let broker = Nodes::new(context, names, &pods).await?.broker().await;
    broker.map(|(_, admin)| admin).map_err(|error| not_ready(names, &error))
}

fn not_ready(names: &Names, why: &str) -> Problem {
    Reason::ClusterNotReady.because(format!("waiting for Kafka {}: {why}", names.cluster))
}
