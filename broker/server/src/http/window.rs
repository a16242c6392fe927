//! Kafka reports some figures as recent averages. Here they come from totals, as scrapes have seen them.

use std::collections::VecDeque;
use std::time::{Duration, Instant};

/// An average covers at least this long, once the process is that old. Further scrapers do not shorten it.
const SPAN: Duration = Duration::from_secs(25);
const KEEP_EVERY: Duration = Duration::from_secs(5);

/// Oldest first, and never empty.
pub(super) struct Window<T>(VecDeque<(Instant, T)>);

impl<T: Copy + Default> Window<T> {
    pub fn new(start: Instant) -> Window<T> {
        Window(VecDeque::from([(start, T::default())]))
    }

    /// The totals to compare `totals` with, and their age in seconds.
    pub fn earlier(&mut self, totals: T, now: Instant) -> (T, f64) {
        let age = |(at, _): &(Instant, T)| now.saturating_duration_since(*at);
        while self.0.get(1).is_some_and(|next| age(next) >= SPAN) {
            self.0.pop_front();
        }
        if self.0.back().is_some_and(|last| age(last) >= KEEP_EVERY) {
            self.0.push_back((now, totals));
        }
        (self.0[0].1, age(&self.0[0]).as_secs_f64())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_span_follows_slow_scrapes_and_is_not_cut_by_quick_ones() {
        let start = crate::env::now();
        let mut window = Window::new(start);
        let mut scrape = |second| window.earlier(second, start + Duration::from_secs(second));
        assert_eq!([scrape(10), scrape(70), scrape(130)], [(0, 10.0), (10, 60.0), (70, 60.0)]);
        assert_eq!((131..=200).map(&mut scrape).last(), Some((175, 25.0)));
        assert_eq!(window.0.len(), 6);
    }
}
