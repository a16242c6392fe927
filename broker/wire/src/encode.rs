//! Writes the protocol's primitives.

use crate::Request;
use crate::field::{Field, MAX_STRING};

#[derive(Default)]
pub struct Encoder {
    pub(crate) bytes: Vec<u8>,
    /// Where in `bytes` each `Records::External` belongs, and their total length.
    pub(crate) splices: Vec<usize>,
    pub(crate) external_len: usize,
    pub(crate) version: i16,
    pub(crate) flexible: bool,
}

impl Encoder {
    pub fn with_capacity(capacity: usize) -> Encoder {
        Encoder { bytes: Vec::with_capacity(capacity), ..Encoder::default() }
    }

    /// What has been written, without the contents of any `Records::External`.
    pub fn into_bytes(self) -> bytes::Bytes {
        self.bytes.into()
    }

    pub(crate) fn begin<R: Request>(&mut self, version: i16) {
        self.version = version;
        self.flexible = version >= R::FIRST_FLEXIBLE;
    }

    pub(crate) fn put(&mut self, bytes: &[u8]) {
        self.bytes.extend_from_slice(bytes);
    }

    fn varint(&mut self, mut value: usize) {
        while value >= 0x80 {
            self.bytes.push(value as u8 | 0x80);
            value >>= 7;
        }
        self.bytes.push(value as u8);
    }

    /// The length of an array or of bytes.
    pub(crate) fn length(&mut self, len: Option<usize>) {
        if self.flexible {
            self.varint(len.map_or(0, |len| len.saturating_add(1)));
        } else {
            len.map_or(-1, saturate).write(self);
        }
    }

    /// A string that no client could read is cut short. Error messages quote input, so they can be of any length.
    pub(crate) fn string(&mut self, text: Option<&str>) {
        let text = text.map(|text| &text.as_bytes()[..text.floor_char_boundary(MAX_STRING)]);
        if self.flexible {
            self.length(text.map(<[u8]>::len));
        } else {
            text.map_or(-1, |text| text.len() as i16).write(self);
        }
        self.put(text.unwrap_or_default());
    }

    pub(crate) fn external(&mut self, len: usize) {
        self.length(Some(len));
        self.splices.push(self.bytes.len());
        self.external_len = self.external_len.saturating_add(len);
    }

    pub(crate) fn tag_count(&mut self, count: usize) {
        if self.flexible {
            self.varint(count);
        }
    }

    pub(crate) fn tagged_field(&mut self, tag: usize, value: &impl Field) {
        self.varint(tag);
        let start = self.bytes.len();
        value.write(self);
        // The size goes first but is known last, so it is appended and rotated into place.
        let len = self.bytes.len() - start;
        self.varint(len);
        self.bytes[start..].rotate_left(len);
    }
}

pub(crate) fn saturate(len: usize) -> i32 {
    i32::try_from(len).unwrap_or(i32::MAX)
}
