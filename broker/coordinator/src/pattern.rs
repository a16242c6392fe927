//! Regular expressions from clients: RE2's syntax, a whole name at a time, at a bounded cost.
//!
//! Classes are of bytes. That is exact for topics, whose names are ASCII, and folding the case of one wide Unicode
//! class alone would take milliseconds.

use regex_automata::hybrid::dfa::{Cache, DFA};
use regex_automata::nfa::thompson::{self, WhichCaptures};
use regex_automata::{Anchored, Input, MatchKind};
use regex_syntax::ParserBuilder;
use regex_syntax::hir::{Class, Hir, HirKind, Look};

const MAX_NESTING: u32 = 100;
const MAX_PROGRAM_BYTES: usize = 1 << 20;
/// Matching builds states as it needs them, and fails when they have filled this room. That bounds its whole work,
/// however many names it is given.
const MAX_STATE_BYTES: usize = 4 << 20;
/// Each is a table of kilobytes until it has been cut down to ASCII.
const MAX_UNICODE_CLASSES: usize = 256;

#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum PatternError {
    #[error("{0}")]
    Syntax(String),
    #[error("it is too costly to match")]
    TooCostly,
}

impl From<regex_syntax::Error> for PatternError {
    fn from(error: regex_syntax::Error) -> PatternError {
        // Without the place, which would be one in the translated pattern.
        PatternError::Syntax(match error {
            regex_syntax::Error::Parse(error) => error.kind().to_string(),
            regex_syntax::Error::Translate(error) => error.kind().to_string(),
            other => other.to_string(),
        })
    }
}

pub struct Pattern {
    dfa: DFA,
    cache: Cache,
}

impl Pattern {
    pub fn new(re2: &str) -> Result<Pattern, PatternError> {
        let mut parser = ParserBuilder::new().nest_limit(MAX_NESTING).octal(true).unicode(false).utf8(false).build();
        let whole = Hir::concat(vec![parser.parse(&translate(re2)?)?, Hir::look(Look::End)]);
        let limits = thompson::Config::new().nfa_size_limit(Some(MAX_PROGRAM_BYTES));
        let program = thompson::Compiler::new()
            .configure(limits.utf8(false).which_captures(WhichCaptures::None))
            .build_from_hir(&whole)
            .map_err(|_| PatternError::TooCostly)?;
        let limits = DFA::config().cache_capacity(MAX_STATE_BYTES).minimum_cache_clear_count(Some(0));
        let dfa = DFA::builder()
            .configure(limits.match_kind(MatchKind::All))
            .build_from_nfa(program)
            .map_err(|_| PatternError::TooCostly)?;
        Ok(Pattern { cache: dfa.create_cache(), dfa })
    }

    pub fn matches(&mut self, name: &str) -> Result<bool, PatternError> {
        let found = self.dfa.try_search_fwd(&mut self.cache, &Input::new(name).anchored(Anchored::Yes));
        found.map(|found| found.is_some()).map_err(|_| PatternError::TooCostly)
    }
}

/// Rewrites what RE2 and the `regex` crates read differently.
fn translate(re2: &str) -> Result<String, PatternError> {
    let (mut out, mut rest) = (String::new(), re2);
    // Where the open class's first item is. A `]` there is a plain character.
    let mut class_start = None;
    let mut unicode_classes = 0;
    while let Some(first) = rest.chars().next() {
        let mut len = first.len_utf8();
        let through = |end: &str| rest.find(end).map(|at| at + end.len());
        match (first, class_start) {
            ('\\', _) => {
                let escaped = rest[1..].chars().next();
                len += escaped.map_or(0, char::len_utf8);
                match escaped {
                    Some('Q') => {
                        let quoted = rest[2..].split_once("\\E").map_or(&rest[2..], |(quoted, _)| quoted);
                        regex_syntax::escape_into(quoted, &mut out);
                        len = rest.len().min(quoted.len() + 4);
                    }
                    Some(plain @ ('<' | '>')) => out.push(plain),
                    Some('p' | 'P') => {
                        let letter = rest[2..].chars().next().map_or(0, char::len_utf8);
                        len = if rest[2..].starts_with('{') { through("}").unwrap_or(rest.len()) } else { 2 + letter };
                        unicode_classes += 1;
                        if unicode_classes > MAX_UNICODE_CLASSES {
                            return Err(PatternError::TooCostly);
                        }
                        out.push_str(&ascii_part(&rest[..len])?);
                    }
                    _ => out.push_str(&rest[..len]),
                }
            }
            ('(', None) if has_foreign_flag(rest) => return Err(PatternError::Syntax("unrecognized flag".to_owned())),
            ('[', None) => {
                len += usize::from(rest.starts_with("[^"));
                out.push_str(&rest[..len]);
                class_start = Some(out.len());
            }
            ('[', Some(_)) if is_named_class(rest) => {
                len = through(":]").unwrap_or(len);
                out.push_str(&rest[..len]);
            }
            (']', Some(start)) if start < out.len() => {
                out.push(']');
                class_start = None;
            }
            ('-', Some(_)) if out.ends_with('-') => out.push_str(r"\-"),
            ('{', None) if is_repetition(rest) => out.push('{'),
            ('[' | ']' | '&' | '~', Some(_)) | ('{', None) => out.extend(['\\', first]),
            (_, Some(_)) if !first.is_ascii() => out.push_str(r"\x80"),
            _ => out.push(first),
        }
        rest = &rest[len..];
    }
    Ok(out)
}

