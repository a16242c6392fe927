//! The image, as the state that the quorum's entries build.

use std::mem;
use std::sync::Arc;

use bytes::Bytes;
use klamm_metadata::{Changes, FormatLevels, Image, Record};
use klamm_quorum::{Machine, Malformed};

#[derive(Default)]
pub struct Metadata {
    pub image: Image,
    supported: FormatLevels,
    /// The image that was last taken.
    taken: Arc<Image>,
    untaken: Untaken,
}

#[derive(Default)]
enum Untaken {
    #[default]
    Nothing,
    Records(Changes),
    Snapshot,
}

impl Metadata {
    pub fn new(supported: FormatLevels) -> Metadata {
        Metadata { supported, ..Metadata::default() }
    }

    /// The image and its changes, if anything has been applied since the last call.
    pub(super) fn take(&mut self) -> Option<(Arc<Image>, Changes)> {
        let changes = match mem::take(&mut self.untaken) {
            Untaken::Nothing => return None,
            Untaken::Records(changes) => changes,
            Untaken::Snapshot => Changes::between(&self.taken, &self.image),
        };
        self.taken = Arc::new(self.image.clone());
        Some((self.taken.clone(), changes))
    }
}

impl Machine for Metadata {
    fn apply(&mut self, _: u64, data: Bytes) -> Result<(), Malformed> {
        let records = Record::decode_batch(&data, self.supported).map_err(Malformed::new)?;
        let mut apply = |changes: &mut Changes| records.iter().for_each(|record| self.image.apply(record, changes));
        match &mut self.untaken {
            Untaken::Records(changes) => apply(changes),
            Untaken::Snapshot => apply(&mut Changes::default()),
            Untaken::Nothing => {
                let mut changes = Changes::default();
                apply(&mut changes);
                self.untaken = Untaken::Records(changes);
            }
        }
        Ok(())
    }

    fn restore(&mut self, _: u64, snapshot: Bytes) -> Result<(), Malformed> {
        self.image = Image::decode(&snapshot, self.supported).map_err(Malformed::new)?;
        self.untaken = Untaken::Snapshot;
        Ok(())
    }

    fn snapshot(&self) -> Bytes {
        self.image.encode().into()
    }
}
