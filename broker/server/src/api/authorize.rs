//! The questions that handlers ask about their caller. With no authorizer, every answer is yes.

use std::sync::Arc;

use klamm_auth::{Authorizer, Operation, Principal, Resource, ResourceKind};
use klamm_metadata::{Image, Topic};
use klamm_types::{TopicId, Uuid};
use klamm_wire::ErrorCode;

use super::Call;
use super::partition_lookup::FoundTopic;
use crate::admin::{Failure, Verdict};

/// What an API may ask of its caller. `docs/access.md` lists the same, and says how the parts combine.
pub type Rule = &'static [(Operation, ResourceKind)];

impl Call {
    pub fn principal(&self) -> &Principal {
        &self.session.principal
    }

    /// For leaving things out of a list, and for a permission that has an alternative. Logs nothing.
    pub fn may(&self, operation: Operation, resource: Resource<'_>) -> bool {
        self.authorizer().is_none_or(|authorizer| self.allows(authorizer, &self.node.image(), operation, resource))
    }

    pub fn check(&self, operation: Operation, resource: Resource<'_>) -> Result<(), ErrorCode> {
        self.assert_in_rule(operation, resource.kind());
        if self.may(operation, resource) { Ok(()) } else { Err(self.refuse(operation, resource)) }
    }

    /// Like [`Call::check`], for a response that has room for a message.
    pub fn require(&self, operation: Operation, resource: Resource<'_>) -> Verdict {
        let message = || format!("{} is not allowed to {operation:?} on {resource}.", self.principal());
        self.check(operation, resource).map_err(|code| Failure::new(code, message()))
    }

    pub fn may_write_somewhere(&self) -> bool {
        let caller = (self.principal(), self.peer);
        self.authorizer().is_none_or(|it| it.allows_writing_somewhere(self.node.image().access(), caller))
    }

    /// One bit for the code of each operation that is allowed.
    pub fn operations(&self, resource: Resource<'_>) -> i32 {
        let allowed = resource.operations().iter().filter(|&&operation| self.may(operation, resource));
        allowed.fold(0, |bits, &operation| bits | 1 << operation as i32)
    }

    /// Whoever is refused does not learn whether the topic exists.
    pub fn topic<'a>(&self, operation: Operation, image: &'a Image, name: &str) -> FoundTopic<'a> {
        match image.topic(name) {
            Some(topic) => self.permitted(operation, image, topic),
            None => self.check(operation, Resource::Topic(name)).and(Err(ErrorCode::UNKNOWN_TOPIC_OR_PARTITION)),
        }
    }

    pub fn topic_by_id<'a>(&self, operation: Operation, image: &'a Image, id: Uuid) -> FoundTopic<'a> {
        self.permitted(operation, image, image.topic_by_id(TopicId(id)).ok_or(ErrorCode::UNKNOWN_TOPIC_ID)?)
    }

    fn permitted<'a>(&self, operation: Operation, image: &Image, topic: &'a Arc<Topic>) -> FoundTopic<'a> {
        self.assert_in_rule(operation, ResourceKind::Topic);
        let Some(authorizer) = self.authorizer() else { return Ok(topic) };
        let resource = Resource::Topic(&topic.name);
        let decide = || self.allows(authorizer, image, operation, resource);
        match self.session.is_permitted(image.access(), (operation, topic.id), decide) {
            true => Ok(topic),
            false => Err(self.refuse(operation, resource)),
        }
    }

    fn authorizer(&self) -> Option<&Authorizer> {
        self.node.config.authorizer.as_ref()
    }

    fn allows(&self, authorizer: &Authorizer, image: &Image, operation: Operation, resource: Resource<'_>) -> bool {
        authorizer.allows(image.access(), (self.principal(), self.peer), operation, resource)
    }

    fn refuse(&self, operation: Operation, resource: Resource<'_>) -> ErrorCode {
        self.node.guard.refusals.add_one();
        if self.session.may_log_refusal() {
            let (principal, peer, api) = (self.principal(), self.peer, self.api.key.name());
            tracing::info!(%principal, ?operation, %resource, %peer, api, "refused a request");
        }
        match resource {
            Resource::Topic(_) => ErrorCode::TOPIC_AUTHORIZATION_FAILED,
            Resource::Group(_) => ErrorCode::GROUP_AUTHORIZATION_FAILED,
            Resource::TransactionalId(_) => ErrorCode::TRANSACTIONAL_ID_AUTHORIZATION_FAILED,
            Resource::Cluster => ErrorCode::CLUSTER_AUTHORIZATION_FAILED,
        }
    }

    fn assert_in_rule(&self, operation: Operation, kind: ResourceKind) {
        debug_assert!(
            self.api.rule.is_some_and(|rule| rule.contains(&(operation, kind))),
            "the rule of {:?} in api/table.rs lacks `{operation:?} {kind:?}`",
            self.api.key
        );
    }
}
