//! A small cluster's metadata, and a quorum of one that stores it.

use std::path::Path;
use std::sync::{Arc, LazyLock};
use std::time::{Duration, Instant};

use bytes::Bytes;
use klamm_disk::MemoryDisk;
use klamm_metadata::{
    Changes, Context, Decision, FormatLevels, Image, Layout, NewTopic, Record, Registration, Request,
};
use klamm_quorum::{LogFile, Machine, Malformed, Quorum, Settings};
use klamm_types::{BrokerEpoch, DirId, NodeId, Uuid};

pub const DIR: &str = "/quorum";

pub static IMAGE: LazyLock<Image> = LazyLock::new(|| {
    let mut image = Image::default();
    history().into_iter().for_each(|request| drop(decide(&mut image, request)));
    assert_eq!(image.partition_count(), 2);
    image
});

/// Makes three brokers and the topic `t`.
pub fn history() -> Vec<Request> {
    let mut requests = vec![Request::Found { cluster_id: "fuzz".to_owned(), format_level: 1 }];
    for number in 1..=3u8 {
        let (node, id) = (NodeId(number.into()), Uuid(number.into()));
        let registration = Registration { id: node, incarnation: id, dirs: vec![DirId(id)], ..Registration::default() };
        requests
            .extend([Request::Register(registration), Request::Unfence { node, epoch: BrokerEpoch(number.into()) }]);
    }
    let layout = Layout::Placed { partitions: 2, replication_factor: 3 };
    let topic = NewTopic { name: "t".to_owned(), layout, configs: [("retention.ms".into(), "5".into())].into() };
    requests.push(Request::CreateTopics { topics: vec![topic], validate_only: false });
    requests
}

/// Applies the decision as another node would, from its stored form.
pub fn decide(image: &mut Image, request: Request) -> Decision {
    let decision = klamm_metadata::decide(image, request, &mut Context { random: &mut || 9, room: usize::MAX });
    let records = Record::decode_batch(&Record::encode_batch(&decision.records, 1), FormatLevels::default()).unwrap();
    assert_eq!(records, decision.records);
    records.iter().for_each(|record| image.apply(record, &mut Changes::default()));
    decision
}

#[derive(Default)]
pub struct Replay(pub Image);

impl Machine for Replay {
    fn apply(&mut self, _: u64, data: Bytes) -> Result<(), Malformed> {
        let records = Record::decode_batch(&data, FormatLevels::default()).map_err(Malformed::new)?;
        records.iter().for_each(|record| self.0.apply(record, &mut Changes::default()));
        Ok(())
    }

    fn restore(&mut self, _: u64, snapshot: Bytes) -> Result<(), Malformed> {
        self.0 = Image::decode(&snapshot, FormatLevels::default()).map_err(Malformed::new)?;
        Ok(())
    }

    fn snapshot(&self) -> Bytes {
        self.0.encode().into()
    }
}

pub struct Node {
    pub quorum: Quorum,
    log: LogFile,
    machine: Replay,
    now: Instant,
}

impl Node {
    /// `None` if it refuses its disk.
    pub fn start(disk: &MemoryDisk) -> Option<Node> {
        let (log, stored) = LogFile::open(Arc::new(disk.clone()), Path::new(DIR), NodeId(1), DirId(Uuid(1)), 1).ok()?;
        let settings = Settings {
            voters: Default::default(),
            witnesses: Vec::new(),
            address: None,
            cluster_id: None,
            has_data: false,
            election_timeout: Duration::from_secs(1),
            takeover_after: Duration::from_secs(3),
            snapshot_after: 1 << 10,
            random: Uuid(1),
        };
        let (mut machine, now) = (Replay::default(), Instant::now());
        Some(Node { quorum: Quorum::new(settings, stored, &mut machine, now).ok()?, log, machine, now })
    }

    /// Long enough to win an election and commit. `None` if it meets a fault.
    pub fn run(&mut self) -> Option<()> {
        for _ in 0..8 {
            if let Some(write) = self.quorum.advance(&mut self.machine, self.now).ok()?.write {
                self.log.write(&write).unwrap();
                self.quorum.written();
            }
            self.now += Duration::from_millis(300);
        }
        Some(())
    }
}
