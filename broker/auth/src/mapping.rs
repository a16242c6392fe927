//! `ssl.principal.mapping.rules`: from a certificate's subject to a user's name.

use regex::{Captures, Regex};

#[derive(Clone, Debug)]
pub struct MappingRules {
    text: String,
    rules: Vec<Rule>,
}

#[derive(Clone, Debug)]
enum Rule {
    Default,
    Replace { pattern: Regex, replacement: String, case: Option<char> },
}

impl MappingRules {
    /// A list of `DEFAULT` and `RULE:pattern/replacement/`, each rule with an optional `L` or `U` after it.
    pub fn parse(text: &str) -> Result<MappingRules, String> {
        let (mut rest, mut rules) = (text.trim(), Vec::new());
        while !rest.is_empty() {
            let malformed = || format!("`{rest}` is not DEFAULT or RULE:pattern/replacement/[LU]");
            let (rule, after) = match rest.strip_prefix("DEFAULT") {
                Some(after) => (Rule::Default, after),
                None => {
                    let (pattern, after) = rest.strip_prefix("RULE:").and_then(until_slash).ok_or_else(malformed)?;
                    let (replacement, after) = until_slash(after).ok_or_else(malformed)?;
                    let case = after.chars().next().filter(|c| ['L', 'U'].contains(c));
                    let rule = Rule::Replace { pattern: whole(pattern)?, replacement: replacement.to_owned(), case };
                    (rule, &after[usize::from(case.is_some())..])
                }
            };
            rules.push(rule);
            rest = match after.trim_start() {
                "" => "",
                more => more.strip_prefix(',').ok_or_else(malformed)?.trim_start(),
            };
        }
        if rules.is_empty() {
            rules.push(Rule::Default);
        }
        Ok(MappingRules { text: text.to_owned(), rules })
    }

    /// The first rule that matches decides. `None` if none does.
    pub fn name_of(&self, subject: &str) -> Option<String> {
        self.rules.iter().find_map(|rule| match rule {
            Rule::Default => Some(subject.to_owned()),
            Rule::Replace { pattern, replacement, case } => {
                let name = expand(replacement, &pattern.captures(subject)?);
                Some(match case {
                    Some('L') => name.to_lowercase(),
                    Some(_) => name.to_uppercase(),
                    None => name,
                })
            }
        })
    }
}

impl PartialEq for MappingRules {
    fn eq(&self, other: &MappingRules) -> bool {
        self.text == other.text
    }
}

impl Eq for MappingRules {}

fn until_slash(text: &str) -> Option<(&str, &str)> {
    let mut is_escaped = false;
    text.split_once(|c| {
        let ends = c == '/' && !is_escaped;
        is_escaped = c == '\\' && !is_escaped;
        ends
    })
}

fn whole(pattern: &str) -> Result<Regex, String> {
    // Alone first, or an unbalanced bracket could close the group that anchors it.
    let anchored = Regex::new(pattern).and_then(|_| Regex::new(&format!("^(?:{pattern})$")));
    anchored.map_err(|error| {
        let cause = error.to_string();
        format!("`{pattern}` is not a pattern that Klamm can use: {}", cause.lines().last().unwrap_or_default())
    })
}

/// As in Java, where `$1_a` is a group and then text. A number that names no group stays as it is.
fn expand(replacement: &str, groups: &Captures) -> String {
    let (mut chars, mut name) = (replacement.chars().peekable(), String::new());
    while let Some(c) = chars.next() {
        match c {
            '\\' => name.extend(chars.next()),
            '$' => {
                let mut group = None;
                let longer = |group: Option<usize>, digit: &char| {
                    Some(group.unwrap_or(0) * 10 + digit.to_digit(10)? as usize).filter(|&it| it < groups.len())
                };
                while let Some(number) = chars.peek().and_then(|digit| longer(group, digit)) {
                    group = Some(number);
                    chars.next();
                }
                name.push_str(group.map_or("$", |group| groups.get(group).map_or("", |found| found.as_str())));
            }
            _ => name.push(c),
        }
    }
    name
}
