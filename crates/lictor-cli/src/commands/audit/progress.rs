//! How far a long read has got, on standard error.

use std::io::{self, IsTerminal, Write};
use std::time::{Duration, Instant};

const REDRAW_EVERY: Duration = Duration::from_millis(200);
const LINE_EVERY: Duration = Duration::from_secs(2);
const CLEAR_LINE: &str = "\r\x1b[K";

/// One line that is redrawn on a terminal. Elsewhere, if it was asked for, a line now and then.
pub(super) struct Progress {
    is_asked: bool,
    redraws: bool,
    shown_at: Instant,
    is_drawn: bool,
    records: u64,
}

impl Progress {
    pub(super) fn new(is_asked: bool) -> Self {
        let redraws = io::stderr().is_terminal();
        Self { is_asked, redraws, shown_at: Instant::now(), is_drawn: false, records: 0 }
    }

    /// For a command that prints as it goes, whose lines a redrawn one would garble.
    pub(super) fn beside_output(mut self) -> Self {
        self.redraws &= !io::stdout().is_terminal();
        self
    }

    /// `done` and `total` are in any unit. A total of zero is unknown.
    pub(super) fn at(&mut self, records: u64, done: u64, total: u64) {
        self.records = records;
        let every = if self.redraws { REDRAW_EVERY } else { LINE_EVERY };
        if !(self.redraws || self.is_asked) || self.shown_at.elapsed() < every {
            return;
        }
        let share = done.saturating_mul(100).checked_div(total);
        let share = share.map(|share| format!(", {}%", share.min(100))).unwrap_or_default();
        let (start, end) = if self.redraws { (CLEAR_LINE, "") } else { ("", "\n") };
        drop(write!(io::stderr(), "{start}{records} records read{share}{end}"));
        (self.shown_at, self.is_drawn) = (Instant::now(), self.redraws);
    }
}

impl Drop for Progress {
    fn drop(&mut self) {
        if self.is_drawn {
            drop(write!(io::stderr(), "{CLEAR_LINE}"));
        }
        if self.is_asked {
            drop(writeln!(io::stderr(), "{} records read", self.records));
        }
    }
}
