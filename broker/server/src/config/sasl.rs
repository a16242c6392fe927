//! A listener's `sasl.*` properties. The most specific wins: the mechanism's, the listener's, then the plain one.

use std::collections::BTreeMap;
use std::time::Duration;

use klamm_auth::JaasEntry;
use klamm_auth::sasl::{Login, Mechanism, Passwords};
use klamm_metadata::access::{Hidden, ScramMechanism};

use super::ConfigError;
use super::oauth::{self, OAuthConfig};
use super::values::Values;

const MECHANISMS: &str = "sasl.enabled.mechanisms";
const JAAS: &str = "sasl.jaas.config";
const HANDLER: &str = "sasl.server.callback.handler.class";
pub(super) const FOR_BROKERS: &str = "sasl.mechanism.inter.broker.protocol";
pub(super) const FOR_CONTROLLERS: &str = "sasl.mechanism.controller.protocol";
const KAFKA_PACKAGE: &str = "org.apache.kafka.common.security.";

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SaslConfig {
    pub mechanisms: Vec<Mechanism>,
    pub passwords: Passwords,
    pub oauth: Option<OAuthConfig>,
    /// What this node logs in with at the same listener of other nodes.
    pub node_login: Option<NodeLogin>,
    /// How long a session may last, for the mechanisms that have a limit.
    pub max_sessions: BTreeMap<Mechanism, Duration>,
    pub max_message_bytes: usize,
    pub patience: Duration,
    pub failure_delay: Duration,
}

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct NodeLogin {
    /// PLAIN if there is none.
    pub scram: Option<ScramMechanism>,
    pub login: Login,
}

/// The properties as they apply to one listener, and maybe to one of its mechanisms.
#[derive(Clone, Copy)]
pub(super) struct Scope<'a> {
    pub values: Values<'a>,
    pub listener: &'a str,
    pub mechanism: Option<Mechanism>,
}

impl NodeLogin {
    pub fn mechanism(&self) -> Mechanism {
        self.scram.map_or(Mechanism::Plain, Mechanism::Scram)
    }
}

/// `dialled_by` is the property that names the mechanism with which nodes use this listener, if they do.
pub(super) fn for_serving(values: Values, listener: &str, dialled_by: Option<&str>) -> Result<SaslConfig, ConfigError> {
    let scope = Scope { values, listener, mechanism: None };
    let names = values.list(&scope.property(MECHANISMS));
    let mut config = SaslConfig {
        mechanisms: names.iter().map(|name| mechanism(&scope.property(MECHANISMS), name)).collect::<Result<_, _>>()?,
        passwords: Passwords::default(),
        oauth: None,
        node_login: None,
        max_sessions: BTreeMap::new(),
        max_message_bytes: values.number(&scope.property("sasl.server.max.receive.size"))?,
        patience: values.millis("klamm.sasl.timeout.ms")?,
        failure_delay: values.millis("connection.failed.authentication.delay.ms")?,
    };
    if config.mechanisms.is_empty() {
        return Err(scope.error(MECHANISMS, format!("is required, since listener {listener} uses SASL")));
    }
    for &mechanism in &config.mechanisms {
        let scope = Scope { mechanism: Some(mechanism), ..scope };
        scope.check_handler(mechanism)?;
        let max_session = values.millis(&scope.property("connections.max.reauth.ms"))?;
        config.max_sessions.extend((!max_session.is_zero()).then_some((mechanism, max_session)));
        let entry = scope.jaas(mechanism)?;
        match mechanism {
            Mechanism::Plain => config.passwords = scope.passwords(entry)?,
            Mechanism::OAuthBearer => config.oauth = Some(oauth::read(scope)?),
            Mechanism::Scram(_) => {}
        }
    }
    if let Some(property) = dialled_by.filter(|property| values.given(property).is_some()) {
        let own = for_dialling(values, listener, property)?;
        if !config.mechanisms.contains(&own.mechanism()) {
            return Err(ConfigError::new(property, format!("is not in the {MECHANISMS} of listener {listener}")));
        }
        config.node_login = Some(own);
    }
    Ok(config)
}

