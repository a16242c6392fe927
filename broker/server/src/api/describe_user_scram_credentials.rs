use std::collections::BTreeMap;

use klamm_auth::Operation::Describe;
use klamm_auth::Resource;
use klamm_metadata::access::ScramUser;
use klamm_wire::ErrorCode;
use klamm_wire::messages::describe_user_scram_credentials::{
    CredentialInfo, DescribeUserScramCredentialsRequest, DescribeUserScramCredentialsResponse,
    DescribeUserScramCredentialsResult as Described,
};

use super::Call;
use crate::admin::{self, Failure, Verdict};

pub async fn handle(call: Call, request: DescribeUserScramCredentialsRequest) -> DescribeUserScramCredentialsResponse {
    let (permitted, image) = (call.require(Describe, Resource::Cluster), call.node.image());
    let mut asked = BTreeMap::<&str, usize>::new();
    request.users.iter().flatten().for_each(|user| *asked.entry(&user.name).or_default() += 1);
    let find = |name: &str, times: usize| {
        permitted.clone()?;
        if times > 1 {
            return Err(Failure::new(ErrorCode::DUPLICATE_RESOURCE, "The request names this user more than once."));
        }
        let unknown = || Failure::new(ErrorCode::RESOURCE_NOT_FOUND, format!("User {name} has no credentials."));
        image.access().scram_user(name).ok_or_else(unknown)
    };
    let results = match permitted {
        Ok(()) if asked.is_empty() => {
            image.access().scram_users_from("").map(|(name, user)| describe(name, Ok(user))).collect()
        }
        _ => asked.into_iter().map(|(name, times)| describe(name, find(name, times))).collect(),
    };
    let (error_code, error_message) = admin::status(&permitted);
    DescribeUserScramCredentialsResponse { error_code, error_message, results, ..Default::default() }
}

fn describe(name: &str, user: Verdict<&ScramUser>) -> Described {
    let (error_code, error_message) = admin::status(&user);
    let credentials = user.into_iter().flat_map(|user| &user.credentials);
    let infos = credentials.map(|(&it, own)| CredentialInfo { mechanism: it as i8, iterations: own.iterations as i32 });
    Described { user: name.to_owned(), error_code, error_message, credential_infos: infos.collect() }
}
