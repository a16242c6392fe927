//! The partitions that one consumer fetches, and which of them are worth a look.

use std::collections::BTreeMap;
use std::sync::Arc;

use klamm_types::{Offset, Uuid};
use klamm_wire::messages::fetch::{FetchPartition, FetchTopic, ForgottenTopic};

use crate::partitions::Bell;
use crate::queue::Queue;

/// What one partition costs a session: its entry, its bell and its places in the maps.
const BYTES_PER_PARTITION: usize = 256;

/// As the request named it: one of the two is empty.
#[derive(Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TopicKey {
    pub id: Uuid,
    pub name: String,
}

pub struct Interest {
    pub topic: Arc<TopicKey>,
    pub asked: FetchPartition,
    /// The log's start and the high watermark, as the client last heard them.
    pub told: Option<(Offset, Offset)>,
    turn: u64,
    bell: Option<Arc<Bell>>,
}

/// Names an interest. Partitions are served in the order of their places.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Place {
    turn: u64,
    slot: usize,
}

#[derive(Default)]
pub struct Interests {
    slots: Vec<Option<Interest>>,
    free_slots: Vec<usize>,
    slot_of: BTreeMap<Arc<TopicKey>, BTreeMap<i32, usize>>,
    /// Counted for each partition, since a response repeats a name wherever two topics' partitions alternate.
    name_bytes: usize,
    turns: u64,
    /// The slots that need a look. Any other has nothing to tell until its bell rings.
    due: Vec<usize>,
    rung: Arc<Queue<usize>>,
}

impl Interests {
    /// Adds partitions, or moves their offsets.
    pub fn update(&mut self, topics: Vec<FetchTopic>) {
        for FetchTopic { topic, topic_id, partitions } in topics.into_iter().filter(|it| !it.partitions.is_empty()) {
            let entry = self.slot_of.entry(Arc::new(TopicKey { id: topic_id, name: topic }));
            let topic = entry.key().clone();
            let slots = entry.or_default();
            for asked in partitions {
                let slot = *slots.entry(asked.partition).or_insert_with(|| {
                    self.free_slots.pop().unwrap_or_else(|| {
                        self.slots.push(None);
                        self.slots.len() - 1
                    })
                });
                self.turns += 1;
                match &mut self.slots[slot] {
                    Some(known) => known.asked = asked,
                    new => {
                        self.name_bytes += topic.name.len();
                        *new = Some(Interest { topic: topic.clone(), asked, told: None, turn: self.turns, bell: None });
                    }
                }
                self.due.push(slot);
            }
        }
    }

    pub fn forget(&mut self, topics: Vec<ForgottenTopic>) {
        for ForgottenTopic { topic, topic_id, partitions } in topics {
            let key = TopicKey { id: topic_id, name: topic };
            let Some(slots) = self.slot_of.get_mut(&key) else { continue };
            for slot in partitions.iter().filter_map(|index| slots.remove(index)) {
                self.slots[slot] = None;
                self.free_slots.push(slot);
                self.name_bytes -= key.name.len();
            }
            if slots.is_empty() {
                self.slot_of.remove(&key);
            }
        }
    }

    pub fn is_empty(&self) -> bool {
        self.slot_of.is_empty()
    }

    /// Roughly the memory that this takes.
    pub fn size(&self) -> usize {
        self.slots.len() * BYTES_PER_PARTITION + self.name_bytes
    }

    /// The partitions to look at, in order. Each stays quiet from now on, unless it rings or is kept due.
    pub fn take_due(&mut self) -> Vec<Place> {
        let slots = self.due.drain(..).chain(self.rung.drain());
        let place = |slot: usize| Some(Place { turn: self.slots[slot].as_ref()?.turn, slot });
        let mut places: Vec<_> = slots.filter_map(place).collect();
        places.sort_unstable();
        places.dedup();
        places
    }

    pub fn keep_due(&mut self, place: Place) {
        self.due.push(place.slot);
    }

    /// Waits until a bell rings. Safe to cancel.
    pub async fn wait(&mut self) {
        let rung = self.rung.take().await;
        self.due.extend(rung);
    }

    pub fn get(&mut self, place: Place) -> &mut Interest {
        self.slots[place.slot].as_mut().expect("nothing is forgotten while a request is served")
    }

    pub fn bell(&mut self, place: Place) -> Arc<Bell> {
        let Interests { slots, rung, .. } = self;
        let interest = slots[place.slot].as_mut().expect("nothing is forgotten while a request is served");
        interest.bell.get_or_insert_with(|| Bell::new(rung.clone(), place.slot)).clone()
    }

    /// Gives the others their turn, or a busy partition could fill every response.
    pub fn send_to_back(&mut self, place: Place) {
        self.turns += 1;
        self.get(place).turn = self.turns;
    }
}
