//! Looks at each property alone: is it known, honoured and well-formed?

use std::collections::BTreeMap;

use klamm_metadata::settings::{self, Support};

use super::ignored::{self, Verdict};
use super::values::Values;
use super::{Config, ConfigError, Warning, founding, listeners, table, tls};

pub(super) fn each_property(properties: &BTreeMap<String, String>) -> Result<Vec<Warning>, ConfigError> {
    let mut warnings = Vec::new();
    for (name, value) in properties {
        let remark =
            review(Values(properties), name, value.trim()).map_err(|problem| ConfigError::new(name, problem))?;
        warnings.extend(remark.map(|problem| Warning { property: name.clone(), problem }));
    }
    Ok(warnings)
}

/// `Err` stops the start, and `Some` is a warning.
fn review(values: Values, name: &str, value: &str) -> Result<Option<String>, String> {
    if let Some(setting) = name.strip_prefix(founding::CONFIG_PREFIX) {
        return Ok(founding::remark(setting, value));
    }
    if let Some(property) = table::find(name) {
        property.kind.check(value)?;
        let lacking = tls::unsupported(values, name);
        return Ok((!lacking.is_empty()).then(|| format!("leaving out {}, which Klamm lacks", lacking.join(", "))));
    }
    if let Some(support) = settings::check_property(name, value) {
        return match support? {
            Support::Honoured => Ok(None),
            Support::NoEffect(why) => Ok(Some(no_effect(why))),
            Support::Refused(why) => Err(why.to_owned()),
        };
    }
    let plain = table::split_listener_prefix(name).map_or(name, |(_, rest)| rest);
    // SASL settings may carry a mechanism's name after the listener's.
    let plain = plain.find(".sasl.").map_or(plain, |at| &plain[at + 1..]);
    match ignored::verdict(plain, value) {
        Some(Verdict::Refused(why)) => Err(why.to_owned()),
        Some(Verdict::NoEffect(why)) => Ok(Some(no_effect(why))),
        None if table::find(plain).is_some() => Ok(Some(no_effect("it cannot be set for one listener or mechanism"))),
        None => Ok(Some("unknown property, ignored".to_owned())),
    }
}

/// Properties that Klamm honours, but that the others leave without effect.
pub(super) fn unused(config: &Config) -> Vec<Warning> {
    let values = Values(&config.properties);
    let secured = config.listeners.iter().filter(|listener| listener.tls.is_some());
    let mut secured: Vec<String> = secured.map(|listener| listener.name.to_ascii_lowercase()).collect();
    if config.controller_tls.is_some() {
        secured.extend(listeners::controller_names(values).first().map(|name| name.to_ascii_lowercase()));
    }
    let with_sasl = config.listeners.iter().filter(|listener| listener.sasl.is_some());
    let mut with_sasl: Vec<String> = with_sasl.map(|listener| listener.name.to_ascii_lowercase()).collect();
    if config.controller_login.is_some() {
        with_sasl.extend(listeners::controller_names(values).first().map(|name| name.to_ascii_lowercase()));
    }
    let is_sasl = |name: &str| SASL_PREFIXES.iter().any(|prefix| name.starts_with(prefix));
    let why = |name: &str| match table::split_listener_prefix(name) {
        Some((listener, rest)) if is_sasl(rest) => (!with_sasl.iter().any(|other| other == listener))
            .then(|| format!("no SASL listener is named {listener} in lower case")),
        Some((listener, rest)) if rest.starts_with("max.") => {
            let exists = config.listeners.iter().any(|other| other.name.to_ascii_lowercase() == listener);
            (!exists).then(|| format!("no listener is named {listener} in lower case"))
        }
        None if is_sasl(name) && with_sasl.is_empty() => Some("no listener uses SASL".to_owned()),
        None if FOR_THE_AUTHORIZER.contains(&name) && config.authorizer.is_none() => {
            Some("there is no authorizer, so everyone may do everything".to_owned())
        }
        Some((listener, _)) => (!secured.iter().any(|other| other == listener))
            .then(|| format!("no SSL listener is named {listener} in lower case")),
        None if name.starts_with("ssl.") && secured.is_empty() => Some("no listener uses SSL".to_owned()),
        None => OVERRIDDEN
            .iter()
            .find(|(loser, winner)| *loser == name && values.given(winner).is_some())
            .map(|(_, winner)| format!("{winner} is set")),
    };
    let honoured = config.properties.keys().filter(|name| table::find(name).is_some());
    honoured.filter_map(|name| Some(Warning { property: name.clone(), problem: no_effect(&why(name)?) })).collect()
}

const SASL_PREFIXES: [&str; 5] =
    ["sasl.", "klamm.sasl.", "klamm.oauthbearer.", "connections.max.reauth.", "connection.failed."];
const FOR_THE_AUTHORIZER: [&str; 3] = ["authorizer.class.name", "super.users", "allow.everyone.if.no.acl.found"];
const OVERRIDDEN: [(&str, &str); 2] =
    [("log.dir", "log.dirs"), ("controller.quorum.bootstrap.servers", "controller.quorum.voters")];

fn no_effect(why: &str) -> String {
    format!("has no effect: {why}")
}
