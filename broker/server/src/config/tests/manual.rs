//! Keeps the manual in step with the code.

use std::collections::BTreeMap;

use klamm_metadata::settings::{Support, TOPIC_SETTINGS};

use crate::config::{Config, parse_properties, table};

const MANUAL: &str = include_str!("../../../../../docs/configuration.md");

/// The name and default in each row under a heading. A default that is not a plain value is given in words.
fn documented(heading: &str) -> BTreeMap<&'static str, Option<&'static str>> {
    let section = MANUAL.split("\n## ").find(|section| section.lines().next() == Some(heading)).unwrap();
    let code = |cell: &'static str| cell.trim().strip_prefix('`')?.strip_suffix('`').filter(|text| !text.contains('`'));
    let row = |line: &'static str| {
        let mut cells = line.strip_prefix('|')?.split('|');
        Some((code(cells.next()?)?, code(cells.next()?)))
    };
    section.lines().filter_map(row).collect()
}

#[test]
fn the_manual_lists_each_property_with_its_default() {
    let documented = documented("Properties");
    for property in table::PROPERTIES {
        assert_eq!(documented.get(property.name), Some(&property.default), "{}", property.name);
    }
    for name in documented.keys() {
        assert!(table::find(name).is_some(), "{name} is not a property");
    }
}

#[test]
fn the_manual_lists_each_topic_setting_that_the_file_can_give() {
    let settings = TOPIC_SETTINGS.iter().filter(|it| it.support == Support::Honoured && !it.broker_names.is_empty());
    let no_limit = i64::MAX.to_string();
    let mut expected = BTreeMap::new();
    for setting in settings {
        expected.insert(setting.name, setting.default.filter(|default| *default != no_limit));
        assert!(setting.broker_names.iter().all(|it| MANUAL.contains(&format!("`{}`", it.name))), "{}", setting.name);
    }
    assert_eq!(documented("Topic settings"), expected);
}

#[test]
fn the_manuals_examples_are_accepted_without_a_warning() {
    let examples: Vec<_> = MANUAL.split("```properties\n").skip(1).map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples.into_iter().flatten() {
        let (_, warnings) = Config::from_properties(parse_properties(example.as_bytes()).unwrap()).unwrap();
        assert_eq!(warnings, [], "{example}");
    }
}
