//! The Rust type of each schema type, and its encoding. The generated modules import everything here.

pub(crate) use bytes::Bytes;
pub(crate) use klamm_types::Uuid;

pub(crate) use crate::{DecodeError, Decoder, Encoder, ErrorCode};

/// Kafka holds compact strings to this too.
pub(crate) const MAX_STRING: usize = i16::MAX as usize;

pub(crate) trait Field: Sized {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError>;
    fn write(&self, w: &mut Encoder);
}

/// A generated struct. Where one is nullable, a marker byte comes first.
pub(crate) trait Struct: Field {
    fn throttle_field(&mut self) -> Option<&mut i32> {
        None
    }
}

/// The record batches of one partition.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Records {
    /// Never answer with this: librdkafka rejects the whole response.
    Null,
    Bytes(Bytes),
    /// This many bytes, which the sender splices into a response from elsewhere. See [`crate::Frame`].
    External(usize),
}

impl Default for Records {
    fn default() -> Records {
        Records::Bytes(Bytes::new())
    }
}

impl Field for Records {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        Ok(r.bytes()?.map_or(Records::Null, Records::Bytes))
    }

    fn write(&self, w: &mut Encoder) {
        match self {
            Records::Null => w.length(None),
            Records::Bytes(bytes) => bytes.write(w),
            Records::External(len) => w.external(*len),
        }
    }
}

macro_rules! fixed_width {
    ($($ty:ty: $from_bytes:expr, $to_bytes:expr;)*) => {$(
        impl Field for $ty {
            fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
                r.fixed().map($from_bytes)
            }

            fn write(&self, w: &mut Encoder) {
                w.put(&($to_bytes)(*self));
            }
        }
    )*};
}

fixed_width! {
    bool: |[byte]: [u8; 1]| byte != 0, |value| [u8::from(value)];
    i8: i8::from_be_bytes, i8::to_be_bytes;
    i16: i16::from_be_bytes, i16::to_be_bytes;
    u16: u16::from_be_bytes, u16::to_be_bytes;
    i32: i32::from_be_bytes, i32::to_be_bytes;
    i64: i64::from_be_bytes, i64::to_be_bytes;
    f64: f64::from_be_bytes, f64::to_be_bytes;
    Uuid: Uuid::from_bytes, Uuid::to_bytes;
    ErrorCode: |bytes| ErrorCode(i16::from_be_bytes(bytes)), |code: ErrorCode| code.0.to_be_bytes();
}

impl Field for String {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        r.string()?.ok_or(DecodeError::UnexpectedNull)
    }

    fn write(&self, w: &mut Encoder) {
        w.string(Some(self));
    }
}

impl Field for Option<String> {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        r.string()
    }

    fn write(&self, w: &mut Encoder) {
        w.string(self.as_deref());
    }
}

impl Field for Bytes {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        r.bytes()?.ok_or(DecodeError::UnexpectedNull)
    }

    fn write(&self, w: &mut Encoder) {
        w.length(Some(self.len()));
        w.put(self);
    }
}

impl<T: Field> Field for Vec<T> {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        r.array()?.ok_or(DecodeError::UnexpectedNull)
    }

    fn write(&self, w: &mut Encoder) {
        w.length(Some(self.len()));
        for element in self {
            element.write(w);
        }
    }
}

impl<T: Field> Field for Option<Vec<T>> {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        r.array()
    }

    fn write(&self, w: &mut Encoder) {
        match self {
            Some(elements) => elements.write(w),
            None => w.length(None),
        }
    }
}

impl<T: Struct> Field for Option<T> {
    fn read(r: &mut Decoder) -> Result<Self, DecodeError> {
        if i8::read(r)? < 0 { Ok(None) } else { T::read(r).map(Some) }
    }

    fn write(&self, w: &mut Encoder) {
        match self {
            Some(value) => {
                1_i8.write(w);
                value.write(w);
            }
            None => (-1_i8).write(w),
        }
    }
}

/// For a version from before the field became nullable.
pub(crate) fn write_or_empty<T: Field + Default>(value: &Option<T>, w: &mut Encoder) {
    value.as_ref().unwrap_or(&T::default()).write(w);
}