/// What a class like `\pL` holds of ASCII.
fn ascii_part(class: &str) -> Result<String, PatternError> {
    let HirKind::Class(Class::Unicode(class)) = regex_syntax::parse(class)?.into_kind() else {
        return Ok(r"[\x80]".to_owned());
    };
    let ascii = class.iter().filter(|range| range.start().is_ascii());
    let ranges = ascii.map(|range| format!(r"\x{:02x}-\x{:02x}", range.start() as u32, range.end().min('\x7f') as u32));
    // A class cannot be empty.
    Ok(format!(r"[{}\x80]", ranges.collect::<String>()))
}

fn has_foreign_flag(group: &str) -> bool {
    let flags = group.strip_prefix("(?").unwrap_or_default();
    flags.trim_start_matches(['i', 'm', 's', 'U', '-']).starts_with(['u', 'x', 'R'])
}

/// Whether `text` starts with the likes of `[:alpha:]`.
fn is_named_class(text: &str) -> bool {
    let name =
        text.strip_prefix("[:").map(|name| name.trim_start_matches(|c: char| c == '^' || c.is_ascii_lowercase()));
    name.is_some_and(|after| after.starts_with(":]"))
}

/// Whether `text` starts with `{n}`, `{n,}` or `{n,m}`.
fn is_repetition(text: &str) -> bool {
    let digits = |c: char| c.is_ascii_digit();
    let after = text[1..].trim_start_matches(digits);
    text[1..].starts_with(digits)
        && after.strip_prefix(',').unwrap_or(after).trim_start_matches(digits).starts_with('}')
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn patterns_mean_what_they_do_in_re2() {
        for (pattern, matching, other) in [
            ("orders-.*", "orders-eu", "old-orders-eu"),
            ("a|ab", "ab", "abc"),
            ("^(a.*?)$", "abc", "ba"),
            (r"(?i)LOG\.\d{1,2}", "log.12", "log.123"),
            (r"\Qa.b\E+", "a.bb", "axb"),
            (r"\Qa.b", "a.b", "axb"),
            (r"\w{200}", &"x".repeat(200), "x"),
            (r"[\pL_]{1,200}\b.*", "a_b.1", "1"),
            (r"[[:digit:]\-]+\x{41}", "1-2A", "1-2"),
            ("[a&&b]", "a", "c"),
            ("[][a]+", "[a]", "b"),
            (r"[^\W]", "a", "."),
            ("a{,2}", "a{,2}", "aa"),
            (r"\<a", "<a", "a"),
            (r"(?i)é[^é]\P{Lu}?\p{Greek}?", "éa1", "ea1"),
        ] {
            let mut compiled = Pattern::new(pattern).unwrap_or_else(|error| panic!("{pattern}: {error}"));
            assert_eq!((compiled.matches(matching), compiled.matches(other)), (Ok(true), Ok(false)), "{pattern}");
        }
    }

    #[test]
    fn what_re2_lacks_is_refused() {
        for pattern in ["(?!internal).*", "[a", "a)", "*", "\\", "\\p{", "[[:", "(?iu)a", "\\é", &"(".repeat(10_000)] {
            assert!(matches!(Pattern::new(pattern), Err(PatternError::Syntax(_))), "{pattern}");
        }
    }

    #[test]
    fn a_costly_pattern_is_refused_instead_of_run() {
        assert_eq!(Pattern::new("((a{1000}){1000}){1000}").err(), Some(PatternError::TooCostly));
        assert_eq!(Pattern::new(&r"\pL".repeat(1000)).err(), Some(PatternError::TooCostly));
        let mut explosive = Pattern::new("[01]*1[01]{200}").unwrap();
        let name = |n: u128| format!("{:0128b}", n.wrapping_mul(0x9e37_79b9_7f4a_7c15_f39c_c060_5ced_c835));
        assert_eq!((1..5000).find_map(|n| explosive.matches(&name(n)).err()), Some(PatternError::TooCostly));
    }
}
