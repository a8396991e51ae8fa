//! The bounds on a run and on its cells. None can be switched off.

use std::time::Duration;

use serde::{Deserialize, Serialize};

/// The limits on every run.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Limits {
    /// How many turns one run may take.
    pub turns: u32,
    /// How many runs a serving host drives at once. Suspended runs do not count.
    pub at_once: usize,
    /// How long a run's text is kept.
    pub retain: Duration,
    /// The limits on each cell.
    pub cell: CellLimits,
}

/// The limits on one cell. They are recorded with it, so that its replay has the same.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct CellLimits {
    /// Bytes of heap.
    pub memory: usize,
    /// Bytes of stack.
    pub stack: usize,
    /// Processor time. Waiting for a call takes none.
    pub time: Duration,
    /// How many calls it may make.
    pub calls: u32,
    /// Bytes of output that the model is shown.
    pub output: usize,
}

impl Default for Limits {
    fn default() -> Self {
        let cell = CellLimits {
            memory: 64 << 20,
            stack: 1 << 20,
            time: Duration::from_secs(2),
            calls: 100,
            output: 16 << 10,
        };
        Self { turns: 30, at_once: 32, retain: Duration::from_hours(90 * 24), cell }
    }
}
