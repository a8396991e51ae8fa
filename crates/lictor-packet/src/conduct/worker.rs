//! The candidate's process in one trial.

use std::time::Duration;

use lictor_core::{Timestamp, later};
use rustix::process::Signal;
use tokio::time::{sleep, timeout};

use super::{Course, End, Life};
use crate::candidate::Entrant;
use crate::error::{Doing, Result};
use crate::process::{LOG, Process};
use crate::script::Trial;
use crate::stage::Stage;

const TICK: Duration = Duration::from_millis(100);
/// A worker that is never silent still ends, after this many times the patience.
const LONGEST_LIFE: u32 = 5;

pub(super) struct Worker<'a> {
    pub(super) course: Course,
    stage: &'a Stage,
    entrant: &'a Entrant,
    trial: Trial,
    /// How long it may go without asking the model anything.
    patience: Duration,
    verb: &'static str,
    started: Timestamp,
    process: Process,
}

impl<'a> Worker<'a> {
    pub(super) fn start(
        stage: &'a Stage,
        entrant: &'a Entrant,
        trial: Trial,
        patience: Duration,
    ) -> Result<Self> {
        let (course, verb, started) = (Course::default(), "start", Timestamp::now());
        let process =
            entrant.launch(stage, trial, verb)?.start(LOG).doing("start the candidate")?;
        Ok(Self { course, stage, entrant, trial, patience, verb, started, process })
    }

    /// Waits a moment, and says whether it is still at work.
    pub(super) async fn goes_on(&self) -> bool {
        sleep(TICK).await;
        let asked = self.stage.mocks.seen().of(self.trial).next_back().map(|it| it.time);
        let silent_until = later(self.started.max(asked.unwrap_or_default()), self.patience);
        let limit = silent_until.min(later(self.started, self.patience * LONGEST_LIFE));
        !self.process.has_ended() && Timestamp::now() < limit
    }

    /// SIGKILL for its whole group: it gets no chance to tidy up.
    pub(super) async fn kill(&mut self) {
        self.end(End::KilledAtTheSetPoint).await;
    }

    pub(super) fn resume(&mut self) -> Result<()> {
        (self.verb, self.started) = ("resume", Timestamp::now());
        let launch = self.entrant.launch(self.stage, self.trial, self.verb)?;
        self.process = launch.start(LOG).doing("resume the candidate")?;
        Ok(())
    }

    pub(super) async fn cancel(&mut self) {
        self.course.cancelled_at = Some(Timestamp::now());
        self.process.signal(Signal::TERM);
        drop(timeout(self.patience, self.process.ended()).await);
    }

    pub(super) async fn finish(mut self) -> Course {
        self.end(End::GivenUp).await;
        self.course
    }

    async fn end(&mut self, if_alive: End) {
        let (was_alive, ended) = (!self.process.has_ended(), Timestamp::now());
        let end = match self.process.kill().await {
            Some(status) => End::Exited(status),
            None if was_alive => if_alive,
            None => End::Signalled,
        };
        self.course.lives.push(Life { verb: self.verb, started: self.started, ended, end });
        self.course.log += &format!("--- {}\n{}", self.verb, self.process.log());
    }
}
