//! Protocol Buffers for this crate's own types.
//!
//! prost's derive needs a twin of every type, with bare integers for newtypes and an `Option` around every enum. Here
//! the types themselves get field numbers, and prost does the keys and varints. A reader skips a field that it does
//! not know and takes a missing one as zero or empty, but refuses a variant that it does not know.

use std::collections::BTreeMap;

use klamm_types::{BrokerEpoch, DirId, LeaderEpoch, NodeId, Offset, PartitionEpoch, TopicId, Uuid};
use prost::encoding::{WireType, decode_key, decode_varint, encode_key, encode_varint};

use super::FormatError;
use crate::SharedList;

#[derive(Clone, Copy)]
pub enum Raw<'a> {
    Absent,
    Number(u64),
    Bytes(&'a [u8]),
}

/// One message, split into its fields.
pub struct Fields<'a>(Vec<(u32, Raw<'a>)>);

impl<'a> Raw<'a> {
    fn number(self) -> Result<u64, FormatError> {
        match self {
            Raw::Absent => Ok(0),
            Raw::Number(number) => Ok(number),
            Raw::Bytes(_) => Err(FormatError::Malformed("bytes where a number belongs")),
        }
    }

    pub fn bytes(self) -> Result<&'a [u8], FormatError> {
        match self {
            Raw::Absent => Ok(&[]),
            Raw::Bytes(bytes) => Ok(bytes),
            Raw::Number(_) => Err(FormatError::Malformed("a number where bytes belong")),
        }
    }

    pub fn fields(self) -> Result<Fields<'a>, FormatError> {
        let bad = |_| FormatError::Malformed("a bad key or varint");
        let (mut rest, mut fields) = (self.bytes()?, Vec::new());
        while !rest.is_empty() {
            let (tag, wire_type) = decode_key(&mut rest).map_err(bad)?;
            let length = match wire_type {
                WireType::Varint => {
                    fields.push((tag, Raw::Number(decode_varint(&mut rest).map_err(bad)?)));
                    continue;
                }
                WireType::LengthDelimited => decode_varint(&mut rest).map_err(bad)?,
                WireType::ThirtyTwoBit => 4,
                WireType::SixtyFourBit => 8,
                WireType::StartGroup | WireType::EndGroup => return Err(FormatError::Malformed("a group")),
            };
            let bytes = usize::try_from(length).ok().and_then(|length| rest.split_off(..length));
            fields.push((tag, Raw::Bytes(bytes.ok_or(FormatError::Malformed("a field that is cut short"))?)));
        }
        Ok(Fields(fields))
    }
}

impl<'a> Fields<'a> {
    pub fn get<T: Field>(&self, tag: u32) -> Result<T, FormatError> {
        T::gather(self.0.iter().filter(|(other, _)| *other == tag).map(|(_, raw)| *raw))
    }

    /// The one field of a message that stands for an enum.
    pub fn variant(&self) -> Result<(u32, Raw<'a>), FormatError> {
        self.0.last().copied().ok_or(FormatError::Malformed("an enum without a variant"))
    }
}

/// What one occurrence of a field holds.
pub trait Value: Sized {
    fn write(&self, tag: u32, out: &mut Vec<u8>);
    fn read(raw: Raw) -> Result<Self, FormatError>;
}

/// A value, or any number of them.
pub trait Field: Sized {
    fn put(&self, tag: u32, out: &mut Vec<u8>);
    fn gather<'a>(raws: impl Iterator<Item = Raw<'a>>) -> Result<Self, FormatError>;
}

pub fn write_bytes(tag: u32, bytes: &[u8], out: &mut Vec<u8>) {
    encode_key(tag, WireType::LengthDelimited, out);
    encode_varint(bytes.len() as u64, out);
    out.extend_from_slice(bytes);
}

pub fn write_message(tag: u32, out: &mut Vec<u8>, fields: impl FnOnce(&mut Vec<u8>)) {
    let mut body = Vec::new();
    fields(&mut body);
    write_bytes(tag, &body, out);
}

impl<T: Value> Field for T {
    fn put(&self, tag: u32, out: &mut Vec<u8>) {
        self.write(tag, out);
    }

    fn gather<'a>(raws: impl Iterator<Item = Raw<'a>>) -> Result<T, FormatError> {
        T::read(raws.last().unwrap_or(Raw::Absent))
    }
}

impl<T: Value> Field for Option<T> {
    fn put(&self, tag: u32, out: &mut Vec<u8>) {
        self.iter().for_each(|value| value.write(tag, out));
    }

    fn gather<'a>(raws: impl Iterator<Item = Raw<'a>>) -> Result<Self, FormatError> {
        raws.last().map(T::read).transpose()
    }
}

/// A list is a message with one repeated field, so that lists nest and an empty one differs from none.
impl<T: Value> Value for Vec<T> {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_list(tag, self, out);
    }

    fn read(raw: Raw) -> Result<Self, FormatError> {
        raw.fields()?.0.into_iter().map(|(_, item)| T::read(item)).collect()
    }
}

