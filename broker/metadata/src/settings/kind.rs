//! The values that a setting can take.

use super::ThrottledReplicas;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Kind {
    Boolean,
    Int {
        min: i32,
        max: i32,
    },
    Long {
        min: i64,
    },
    /// 1 to 9, or -1 for the codec's own choice.
    GzipLevel,
    /// 0 to 1.
    Ratio,
    Text,
    OneOf(&'static [&'static str]),
    ListOf(&'static [&'static str]),
    /// `partition:broker` pairs, or `*`.
    Replicas,
}

impl Kind {
    pub fn is_list(self) -> bool {
        matches!(self, Kind::ListOf(_) | Kind::Replicas)
    }

    /// Says what is wrong with `value`, if anything is.
    pub fn check(self, value: &str) -> Result<(), String> {
        let require = |holds: bool, problem: &str| if holds { Ok(()) } else { Err(format!("`{value}` {problem}")) };
        match self {
            Kind::Boolean => {
                require(["true", "false"].iter().any(|it| it.eq_ignore_ascii_case(value)), "is neither true nor false")
            }
            Kind::Int { min, max } => check_number(value, min.into(), max.into()),
            Kind::Long { min } => check_number(value, min, i64::MAX),
            Kind::GzipLevel => {
                require(matches!(value.parse(), Ok(-1 | 1..=9)), "is neither -1 nor a level from 1 to 9")
            }
            Kind::Ratio => {
                require(value.parse().is_ok_and(|ratio: f64| (0.0..=1.0).contains(&ratio)), "is not from 0 to 1")
            }
            Kind::Text => Ok(()),
            Kind::OneOf(choices) => require(choices.contains(&value), &format!("is not one of {}", choices.join(", "))),
            Kind::ListOf(_) if value.is_empty() => Ok(()),
            Kind::ListOf(choices) => value.split(',').try_for_each(|item| Kind::OneOf(choices).check(item.trim())),
            Kind::Replicas => {
                require(ThrottledReplicas::parse(value).is_some(), "is neither * nor a list of partition:broker pairs")
            }
        }
    }
}

fn check_number(value: &str, min: i64, max: i64) -> Result<(), String> {
    match value.parse::<i128>() {
        Ok(number) if number < min.into() => Err(format!("{value} is too small; the least is {min}")),
        Ok(number) if number > max.into() => Err(format!("{value} is too large; the most is {max}")),
        Ok(_) => Ok(()),
        Err(_) => Err(format!("`{value}` is not a whole number")),
    }
}
