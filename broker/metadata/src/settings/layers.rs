//! Where a setting's value comes from: the topic, the broker, the cluster, the properties file or the default.

use klamm_types::NodeId;

use super::{BROKER_TUNING, BrokerName, MIN_ISR, Setting};
use crate::{Configs, Image};

/// The settings below a topic's own, as one broker sees them.
#[derive(Clone, Copy)]
pub struct Layers<'a> {
    image: &'a Image,
    node: NodeId,
    properties: &'a Configs,
}

/// Strongest first.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Source {
    Topic,
    Broker,
    Cluster,
    File,
    Default,
}

/// One layer's say on a setting.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Entry {
    pub name: BrokerName,
    /// In the unit of `name`.
    pub value: String,
    pub source: Source,
}

impl Entry {
    /// The value in the unit of the topic setting.
    pub fn converted(&self) -> String {
        self.name.convert(&self.value)
    }
}

impl<'a> Layers<'a> {
    pub fn new(image: &'a Image, node: NodeId, properties: &'a Configs) -> Layers<'a> {
        Layers { image, node, properties }
    }

    /// Every valid value that a topic with `configs` has for `setting`. The first is in force.
    pub fn topic_entries(self, setting: &Setting, configs: &Configs) -> Vec<Entry> {
        let own = BrokerName { name: setting.name, scale: 1 };
        let mut entries = Vec::from_iter(entry(setting, own, configs, Source::Topic));
        entries.extend(self.entries(setting, setting.broker_names));
        entries
    }

    /// Every valid value of the dynamic broker setting `name`, which follows `setting`. The first is in force.
    pub fn broker_entries(self, name: &'static str, setting: &Setting) -> Vec<Entry> {
        match setting.broker_names {
            [] => Layers { properties: &Configs::new(), ..self }.entries(setting, &[BrokerName { name, scale: 1 }]),
            names => self.entries(setting, names),
        }
    }

    /// The value in force of one of [`BROKER_TUNING`]'s settings.
    pub fn broker_count(self, name: &str) -> u64 {
        self.broker_count_within(name, u64::MAX)
    }

    /// Like [`Layers::broker_count`], with a default of at most `most`.
    pub fn broker_count_within(self, name: &str, most: u64) -> u64 {
        let setting = BROKER_TUNING.iter().find(|setting| setting.name == name).expect("listed in the table");
        let Entry { value, source, .. } = &self.entries(setting, setting.broker_names)[0];
        let count: u64 = value.trim().parse().expect("the value was checked");
        if *source == Source::Default { count.min(most) } else { count }
    }

    pub(super) fn topic_value(self, setting: &Setting, configs: &Configs) -> Option<String> {
        self.topic_entries(setting, configs).first().map(Entry::converted)
    }

    fn entries(self, setting: &Setting, names: &[BrokerName]) -> Vec<Entry> {
        let mut entries = Vec::new();
        for &name in names {
            entries.extend(entry(setting, name, self.image.broker_configs(self.node), Source::Broker));
            entries.extend(entry(setting, name, self.image.cluster_configs(), Source::Cluster));
            entries.extend(self.in_file(setting, name));
        }
        let name = names.first().copied().unwrap_or(BrokerName { name: setting.name, scale: 1 });
        entries.extend(setting.default.map(|value| Entry { name, value: value.to_owned(), source: Source::Default }));
        entries
    }

    fn in_file(self, setting: &Setting, name: BrokerName) -> Option<Entry> {
        if !setting.is_cluster_wide() {
            return entry(setting, name, self.properties, Source::File);
        }
        // Another broker's file may have won, and this broker's own value would then mislead.
        let agreed = self.image.registered_defaults();
        let value =
            if setting.name == MIN_ISR { agreed.min_isr.to_string() } else { agreed.unclean_election.to_string() };
        let is_set = self.properties.contains_key(name.name) || setting.default != Some(&value);
        is_set.then_some(Entry { name, value, source: Source::File })
    }
}

/// A value that this version cannot read counts as unset: a newer controller may have stored it.
fn entry(setting: &Setting, name: BrokerName, configs: &Configs, source: Source) -> Option<Entry> {
    let entry = Entry { name, value: configs.get(name.name)?.clone(), source };
    setting.check(&entry.converted()).is_ok().then_some(entry)
}
