//! Turns schemas into calls of the macros in klamm-wire's `macros.rs`.

use std::collections::BTreeSet;

use anyhow::{Context, Result, bail, ensure};

use crate::schema::{Field, Schema, Versions};

pub fn modules(apis: &[&str]) -> String {
    let names: BTreeSet<String> = apis.iter().map(|api| snake_case(api)).collect();
    let public: String = names.iter().map(|name| format!("pub mod {name};\n")).collect();
    let samples: String =
        apis.iter().map(|api| format!("            {}::{{{api}Request, {api}Response}},\n", snake_case(api))).collect();
    format!(
        "mod api_keys;\nmod error_codes;\n\n{public}\n\
         #[cfg(test)]\nmacro_rules! with_every_api {{\n    ($callback:ident) => {{\n        $callback! {{\n\
         {samples}        }}\n    }};\n}}\n#[cfg(test)]\npub(crate) use with_every_api;\n"
    )
}

/// Every API gets a key, with or without message types, so that a refused request can be named.
pub fn api_keys<'a>(schemas: impl Iterator<Item = &'a Schema>) -> String {
    let mut apis: Vec<_> = schemas.filter_map(|schema| Some((schema.name.strip_suffix("Request")?, schema))).collect();
    apis.sort_by_key(|(_, schema)| schema.api_key);
    let row = |(api, schema): &(&str, &Schema)| {
        let flexible = if schema.flexible.is_empty() { "i16::MAX".into() } else { schema.flexible.first.to_string() };
        format!("    {} = {}, \"{api}\", flexible {flexible};\n", snake_case(api).to_uppercase(), schema.api_key)
    };
    format!("api_keys! {{\n{}}}\n", apis.iter().map(row).collect::<String>())
}

pub fn error_codes(list: &str) -> Result<String> {
    let row = |line: &str| match line.split(' ').collect::<Vec<_>>()[..] {
        [code, name, retriable] => Ok(format!("    {name} = {code}, retriable {retriable};\n")),
        _ => bail!("`{line}` in errors.txt is not `code name retriable`"),
    };
    Ok(format!("error_codes! {{\n{}}}\n", list.lines().map(row).collect::<Result<String>>()?))
}

pub fn api(name: &str, request: &Schema, response: &Schema) -> Result<String> {
    ensure!(request.flexible == response.flexible, "the request and the response turn flexible at different versions");
    let mut structs = structs_of(request, request.valid)?;
    let mut answers = structs_of(response, request.valid)?;
    // A request and its response share a module. Where they give one name two meanings, the response's is prefixed.
    while let Some(clash) = answers.iter().find(|ours| structs.iter().any(|theirs| ours.clashes_with(theirs))) {
        let name = clash.name.clone();
        answers.iter_mut().for_each(|answer| answer.rename(&name, &format!("Response{name}")));
    }
    answers.retain(|answer| !structs.contains(answer));
    structs.append(&mut answers);

    let bodies: Vec<String> =
        structs.iter().map(|Struct { name, lines }| format!("    pub struct {name} {{\n{lines}    }}\n")).collect();
    Ok(format!(
        "use crate::field::*;\n\napi!({}, {}, {name}Request, {name}Response);\n\nstructs! {{\n{}}}\n",
        snake_case(name).to_uppercase(),
        request.valid.pattern(),
        bodies.join("\n")
    ))
}

#[derive(PartialEq)]
struct Struct {
    name: String,
    lines: String,
}

impl Struct {
    fn clashes_with(&self, other: &Struct) -> bool {
        self.name == other.name && self.lines != other.lines
    }

    fn rename(&mut self, from: &str, to: &str) {
        if self.name == from {
            self.name = to.to_owned();
        }
        for (before, after) in [("<", ">"), (": ", " ")] {
            self.lines = self.lines.replace(&format!("{before}{from}{after}"), &format!("{before}{to}{after}"));
        }
    }
}

fn structs_of(schema: &Schema, valid: Versions) -> Result<Vec<Struct>> {
    let mut structs = Vec::new();
    add_struct(&mut structs, &schema.name, &schema.fields, valid)?;
    for (name, fields) in &schema.common {
        add_struct(&mut structs, name, fields, valid)?;
    }
    Ok(structs)
}

