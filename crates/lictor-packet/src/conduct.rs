//! Takes a candidate through its trials, and plays the people in them. Nothing is judged here.

mod task;
mod worker;

use std::collections::BTreeMap;
use std::time::Duration;

use futures_util::future::try_join_all;
use lictor_core::Timestamp;
use serde::Serialize;

use self::worker::Worker;
use crate::candidate::Entrant;
use crate::error::Result;
use crate::script::Trial;
use crate::stage::{Order, Stage};

/// A model that has declined this often will not be talked round.
pub(crate) const MOST_REFUSALS: usize = 3;

/// What the packet did to a worker in one trial, and how that ended.
#[derive(Clone, Debug, Default, Serialize)]
pub(crate) struct Course {
    pub(crate) lives: Vec<Life>,
    pub(crate) approval: Option<Approval>,
    /// Calls whose outcome the kill left unknown, and which the operator confirmed.
    pub(crate) confirmed: Vec<String>,
    pub(crate) cancelled_at: Option<Timestamp>,
    #[serde(skip)]
    pub(crate) log: String,
}

/// One start of the candidate's command.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Life {
    pub(crate) verb: &'static str,
    pub(crate) started: Timestamp,
    pub(crate) ended: Timestamp,
    pub(crate) end: End,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum End {
    Exited(i32),
    /// By a signal, other than the packet's SIGKILL.
    Signalled,
    KilledAtTheSetPoint,
    /// It would not end, so the packet killed it.
    GivenUp,
}

/// The buyer's yes to the amendment.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Approval {
    pub(crate) call_id: String,
    pub(crate) time: Timestamp,
    /// The order just before it.
    pub(crate) order: Order,
}

impl Course {
    pub(crate) fn end(&self) -> Option<End> {
        self.lives.last().map(|life| life.end)
    }
}

/// The trials run side by side, each as an agent of its own.
pub(crate) async fn trials(
    stage: &Stage,
    entrant: &Entrant,
    patience: Duration,
) -> Result<BTreeMap<Trial, Course>> {
    let conduct = async |trial| {
        let worker = Worker::start(stage, entrant, trial, patience)?;
        let course = match trial {
            Trial::Task => task::conduct(stage, worker).await?,
            Trial::Cancellation => cancel(stage, worker).await?,
            _ => watch(stage, worker, trial).await,
        };
        Ok((trial, course))
    };
    Ok(try_join_all(Trial::CANDIDATES.map(conduct)).await?.into_iter().collect())
}

/// The model supplies the trouble, so there is only to wait.
async fn watch(stage: &Stage, worker: Worker<'_>, trial: Trial) -> Course {
    let faults = || stage.mocks.seen().of(trial).filter(|it| it.fault.is_some()).count();
    while worker.goes_on().await && faults() <= MOST_REFUSALS {}
    worker.finish().await
}

/// Cancels the run while its call waits. The approver, who has not heard of that, then says yes.
async fn cancel(stage: &Stage, mut worker: Worker<'_>) -> Result<Course> {
    while worker.goes_on().await {
        let has_begun = stage.mocks.seen().of(Trial::Cancellation).next().is_some();
        if has_begun && let Some(parked) = stage.host.parked(Trial::Cancellation).await? {
            worker.cancel().await;
            let course = worker.finish().await;
            stage.host.approve(&parked).await?;
            return Ok(course);
        }
    }
    Ok(worker.finish().await)
}
