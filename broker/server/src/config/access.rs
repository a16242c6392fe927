//! The authorizer's properties.

use klamm_auth::Authorizer;

use super::ConfigError;
use super::values::Values;

const AUTHORIZER: &str = "authorizer.class.name";
/// The last two kept their ACLs in ZooKeeper, and gave them the same meaning.
const AUTHORIZERS: [&str; 3] = [
    "org.apache.kafka.metadata.authorizer.StandardAuthorizer",
    "kafka.security.authorizer.AclAuthorizer",
    "kafka.security.auth.SimpleAclAuthorizer",
];

pub(super) fn authorizer(values: Values) -> Result<Option<Authorizer>, ConfigError> {
    let Some(class) = values.given(AUTHORIZER) else { return Ok(None) };
    if !AUTHORIZERS.contains(&class) {
        let problem = format!("Klamm cannot load Java classes, and has only {}", AUTHORIZERS[0]);
        return Err(ConfigError::new(AUTHORIZER, problem));
    }
    let super_users = values.text("super.users").split(';').map(str::trim).filter(|entry| !entry.is_empty());
    if let Some(entry) = super_users.clone().find(|entry| !entry.contains(':')) {
        return Err(ConfigError::new("super.users", format!("`{entry}` is not a principal such as User:alice")));
    }
    Ok(Some(Authorizer {
        super_users: super_users.map(str::to_owned).collect(),
        allows_unmentioned: values.flag("allow.everyone.if.no.acl.found"),
    }))
}
