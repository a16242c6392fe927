//! Reads `Debug` output into named values, so that two codecs' types can be compared field by field.
//!
//! Equal bytes alone would not show two fields of one type that have changed places.

use std::collections::BTreeMap;

use klamm_types::Uuid;

/// By path, such as `.topics.0.name`. An empty array is `[]`, and no value is `null`.
pub type Fields = BTreeMap<String, String>;

pub fn fields_of(mut debug: &str) -> Fields {
    let mut fields = Fields::new();
    read_value(&mut debug, "", &mut fields);
    assert_eq!(debug, "");
    fields
}

fn read_value(text: &mut &str, path: &str, fields: &mut Fields) {
    let value = if skip(text, "[]") {
        "[]".to_owned()
    } else if skip(text, "[") {
        for index in 0.. {
            read_value(text, &format!("{path}.{index}"), fields);
            if !skip(text, ", ") {
                break;
            }
        }
        return assert!(skip(text, "]"));
    } else if skip(text, "{}") {
        // No unknown tagged fields. Any that there are fail to parse.
        return;
    } else if skip(text, "\"") || skip(text, "b\"") {
        let quoted = format!("\"{}\"", take_until(text, &['"']));
        skip(text, "\"");
        quoted
    } else {
        let word = take_until(text, &[' ', ',', '(', ')', ']']);
        if skip(text, "(") {
            read_value(text, path, fields);
            return assert!(skip(text, ")"));
        }
        if skip(text, " { ") {
            return read_struct(text, path, fields);
        }
        normalized(word)
    };
    fields.insert(path.to_owned(), value);
}

fn read_struct(text: &mut &str, path: &str, fields: &mut Fields) {
    loop {
        // The crate escapes a keyword with an underscore.
        let name = take_until(text, &[':']).trim_start_matches('_');
        assert!(skip(text, ": "));
        read_value(text, &format!("{path}.{name}"), fields);
        if !skip(text, ", ") {
            return assert!(skip(text, " }"));
        }
    }
}

fn normalized(word: &str) -> String {
    match word {
        "None" | "Null" => "null".to_owned(),
        _ if word.len() == 36 => Uuid(u128::from_str_radix(&word.replace('-', ""), 16).unwrap()).to_string(),
        _ => word.to_owned(),
    }
}

fn skip(text: &mut &str, prefix: &str) -> bool {
    text.strip_prefix(prefix).map(|rest| *text = rest).is_some()
}

fn take_until<'a>(text: &mut &'a str, ends: &[char]) -> &'a str {
    let (taken, rest) = text.split_at(text.find(ends).unwrap_or(text.len()));
    *text = rest;
    taken
}

#[test]
fn nested_values_are_found_by_path() {
    let fields = fields_of(r#"A { b: [C { d: Some("x, y"), e: [] }], f: NONE(-3), g: None, h: {} }"#);
    let expected = [(".b.0.d", "\"x, y\""), (".b.0.e", "[]"), (".f", "-3"), (".g", "null")];
    assert_eq!(fields, expected.map(|(path, value)| (path.to_owned(), value.to_owned())).into());
}
