//! `maintenanceTimeWindows`: Quartz's cron expressions, each of which stands for all the seconds that it matches.

use std::ops::RangeInclusive;

use k8s_openapi::jiff::Timestamp;
use k8s_openapi::jiff::civil::DateTime;
use k8s_openapi::jiff::tz::Offset;

const MONTHS: &[&str] = &["JAN", "FEB", "MAR", "APR", "MAY", "JUN", "JUL", "AUG", "SEP", "OCT", "NOV", "DEC"];
const WEEKDAYS: &[&str] = &["SUN", "MON", "TUE", "WED", "THU", "FRI", "SAT"];

/// A field's name, its values, and the words that stand for them.
type Field = (&'static str, RangeInclusive<i16>, &'static [&'static str]);

const FIELDS: [Field; 7] = [
    ("second", 0..=59, &[]),
    ("minute", 0..=59, &[]),
    ("hour", 0..=23, &[]),
    ("day of the month", 1..=31, &[]),
    ("month", 1..=12, MONTHS),
    ("day of the week", 1..=7, WEEKDAYS),
    ("year", 1970..=2199, &[]),
];
const DAY: usize = 3;
const WEEKDAY: usize = 5;

/// None at all means at any time.
#[derive(Clone, Debug)]
pub(super) struct Windows(Vec<Vec<Choice>>);

/// What one field of an expression admits.
#[derive(Clone, Debug)]
enum Choice {
    Any,
    Values(Vec<i16>),
    LastDay,
    LastWeekday(i16),
    NthWeekday { weekday: i16, nth: i16 },
}

impl Windows {
    pub fn parse(expressions: &[String]) -> Result<Windows, String> {
        let parse = |text: &String| window(&text.to_ascii_uppercase()).map_err(|problem| format!("`{text}` {problem}"));
        expressions.iter().map(parse).collect::<Result<_, _>>().map(Windows)
    }

    pub fn are_open(&self, now: Timestamp) -> bool {
        let time = Offset::UTC.to_datetime(now);
        let small = [time.second(), time.minute(), time.hour(), time.day(), time.month()];
        let values = small.into_iter().chain([time.weekday().to_sunday_one_offset()]).map(i16::from);
        let values: Vec<i16> = values.chain([time.year()]).collect();
        let is_open =
            |window: &Vec<Choice>| window.iter().zip(&values).all(|(choice, value)| choice.admits(*value, time));
        self.0.is_empty() || self.0.iter().any(is_open)
    }
}

impl Choice {
    fn admits(&self, value: i16, time: DateTime) -> bool {
        match self {
            Choice::Any => true,
            Choice::Values(values) => values.contains(&value),
            Choice::LastDay => time.day() == time.days_in_month(),
            Choice::LastWeekday(weekday) => value == *weekday && time.day() + 7 > time.days_in_month(),
            Choice::NthWeekday { weekday, nth } => value == *weekday && i16::from(time.day() + 6) / 7 == *nth,
        }
    }
}

fn window(text: &str) -> Result<Vec<Choice>, String> {
    let parts: Vec<&str> = text.split_whitespace().collect();
    if !(6..=7).contains(&parts.len()) {
        return Err("needs six or seven fields, beginning with the second".to_owned());
    }
    let parse = |(place, part): (usize, &str)| {
        choice(place, part).ok_or_else(|| format!("has `{part}` for the {}, which is not understood", FIELDS[place].0))
    };
    let choices: Vec<Choice> = parts.into_iter().enumerate().map(parse).collect::<Result<_, _>>()?;
    if !matches!(choices[DAY], Choice::Any) && !matches!(choices[WEEKDAY], Choice::Any) {
        return Err("needs `?` for either the day of the month or the day of the week".to_owned());
    }
    Ok(choices)
}

fn choice(place: usize, text: &str) -> Option<Choice> {
    let field = &FIELDS[place];
    Some(match (place, text, text.split_once('#'), text.strip_suffix('L')) {
        (_, "*", ..) | (DAY | WEEKDAY, "?", ..) => Choice::Any,
        (DAY, "L", ..) => Choice::LastDay,
        (WEEKDAY, _, Some((weekday, nth)), _) => Choice::NthWeekday {
            weekday: value(field, weekday)?,
            nth: nth.parse().ok().filter(|nth| (1..=5).contains(nth))?,
        },
        (WEEKDAY, _, _, Some(weekday)) => Choice::LastWeekday(value(field, weekday)?),
        _ => Choice::Values(text.split(',').map(|item| values(field, item)).collect::<Option<Vec<_>>>()?.concat()),
    })
}

/// A range whose end lies before its start goes round, as `22-2` does over midnight.
fn values(field: &Field, item: &str) -> Option<Vec<i16>> {
    let (least, most) = (*field.1.start(), *field.1.end());
    let (range, step) = item.split_once('/').map_or((item, None), |(range, step)| (range, Some(step)));
    let (first, last) = match range.split_once('-') {
        Some((first, last)) => (value(field, first)?, value(field, last)?),
        None if range == "*" => (least, most),
        None if step.is_some() => (value(field, range)?, most),
        None => (value(field, range)?, value(field, range)?),
    };
    let step = step.map_or(Some(1), |step| step.parse().ok().filter(|step| *step > 0))?;
    let count = usize::try_from((last - first).rem_euclid(most - least + 1) + 1).ok()?;
    Some((first..=most).chain(least..first).take(count).step_by(step).collect())
}

fn value((_, range, words): &Field, text: &str) -> Option<i16> {
    let named = range.clone().zip(*words).find(|(_, word)| **word == text).map(|(value, _)| value);
    named.or_else(|| text.parse().ok().filter(|value| range.contains(value)))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_window_is_open_in_the_seconds_that_it_matches() {
        // 2030-01-01 is a Tuesday.
        for (expression, open, closed) in [
            ("* * 0-1 ? * SUN,MON,TUE,WED,THU *", "01-01T01:59:59", "01-04T01:00:00"),
            ("* * 22-2 * * ?", "01-01T01:00:00", "01-01T03:00:00"),
            ("* * * ? * fri-mon", "01-06T12:00:00", "01-01T12:00:00"),
            ("* * * ? * 1", "01-06T12:00:00", "01-07T12:00:00"),
            ("* 5/15 * * * ?", "01-01T00:50:00", "01-01T00:15:00"),
            ("* * */6 * * ?", "01-01T18:00:00", "01-01T19:00:00"),
            ("* * * L FEB,JUL ?", "02-28T00:00:00", "01-31T00:00:00"),
            ("* * * ? * TUE#2", "01-08T00:00:00", "01-15T00:00:00"),
            ("* * * ? * 3L 2030", "01-29T00:00:00", "01-22T00:00:00"),
        ] {
            let windows = Windows::parse(&[expression.to_owned()]).unwrap();
            let is_open = |time| windows.are_open(format!("2030-{time}Z").parse().unwrap());
            assert!(is_open(open) && !is_open(closed), "{expression}");
        }
    }

    #[test]
    fn an_expression_that_is_not_understood_is_refused() {
        for expression in [
            "",
            "* * * * *",
            "* * 24 * * ?",
            "? * * * * *",
            "* * * 1 * MON",
            "* */0 * * * ?",
            "* * * 15W * ?",
            "* 1, * * * ?",
        ] {
            assert!(Windows::parse(&[expression.to_owned()]).is_err(), "{expression}");
        }
    }
}
