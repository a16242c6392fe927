//! What can go wrong, by what the caller does next.

use std::error::Error;
use std::fmt;
use std::io::ErrorKind;
use std::time::Duration;

use klamm_client::{ErrorCode, Refusal};
use tokio::time::Instant;

use crate::output::Progress;

/// For a question, whose asker would rather hear what is wrong.
pub const BRIEFLY: Duration = Duration::from_secs(10);
/// For work that has begun, and should outlast an election or a roll.
pub const PATIENTLY: Duration = Duration::from_secs(120);

#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Failure {
    /// Another attempt may succeed.
    Passing(String),
    /// Kubernetes denies a right, which the message names.
    Forbidden(String),
    Final(String),
}

impl Failure {
    /// A broker's answer about `subject`, on which the request needs the ACL `operation`.
    pub fn refused(refusal: Refusal, operation: &str, subject: &str) -> Failure {
        if refusal.code.name().ends_with("AUTHORIZATION_FAILED") {
            Failure::Final(format!(
                "the Kafka user needs an ACL that allows {operation} on {subject}: {}",
                refusal.code
            ))
        } else if refusal.code.is_retriable() {
            Failure::Passing(format!("{subject}: {refusal}"))
        } else {
            Failure::Final(format!("{subject}: {refusal}"))
        }
    }

    pub fn check(code: ErrorCode, operation: &str, subject: impl fmt::Display) -> Result<(), Failure> {
        Refusal::check(code, None).map_err(|refusal| Failure::refused(refusal, operation, &subject.to_string()))
    }

    pub fn is_passing(&self) -> bool {
        matches!(self, Failure::Passing(_))
    }

    /// Keeps the first failure, unless a later one makes trying again pointless.
    pub fn note_in(self, worst: &mut Option<Failure>) {
        if worst.as_ref().is_none_or(|worst| worst.is_passing() && !self.is_passing()) {
            *worst = Some(self);
        }
    }
}

impl From<klamm_client::Error> for Failure {
    fn from(error: klamm_client::Error) -> Failure {
        use klamm_client::Error::*;
        match &error {
            Connect { cause, .. } | NoAnswer { cause, .. } => match cause.kind() {
                ErrorKind::PermissionDenied => Failure::Forbidden(cause.to_string()),
                ErrorKind::InvalidData => Failure::Final(error.to_string()),
                _ => Failure::Passing(error.to_string()),
            },
            Unsupported { .. } => Failure::Final(error.to_string()),
            Refused(refusal) => Failure::refused(refusal.clone(), "Describe", "the cluster"),
        }
    }
}

impl fmt::Display for Failure {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let (Failure::Passing(message) | Failure::Forbidden(message) | Failure::Final(message)) = self;
        f.write_str(message)
    }
}

/// An error with those of its causes that it does not already quote.
pub fn with_causes(error: &dyn Error) -> String {
    let causes = std::iter::successors(error.source(), |cause| (*cause).source()).map(ToString::to_string);
    causes.fold(error.to_string(), |text, cause| if text.contains(&cause) { text } else { format!("{text}: {cause}") })
}

/// Repeats `attempt` while its failures are passing, until `patience` has gone by since the first.
pub async fn retry<T>(
    patience: Duration,
    progress: &Progress,
    mut attempt: impl AsyncFnMut() -> Result<T, Failure>,
) -> Result<T, Failure> {
    let (mut first_failure, mut pause) = (None, Duration::from_millis(100));
    loop {
        match attempt().await {
            Err(Failure::Passing(why)) if first_failure.get_or_insert_with(Instant::now).elapsed() < patience => {
                progress.set(format!("trying again: {why}"));
            }
            outcome => return outcome,
        }
        tokio::time::sleep(pause).await;
        pause = (pause * 2).min(Duration::from_secs(1));
    }
}
