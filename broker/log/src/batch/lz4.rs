//! Reads an LZ4 frame straight into a buffer that is used again and again.
//!
//! A streaming decoder clears room for the largest block that the frame allows, which is 4 MiB in franz-go's. It also
//! forgives linked blocks and a missing end mark, on which a Java consumer would be stuck for good.

use lz4_flex::block::{DecompressError, decompress_into};
use twox_hash::XxHash32;

use super::codec::UNDECODABLE;
use crate::Rejected;

const NOT_PORTABLE: Rejected = Rejected::Invalid("its records are not one whole LZ4 frame of independent blocks");
const MAGIC: [u8; 4] = [0x04, 0x22, 0x4d, 0x18];
const VERSION_1_INDEPENDENT: u8 = 0b0110_0000;
const HAS_BLOCK_CHECKSUMS: u8 = 1 << 4;
const HAS_CONTENT_SIZE: u8 = 1 << 3;
const HAS_CONTENT_CHECKSUM: u8 = 1 << 2;
const IS_STORED: u32 = 1 << 31;

struct Frame<'a> {
    rest: &'a [u8],
    flags: u8,
    largest_block: usize,
    content_size: Option<u64>,
}

impl<'a> Frame<'a> {
    fn open(bytes: &'a [u8]) -> Option<Frame<'a>> {
        let descriptor = bytes.strip_prefix(&MAGIC)?;
        let (&[flags, block_code], mut rest) = descriptor.split_first_chunk()?;
        let options = HAS_BLOCK_CHECKSUMS | HAS_CONTENT_SIZE | HAS_CONTENT_CHECKSUM;
        let is_known = flags & !options == VERSION_1_INDEPENDENT && block_code & 0b1100_1111 == 0b0100_0000;
        let mut content_size = None;
        if flags & HAS_CONTENT_SIZE != 0 {
            content_size = Some(u64::from_le_bytes(*rest.split_off(..8)?.first_chunk()?));
        }
        let checksum = (XxHash32::oneshot(0, &descriptor[..descriptor.len() - rest.len()]) >> 8) as u8;
        let is_whole = *rest.split_off_first()? == checksum;
        (is_known && is_whole).then(|| Frame {
            rest,
            flags,
            largest_block: 256 << (2 * (block_code >> 4)),
            content_size,
        })
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8], Rejected> {
        self.rest.split_off(..len).ok_or(NOT_PORTABLE)
    }

    fn number(&mut self) -> Result<u32, Rejected> {
        Ok(u32::from_le_bytes(self.take(4)?.try_into().expect("four bytes were taken")))
    }

    fn verify(&mut self, flag: u8, bytes: &[u8]) -> Result<(), Rejected> {
        if self.flags & flag != 0 && self.number()? != XxHash32::oneshot(0, bytes) { Err(UNDECODABLE) } else { Ok(()) }
    }
}

/// `scratch` keeps its length, so that it need not be cleared again for the next frame.
pub fn decompress<'a>(frame: &[u8], max: usize, scratch: &'a mut Vec<u8>) -> Result<&'a [u8], Rejected> {
    let (mut frame, mut filled) = (Frame::open(frame).ok_or(NOT_PORTABLE)?, 0);
    while let mark @ 1.. = frame.number()? {
        let block = frame.take((mark & !IS_STORED) as usize)?;
        frame.verify(HAS_BLOCK_CHECKSUMS, block)?;
        // Java takes an empty block for the end mark.
        if block.is_empty() || block.len() > frame.largest_block {
            return Err(UNDECODABLE);
        }
        scratch.resize(scratch.len().max(filled + block.len()), 0);
        if mark & IS_STORED == 0 {
            filled += expand(block, scratch, filled, frame.largest_block)?;
        } else {
            scratch[filled..][..block.len()].copy_from_slice(block);
            filled += block.len();
        }
        if filled > max {
            return Err(Rejected::ExpandsTooFar { max });
        }
    }
    frame.verify(HAS_CONTENT_CHECKSUM, &scratch[..filled])?;
    if !frame.rest.is_empty() {
        return Err(NOT_PORTABLE);
    }
    if frame.content_size.is_some_and(|size| size != filled as u64) { Err(UNDECODABLE) } else { Ok(&scratch[..filled]) }
}

/// A block does not say how large it becomes, so `scratch` grows until it fits.
fn expand(block: &[u8], scratch: &mut Vec<u8>, at: usize, largest: usize) -> Result<usize, Rejected> {
    loop {
        let room = largest.min(scratch.len() - at);
        match decompress_into(block, &mut scratch[at..at + room]) {
            Err(DecompressError::OutputTooSmall { .. }) if room < largest => {
                scratch.resize(at + largest.min(room * 4), 0)
            }
            expanded => return expanded.map_err(|_| UNDECODABLE),
        }
    }
}
