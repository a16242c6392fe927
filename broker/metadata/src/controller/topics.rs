//! Creating, growing and deleting topics.

use klamm_types::{NodeId, TopicId, Uuid};

use super::room::{self, Reach};
use super::{Context, Draft, cordon, placement, repeated};
use crate::topic::Nodes;
use crate::{
    CreatedTopic, DeletedTopic, Growth, Image, Layout, NewTopic, Outcome, Partition, Record, Refusal, RefusalKind,
    SharedList, Topic, TopicRef, settings,
};

/// Bounds one entry of the metadata log, and the time for which a request holds up fencing and elections.
pub const MAX_PARTITIONS_PER_REQUEST: usize = 10_000;
/// However much memory the nodes have: fencing a broker visits every partition.
pub const MAX_PARTITIONS: usize = 200_000;

/// Leaves room for a dash and a partition number in a file name of 255 bytes.
const MAX_NAME_LENGTH: usize = 249;
const MAX_FILE_NAME: usize = 255;
/// The quorum keeps its log in a folder of this name, beside the partitions.
const METADATA_TOPIC: &str = "__cluster_metadata";

pub fn check_topic_name(name: &str) -> Outcome {
    let message = if name.is_empty() {
        "A topic name cannot be empty.".to_owned()
    } else if name.len() > MAX_NAME_LENGTH {
        format!("A topic name has at most {MAX_NAME_LENGTH} characters, not {}.", name.len())
    } else if !name.chars().all(|c| c.is_ascii_alphanumeric() || "._-".contains(c)) {
        format!("Topic name '{name}' is invalid: only ASCII letters, digits, '.', '_' and '-' are allowed.")
    } else if name == "." || name == ".." {
        format!("A topic cannot be named '{name}'.")
    } else {
        return Ok(());
    };
    Err(RefusalKind::InvalidTopicName.because(message))
}

pub(super) fn create(
    draft: &mut Draft,
    topics: Vec<NewTopic>,
    context: &mut Context,
) -> Outcome<Vec<Outcome<CreatedTopic>>> {
    check_request_size(topics.iter().map(|topic| match &topic.layout {
        Layout::Placed { partitions, .. } => usize::try_from(*partitions).unwrap_or(0),
        Layout::Manual(assignments) => assignments.len(),
    }))?;
    let repeated = repeated(topics.iter().map(|topic| topic.name.clone()));
    let create = |topic: NewTopic| {
        if repeated.contains(&topic.name) { Err(named_twice(&topic.name)) } else { create_one(draft, topic, context) }
    };
    Ok(topics.into_iter().map(create).collect())
}

fn create_one(draft: &mut Draft, topic: NewTopic, context: &mut Context) -> Outcome<CreatedTopic> {
    let NewTopic { name, layout, configs } = topic;
    let image = draft.image();
    check_topic_name(&name)?;
    if name == METADATA_TOPIC {
        return Err(RefusalKind::InvalidRequest.because(format!("Topic name '{name}' is reserved.")));
    }
    match image.topic_resembling(&name) {
        Some(other) if other.name == name => {
            return Err(RefusalKind::TopicExists.because(format!("Topic '{name}' already exists.")));
        }
        Some(other) => {
            return Err(RefusalKind::InvalidTopicName.because(format!(
                "Topic '{name}' collides with the existing topic '{}': '.' and '_' are the same in metric names.",
                other.name
            )));
        }
        None => settings::check_topic_configs(&configs)?,
    }
    let assignments = match layout {
        Layout::Placed { replication_factor, .. } if replication_factor < 1 => {
            let message = format!("The replication factor must be at least 1, not {replication_factor}.");
            return Err(RefusalKind::InvalidReplicationFactor.because(message));
        }
        Layout::Placed { partitions, replication_factor } if partitions > 0 => {
            let replicas = cordon::attainable_replicas(image, &name, replication_factor as usize);
            placement::place(image, &SharedList::default(), partitions as usize, replicas)?
        }
        Layout::Manual(assignments) if !assignments.is_empty() => {
            check_assignments(image, &assignments, assignments[0].len())?;
            assignments
        }
        _ => return Err(RefusalKind::InvalidPartitions.because("The number of partitions must be at least 1.")),
    };
    let is_exempt = room::is_exempt(&name, assignments.len());
    if !is_exempt {
        check_room(image, &assignments)?;
    }
    let partitions = SharedList::from_iter(new_partitions(image, assignments));
    let id = unused_id(image, context);
    let replication_factor = partitions[0].replicas.len() as i16;
    let created = CreatedTopic { id, partitions: partitions.len() as i32, replication_factor };
    let record = Record::TopicCreated(Topic { name, id, configs, partitions });
    if is_exempt {
        draft.emit(record);
    } else {
        draft.emit_within(Reach::Additions, record)?;
    }
    Ok(created)
}

fn unused_id(image: &Image, context: &mut Context) -> TopicId {
    let mut bits = (context.random)();
    while image.topic_by_id(TopicId(Uuid::from_random(bits))).is_some() {
        bits = bits.wrapping_add(1);
    }
    TopicId(Uuid::from_random(bits))
}

