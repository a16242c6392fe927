//! The times at which the faults exceeded the durability promise.

use crate::{Event, Line, Offset};

#[derive(Clone, Copy)]
struct Window {
    opened: Line,
    closed: Line,
    from: Offset,
}

pub(crate) struct Risks<'a>(Vec<(Option<&'a str>, Window)>);

impl<'a> Risks<'a> {
    pub(crate) fn of(history: &'a [Event]) -> Self {
        let mut windows: Vec<(Option<&str>, Window)> = Vec::new();
        for (line, event) in (1..).zip(history) {
            let closing = match event {
                Event::Unsafe { scope, from } => {
                    windows.push((scope.as_deref(), Window { opened: line, closed: Line::MAX, from: *from }));
                    continue;
                }
                Event::Safe { scope } => scope.as_deref(),
                Event::Healed => None,
                _ => continue,
            };
            for (_, window) in windows.iter_mut().filter(|(scope, _)| closing.is_none() || *scope == closing) {
                window.closed = window.closed.min(line);
            }
        }
        Self(windows)
    }

    pub(crate) fn to(&self, name: &str) -> Risk {
        let concerned = self.0.iter().filter(|(scope, _)| scope.is_none_or(|scope| scope == name));
        Risk(concerned.map(|(_, window)| *window).collect())
    }
}

/// The windows of one partition or group.
pub(crate) struct Risk(Vec<Window>);

impl Risk {
    /// Whether a record that was at `offset` on line `since` may be gone in the end.
    pub(crate) fn may_lose(&self, offset: Offset, since: Line) -> bool {
        self.floor_between(since, Line::MAX).is_some_and(|floor| offset >= floor)
    }

    /// The lowest offset that the log may have been cut back to between two lines.
    pub(crate) fn floor_between(&self, since: Line, until: Line) -> Option<Offset> {
        self.0.iter().filter(|window| since < window.closed && window.opened < until).map(|window| window.from).min()
    }

    pub(crate) fn first_line(&self) -> Line {
        self.0.first().map_or(Line::MAX, |window| window.opened)
    }
}
