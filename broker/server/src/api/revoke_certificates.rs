use std::collections::BTreeMap;

use klamm_auth::Operation::Alter;
use klamm_auth::Resource;
use klamm_metadata::Request;
use klamm_metadata::access::AccessRequest;
use klamm_types::Timestamp;
use klamm_wire::messages::revoke_certificates::{Revocation, RevokeCertificatesRequest, RevokeCertificatesResponse};

use super::Call;
use crate::admin::{self, DEFAULT_PATIENCE};

pub async fn handle(call: Call, request: RevokeCertificatesRequest) -> RevokeCertificatesResponse {
    let changes: BTreeMap<_, _> =
        request.changes.into_iter().map(|change| (change.principal, Timestamp(change.issued_before_ms))).collect();
    let mut verdict = call.require(Alter, Resource::Cluster);
    if verdict.is_ok() {
        // Even with no changes, so that the list is never older than the request.
        let revoke = Request::Access(AccessRequest::Revoke(changes));
        verdict = admin::ask(&call.node, revoke, DEFAULT_PATIENCE).await.map(drop);
    }
    let (error_code, error_message) = admin::status(&verdict);
    let image = call.node.image();
    let listed = verdict.iter().flat_map(|()| image.access().revocations());
    let revocations = listed.map(|(who, time)| Revocation { principal: who.to_owned(), issued_before_ms: time.0 });
    RevokeCertificatesResponse { error_code, error_message, revocations: revocations.collect() }
}