fn add_struct(structs: &mut Vec<Struct>, name: &str, fields: &[Field], valid: Versions) -> Result<()> {
    let mut fields: Vec<&Field> = fields.iter().filter(|field| !field.versions.within(valid).is_empty()).collect();
    // Tagged fields travel last, in the order of their tags.
    fields.sort_by_key(|field| field.tag);
    let line = |field: &&Field| field_line(field, valid).with_context(|| format!("in {name}.{}", field.name));
    structs.push(Struct { name: name.to_owned(), lines: fields.iter().map(line).collect::<Result<_>>()? });
    for field in fields {
        if let Some(nested) = &field.fields {
            add_struct(structs, field.kind.trim_start_matches("[]"), nested, valid)?;
        }
    }
    Ok(())
}

fn field_line(field: &Field, valid: Versions) -> Result<String> {
    ensure!(!field.overrides_flexible, "a field's own flexibleVersions is not supported");
    let present = field.versions.within(valid);
    let null_in = field.nullable.within(present);
    // `Records` has a null of its own.
    let optional = !null_in.is_empty() && field.kind != "records";
    let partly_nullable = optional && null_in != present;

    let mut kind = rust_type(&field.kind)?;
    if kind == "i16" && field.name.ends_with("ErrorCode") {
        kind = "ErrorCode".to_owned();
    }
    let default = default_value(field, &kind, optional)?.map(|value| format!(" = {value}")).unwrap_or_default();
    if optional {
        kind = format!("Option<{kind}>");
    }
    let tag = field.tag.map(|tag| format!("@{tag} ")).unwrap_or_default();
    if field.tag.is_some() {
        ensure!(field.tagged.within(valid) == present, "a field that is tagged in only some versions is not supported");
        ensure!(!partly_nullable, "a tagged field that is nullable in only some versions is not supported");
    }
    let null = if partly_nullable { format!(" null [{}]", field.nullable.pattern()) } else { String::new() };
    let name = match snake_case(&field.name) {
        keyword if ["type", "match"].contains(&keyword.as_str()) => format!("r#{keyword}"),
        name => name,
    };
    Ok(format!("        {tag}{name}: {kind} [{}]{null}{default},\n", field.versions.pattern()))
}

fn rust_type(kind: &str) -> Result<String> {
    if let Some(element) = kind.strip_prefix("[]") {
        return Ok(format!("Vec<{}>", rust_type(element)?));
    }
    let name = match kind {
        "bool" => "bool",
        "int8" => "i8",
        "int16" => "i16",
        "uint16" => "u16",
        "int32" => "i32",
        "int64" => "i64",
        "float64" => "f64",
        "string" => "String",
        "bytes" => "Bytes",
        "records" => "Records",
        "uuid" => "Uuid",
        _ if kind.starts_with(char::is_uppercase) => kind,
        _ => bail!("the type `{kind}` is not supported"),
    };
    Ok(name.to_owned())
}

/// `None` where the Rust type's own default is the schema's.
fn default_value(field: &Field, kind: &str, optional: bool) -> Result<Option<String>> {
    let value = match (field.default.as_deref().map(str::to_lowercase).as_deref(), optional) {
        (Some("null"), true) | (None | Some("0" | "false"), false) => return Ok(None),
        (None, true) => "Some(Default::default())".to_owned(),
        (Some("true"), false) if kind == "bool" => "true".to_owned(),
        (Some("-2147483648"), false) if kind == "i32" => "i32::MIN".to_owned(),
        (Some("0x7fffffff"), false) if kind == "i32" => "i32::MAX".to_owned(),
        (Some("9223372036854775807"), false) => "i64::MAX".to_owned(),
        (Some(number), false) if field.kind.contains("int") && kind != "ErrorCode" => number.to_owned(),
        (Some(other), _) => bail!("the default `{other}` is not supported for {kind}"),
    };
    Ok(Some(value))
}

/// `ClientHost` becomes `client_host`, and `KRaftVersion` becomes `k_raft_version`.
pub fn snake_case(name: &str) -> String {
    let letters: Vec<char> = name.chars().collect();
    let mut snake = String::new();
    for (index, letter) in letters.iter().enumerate() {
        let before_lowercase = letters.get(index + 1).is_some_and(char::is_ascii_lowercase);
        if index > 0 && letter.is_uppercase() && (!letters[index - 1].is_uppercase() || before_lowercase) {
            snake.push('_');
        }
        snake.push(letter.to_ascii_lowercase());
    }
    snake
}
