//! Reads the protocol's primitives from bytes that nobody has vouched for.

use std::borrow::Cow;
use std::ops::Range;

use bytes::Bytes;

use crate::field::{Field, MAX_STRING};
use crate::{ApiKey, Request};

/// How many elements an array may reserve before any has decoded. Shorter arrays allocate once.
const FIRST_RESERVATION: usize = 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum DecodeError {
    #[error("the message ends in the middle of a field")]
    Truncated,
    #[error("a field that must have a value is null")]
    UnexpectedNull,
    #[error("a variable-length integer does not fit in 32 bits")]
    VarintTooLong,
    #[error("a string is longer than {MAX_STRING} bytes")]
    StringTooLong,
    #[error("the message's arrays and strings need more memory than one message may use")]
    OverBudget,
    #[error("version {version} of {api_key} is not supported")]
    UnsupportedVersion { api_key: ApiKey, version: i16 },
}

type Result<T, E = DecodeError> = std::result::Result<T, E>;

pub struct Decoder {
    bytes: Bytes,
    position: usize,
    /// The end of the input, or of the tagged field being read.
    end: usize,
    pub(crate) budget: usize,
    /// The least that an element of an array takes from the budget.
    pub(crate) element_cost: usize,
    pub(crate) version: i16,
    pub(crate) flexible: bool,
}

impl Decoder {
    /// `budget` caps the heap memory of what is decoded. Byte fields share the input and cost nothing.
    pub fn new(bytes: Bytes, budget: usize) -> Decoder {
        Decoder { position: 0, end: bytes.len(), bytes, budget, element_cost: 0, version: 0, flexible: false }
    }

    /// What has not been read.
    pub fn into_rest(mut self) -> Bytes {
        bytes::Buf::advance(&mut self.bytes, self.position);
        self.bytes
    }

    pub(crate) fn begin<R: Request>(&mut self, version: i16) -> Result<()> {
        if !R::VERSIONS.contains(&version) {
            return Err(DecodeError::UnsupportedVersion { api_key: R::KEY, version });
        }
        self.version = version;
        self.flexible = version >= R::FIRST_FLEXIBLE;
        Ok(())
    }

    fn take(&mut self, len: usize) -> Result<Range<usize>> {
        if len > self.end - self.position {
            return Err(DecodeError::Truncated);
        }
        self.position += len;
        Ok(self.position - len..self.position)
    }

    fn charge(&mut self, bytes: usize) -> Result<()> {
        self.budget = self.budget.checked_sub(bytes).ok_or(DecodeError::OverBudget)?;
        Ok(())
    }

    pub(crate) fn fixed<const N: usize>(&mut self) -> Result<[u8; N]> {
        let range = self.take(N)?;
        self.bytes[range].try_into().map_err(|_| DecodeError::Truncated)
    }

    fn varint(&mut self) -> Result<u32> {
        let mut value = 0;
        for shift in [0, 7, 14, 21, 28] {
            let [byte] = self.fixed()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return u32::try_from(value).map_err(|_| DecodeError::VarintTooLong);
            }
        }
        Err(DecodeError::VarintTooLong)
    }

    /// The length of an array or of bytes. Kafka reads every negative length as null.
    fn length(&mut self) -> Result<Option<usize>> {
        if self.flexible {
            Ok((self.varint()? as usize).checked_sub(1))
        } else {
            Ok(usize::try_from(i32::read(self)?).ok())
        }
    }

    pub(crate) fn string(&mut self) -> Result<Option<String>> {
        let len = if self.flexible { self.length()? } else { usize::try_from(i16::read(self)?).ok() };
        let Some(len) = len else { return Ok(None) };
        if len > MAX_STRING {
            return Err(DecodeError::StringTooLong);
        }
        let range = self.take(len)?;
        // Kafka replaces malformed UTF-8, so there are clients that send it, in offset metadata for one.
        let text = Cow::into_owned(String::from_utf8_lossy(&self.bytes[range]));
        self.charge(text.capacity())?;
        Ok(Some(text))
    }

    pub(crate) fn bytes(&mut self) -> Result<Option<Bytes>> {
        let Some(len) = self.length()? else { return Ok(None) };
        let range = self.take(len)?;
        Ok(Some(self.bytes.slice(range)))
    }

    pub(crate) fn array<T: Field>(&mut self) -> Result<Option<Vec<T>>> {
        let Some(count) = self.length()? else { return Ok(None) };
        if count > self.end - self.position {
            return Err(DecodeError::Truncated);
        }
        let mut elements = Vec::new();
        while elements.len() < count {
            let element = T::read(self)?;
            // The count is only a claim: capacity at most doubles, and only once the last lot has decoded.
            if elements.len() == elements.capacity() {
                let more = elements.len().max(FIRST_RESERVATION).min(count - elements.len());
                self.charge(more.saturating_mul(size_of::<T>().max(self.element_cost)))?;
                elements.reserve_exact(more);
            }
            elements.push(element);
        }
        Ok(Some(elements))
    }

    /// Offers each tagged field to `visit`, which cannot read past it. Whatever is left unread is skipped.
    pub(crate) fn tagged_fields(&mut self, visit: &mut dyn FnMut(&mut Decoder, u32) -> Result<()>) -> Result<()> {
        if !self.flexible {
            return Ok(());
        }
        let outer_end = self.end;
        for _ in 0..self.varint()? {
            let (tag, len) = (self.varint()?, self.varint()?);
            let field = self.take(len as usize)?;
            (self.position, self.end) = (field.start, field.end);
            let visited = visit(self, tag);
            (self.position, self.end) = (field.end, outer_end);
            visited?;
        }
        Ok(())
    }
}
