//! The batches that brokers write for transactions: markers, in Kafka's format, and coordinators' own records.

use klamm_types::{LeaderEpoch, Marker, Producer, Timestamp, Verdict};

use super::{Batch, Header, records};

const VERSION: [u8; 2] = [0, 0];
const ABORT: [u8; 4] = [0, 0, 0, 0];
const COMMIT: [u8; 4] = [0, 0, 0, 1];

impl Batch {
    pub fn of_marker(marker: Marker, now: Timestamp) -> Batch {
        let key = if marker.verdict == Verdict::Commit { COMMIT } else { ABORT };
        let value = [&VERSION[..], &marker.coordinator.0.to_be_bytes()].concat();
        let mut batch = Batch::build(now, [(Some(&key[..]), Some(&value[..]))]);
        batch.header.set_control();
        batch.in_transaction_of(marker.producer)
    }

    /// Makes a batch from [`Batch::build`] part of a transaction. It has no sequence, since no broker retries it.
    pub fn in_transaction_of(mut self, producer: Producer) -> Batch {
        self.header.set_producer(producer);
        self.header.set_transactional(true);
        Batch::seal(self.header, self.body)
    }

    /// The same batch, as if it had never been part of a transaction.
    pub(crate) fn outside_transaction(mut self) -> Batch {
        self.header.set_transactional(false);
        Batch::seal(self.header, self.body)
    }

    /// The producer whose transaction these records belong to. `None` for a marker.
    pub fn transaction(&self) -> Option<Producer> {
        self.header.transaction()
    }

    pub fn marker(&self) -> Option<Marker> {
        parse(&self.header, &self.body)
    }
}

pub(crate) fn parse(header: &Header, body: &[u8]) -> Option<Marker> {
    let producer = header.is_control().then(|| header.stamp())??.life();
    let mut found = None;
    records::visit(body, 1, |record| {
        found = record.key.zip(record.value);
        Ok(())
    })
    .ok()?;
    let (key, value) = found?;
    let verdict = match *key.first_chunk()? {
        ABORT => Verdict::Abort,
        COMMIT => Verdict::Commit,
        _ => return None,
    };
    let coordinator = LeaderEpoch(i32::from_be_bytes(*value.strip_prefix(&VERSION)?.first_chunk()?));
    Some(Marker { producer, verdict, coordinator, is_bumped: false })
}
