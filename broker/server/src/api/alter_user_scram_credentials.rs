use std::collections::BTreeMap;

use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_auth::sasl::scram::{self, ITERATIONS};
use klamm_metadata::Request;
use klamm_metadata::access::{AccessRequest, ScramChange, ScramMechanism};
use klamm_wire::ErrorCode;
use klamm_wire::messages::alter_user_scram_credentials::{
    AlterUserScramCredentialsRequest, AlterUserScramCredentialsResponse, AlterUserScramCredentialsResult,
    ScramCredentialUpsertion,
};

use super::Call;
use crate::admin::{self, DEFAULT_PATIENCE, Failure, Verdict};

/// Every login is sent the salt, before it has proved anything.
const MAX_SALT_BYTES: usize = 1024;

pub async fn handle(call: Call, request: AlterUserScramCredentialsRequest) -> AlterUserScramCredentialsResponse {
    let permitted = call.require(Alter, Resource::Cluster);
    let deletions = request.deletions.iter().map(|it| (&it.name, it.mechanism, None));
    let upsertions = request.upsertions.iter().map(|it| (&it.name, it.mechanism, Some(it)));
    let mut changes = BTreeMap::new();
    for (user, mechanism, upsertion) in deletions.chain(upsertions) {
        let blank = || permitted.clone().map(|()| ScramChange { user: user.clone(), ..Default::default() });
        let change = changes.remove(user).unwrap_or_else(blank);
        changes.insert(user, change.and_then(|change| extend(change, mechanism, upsertion)));
    }
    let (users, changes): (Vec<_>, _) = changes.into_iter().unzip();
    let alter = |changes| Request::Access(AccessRequest::AlterScram(changes));
    let verdicts = admin::ask_each(&call.node, changes, DEFAULT_PATIENCE, alter).await;
    let result = |(user, verdict): (&String, Verdict)| {
        let (error_code, error_message) = admin::status(&verdict);
        AlterUserScramCredentialsResult { user: user.clone(), error_code, error_message }
    };
    let results = users.into_iter().zip(verdicts).map(result).collect();
    AlterUserScramCredentialsResponse { results, ..Default::default() }
}

/// Only what verifies a password goes on to the controller. The salted password itself could log in.
fn extend(mut change: ScramChange, code: i8, upsertion: Option<&ScramCredentialUpsertion>) -> Verdict<ScramChange> {
    let unacceptable = |message: &str| Failure::new(ErrorCode::UNACCEPTABLE_CREDENTIAL, message);
    if change.user.is_empty() {
        return Err(unacceptable("A user needs a name."));
    }
    let unknown = || Failure::new(ErrorCode::UNSUPPORTED_SASL_MECHANISM, format!("{code} is not a SCRAM mechanism."));
    let mechanism = ScramMechanism::from_code(code).ok_or_else(unknown)?;
    if change.set.contains_key(&mechanism) || change.remove.contains(&mechanism) {
        return Err(Failure::new(ErrorCode::DUPLICATE_RESOURCE, "The request changes one credential twice."));
    }
    let Some(ScramCredentialUpsertion { iterations, salt, salted_password, .. }) = upsertion else {
        change.remove.push(mechanism);
        return Ok(change);
    };
    let Some(iterations) = u32::try_from(*iterations).ok().filter(|count| ITERATIONS.contains(count)) else {
        return Err(unacceptable(&format!("Iterations must be from {} to {}.", ITERATIONS.start(), ITERATIONS.end())));
    };
    if !(1..=MAX_SALT_BYTES).contains(&salt.len()) || salted_password.len() != scram::key_size(mechanism) {
        return Err(unacceptable("The salt is empty or too long, or the salted password is not as long as its hash."));
    }
    change.set.insert(mechanism, scram::credential(mechanism, salted_password, salt, iterations));
    Ok(change)
}
