//! The envelope of Klamm's own files: a checksum, a format version, and a Protocol Buffers message.

use std::io::IoSlice;
use std::path::Path;
use std::sync::Arc;

use klamm_disk::{Disk, File};
use prost::Message;
use tracing::warn;

use crate::error::{At, LogError, Result};

const VERSION: u8 = 1;

pub fn encode(message: &impl Message) -> Vec<u8> {
    let content = [&[VERSION], &message.encode_to_vec()[..]].concat();
    [&crc32c::crc32c(&content).to_be_bytes(), &content[..]].concat()
}

/// `None` if the file is missing or damaged: each of them can be done without.
pub fn load<M: Message + Default>(disk: &dyn Disk, path: &Path) -> Result<Option<M>> {
    let Some(bytes) = disk.read(path).at(path)? else { return Ok(None) };
    match bytes.split_first_chunk().filter(|(crc, content)| crc32c::crc32c(content).to_be_bytes() == **crc) {
        Some((_, [VERSION, message @ ..])) => M::decode(message).map(Some).map_err(|why| LogError::corrupt(path, why)),
        Some((_, [version, ..])) => Err(unknown_version(path, version, VERSION)),
        _ => {
            warn!(path = %path.display(), "ignoring a file whose checksum does not match");
            Ok(None)
        }
    }
}

pub fn unknown_version(path: &Path, found: impl std::fmt::Display, known: impl std::fmt::Display) -> LogError {
    LogError::corrupt(path, format!("format version {found} is unknown; this release reads version {known}"))
}

/// Writes a file without syncing it.
pub fn write(disk: &dyn Disk, path: &Path, content: &[u8]) -> Result<Arc<dyn File>> {
    let file = disk.create(path).at(path)?;
    file.write_at(&mut [IoSlice::new(content)], 0).at(path)?;
    Ok(file)
}
