//! What a command is at: one live line on a terminal, and plain lines now and then anywhere else.

use std::io::{self, IsTerminal};
use std::time::Duration;

use indicatif::{ProgressBar, ProgressDrawTarget, ProgressStyle};

use super::{printable, to_stderr};

const REDRAW: Duration = Duration::from_millis(120);
/// A command that is quicker than this writes no line.
const BETWEEN_LINES: Duration = Duration::from_secs(5);

pub struct Progress(ProgressBar);

impl Progress {
    pub fn start() -> Progress {
        let progress = Progress(ProgressBar::new_spinner().with_style(style("{spinner} {wide_msg}")));
        if !progress.0.is_hidden() {
            progress.0.enable_steady_tick(REDRAW);
        }
        let bar = progress.0.downgrade();
        tokio::spawn(async move {
            let mut written = String::new();
            loop {
                tokio::time::sleep(BETWEEN_LINES).await;
                let Some(bar) = bar.upgrade() else { return };
                let message = bar.message();
                let is_wanted = bar.is_hidden() && !bar.is_finished() && !message.is_empty();
                if is_wanted && message != written {
                    to_stderr(&message);
                    written = message;
                }
            }
        });
        progress
    }

    /// Replaces the last message, which may never have been shown.
    pub fn set(&self, message: impl AsRef<str>) {
        self.0.set_message(printable(message.as_ref()));
    }

    /// A line that stays.
    pub fn say(&self, line: &str) {
        self.0.suspend(|| to_stderr(line));
    }

    pub fn count(&self, done: usize, all: usize) {
        self.0.set_style(style("{spinner} [{bar:20}] {pos}/{len} {elapsed} {wide_msg}").progress_chars("=> "));
        self.0.set_length(all as u64);
        self.0.set_position(done as u64);
    }

    /// Leaves the terminal to the records that are typed or printed there.
    pub fn make_way(&self) {
        if io::stderr().is_terminal() {
            self.finish();
            self.0.set_draw_target(ProgressDrawTarget::hidden());
        }
    }

    pub fn finish(&self) {
        self.0.finish_and_clear();
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        self.finish();
    }
}

fn style(template: &str) -> ProgressStyle {
    ProgressStyle::with_template(template).expect("the templates are constants")
}