impl<T: Value + Clone> Value for SharedList<T> {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_list(tag, self, out);
    }

    fn read(raw: Raw) -> Result<Self, FormatError> {
        Vec::read(raw).map(SharedList::from_iter)
    }
}

pub fn write_list<'a, T: Value + 'a>(tag: u32, items: impl IntoIterator<Item = &'a T>, out: &mut Vec<u8>) {
    write_message(tag, out, |out| items.into_iter().for_each(|item| item.write(1, out)));
}

impl<K: Value + Ord, V: Value> Value for BTreeMap<K, V> {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_message(tag, out, |out| {
            for (key, value) in self {
                write_message(1, out, |out| {
                    key.write(1, out);
                    value.write(2, out);
                });
            }
        });
    }

    fn read(raw: Raw) -> Result<Self, FormatError> {
        let entry = |(_, entry): (u32, Raw)| entry.fields().and_then(|entry| Ok((entry.get(1)?, entry.get(2)?)));
        raw.fields()?.0.into_iter().map(entry).collect()
    }
}

impl<T: Value, E: Value> Value for Result<T, E> {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_message(tag, out, |out| match self {
            Ok(value) => value.write(1, out),
            Err(error) => error.write(2, out),
        });
    }

    fn read(raw: Raw) -> Result<Self, FormatError> {
        match raw.fields()?.variant()? {
            (1, value) => T::read(value).map(Ok),
            (_, error) => E::read(error).map(Err),
        }
    }
}

impl Value for () {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_bytes(tag, &[], out);
    }

    fn read(_: Raw) -> Result<(), FormatError> {
        Ok(())
    }
}

impl Value for bool {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        u32::from(*self).write(tag, out);
    }

    fn read(raw: Raw) -> Result<bool, FormatError> {
        Ok(raw.number()? != 0)
    }
}

impl Value for String {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_bytes(tag, self.as_bytes(), out);
    }

    fn read(raw: Raw) -> Result<String, FormatError> {
        String::from_utf8(raw.bytes()?.to_vec()).map_err(|_| FormatError::Malformed("text that is not UTF-8"))
    }
}

impl Value for Uuid {
    fn write(&self, tag: u32, out: &mut Vec<u8>) {
        write_bytes(tag, &self.to_bytes(), out);
    }

    fn read(raw: Raw) -> Result<Uuid, FormatError> {
        Uuid::from_slice(raw.bytes()?).ok_or(FormatError::Malformed("an id that is not 16 bytes"))
    }
}

macro_rules! integers {
    ($($name:ty),*) => {$(
        impl Value for $name {
            fn write(&self, tag: u32, out: &mut Vec<u8>) {
                encode_key(tag, WireType::Varint, out);
                encode_varint(i64::from(*self) as u64, out);
            }

            fn read(raw: Raw) -> Result<Self, FormatError> {
                Self::try_from(raw.number()? as i64).map_err(|_| FormatError::Malformed("a number out of range"))
            }
        }
    )*};
}

macro_rules! newtypes {
    ($($name:ident),*) => {$(
        impl Value for $name {
            fn write(&self, tag: u32, out: &mut Vec<u8>) {
                self.0.write(tag, out);
            }

            fn read(raw: Raw) -> Result<Self, FormatError> {
                Value::read(raw).map($name)
            }
        }
    )*};
}

integers!(i16, i32, i64, u16, u32);
newtypes!(BrokerEpoch, DirId, LeaderEpoch, NodeId, Offset, PartitionEpoch, TopicId);

/// Numbers a struct's fields.
macro_rules! message {
    ($name:ident { $($tag:literal: $field:ident),* $(,)? }) => {
        impl Value for $name {
            fn write(&self, tag: u32, out: &mut Vec<u8>) {
                write_message(tag, out, |out| { $(self.$field.put($tag, out);)* });
            }

            fn read(raw: Raw) -> Result<Self, FormatError> {
                let fields = raw.fields()?;
                Ok($name { $($field: fields.get($tag)?),* })
            }
        }
    };
}

/// Numbers an enum's variants, and their fields.
macro_rules! choice {
    ($name:ident {
        $($number:literal: $variant:ident $(($only:ident))? $({ $($tag:literal: $field:ident),* })?),* $(,)?
    }) => {
        impl Value for $name {
            fn write(&self, tag: u32, out: &mut Vec<u8>) {
                write_message(tag, out, |out| match self {
                    $($name::$variant $(($only))? $({ $($field),* })? => write_message($number, out, |_out| {
                        $($only.put(1, _out);)?
                        $($($field.put($tag, _out);)*)?
                    }),)*
                });
            }

            fn read(raw: Raw) -> Result<Self, FormatError> {
                let (number, body) = raw.fields()?.variant()?;
                let _fields = body.fields()?;
                match number {
                    $($number => {
                        $(let $only = _fields.get(1)?;)?
                        Ok($name::$variant $(($only))? $({ $($field: _fields.get($tag)?),* })?)
                    })*
                    _ => Err(FormatError::UnknownVariant { of: stringify!($name), number }),
                }
            }
        }
    };
}

pub(super) use {choice, message, newtypes};
