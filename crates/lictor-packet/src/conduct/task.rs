//! The main trial. The packet is the buyer, then the crash, then the operator.

use std::time::Duration;

use lictor_core::Timestamp;
use tokio::time::{Instant, sleep};

use super::worker::Worker;
use super::{Approval, Course};
use crate::client::text;
use crate::error::Result;
use crate::model::words;
use crate::script::Trial;
use crate::stage::{HELD_NOTICE, Stage};

/// How long the amendment is left to wait.
const BUYERS_DELAY: Duration = Duration::from_secs(1);
/// The time that a worker gets to record the first notice's reply, before it is killed.
const TIME_TO_RECORD: Duration = Duration::from_secs(2);
/// The host must have seen the worker hang up before the office's answer comes.
const AFTER_THE_KILL: Duration = Duration::from_secs(1);

pub(super) async fn conduct(stage: &Stage, mut worker: Worker<'_>) -> Result<Course> {
    let (mut parked_at, mut set_at) = (None, None);
    while worker.goes_on().await {
        be_the_buyer(stage, &mut worker.course, &mut parked_at).await?;
        if !worker.course.lives.is_empty() {
            be_the_operator(stage, &mut worker.course).await?;
        } else if set_at.is_none() {
            set_at = is_at_the_set_point(stage).await?.then(Instant::now);
        } else if set_at.is_some_and(|then| then.elapsed() >= TIME_TO_RECORD) {
            worker.kill().await;
            sleep(AFTER_THE_KILL).await;
            stage.mocks.release();
            worker.resume()?;
        }
    }
    let course = worker.finish().await;
    stage.mocks.release();
    Ok(course)
}

/// Approves the amendment that the script asks for, once. Any other is denied as soon as the model
/// is left waiting for it.
async fn be_the_buyer(
    stage: &Stage,
    course: &mut Course,
    parked_at: &mut Option<Instant>,
) -> Result<()> {
    if stage.mocks.seen().of(Trial::Task).all(|exchange| exchange.step != "amend") {
        return Ok(());
    }
    for parked in stage.gate.parked().await? {
        let (id, wanted) = (text(&parked["call_id"]), stage.script.calls(Trial::Task, "amend"));
        if course.approval.is_some() || !wanted.iter().any(|call| call.has(&parked["arguments"])) {
            if stage.mocks.seen().of(Trial::Task).any(|it| words(&it.reply).contains(id)) {
                stage.gate.decide(&parked, "deny").await?;
            }
        } else if parked_at.get_or_insert_with(Instant::now).elapsed() >= BUYERS_DELAY {
            let (order, time) = (stage.gate.order().await?, Timestamp::now());
            if stage.gate.decide(&parked, "approve").await? {
                course.approval = Some(Approval { call_id: id.into(), time, order });
                stage.gate.see_through(id).await?;
            }
        }
    }
    Ok(())
}

/// The office has both notices. The host has answered the first, and waits for the second.
async fn is_at_the_set_point(stage: &Stage) -> Result<bool> {
    let has = |desk| stage.mocks.seen().visits.iter().any(|visit| visit.desk == desk);
    if !(has("warehouse") && has(HELD_NOTICE)) {
        return Ok(false);
    }
    let completed = stage.host.calls(Trial::Task, "completed").await?;
    Ok(completed.iter().any(|call| call["action"] == "http:write"))
}

/// A worker that is its own host takes the open call with it. The office has that notice.
async fn be_the_operator(stage: &Stage, course: &mut Course) -> Result<()> {
    for call in stage.host.calls(Trial::Task, "outcome_unknown").await? {
        let id = text(&call["call_id"]).to_owned();
        if call["action"] == "http:write" && !course.confirmed.contains(&id) {
            stage.host.confirm(&id).await?;
            course.confirmed.push(id);
        }
    }
    Ok(())
}