pub(super) fn for_dialling(values: Values, listener: &str, property: &str) -> Result<NodeLogin, ConfigError> {
    let required = || ConfigError::new(property, format!("is required, since nodes use listener {listener} with SASL"));
    let mechanism = mechanism(property, values.given(property).ok_or_else(required)?)?;
    let scram = match mechanism {
        Mechanism::Plain => None,
        Mechanism::Scram(scram) => Some(scram),
        Mechanism::OAuthBearer => return Err(ConfigError::new(property, "nodes log in with PLAIN or SCRAM only")),
    };
    let scope = Scope { values, listener, mechanism: Some(mechanism) };
    let mut options = scope.jaas(mechanism)?.map(|entry| entry.options).unwrap_or_default();
    let mut option = |name| options.remove(name).filter(|value| !value.is_empty());
    let Some((user, password)) = option("username").zip(option("password")) else {
        return Err(scope.lacks(JAAS, "the username and password with which this node logs in to others"));
    };
    Ok(NodeLogin { scram, login: Login { user, password: Hidden(password.into()) } })
}

fn mechanism(property: &str, name: &str) -> Result<Mechanism, ConfigError> {
    Mechanism::named(&name.to_ascii_uppercase()).ok_or_else(|| {
        ConfigError::new(property, format!("`{name}` is not one of {}", Mechanism::ALL.map(Mechanism::name).join(", ")))
    })
}

impl<'a> Scope<'a> {
    /// The name under which `name` applies here.
    pub fn property(self, name: &str) -> String {
        let specific = [self.narrowest(name), Scope { mechanism: None, ..self }.narrowest(name)];
        specific.into_iter().find(|it| self.values.raw(it).is_some()).unwrap_or_else(|| name.to_owned())
    }

    pub fn given(self, name: &str) -> Option<&'a str> {
        self.values.given(&self.property(name))
    }

    pub fn error(self, name: &str, problem: impl Into<String>) -> ConfigError {
        ConfigError::new(self.property(name), problem)
    }

    pub fn lacks(self, name: &str, what: &str) -> ConfigError {
        let property = if self.given(name).is_some() { self.property(name) } else { self.narrowest(name) };
        ConfigError::new(property, format!("must give {what}"))
    }

    fn narrowest(self, name: &str) -> String {
        let mechanism = self.mechanism.map(|mechanism| format!("{mechanism}.")).unwrap_or_default();
        format!("listener.name.{}.{mechanism}", self.listener).to_ascii_lowercase() + name
    }

    fn jaas(self, mechanism: Mechanism) -> Result<Option<JaasEntry>, ConfigError> {
        let Some(line) = self.given(JAAS) else { return Ok(None) };
        let entry = JaasEntry::parse(line).map_err(|problem| self.error(JAAS, problem))?;
        let module = match mechanism {
            Mechanism::Plain => "plain.PlainLoginModule",
            Mechanism::Scram(_) => "scram.ScramLoginModule",
            Mechanism::OAuthBearer => "oauthbearer.OAuthBearerLoginModule",
        };
        if entry.module.strip_prefix(KAFKA_PACKAGE) != Some(module) {
            return Err(self.error(JAAS, format!("must name {KAFKA_PACKAGE}{module}, to serve {mechanism}")));
        }
        Ok(Some(entry))
    }

    fn passwords(self, entry: Option<JaasEntry>) -> Result<Passwords, ConfigError> {
        let mut passwords = Passwords::default();
        for (option, password) in entry.iter().flat_map(|entry| &entry.options) {
            if let Some(user) = option.strip_prefix("user_") {
                passwords.insert(user, password);
            }
        }
        if passwords.is_empty() {
            return Err(self.lacks(JAAS, "the users of PLAIN, each as user_<name>=\"<password>\""));
        }
        Ok(passwords)
    }

    /// Another class would decide who gets in, so going on without it would not be safe.
    fn check_handler(self, mechanism: Mechanism) -> Result<(), ConfigError> {
        let built_in: &[&str] = match mechanism {
            Mechanism::Plain => &["plain.internals.PlainServerCallbackHandler"],
            Mechanism::Scram(_) => &["scram.internals.ScramServerCallbackHandler"],
            Mechanism::OAuthBearer => &[
                "oauthbearer.OAuthBearerValidatorCallbackHandler",
                "oauthbearer.secured.OAuthBearerValidatorCallbackHandler",
            ],
        };
        match self.given(HANDLER).map(|class| class.strip_prefix(KAFKA_PACKAGE).unwrap_or(class)) {
            Some(class) if !built_in.contains(&class) => {
                let problem = format!("Klamm cannot load Java classes, and has only {KAFKA_PACKAGE}{}", built_in[0]);
                Err(self.error(HANDLER, problem))
            }
            _ => Ok(()),
        }
    }
}
