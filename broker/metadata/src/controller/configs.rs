//! Changing the dynamic settings of topics and brokers.

use std::collections::BTreeSet;

use super::room::Reach;
use super::{Draft, repeated};
use crate::settings::{self, CORDONED, MIN_ISR, UNCLEAN_ELECTION, items};
use crate::{ConfigChange, ConfigEdit, ConfigOp, ConfigResource, Configs, Outcome, Record, RefusalKind};

pub(super) fn alter(draft: &mut Draft, changes: &[ConfigChange]) -> Vec<Outcome> {
    let repeated = repeated(changes.iter().map(|change| &change.resource));
    let alter = |change: &ConfigChange| {
        if repeated.contains(&change.resource) {
            return Err(RefusalKind::InvalidRequest.because("The request names this resource more than once."));
        }
        alter_one(draft, change)
    };
    changes.iter().map(alter).collect()
}

fn alter_one(draft: &mut Draft, change: &ConfigChange) -> Outcome {
    let ConfigChange { resource, replace, edits } = change;
    if let Some(name) = repeated(edits.iter().map(|edit| &edit.name)).first() {
        return Err(RefusalKind::InvalidRequest.because(format!("The request changes {name} more than once.")));
    }
    let image = draft.image();
    let (before, topic) = match resource {
        ConfigResource::Topic(name) => draft.topic_named(name).map(|topic| (&topic.configs, Some(topic.clone())))?,
        // Or a broker that is about to be removed could register late, and be given replicas.
        ConfigResource::Broker(node) if !edits.is_empty() && edits.iter().all(|edit| edit.name == CORDONED) => {
            (image.broker_configs(*node), None)
        }
        // An unregistered broker's leftover settings can still be removed.
        ConfigResource::Broker(node) if image.broker(*node).is_none() && image.broker_configs(*node).is_empty() => {
            return Err(RefusalKind::UnknownBroker.because(format!("Broker {node} is not registered.")));
        }
        ConfigResource::Broker(node) => (image.broker_configs(*node), None),
        ConfigResource::Cluster => (image.cluster_configs(), None),
        ConfigResource::Group(id) => (image.group_configs(id), None),
    };
    let mut configs = if *replace { Configs::new() } else { before.clone() };
    for edit in edits {
        apply(&mut configs, resource, edit)?;
    }
    match resource {
        ConfigResource::Group(_) => settings::check_group_configs(&configs)?,
        ConfigResource::Topic(_) => settings::check_topic_configs(&configs)?,
        ConfigResource::Broker(_) | ConfigResource::Cluster => settings::check_broker_configs(&configs, resource)?,
    }
    if configs == *before {
        return Ok(());
    }
    let bears_on_elections = [MIN_ISR, UNCLEAN_ELECTION].iter().any(|&name| before.get(name) != configs.get(name));
    let reach = match resource {
        ConfigResource::Group(_) => Reach::Additions,
        ConfigResource::Topic(_) => Reach::Rules,
        ConfigResource::Broker(_) | ConfigResource::Cluster => Reach::Upkeep,
    };
    draft.emit_within(reach, Record::ConfigsChanged { resource: resource.clone(), configs })?;
    if bears_on_elections {
        draft.reconsider(topic.as_deref());
    }
    Ok(())
}

fn apply(configs: &mut Configs, resource: &ConfigResource, edit: &ConfigEdit) -> Outcome {
    let name = &edit.name;
    let list = |configs: &Configs| {
        let default = settings::list_default(resource, name)?;
        Ok(configs.get(name).map_or(default, String::as_str).to_owned())
    };
    let value = match &edit.op {
        ConfigOp::Set(value) => value.clone(),
        ConfigOp::Delete => {
            configs.remove(name);
            return Ok(());
        }
        ConfigOp::Append(more) => {
            let (list, mut seen) = (list(configs)?, BTreeSet::new());
            items(&list).chain(items(more)).filter(|item| seen.insert(*item)).collect::<Vec<_>>().join(",")
        }
        ConfigOp::Subtract(fewer) => {
            let fewer: BTreeSet<_> = items(fewer).collect();
            items(&list(configs)?).filter(|item| !fewer.contains(item)).collect::<Vec<_>>().join(",")
        }
    };
    configs.insert(name.clone(), value);
    Ok(())
}
