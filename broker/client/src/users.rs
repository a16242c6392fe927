//! What a cluster holds for its users: ACLs, quotas, SCRAM credentials and revoked certificates.
//!
//! A call that changes several things gives one outcome for each, in their order.

use std::collections::{BTreeMap, BTreeSet};

use klamm_wire::messages::alter_client_quotas::{AlterClientQuotasRequest, EntityData, EntryData, OpData};
use klamm_wire::messages::alter_user_scram_credentials::AlterUserScramCredentialsRequest;
pub use klamm_wire::messages::alter_user_scram_credentials::{ScramCredentialDeletion, ScramCredentialUpsertion};
pub use klamm_wire::messages::create_acls::AclCreation as AclBinding;
use klamm_wire::messages::create_acls::CreateAclsRequest;
use klamm_wire::messages::delete_acls::{DeleteAclsFilter, DeleteAclsRequest};
use klamm_wire::messages::describe_acls::DescribeAclsRequest;
use klamm_wire::messages::describe_client_quotas::{ComponentData, DescribeClientQuotasRequest};
use klamm_wire::messages::describe_user_scram_credentials::DescribeUserScramCredentialsRequest;
use klamm_wire::messages::revoke_certificates::{RevocationChange, RevokeCertificatesRequest};
use klamm_wire::{ErrorCode, Request};

use crate::{Admin, Error, Refusal};

const ANY: i8 = 1;
const ENTITY_USER: &str = "user";
const MATCH_ANY_NAME: i8 = 2;

pub type Outcomes = Vec<Result<(), Refusal>>;

impl Admin {
    /// Every ACL. A cluster without an authorizer has none.
    pub async fn acls(&mut self) -> Result<Vec<AclBinding>, Error> {
        let request = DescribeAclsRequest {
            resource_type_filter: ANY,
            resource_name_filter: None,
            pattern_type_filter: ANY,
            principal_filter: None,
            host_filter: None,
            operation: ANY,
            permission_type: ANY,
        };
        let response = self.send(request).await?;
        if response.error_code != ErrorCode::SECURITY_DISABLED {
            Refusal::check(response.error_code, response.error_message)?;
        }
        let bindings = response.resources.into_iter().flat_map(|resource| {
            resource.acls.into_iter().map(move |acl| AclBinding {
                resource_type: resource.resource_type,
                resource_name: resource.resource_name.clone(),
                resource_pattern_type: resource.pattern_type,
                principal: acl.principal,
                host: acl.host,
                operation: acl.operation,
                permission_type: acl.permission_type,
            })
        });
        Ok(bindings.collect())
    }

    pub async fn create_acls(&mut self, creations: Vec<AclBinding>) -> Result<Outcomes, Error> {
        let count = creations.len();
        let results = self.send(CreateAclsRequest { creations }).await?.results.into_iter();
        let outcomes = results.map(|result| Refusal::check(result.error_code, result.error_message));
        self.one_each::<CreateAclsRequest>(count, outcomes)
    }

    pub async fn delete_acls(&mut self, acls: Vec<AclBinding>) -> Result<Outcomes, Error> {
        let count = acls.len();
        let filters = acls.into_iter().map(|acl| DeleteAclsFilter {
            resource_type_filter: acl.resource_type,
            resource_name_filter: Some(acl.resource_name),
            pattern_type_filter: acl.resource_pattern_type,
            principal_filter: Some(acl.principal),
            host_filter: Some(acl.host),
            operation: acl.operation,
            permission_type: acl.permission_type,
        });
        let results = self.send(DeleteAclsRequest { filters: filters.collect() }).await?.filter_results;
        let outcomes = results.into_iter().map(|result| {
            Refusal::check(result.error_code, result.error_message)?;
            result.matching_acls.into_iter().try_for_each(|acl| Refusal::check(acl.error_code, acl.error_message))
        });
        self.one_each::<DeleteAclsRequest>(count, outcomes)
    }

