//! The quorum's one file: a version, the node's identity, records, then zeros.
//!
//! Each record is synced before the next is written, so only the last can be torn; damage anywhere else is refused.
//! A snapshot starts a new file, which replaces the old one by a rename. The zeros are space held back, so that the
//! quorum can still fence a broker or delete a topic once other files have filled the disk.

use std::fmt::Debug;
use std::io::{self, ErrorKind, IoSlice};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use bytes::{BufMut, Bytes};
use klamm_disk::{Disk, File};
use klamm_types::{DirId, NodeId};
use prost::Message;

use crate::membership::{Identity, IdentityData, RaftId};
use crate::record::Record;

const LOG: &str = "quorum.log";
const DRAFT: &str = "quorum.log.tmp";
const SUPERSEDED: &str = "quorum.log.superseded";
const MAGIC: &[u8; 8] = b"KLAMMRFT";
const VERSION: u32 = 1;
const PREAMBLE: usize = MAGIC.len() + 4;
/// A length, the body's checksum, and a checksum of both with the frame's position.
const FRAME_HEADER: usize = 12;
const RESERVE: u64 = 256 * 1024;

#[derive(Debug, thiserror::Error)]
pub enum StorageError {
    /// Nothing was lost. The same write may be tried again.
    #[error("there is no space left for {}", .path.display())]
    Full { path: PathBuf },
    #[error("cannot use {}: {source}", .path.display())]
    Io { path: PathBuf, source: io::Error },
    #[error("{} is in use by another process", .path.display())]
    Locked { path: PathBuf },
    #[error("{} has format version {version}, and this release reads only version {VERSION}", .path.display())]
    UnknownVersion { path: PathBuf, version: u32 },
    #[error(
        "{} is damaged at byte {position}; if a majority of voters is healthy, remove it and this node will rejoin",
        .path.display()
    )]
    Damaged { path: PathBuf, position: usize },
    #[error(
        "{} belongs to node {} in directory {}, not to node {node} in directory {dir}",
        .path.display(), .owner.node, .owner.dir
    )]
    Foreign { path: PathBuf, owner: Identity, node: NodeId, dir: DirId },
}

/// What a log file held when it was opened.
#[derive(Debug)]
pub struct Stored {
    pub identity: Identity,
    pub(crate) content: Record,
}

/// Work for [`LogFile::write`].
#[derive(Debug)]
pub struct Write {
    /// The change to append.
    pub(crate) record: Record,
    /// The whole log after that change, to be written in its place if there is room.
    pub(crate) compacted: Option<Record>,
}

#[derive(Debug)]
pub struct LogFile {
    disk: Arc<dyn Disk>,
    dir: PathBuf,
    identity: Identity,
    file: Arc<dyn File>,
    /// Where the next record goes.
    end: u64,
    _lock: Box<dyn Debug + Send + Sync>,
}

impl LogFile {
    /// Opens the log in `dir`. If there is none it creates one, whose Raft id comes from `random`.
    pub fn open(
        disk: Arc<dyn Disk>,
        dir: &Path,
        node: NodeId,
        dir_id: DirId,
        random: u64,
    ) -> Result<(LogFile, Stored), StorageError> {
        let path = dir.join(LOG);
        disk.create_dir_all(dir).map_err(unwritten(dir))?;
        let lock = disk.lock(&dir.join(".lock")).map_err(|error| match error.kind() {
            ErrorKind::WouldBlock => StorageError::Locked { path: dir.to_owned() },
            _ => unwritten(dir)(error),
        })?;
        // What a failed sync left in the cache would be read as stored, and become a hole when the power goes.
        if let Ok(file) = disk.open(&path) {
            file.drop_cache(0);
        }
        let bytes = match disk.read(&path).map_err(failed(&path))? {
            Some(bytes) => bytes,
            None => {
                let bytes = start_of_file(Identity { id: RaftId(random.max(1)), node, dir: dir_id });
                replace(&*disk, dir, &bytes)?;
                bytes
            }
        };
        let (stored, end) = parse(&path, &bytes)?;
        let identity = stored.identity;
        if (identity.node, identity.dir) != (node, dir_id) {
            return Err(StorageError::Foreign { path, owner: identity, node, dir: dir_id });
        }
        let file = disk.open(&path).map_err(failed(&path))?;
        if bytes[end..].iter().any(|byte| *byte != 0) {
            tracing::warn!("dropping a torn write at byte {end} of {}", path.display());
            file.set_size(end as u64).map_err(failed(&path))?;
        }
        let log = LogFile { disk, dir: dir.to_owned(), identity, file, end: end as u64, _lock: lock };
        log.reserve()?;
        // The last process may have died before its sync, and this one is about to vouch for all that it read.
        log.file.sync().map_err(failed(&path))?;
        log.disk.sync_dir(dir).and_then(|()| log.disk.sync_parents(dir)).map_err(failed(dir))?;
        Ok((log, stored))
    }

