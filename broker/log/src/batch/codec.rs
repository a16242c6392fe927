//! Kafka's four compression codecs, with a cap on what they may put out.

use std::io::{self, Read, Write};

use lz4_flex::frame::{BlockSize, FrameEncoder, FrameInfo};
use zstd::zstd_safe::{CParameter, DCtx, ResetDirective};

use super::lz4;
use super::workspace::{WORKSPACES, Workspace};
use crate::Rejected;

pub(super) const UNDECODABLE: Rejected = Rejected::Invalid("its records cannot be decompressed");
const XERIAL_MAGIC: &[u8] = b"\x82SNAPPY\0";
const XERIAL_VERSIONS: [u8; 8] = [0, 0, 0, 1, 0, 0, 0, 1];
const XERIAL_BLOCK: usize = 32 << 10;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Codec {
    None = 0,
    Gzip = 1,
    Snappy = 2,
    Lz4 = 3,
    Zstd = 4,
}

/// How hard to compress, for the codecs that offer a choice.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Levels {
    pub gzip: u32,
    pub zstd: i32,
    /// How far zstd looks back, as a power of 2. Its highest levels take 16 times as much memory.
    pub zstd_window_log: u32,
}

impl Default for Levels {
    fn default() -> Levels {
        Levels {
            gzip: flate2::Compression::default().level(),
            zstd: zstd::DEFAULT_COMPRESSION_LEVEL,
            zstd_window_log: 27,
        }
    }
}

impl Codec {
    pub const ALL: [Codec; 5] = [Codec::None, Codec::Gzip, Codec::Snappy, Codec::Lz4, Codec::Zstd];

    pub(crate) fn from_id(id: u8) -> Option<Codec> {
        Codec::ALL.get(usize::from(id)).copied()
    }

    /// Lends `body`, decompressed, to `inspect`.
    pub(crate) fn with_plain<T>(
        self,
        body: &[u8],
        max: usize,
        inspect: impl FnOnce(&[u8]) -> Result<T, Rejected>,
    ) -> Result<T, Rejected> {
        if self == Codec::None {
            return inspect(body);
        }
        let mut inspect = Some(inspect);
        WORKSPACES.lend(max, |Workspace { plain, zstd }, max| {
            let decoded = match self {
                Codec::None => Ok(body),
                Codec::Gzip => drain(flate2::bufread::MultiGzDecoder::new(body), max, plain),
                Codec::Snappy => unsnap(body, max, plain),
                Codec::Lz4 => lz4::decompress(body, max, plain),
                Codec::Zstd => unzstd(zstd.get_or_insert_with(DCtx::create), body, max, plain),
            }?;
            inspect.take().expect("only a decoder asks for more room")(decoded)
        })
    }

    pub(crate) fn compress(self, plain: &[u8], levels: Levels) -> Vec<u8> {
        self.try_compress(plain, levels).expect("compressing into memory cannot fail")
    }

    fn try_compress(self, plain: &[u8], levels: Levels) -> io::Result<Vec<u8>> {
        match self {
            Codec::None => Ok(plain.to_vec()),
            Codec::Gzip => {
                let mut encoder = flate2::write::GzEncoder::new(Vec::new(), flate2::Compression::new(levels.gzip));
                encoder.write_all(plain)?;
                encoder.finish()
            }
            Codec::Snappy => {
                let (mut out, mut encoder) = ([XERIAL_MAGIC, &XERIAL_VERSIONS].concat(), snap::raw::Encoder::new());
                for block in plain.chunks(XERIAL_BLOCK) {
                    let block = encoder.compress_vec(block)?;
                    out.extend_from_slice(&(block.len() as u32).to_be_bytes());
                    out.extend_from_slice(&block);
                }
                Ok(out)
            }
            Codec::Lz4 => {
                let frame = FrameInfo::new().block_size(BlockSize::Max64KB);
                let mut encoder = FrameEncoder::with_frame_info(frame, Vec::new());
                encoder.write_all(plain)?;
                Ok(encoder.finish()?)
            }
            Codec::Zstd => {
                let mut encoder = zstd::bulk::Compressor::new(levels.zstd)?;
                if plain.len() >> levels.zstd_window_log > 0 {
                    encoder.set_parameter(CParameter::WindowLog(levels.zstd_window_log))?;
                }
                encoder.compress(plain)
            }
        }
    }
}

fn drain(decoder: impl Read, max: usize, plain: &mut Vec<u8>) -> Result<&[u8], Rejected> {
    plain.clear();
    decoder.take(max as u64 + 1).read_to_end(plain).map_err(|_| UNDECODABLE)?;
    if plain.len() > max { Err(Rejected::ExpandsTooFar { max }) } else { Ok(plain) }
}

fn unzstd<'a>(
    context: &mut DCtx<'static>,
    body: &[u8],
    max: usize,
    plain: &'a mut Vec<u8>,
) -> Result<&'a [u8], Rejected> {
    context.reset(ResetDirective::SessionOnly).map_err(|_| UNDECODABLE)?;
    drain(zstd::stream::read::Decoder::with_context(body, context), max, plain)
}

/// librdkafka sends one raw block. Java sends xerial's framing.
fn unsnap<'a>(body: &[u8], max: usize, plain: &'a mut Vec<u8>) -> Result<&'a [u8], Rejected> {
    plain.clear();
    let mut append = |block: &[u8]| {
        let (start, len) = (plain.len(), snap::raw::decompress_len(block).map_err(|_| UNDECODABLE)?);
        if start + len > max {
            return Err(Rejected::ExpandsTooFar { max });
        }
        // No three bytes of Snappy yield more than 64, so a larger claim must not get its memory.
        if len / 22 > block.len() {
            return Err(UNDECODABLE);
        }
        plain.resize(start + len, 0);
        snap::raw::Decoder::new().decompress(block, &mut plain[start..]).map(drop).map_err(|_| UNDECODABLE)
    };
    match body.strip_prefix(XERIAL_MAGIC) {
        None => append(body)?,
        Some(framed) => {
            let mut rest = framed.get(XERIAL_VERSIONS.len()..).ok_or(UNDECODABLE)?;
            while !rest.is_empty() {
                let (len, after) = rest.split_first_chunk().ok_or(UNDECODABLE)?;
                let (block, after) = after.split_at_checked(u32::from_be_bytes(*len) as usize).ok_or(UNDECODABLE)?;
                append(block)?;
                rest = after;
            }
        }
    }
    Ok(plain)
}
