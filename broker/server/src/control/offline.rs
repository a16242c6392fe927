//! The metadata on a node's disk, read or recovered without running the node.

use std::path::Path;
use std::sync::Arc;

use klamm_disk::Disk;
use klamm_metadata::{Broker, BrokerState, Changes, FormatLevels, Image, Partition, Record};
use klamm_quorum::{Inspection, OfflineError, Recovery};

use super::log_path;
use super::machine::Metadata;

/// More epochs, and blocks of producer ids, than the lost end of a log is taken to have given out.
const EPOCH_GAP: i32 = 100_000;

/// The committed metadata. It takes no lock and changes nothing.
pub fn inspect(
    disk: &dyn Disk,
    metadata_dir: &Path,
    formats: FormatLevels,
) -> Result<(Inspection, Image), OfflineError> {
    let mut metadata = Metadata::new(formats);
    let found = klamm_quorum::inspect(disk, &log_path(metadata_dir), &mut metadata)?;
    Ok((found, metadata.image))
}

/// Makes the stopped node that owns `metadata_dir` the only voter of its quorum.
pub fn recover(
    disk: Arc<dyn Disk>,
    metadata_dir: &Path,
    formats: FormatLevels,
    random: u64,
) -> Result<Recovery, OfflineError> {
    let amend = |metadata: &mut Metadata| distrust(&mut metadata.image);
    klamm_quorum::recover(disk, &log_path(metadata_dir), random, &mut Metadata::new(formats), amend)
}

/// The lost entries may have changed any ISR, so every partition finds its next leader by comparing its replicas' logs.
fn distrust(image: &mut Image) {
    image.skip_epochs(EPOCH_GAP);
    let brokers = image.brokers().map(|broker| Broker { state: BrokerState::Fenced, ..broker.clone() });
    let partitions = image.partitions().map(|(id, _, old)| {
        let last_eligible = old.replicas.iter().copied().filter(|node| !old.wiped.contains(node)).collect();
        let partition = Partition { leader: None, isr: Vec::new(), eligible: Vec::new(), last_eligible, ..old.clone() };
        Record::PartitionChanged { id, partition }
    });
    let records: Vec<_> = brokers.map(Record::BrokerChanged).chain(partitions).collect();
    records.iter().for_each(|record| image.apply(record, &mut Changes::default()));
}