    /// Makes `write` durable. After any error but [`StorageError::Full`], the node must stop.
    pub fn write(&mut self, write: &Write) -> Result<(), StorageError> {
        if let Some(compacted) = &write.compacted {
            let mut bytes = start_of_file(self.identity);
            put_frame(&mut bytes, 0, compacted);
            // With a record behind it, a damaged snapshot cannot be taken for a torn write.
            let Record { term, vote, commit, .. } = *compacted;
            put_frame(&mut bytes, 0, &Record { term, vote, commit, ..Record::default() });
            let end = bytes.len();
            bytes.resize(end + RESERVE as usize, 0);
            match replace(&*self.disk, &self.dir, &bytes) {
                Ok(file) => {
                    (self.file, self.end) = (file, end as u64);
                    return Ok(());
                }
                Err(StorageError::Full { .. }) => {}
                Err(error) => return Err(error),
            }
        }
        let path = self.dir.join(LOG);
        let mut bytes = Vec::new();
        put_frame(&mut bytes, self.end, &write.record);
        self.file.write_at(&mut [IoSlice::new(&bytes)], self.end).map_err(unwritten(&path))?;
        self.end += bytes.len() as u64;
        self.reserve()?;
        self.file.sync().map_err(failed(&path))
    }

    /// Moves the log out of the way, so that the node's next start joins under a new identity.
    pub fn set_aside(self) -> Result<PathBuf, StorageError> {
        let aside = self.dir.join(SUPERSEDED);
        self.disk.rename(&self.dir.join(LOG), &aside).map_err(failed(&aside))?;
        self.disk.sync_dir(&self.dir).map_err(failed(&self.dir))?;
        Ok(aside)
    }

    fn reserve(&self) -> Result<(), StorageError> {
        let path = self.dir.join(LOG);
        let size = self.file.size().map_err(failed(&path))?;
        if size >= self.end + RESERVE * 3 / 4 {
            return Ok(());
        }
        let zeros = vec![0; (self.end + RESERVE - size) as usize];
        match self.file.write_at(&mut [IoSlice::new(&zeros)], size).map_err(unwritten(&path)) {
            Err(StorageError::Full { .. }) => Ok(()),
            outcome => outcome,
        }
    }
}

/// Reads the log in `dir` and changes nothing.
pub(crate) fn read(disk: &dyn Disk, dir: &Path) -> Result<Option<Stored>, StorageError> {
    let path = dir.join(LOG);
    let bytes = disk.read(&path).map_err(failed(&path))?;
    bytes.map(|bytes| Ok(parse(&path, &bytes)?.0)).transpose()
}

