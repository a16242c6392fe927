//! A broker's life: registration, fencing and shutdown.

use klamm_types::{BrokerEpoch, NodeId};

use super::{Draft, election};
use crate::{Broker, BrokerState, Outcome, Record, RefusalKind, Registration};

pub(super) fn register(draft: &mut Draft, registration: Registration) -> Outcome<BrokerEpoch> {
    let Registration {
        id,
        incarnation,
        rack,
        listeners,
        dirs,
        has_failed_dir,
        clean_epoch,
        formats,
        defaults,
        capacity,
    } = registration;
    let image = draft.image();
    let previous = image.broker(id);
    if let Some(same) = previous.filter(|previous| previous.incarnation == incarnation) {
        return Ok(same.epoch);
    }
    let level = image.format_level();
    if image.cluster_id().is_some() && !formats.contains(level) {
        return Err(RefusalKind::UnsupportedFormat.because(format!(
            "The cluster stores its data at format level {level}, and broker {id} supports {formats}."
        )));
    }
    let was_clean = previous.is_some_and(|previous| Some(previous.epoch) == clean_epoch);
    let kept_every_dir = previous.is_some_and(|previous| previous.dirs.iter().all(|dir| dirs.contains(dir)));
    let epoch = BrokerEpoch(image.last_broker_epoch.0 + 1);
    let defaults_before = image.registered_defaults();

    let state = BrokerState::Starting;
    let broker =
        Broker { id, epoch, incarnation, state, stopping: false, rack, listeners, dirs, formats, defaults, capacity };
    draft.emit(Record::BrokerChanged(broker.clone()));
    // The previous life may have ended too recently to have been fenced. Its leaderships end here, so that this life
    // never writes under a leader epoch whose tail the previous one may have lost.
    draft.update_replicas_on(id, |partition| {
        if election::restore(partition, id, &broker.dirs) {
            election::doubt(partition, id);
        } else if !partition.dirs.get(&id).map_or(kept_every_dir, |dir| broker.dirs.contains(dir)) {
            election::wipe(partition, id);
        } else if was_clean {
            election::leave_isr(partition, id);
        } else {
            election::doubt(partition, id);
        }
        partition.log_ends.remove(&id);
        partition.offline.retain(|&node| node != id);
        // An only replica would be elected empty, though its records may lie in the directory that did not open.
        if has_failed_dir && partition.replicas == [id] && partition.wiped.contains(&id) {
            partition.offline.push(id);
        }
        partition.dirs.extend(broker.only_dir().map(|dir| (id, dir)));
    });
    if draft.image().registered_defaults() != defaults_before {
        draft.reconsider(None);
    }
    Ok(epoch)
}

pub(super) fn fence(draft: &mut Draft, node: NodeId, epoch: BrokerEpoch) -> Outcome {
    let broker = draft.broker_in(node, epoch)?.clone();
    change_state(draft, Broker { state: BrokerState::Fenced, ..broker });
    Ok(())
}

pub(super) fn unfence(draft: &mut Draft, node: NodeId, epoch: BrokerEpoch) -> Outcome {
    let broker = draft.broker_in(node, epoch)?.clone();
    if broker.stopping {
        return Err(RefusalKind::InvalidRequest.because(format!("Broker {node} has begun to shut down.")));
    }
    change_state(draft, Broker { state: BrokerState::Active, ..broker });
    Ok(())
}

pub(super) fn begin_shutdown(draft: &mut Draft, node: NodeId, epoch: BrokerEpoch) -> Outcome {
    let broker = draft.broker_in(node, epoch)?.clone();
    let state = if broker.is_fenced() { BrokerState::Fenced } else { BrokerState::ShuttingDown };
    change_state(draft, Broker { state, stopping: true, ..broker });
    Ok(())
}

fn change_state(draft: &mut Draft, broker: Broker) {
    if draft.image().broker(broker.id) == Some(&broker) {
        return;
    }
    let (node, is_active) = (broker.id, broker.is_active());
    draft.emit(Record::BrokerChanged(broker));
    draft.update_replicas_on(node, |partition| {
        if !is_active {
            election::leave_isr(partition, node);
        }
    });
}

/// The broker stays in the replica lists until its partitions are reassigned, as in Kafka.
pub(super) fn unregister(draft: &mut Draft, node: NodeId) -> Outcome {
    if draft.image().broker(node).is_none() {
        return Err(RefusalKind::UnknownBroker.because(format!("Broker {node} is not registered.")));
    }
    let defaults_before = draft.image().registered_defaults();
    draft.emit(Record::BrokerUnregistered(node));
    // With its epoch forgotten, a clean stop could no longer be proved.
    draft.update_replicas_on(node, |partition| election::doubt(partition, node));
    if draft.image().registered_defaults() != defaults_before {
        draft.reconsider(None);
    }
    Ok(())
}