pub(super) fn grow(draft: &mut Draft, topics: Vec<Growth>) -> Outcome<Vec<Outcome>> {
    check_request_size(topics.iter().filter_map(|growth| {
        usize::try_from(growth.count).ok()?.checked_sub(draft.image().topic(&growth.topic)?.partitions.len())
    }))?;
    let repeated = repeated(topics.iter().map(|growth| growth.topic.clone()));
    let grow = |growth: Growth| {
        if repeated.contains(&growth.topic) { Err(named_twice(&growth.topic)) } else { grow_one(draft, growth) }
    };
    Ok(topics.into_iter().map(grow).collect())
}

fn grow_one(draft: &mut Draft, growth: Growth) -> Outcome {
    let (image, topic) = (draft.image(), draft.topic_named(&growth.topic)?);
    let (name, existing) = (&topic.name, topic.partitions.len());
    let added = usize::try_from(growth.count).unwrap_or(0).saturating_sub(existing);
    if added == 0 {
        return Err(RefusalKind::InvalidPartitions.because(format!(
            "Topic '{name}' already has {existing} partition(s), so {} would not be an increase.",
            growth.count
        )));
    }
    if topic.is_internal() {
        return Err(RefusalKind::InvalidPartitions.because(format!(
            "Topic '{name}' cannot grow: its partition count decides where each group's or transaction's state is."
        )));
    }
    // The longest names have room for five digits, which is all that a new topic can need.
    if format!("{name}-{}", existing + added - 1).len() > MAX_FILE_NAME {
        return Err(RefusalKind::InvalidPartitions.because(format!(
            "Topic '{name}' has too long a name for {} partitions: a directory's has at most {MAX_FILE_NAME} bytes.",
            growth.count
        )));
    }
    let replicas = topic.partitions[0].replication_factor();
    let assignments = match growth.assignments {
        None => placement::place(image, &topic.partitions, added, replicas)?,
        Some(given) if given.len() == added => check_assignments(image, &given, replicas).map(|()| given)?,
        Some(given) => {
            let message =
                format!("{added} partition(s) would be added, but {} replica list(s) were given.", given.len());
            return Err(RefusalKind::InvalidAssignment.because(message));
        }
    };
    check_room(image, &assignments)?;
    let record = Record::PartitionsAdded { topic: topic.id, partitions: new_partitions(image, assignments) };
    draft.emit_within(Reach::Additions, record)
}

pub(super) fn delete(draft: &mut Draft, topics: &[TopicRef]) -> Vec<Outcome<DeletedTopic>> {
    let find = |topic: &TopicRef| {
        let topic = match topic {
            TopicRef::Name(name) => draft.topic_named(name)?,
            TopicRef::Id(id) => (draft.image().topic_by_id(*id))
                .ok_or_else(|| RefusalKind::UnknownTopicId.because(format!("No topic has the id {id}.")))?,
        };
        Ok(DeletedTopic { id: topic.id, name: topic.name.clone() })
    };
    let found: Vec<Outcome<DeletedTopic>> = topics.iter().map(find).collect();
    let repeated = repeated(found.iter().flatten().map(|topic| topic.id));
    let mut delete = |topic: DeletedTopic| {
        if repeated.contains(&topic.id) {
            return Err(named_twice(&topic.name));
        }
        draft.emit(Record::TopicDeleted(topic.id));
        Ok(topic)
    };
    found.into_iter().map(|topic| delete(topic?)).collect()
}

fn named_twice(topic: &str) -> Refusal {
    RefusalKind::InvalidRequest.because(format!("The request names topic '{topic}' more than once."))
}

fn check_request_size(counts: impl Iterator<Item = usize>) -> Outcome {
    let total = counts.fold(0, usize::saturating_add);
    if total > MAX_PARTITIONS_PER_REQUEST {
        let message = format!("One request may add at most {MAX_PARTITIONS_PER_REQUEST} partitions, not {total}.");
        return Err(RefusalKind::OverLimit.because(message));
    }
    Ok(())
}

fn check_assignments(image: &Image, assignments: &[Vec<NodeId>], size: usize) -> Outcome {
    for replicas in assignments {
        placement::check_replicas(image, replicas)?;
        cordon::check_open(image, replicas)?;
        let problem = if replicas.len() != size {
            format!("is not as long as the topic's others, which have {size}")
        } else if !replicas.iter().any(|&node| image.is_active(node)) {
            "holds only brokers that are fenced or shutting down".to_owned()
        } else {
            continue;
        };
        return Err(RefusalKind::InvalidAssignment.because(format!("The replica list {} {problem}.", Nodes(replicas))));
    }
    Ok(())
}

fn check_room(image: &Image, assignments: &[Vec<NodeId>]) -> Outcome {
    let total = image.partition_count() + assignments.len();
    if total > MAX_PARTITIONS {
        let message = format!("A cluster holds at most {MAX_PARTITIONS} partitions, and this would make {total}.");
        return Err(RefusalKind::OverLimit.because(message));
    }
    room::check_replicas(image, assignments.iter().flatten())
}

fn new_partitions(image: &Image, assignments: Vec<Vec<NodeId>>) -> Vec<Partition> {
    let partition = |replicas: Vec<NodeId>| {
        let isr: Vec<_> = replicas.iter().copied().filter(|&node| image.is_active(node)).collect();
        let dirs = replicas.iter().filter_map(|&node| Some((node, image.broker(node)?.only_dir()?))).collect();
        Partition { leader: isr.first().copied(), replicas, isr, dirs, ..Partition::default() }
    };
    assignments.into_iter().map(partition).collect()
}