fn replace(disk: &dyn Disk, dir: &Path, bytes: &[u8]) -> Result<Arc<dyn File>, StorageError> {
    let draft = dir.join(DRAFT);
    let drafted = disk.create(&draft).and_then(|file| {
        file.write_at(&mut [IoSlice::new(bytes)], 0)?;
        file.sync()?;
        disk.rename(&draft, &dir.join(LOG))?;
        Ok(file)
    });
    // A draft that stays behind wastes only space, and the next one overwrites it.
    let file = drafted.inspect_err(|_| drop(disk.remove_file(&draft))).map_err(unwritten(&draft))?;
    disk.sync_dir(dir).map_err(failed(dir))?;
    Ok(file)
}

fn start_of_file(identity: Identity) -> Vec<u8> {
    let mut bytes = MAGIC.to_vec();
    bytes.put_u32(VERSION);
    put_frame(&mut bytes, 0, &IdentityData::from(identity));
    bytes
}

/// `origin` is where `bytes` starts in the file.
fn put_frame(bytes: &mut Vec<u8>, origin: u64, content: &impl Message) {
    let start = bytes.len();
    let body = content.encode_to_vec();
    bytes.put_u32(u32::try_from(body.len()).expect("the metadata is smaller than 4 GiB"));
    bytes.put_u32(crc32c::crc32c(&body));
    bytes.put_u32(header_checksum(&bytes[start..], origin + start as u64));
    bytes.extend_from_slice(&body);
}

// The position keeps a frame that is quoted inside a torn one from passing for the real thing.
fn header_checksum(header: &[u8], position: u64) -> u32 {
    crc32c::crc32c_append(crc32c::crc32c(header), &position.to_be_bytes())
}

fn frame_at(bytes: &[u8], position: usize) -> Option<&[u8]> {
    let (header, rest) = bytes.get(position..)?.split_first_chunk::<FRAME_HEADER>()?;
    let word = |at: usize| u32::from_be_bytes([header[at], header[at + 1], header[at + 2], header[at + 3]]);
    if word(0) == 0 || word(8) != header_checksum(&header[..8], position as u64) {
        return None;
    }
    rest.get(..word(0) as usize).filter(|body| crc32c::crc32c(body) == word(4))
}

/// Returns the content and where it ends.
fn parse(path: &Path, bytes: &[u8]) -> Result<(Stored, usize), StorageError> {
    let damaged = |position| StorageError::Damaged { path: path.to_owned(), position };
    let version = bytes.strip_prefix(MAGIC).and_then(|rest| rest.first_chunk()).ok_or_else(|| damaged(0))?;
    let version = u32::from_be_bytes(*version);
    if version != VERSION {
        return Err(StorageError::UnknownVersion { path: path.to_owned(), version });
    }
    let header = frame_at(bytes, PREAMBLE).ok_or_else(|| damaged(PREAMBLE))?;
    let identity = IdentityData::decode(header).ok().and_then(|data| data.try_into().ok());
    let mut stored = Stored { identity: identity.ok_or_else(|| damaged(PREAMBLE))?, content: Record::default() };
    let mut end = PREAMBLE + FRAME_HEADER + header.len();
    while let Some(body) = frame_at(bytes, end) {
        if !Record::decode(Bytes::copy_from_slice(body)).is_ok_and(|record| stored.content.absorb(record)) {
            return Err(damaged(end));
        }
        end += FRAME_HEADER + body.len();
    }
    let used = bytes.iter().rposition(|byte| *byte != 0).unwrap_or(0);
    if (end..used).any(|position| frame_at(bytes, position).is_some()) {
        return Err(damaged(end));
    }
    Ok((stored, end))
}

fn failed(path: &Path) -> impl Fn(io::Error) -> StorageError {
    move |source| StorageError::Io { path: path.to_owned(), source }
}

/// For the steps that can be repeated when space returns. A sync of the log never can: the kernel may have dropped
/// the pages that it failed to write.
fn unwritten(path: &Path) -> impl Fn(io::Error) -> StorageError {
    move |source| match source.kind() {
        ErrorKind::StorageFull | ErrorKind::QuotaExceeded => StorageError::Full { path: path.to_owned() },
        _ => failed(path)(source),
    }
}
