//! Columns and cells, as kubectl prints them.

use std::fmt::{self, Display};

use k8s_openapi::jiff::SignedDuration;

use super::printable;

pub struct Table(Vec<Vec<String>>);

impl Table {
    /// `heading` has a word for each column.
    pub fn new(heading: &str) -> Table {
        Table(vec![heading.split_whitespace().map(str::to_owned).collect()])
    }

    pub fn row(&mut self, cells: &[&dyn Display]) {
        self.0.push(cells.iter().map(|cell| printable(&cell.to_string())).collect());
    }

    pub fn skip_columns(mut self, count: usize) -> Table {
        self.0.iter_mut().for_each(|row| drop(row.drain(..count)));
        self
    }
}

impl Display for Table {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let width = |column: usize| self.0.iter().map(|row| row[column].chars().count()).max().unwrap_or(0);
        let widths: Vec<usize> = (0..self.0[0].len()).map(width).collect();
        for row in &self.0 {
            let padded = row.iter().zip(&widths).flat_map(|(cell, width)| {
                cell.chars().chain(std::iter::repeat_n(' ', width + 3 - cell.chars().count()))
            });
            writeln!(f, "{}", padded.collect::<String>().trim_end())?;
        }
        Ok(())
    }
}

pub fn or_dash(value: Option<impl Display>) -> String {
    value.map_or_else(|| "-".to_owned(), |value| value.to_string())
}

pub fn list(items: &[impl Display]) -> String {
    or_dash(Some(items.iter().map(ToString::to_string).collect::<Vec<_>>().join(",")).filter(|all| !all.is_empty()))
}

/// In the largest unit of which it holds at least two.
pub fn age(span: SignedDuration) -> String {
    let seconds = span.as_secs().max(0);
    let unit = [(86_400, "d"), (3600, "h"), (60, "m")].into_iter().find(|(length, _)| seconds >= 2 * length);
    let (length, name) = unit.unwrap_or((1, "s"));
    format!("{}{name}", seconds / length)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn columns_line_up_and_a_name_cannot_steer_the_terminal() {
        let mut table = Table::new("NAMESPACE GROUP LAG");
        table.row(&[&"ns", &"é\x1b[2J\n", &or_dash(None::<i64>)]);
        table.row(&[&"ns", &"b", &list(&[1, 2])]);
        assert_eq!(table.skip_columns(1).to_string(), "GROUP          LAG\né\\u{1b}[2J\\n   -\nb              1,2\n");
    }

    #[test]
    fn ages_have_one_unit() {
        let ages = [-5, 119, 120, 7200, 172_799, 172_800].map(|seconds| age(SignedDuration::from_secs(seconds)));
        assert_eq!(ages, ["0s", "119s", "2m", "2h", "47h", "2d"]);
    }
}
