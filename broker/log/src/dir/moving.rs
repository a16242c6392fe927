//! Takes a log over from another of the node's directories.

use klamm_types::Timestamp;

use super::identity::write_topic_id;
use super::{LogDir, StoredPartition};
use crate::error::{At, LogError, Result};
use crate::folder::{Folder, TOPIC_FILE};
use crate::{Log, Mirror};

impl LogDir {
    /// The copy lies among the deleted logs until it is whole, so that a crash leaves nothing behind.
    pub fn begin_mirror(&self) -> Result<Mirror> {
        self.check_claimed()?;
        let path = self.place_in_bin();
        self.disk().create_dir_all(&path).at(&path)?;
        Ok(Mirror::new(Folder::new(self.volume.clone(), path)))
    }

    pub fn discard_mirror(&self, mirror: Mirror) -> Result<()> {
        self.purge(&mirror.folder.path)
    }

    /// Finishes the copy and opens it as this directory's log of `partition`. The caller then deletes `original`. A
    /// crash before that leaves two logs, of which either will do.
    pub fn take_over(
        &self,
        partition: &StoredPartition,
        original: &mut Log,
        mut mirror: Mirror,
        now: Timestamp,
    ) -> Result<Log> {
        if let Err(error) = self.put_in_place(partition, original, &mut mirror) {
            return self.discard_mirror(mirror).and(Err(error));
        }
        self.partitions.lock().insert(partition.name(), partition.clone());
        let opened = self.disk().sync_dir(self.path()).at(self.path()).and_then(|()| {
            let copy = self.open_log(partition, original.config().clone().into(), now)?;
            let is_whole = (copy.start_offset(), copy.end_offset()) == (original.start_offset(), original.end_offset());
            if is_whole { Ok(copy) } else { Err(LogError::corrupt(copy.path(), "the copy differs from the log")) }
        });
        if opened.is_err() {
            self.detach_log(partition)?.map_or(Ok(()), |remains| self.purge(&remains))?;
        }
        opened
    }

    fn put_in_place(&self, partition: &StoredPartition, original: &mut Log, mirror: &mut Mirror) -> Result<()> {
        let path = self.path().join(partition.name());
        if self.partitions.lock().contains_key(&partition.name()) {
            return Err(LogError::corrupt(path, "a log of this name exists"));
        }
        mirror.complete(original)?;
        let folder = &mirror.folder;
        write_topic_id(folder, partition.id.topic)?;
        folder.open(TOPIC_FILE)?.sync().at(&folder.path)?;
        self.disk().sync_dir(&folder.path).at(&folder.path)?;
        self.disk().rename(&folder.path, &path).at(&path)
    }
}