    /// By user, the quotas that hold whatever the client id.
    pub async fn user_quotas(&mut self) -> Result<BTreeMap<String, BTreeMap<String, f64>>, Error> {
        let user = ComponentData { entity_type: ENTITY_USER.to_owned(), match_type: MATCH_ANY_NAME, r#match: None };
        let response = self.send(DescribeClientQuotasRequest { components: vec![user], strict: true }).await?;
        Refusal::check(response.error_code, response.error_message)?;
        let quotas = response.entries.into_iter().flatten().filter_map(|entry| {
            let values = entry.values.into_iter().map(|quota| (quota.key, quota.value));
            Some((entry.entity.into_iter().next()?.entity_name?, values.collect()))
        });
        Ok(quotas.collect())
    }

    /// `None` removes a quota.
    pub async fn alter_user_quotas(
        &mut self,
        users: &[(String, BTreeMap<String, Option<f64>>)],
    ) -> Result<Outcomes, Error> {
        let change = |(key, value): (&String, &Option<f64>)| OpData {
            key: key.clone(),
            value: value.unwrap_or_default(),
            remove: value.is_none(),
        };
        let entries = users.iter().map(|(user, quotas)| EntryData {
            entity: vec![EntityData { entity_type: ENTITY_USER.to_owned(), entity_name: Some(user.clone()) }],
            ops: quotas.iter().map(change).collect(),
        });
        let response = self.send(AlterClientQuotasRequest { entries: entries.collect(), validate_only: false }).await?;
        let results = response.entries.into_iter().filter_map(|entry| {
            Some((entry.entity.into_iter().next()?.entity_name?, Refusal::check(entry.error_code, entry.error_message)))
        });
        self.by_name::<AlterClientQuotasRequest>(users.iter().map(|(user, _)| user.clone()).collect(), results)
    }

    /// By user, the mechanisms for which there is a credential.
    pub async fn scram_mechanisms(&mut self) -> Result<BTreeMap<String, BTreeSet<i8>>, Error> {
        let response = self.send(DescribeUserScramCredentialsRequest { users: None }).await?;
        Refusal::check(response.error_code, response.error_message)?;
        let users = response.results.into_iter();
        Ok(users.map(|user| (user.user, user.credential_infos.iter().map(|info| info.mechanism).collect())).collect())
    }

    /// A request may name each user once. The outcomes of the deletions come first.
    pub async fn alter_scram_credentials(
        &mut self,
        deletions: Vec<ScramCredentialDeletion>,
        upsertions: Vec<ScramCredentialUpsertion>,
    ) -> Result<Outcomes, Error> {
        let users =
            deletions.iter().map(|one| &one.name).chain(upsertions.iter().map(|one| &one.name)).cloned().collect();
        let results = self.send(AlterUserScramCredentialsRequest { deletions, upsertions }).await?.results.into_iter();
        let results = results.map(|result| (result.user, Refusal::check(result.error_code, result.error_message)));
        self.by_name::<AlterUserScramCredentialsRequest>(users, results)
    }

    /// Sets, for each principal, the time in milliseconds before which its certificates are refused; 0 removes the
    /// entry. Gives all entries. Only a listener between nodes serves this.
    pub async fn revoke_certificates(&mut self, changes: Vec<(String, i64)>) -> Result<BTreeMap<String, i64>, Error> {
        let change = |(principal, issued_before_ms)| RevocationChange { principal, issued_before_ms };
        let response =
            self.send(RevokeCertificatesRequest { changes: changes.into_iter().map(change).collect() }).await?;
        Refusal::check(response.error_code, response.error_message)?;
        Ok(response.revocations.into_iter().map(|entry| (entry.principal, entry.issued_before_ms)).collect())
    }

    fn by_name<R: Request>(
        &self,
        asked: Vec<String>,
        results: impl Iterator<Item = (String, Result<(), Refusal>)>,
    ) -> Result<Outcomes, Error> {
        let results: BTreeMap<_, _> = results.collect();
        self.one_each::<R>(asked.len(), asked.iter().filter_map(|name| results.get(name).cloned()))
    }

    fn one_each<R: Request>(
        &self,
        asked: usize,
        outcomes: impl Iterator<Item = Result<(), Refusal>>,
    ) -> Result<Outcomes, Error> {
        let outcomes: Outcomes = outcomes.collect();
        if outcomes.len() != asked {
            return Err(self.bad_answer::<R>(format!("it has {} results for {asked} changes", outcomes.len())));
        }
        Ok(outcomes)
    }
}
