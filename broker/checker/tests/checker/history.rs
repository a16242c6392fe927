use klamm_checker::{Event, Offset, Record, Rule, Value, check};

/// A history of one partition, one producer and one group.
#[derive(Clone, Default)]
pub struct History(pub Vec<Event>);

/// The value of the write that shows that the cluster has recovered.
pub const RESUMED: Value = 99;

fn t() -> String {
    "t-0".into()
}

impl History {
    /// Values 10, 11, ... acknowledged at offsets 0, 1, ...
    pub fn written(count: u64) -> Self {
        (0..count).fold(Self::default(), |history, offset| history.send(10 + offset).ack(10 + offset, offset))
    }

    pub fn then(mut self, event: Event) -> Self {
        self.0.push(event);
        self
    }

    pub fn policy(self, compacted: bool, retains: Option<u64>) -> Self {
        self.then(Event::Policy { partition: t(), compacted, retains })
    }

    pub fn send(self, value: Value) -> Self {
        self.then(Event::Send {
            partition: t(),
            producer: "p".into(),
            value,
            key: None,
            tombstone: false,
            transaction: None,
        })
    }

    pub fn put(self, key: u64, value: Value, offset: Offset, tombstone: bool) -> Self {
        self.then(Event::Send {
            partition: t(),
            producer: "p".into(),
            value,
            key: Some(key),
            tombstone,
            transaction: None,
        })
        .ack(value, offset)
    }

    pub fn ack(self, value: Value, offset: Offset) -> Self {
        self.then(Event::Ack { partition: t(), value, offset })
    }

    pub fn refused(self, value: Value) -> Self {
        self.then(Event::Refused { partition: t(), value })
    }

    pub fn read(self, from: Offset, records: &[Record]) -> Self {
        self.then(Event::Read { partition: t(), from, records: records.into() })
    }

    pub fn latest(self, client: &str, offset: Offset) -> Self {
        self.then(Event::Latest { partition: t(), client: client.into(), offset })
    }

    pub fn commit(self, offset: Offset) -> Self {
        self.then(Event::Commit { group: "g".into(), partition: t(), offset, transaction: None })
    }

    pub fn committed(self, offset: Offset) -> Self {
        self.commit(offset).then(Event::Committed { group: "g".into(), partition: t(), offset })
    }

    pub fn fetched(self, offset: Option<Offset>) -> Self {
        self.then(Event::Fetched { group: "g".into(), partition: t(), offset })
    }

    pub fn unsafe_from(self, scope: &str, from: Offset) -> Self {
        self.then(Event::Unsafe { scope: Some(scope.into()), from })
    }

    pub fn last(self, start: Offset, records: &[Record]) -> Self {
        self.then(Event::Final { partition: t(), start, records: records.into() })
    }

    /// Heals, and ends with these records and one more.
    pub fn ending(self, start: Offset, records: &[Record]) -> Self {
        let end = records.last().map_or(start, |(offset, _)| offset + 1);
        self.then(Event::Healed).send(RESUMED).ack(RESUMED, end).last(start, &[records, &[(end, RESUMED)]].concat())
    }

    pub fn replica(self, start: Offset, records: &[Record]) -> Self {
        self.then(Event::Replica { partition: t(), node: 1, start, records: records.into() })
    }

    #[track_caller]
    pub fn breaks(self, rules: &[Rule]) {
        let violations = check(&self.0).violations;
        assert_eq!(violations.iter().map(|violation| violation.rule).collect::<Vec<_>>(), rules, "{violations:#?}");
    }

    #[track_caller]
    pub fn passes(self) {
        self.breaks(&[]);
    }
}
