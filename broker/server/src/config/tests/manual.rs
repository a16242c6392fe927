//! Keeps the manual in step with the code.

use std::collections::BTreeMap;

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
fn the_manuals_examples_are_accepted_without_a_warning() {
    let pages = [MANUAL, include_str!("../../../../../docs/access.md")].into_iter();
    let examples: Vec<_> =
        pages.flat_map(|page| page.split("```properties\n").skip(1)).map(|rest| rest.split("```").next()).collect();
    assert!(!examples.is_empty());
    for example in examples.into_iter().flatten() {
        let (_, warnings) = Config::from_properties(parse_properties(example.as_bytes()).unwrap()).unwrap();
        assert_eq!(warnings, [], "{example}");
    }
}
