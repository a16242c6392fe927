//! The two files that say whose data this is. Both are in Kafka's formats, which its tools read.

use std::path::Path;

use klamm_disk::Disk;
use klamm_types::{DirId, NodeId, TopicId};

use super::DirError;
use crate::error::{At, LogError, Result};
use crate::folder::{Folder, TOPIC_FILE};
use crate::format;

pub const IDENTITY_FILE: &str = "meta.properties";
const FORMAT: &str = "1";

#[derive(Clone, Debug)]
pub struct Identity {
    pub node: NodeId,
    pub id: DirId,
    pub cluster_id: Option<String>,
}

fn value<'a>(text: &'a str, separator: char, key: &str) -> Option<&'a str> {
    let mut pairs = text.lines().filter_map(|line| line.split_once(separator));
    pairs.find(|(name, _)| name.trim() == key).map(|(_, value)| value.trim())
}

impl Identity {
    pub fn load(disk: &dyn Disk, dir: &Path) -> Result<Option<Identity>, DirError> {
        let path = dir.join(IDENTITY_FILE);
        let Some(bytes) = disk.read(&path).at(&path)? else { return Ok(None) };
        let text = String::from_utf8_lossy(&bytes);
        let get = |key| value(&text, '=', key);
        match get("klamm.format") {
            Some(FORMAT) => {}
            Some(other) => return Err(format::unknown_version(&path, other, FORMAT).into()),
            None => return Err(DirError::Foreign { path: dir.to_owned() }),
        }
        let invalid = |key| LogError::corrupt(&path, format!("{key} is missing or invalid"));
        Ok(Some(Identity {
            node: NodeId(get("node.id").and_then(|id| id.parse().ok()).ok_or_else(|| invalid("node.id"))?),
            id: DirId(get("directory.id").and_then(|id| id.parse().ok()).ok_or_else(|| invalid("directory.id"))?),
            cluster_id: get("cluster.id").map(str::to_owned),
        }))
    }

    pub fn save(&self, disk: &dyn Disk, dir: &Path) -> Result<()> {
        let cluster = self.cluster_id.as_ref().map(|id| format!("cluster.id={id}\n")).unwrap_or_default();
        let text =
            format!("version=1\nklamm.format={FORMAT}\nnode.id={}\ndirectory.id={}\n{cluster}", self.node, self.id);
        let path = dir.join(IDENTITY_FILE);
        disk.replace(&path, text.as_bytes()).at(&path)
    }
}

pub fn write_topic_id(folder: &Folder, id: TopicId) -> Result<()> {
    let text = format!("version: 0\ntopic_id: {id}\n");
    folder.with(TOPIC_FILE, |disk, path| format::write(disk, path, text.as_bytes())).map(drop)
}

/// `None` if the file is missing or torn, as it can be when the power fails before a new log's first sync.
pub fn read_topic_id(folder: &Folder) -> Result<Option<TopicId>> {
    folder.with(TOPIC_FILE, |disk, path| {
        let bytes = disk.read(path).at(path)?.unwrap_or_default();
        let text = String::from_utf8_lossy(&bytes);
        match value(&text, ':', "version").and_then(|version| version.parse::<u32>().ok()) {
            Some(0) => Ok(value(&text, ':', "topic_id").and_then(|id| id.parse().ok()).map(TopicId)),
            Some(other) => Err(format::unknown_version(path, other, 0)),
            None => Ok(None),
        }
    })
}
