//! Records, snapshots, requests and responses as bytes: a message of the format level and the content.

mod access;
mod field;
mod schema;

use std::collections::BTreeMap;
use std::sync::Arc;

use field::{Field, Raw, Value, write_list, write_message};

use crate::{FormatLevels, Image, Record, Request, Response, Topic};

/// The newest level of stored formats that this program reads and writes.
pub const FORMAT_LEVEL: u32 = 1;

/// Requests and responses are not stored, and must pass between any two versions that may run side by side.
const CALL_LEVEL: u32 = 1;

const LEVEL: u32 = 1;
const CONTENT: u32 = 2;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum FormatError {
    #[error(
        "the metadata has format level {level}, and this version of Klamm reads up to level {max}; run a newer version"
    )]
    UnknownLevel { level: u32, max: u32 },
    #[error("the metadata holds kind {number} of {of}, which this version of Klamm does not know")]
    UnknownVariant { of: &'static str, number: u32 },
    #[error("the metadata is malformed: it holds {0}")]
    Malformed(&'static str),
}

/// `level` is the finalized one and not this program's newest, or an upgrade could never be rolled back.
fn seal(level: u32, content: impl FnOnce(&mut Vec<u8>)) -> Vec<u8> {
    let mut out = Vec::new();
    level.max(1).write(LEVEL, &mut out);
    content(&mut out);
    out
}

fn open<T: Value>(bytes: &[u8], max: u32) -> Result<T, FormatError> {
    let fields = Raw::Bytes(bytes).fields()?;
    match fields.get(LEVEL)? {
        level if level == 0 || level > max => Err(FormatError::UnknownLevel { level, max }),
        _ => fields.get::<Option<T>>(CONTENT)?.ok_or(FormatError::Malformed("no content")),
    }
}

impl Record {
    /// One entry of the metadata log.
    pub fn encode_batch(records: &[Record], level: u32) -> Vec<u8> {
        seal(level, |out| write_list(CONTENT, records, out))
    }

    pub fn decode_batch(bytes: &[u8], supported: FormatLevels) -> Result<Vec<Record>, FormatError> {
        open(bytes, supported.max)
    }
}

impl Image {
    pub fn encode(&self) -> Vec<u8> {
        seal(self.format_level, |out| self.write(CONTENT, out))
    }

    pub fn decode(bytes: &[u8], supported: FormatLevels) -> Result<Image, FormatError> {
        open(bytes, supported.max)
    }
}

macro_rules! sealed {
    ($($name:ident),*) => {$(
        impl $name {
            pub fn encode(&self) -> Vec<u8> {
                seal(CALL_LEVEL, |out| self.write(CONTENT, out))
            }

            pub fn decode(bytes: &[u8]) -> Result<$name, FormatError> {
                open(bytes, CALL_LEVEL)
            }
        }
    )*};
}

sealed!(Request, Response);

/// A snapshot leaves out the indexes, which adding the topics rebuilds.
impl Value for Image {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_message(tag, out, |out| {
            self.cluster_id.put(1, out);
            self.format_level.put(2, out);
            self.last_broker_epoch.put(3, out);
            self.next_producer_id.put(4, out);
            self.brokers.put(5, out);
            self.cluster_configs.put(6, out);
            self.broker_configs.put(7, out);
            if self.group_configs.len() > 0 {
                BTreeMap::from_iter(self.group_configs.iter().cloned()).put(9, out);
            }
            write_list(8, self.topics().map(|topic| &**topic), out);
            if *self.access != Default::default() {
                self.access.put(20, out);
            }
        });
    }

    fn read(raw: Raw) -> Result<Image, FormatError> {
        let fields = raw.fields()?;
        let mut image = Image::default();
        image.cluster_id = fields.get(1)?;
        image.format_level = fields.get(2)?;
        image.last_broker_epoch = fields.get(3)?;
        image.next_producer_id = fields.get(4)?;
        image.brokers = Arc::new(fields.get(5)?);
        image.cluster_configs = Arc::new(fields.get(6)?);
        image.broker_configs = Arc::new(fields.get(7)?);
        fields.get::<BTreeMap<_, _>>(9)?.into_iter().for_each(|(id, configs)| image.group_configs.insert(id, configs));
        image.access = Arc::new(fields.get(20)?);
        fields.get::<Vec<Topic>>(8)?.into_iter().for_each(|topic| image.add_topic(Arc::new(topic)));
        image.weigh_anew();
        Ok(image)
    }
}
