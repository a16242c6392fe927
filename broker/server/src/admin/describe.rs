//! The settings of a topic or a broker, as DescribeConfigs lists them.

use std::collections::BTreeMap;

use klamm_metadata::settings::{self, Entry, Kind, Layers, Setting, Source, TOPIC_SETTINGS};
use klamm_metadata::{ConfigResource, Configs, Image};
use klamm_wire::messages::describe_configs::{DescribeConfigsResourceResult as Described, DescribeConfigsSynonym};

use crate::config::{Config, table};

/// Kafka's codes for the types of values.
#[derive(Clone, Copy)]
enum Type {
    Unknown = 0,
    Boolean = 1,
    String = 2,
    Int = 3,
    Short = 4,
    Long = 5,
    Double = 6,
    List = 7,
    Password = 9,
}

pub fn topic(image: &Image, config: &Config, configs: &Configs) -> Vec<Described> {
    let layers = Layers::new(image, config.node_id, &config.properties);
    let describe = |setting: &Setting| layered(setting.name, setting, layers.topic_entries(setting, configs));
    TOPIC_SETTINGS.iter().filter_map(describe).collect()
}

/// Only what was set for all brokers while they ran.
pub fn cluster(image: &Image) -> Vec<Described> {
    let describe = |(name, value): (&String, &String)| {
        let setting = settings::setting_of(&ConfigResource::Cluster, name)?;
        Some(Described {
            read_only: false,
            documentation: Some(setting.documentation()),
            ..plain(name, Some(value), Source::Cluster, type_of(setting.kind))
        })
    };
    image.cluster_configs().iter().filter_map(describe).collect()
}

pub fn group(config: &Config, own: &Configs) -> Vec<Described> {
    const GROUP_SOURCE: i8 = 8;
    let describe = |setting: &Setting| {
        let name = setting.name.to_owned();
        let mut described = property(setting.broker_names[0].name, &config.properties);
        if let Some(value) = own.get(setting.name).cloned() {
            (described.value, described.config_source) = (Some(value.clone()), GROUP_SOURCE);
            let synonym = DescribeConfigsSynonym { name: name.clone(), value: Some(value), source: GROUP_SOURCE };
            described.synonyms.insert(0, synonym);
        }
        Described { name, read_only: false, documentation: Some(setting.documentation()), ..described }
    };
    settings::GROUP_SETTINGS.iter().map(describe).collect()
}

pub fn broker(image: &Image, config: &Config) -> Vec<Described> {
    let layers = Layers::new(image, config.node_id, &config.properties);
    let names =
        table::PROPERTIES.iter().map(|property| property.name).chain(config.properties.keys().map(String::as_str));
    let mut all: BTreeMap<_, _> = names.map(|name| (name, property(name, &config.properties))).collect();
    for (name, setting) in settings::dynamic_broker_settings() {
        all.remove(name);
        all.extend(layered(name, setting, layers.broker_entries(name, setting)).map(|described| (name, described)));
    }
    all.into_values().collect()
}

/// A line of the properties file, or its default.
fn property(name: &str, properties: &Configs) -> Described {
    let known = table::find(name);
    let (value, source) = match properties.get(name) {
        Some(value) => (Some(value.as_str()), Source::File),
        None => (known.and_then(|property| property.default), Source::Default),
    };
    if let Some((setting, broker_name)) = settings::defaulted_by(name) {
        let kind = if broker_name.scale == 1 { type_of(setting.kind) } else { Type::Int };
        return Described { documentation: Some(setting.documentation()), ..plain(name, value, source, kind) };
    }
    let kind = known.map_or(Type::Unknown, |property| match property.kind {
        table::Kind::Boolean => Type::Boolean,
        table::Kind::String => Type::String,
        table::Kind::Int { .. } => Type::Int,
        table::Kind::Short { .. } => Type::Short,
        table::Kind::Long { .. } => Type::Long,
        table::Kind::List => Type::List,
        table::Kind::Password => Type::Password,
    });
    let is_sensitive = table::is_sensitive(name);
    let documentation = known.is_none().then(|| "Has no effect: Klamm does not use this property.".to_owned());
    Described { is_sensitive, documentation, ..plain(name, value.filter(|_| !is_sensitive), source, kind) }
}

fn plain(name: &str, value: Option<&str>, source: Source, kind: Type) -> Described {
    let (name, value, source) = (name.to_owned(), value.map(str::to_owned), code_of(source));
    Described {
        synonyms: vec![DescribeConfigsSynonym { name: name.clone(), value: value.clone(), source }],
        name,
        value,
        read_only: true,
        config_source: source,
        is_sensitive: false,
        config_type: kind as i8,
        documentation: None,
    }
}

fn layered(name: &str, setting: &Setting, entries: Vec<Entry>) -> Option<Described> {
    let in_force = entries.first()?;
    let described = plain(name, Some(&in_force.converted()), in_force.source, type_of(setting.kind));
    let synonym = |entry: Entry| DescribeConfigsSynonym {
        name: entry.name.name.to_owned(),
        value: Some(entry.value),
        source: code_of(entry.source),
    };
    // A default is listed under the broker setting that has it, so not at all where there is none.
    let is_listed = |entry: &Entry| entry.source != Source::Default || !setting.broker_names.is_empty();
    let synonyms = entries.into_iter().filter(is_listed).map(synonym).collect();
    Some(Described { read_only: false, synonyms, documentation: Some(setting.documentation()), ..described })
}

fn code_of(source: Source) -> i8 {
    match source {
        Source::Topic => 1,
        Source::Broker => 2,
        Source::Cluster => 3,
        Source::File => 4,
        Source::Default => 5,
    }
}

fn type_of(kind: Kind) -> Type {
    match kind {
        Kind::Boolean => Type::Boolean,
        Kind::Int { .. } | Kind::GzipLevel => Type::Int,
        Kind::Long { .. } => Type::Long,
        Kind::Ratio => Type::Double,
        Kind::Text | Kind::OneOf(_) => Type::String,
        Kind::ListOf(_) | Kind::Replicas => Type::List,
    }
}
