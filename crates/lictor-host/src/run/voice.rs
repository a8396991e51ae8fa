//! What Lictor itself says during a run. It all goes to standard error.

use std::fmt::Display;
use std::io::{self, IsTerminal, Write};
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use crate::text::visible;

const MOST_HELD: usize = 1 << 20;

/// Clones share it. As a writer it takes the logs.
#[derive(Clone, Default)]
pub(super) struct Voice {
    /// While the command has the screen, the logs that wait for it to be given back.
    held: Arc<Mutex<Option<Vec<u8>>>>,
}

impl Voice {
    /// One line in Lictor's name. Nothing in it acts on a terminal.
    pub(super) fn say(&self, message: impl Display) {
        self.show(format!("lictor: {}", visible(&message.to_string())));
    }

    /// Lines that are already safe on a terminal. They are shown at once, even on a raw one.
    pub(super) fn show(&self, lines: impl Display) {
        let text = match self.held().is_some() {
            true => format!("\n{lines}\n").replace('\n', "\r\n"),
            false => format!("{lines}\n"),
        };
        drop(io::stderr().write_all(text.as_bytes()));
    }

    /// Notes that the terminal has become raw.
    pub(super) fn hold_logs(&self) {
        if io::stderr().is_terminal() {
            self.held().get_or_insert_default();
        }
    }

    pub(super) fn release_logs(&self) {
        let logs = self.held().take().unwrap_or_default();
        drop(io::stderr().write_all(&logs));
    }

    fn held(&self) -> MutexGuard<'_, Option<Vec<u8>>> {
        self.held.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl Write for Voice {
    fn write(&mut self, line: &[u8]) -> io::Result<usize> {
        if let Some(held) = &mut *self.held() {
            if held.len() < MOST_HELD {
                held.extend(line);
            }
            return Ok(line.len());
        }
        io::stderr().write(line)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
