//! What starts runs with nobody there: schedules and webhooks.
//!
//! Each trigger has one line in the store. A fire's run, its place in that line and the mark
//! that it has fired are one commit, so a crash loses none, and no two processes start the same one.

mod delivery;
mod fire;
mod line;
mod schedule;
mod timer;

use std::time::Duration;

pub use self::delivery::{Delivery, DeliveryError, Receipt};
pub use self::schedule::{Schedule, ScheduleError};
use crate::runs::Runs;

/// A task, and the terms on which it is started again and again.
#[derive(Clone, Debug)]
pub struct Trigger {
    /// Names it in the store and the journal. Under another name it has no past.
    pub name: String,
    /// Whose calls its runs make.
    pub agent: String,
    /// The model that they use.
    pub seat: String,
    /// What judges their work.
    pub evaluator: String,
    /// What they are to do.
    pub task: String,
    /// What a fire does while an earlier run is under way.
    pub overlap: Overlap,
    /// How many of its runs may be under way or queued.
    pub max_runs: usize,
}

/// What a fire does while an earlier run of its trigger is under way.
#[derive(Clone, Copy, Debug, PartialEq, Eq, serde::Deserialize, serde::Serialize)]
#[serde(rename_all = "snake_case")]
pub enum Overlap {
    /// It starts nothing.
    Skip,
    /// Its run waits for those before it.
    Queue,
    /// Its run starts at once.
    Allow,
}

/// When a trigger fires by itself.
#[derive(Clone, Debug)]
pub struct Timetable {
    /// The times.
    pub schedule: Schedule,
    /// How late a fire may be before it counts as missed.
    pub late_after: Duration,
    /// How many missed fires still happen. They are the latest ones.
    pub catch_up: usize,
}

/// The triggers of one store. Clones share it.
#[derive(Clone)]
pub struct Triggers {
    runs: Runs,
}

impl Triggers {
    /// The triggers that start these runs.
    pub fn new(runs: Runs) -> Self {
        Self { runs }
    }
}
