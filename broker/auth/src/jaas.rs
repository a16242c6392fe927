//! The value of `sasl.jaas.config`. It holds passwords, so no error quotes it.

use std::collections::BTreeMap;
use std::iter::Peekable;
use std::str::Chars;

/// `<module> required <name>="<value>" ...;`
pub struct JaasEntry {
    pub module: String,
    pub options: BTreeMap<String, String>,
}

#[derive(PartialEq)]
enum Token {
    Text(String),
    Equals,
    End,
}

impl JaasEntry {
    pub fn parse(line: &str) -> Result<JaasEntry, &'static str> {
        let tokens = tokens(line)?;
        let [Token::Text(module), Token::Text(flag), options @ .., Token::End] = &tokens[..] else {
            return Err("is not `<login module> required <name>=\"<value>\" ...;`, with its closing semicolon");
        };
        if !["required", "requisite", "sufficient", "optional"].contains(&flag.to_ascii_lowercase().as_str()) {
            return Err("lacks the word `required` after the login module");
        }
        if options.contains(&Token::End) {
            return Err("holds more than one login module");
        }
        let option = |tokens: &[Token]| match tokens {
            [Token::Text(name), Token::Equals, Token::Text(value)] => Ok((name.clone(), value.clone())),
            _ => Err("has an option that is not <name>=\"<value>\""),
        };
        Ok(JaasEntry { module: module.clone(), options: options.chunks(3).map(option).collect::<Result<_, _>>()? })
    }
}

fn tokens(line: &str) -> Result<Vec<Token>, &'static str> {
    let (mut chars, mut tokens) = (line.chars().peekable(), Vec::new());
    while let Some(first) = chars.next() {
        tokens.push(match first {
            '=' => Token::Equals,
            ';' => Token::End,
            '"' | '\'' => Token::Text(quoted(&mut chars, first).ok_or("has a quote that is never closed")?),
            _ if first.is_whitespace() => continue,
            '/' if chars.next_if_eq(&'/').is_some() => {
                chars.find(|c| matches!(c, '\n' | '\r'));
                continue;
            }
            '/' if chars.next_if_eq(&'*').is_some() => {
                while chars.next().is_some_and(|c| c != '*' || chars.next_if_eq(&'/').is_none()) {}
                continue;
            }
            _ => {
                let rest = std::iter::from_fn(|| chars.next_if(|&c| !c.is_whitespace() && !"=;\"'".contains(c)));
                Token::Text([first].into_iter().chain(rest).collect())
            }
        });
    }
    Ok(tokens)
}

/// With the escapes of Java's `StreamTokenizer`.
fn quoted(chars: &mut Peekable<Chars>, quote: char) -> Option<String> {
    let mut text = String::new();
    loop {
        text.push(match chars.next()? {
            '\\' => match chars.next()? {
                'a' => '\x07',
                'b' => '\x08',
                'f' => '\x0c',
                'n' => '\n',
                'r' => '\r',
                't' => '\t',
                'v' => '\x0b',
                first @ '0'..='7' => octal(first, chars),
                other => other,
            },
            c if c == quote => return Some(text),
            c => c,
        });
    }
}

/// Up to `\377`.
fn octal(first: char, chars: &mut Peekable<Chars>) -> char {
    let rest = std::iter::from_fn(|| chars.next_if(|c| c.is_digit(8))).take(if first <= '3' { 2 } else { 1 });
    [first].into_iter().chain(rest).fold(0, |code: u8, digit| code * 8 + (digit as u8 - b'0')).into()
}
