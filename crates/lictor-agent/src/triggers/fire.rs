//! Decides what one fire comes to. Nothing is stored until its caller commits the edits.

use lictor_core::journal::{Kind, Payload};
use lictor_core::store::{Edit, Event, Expected};
use serde_json::{Value, json};

use super::line::Line;
use super::{Overlap, Trigger, Triggers};
use crate::runs::{Order, RunError, RunState};

pub(super) enum Fate {
    /// This run is started or queued.
    Run(String),
    Skipped(Skip),
}

/// Why a fire starts no run.
#[derive(Clone, Debug)]
pub(super) enum Skip {
    Overlap,
    Full,
    Missed,
    CannotStart(String),
}

impl Triggers {
    /// `occasion` is an object that tells this fire from the trigger's others, for the journal.
    pub(super) async fn fire(
        &self,
        trigger: &Trigger,
        line: &mut Line,
        task: String,
        occasion: Value,
    ) -> Result<(Fate, Vec<Edit>), RunError> {
        let skip = |why: Skip| {
            let record = why.record(trigger, occasion.clone());
            Ok((Fate::Skipped(why), vec![record]))
        };
        let is_busy = self.trim(line).await?.is_some();
        if is_busy && trigger.overlap == Overlap::Skip {
            return skip(Skip::Overlap);
        }
        if line.runs.len() >= trigger.max_runs {
            self.sweep(line).await?;
        }
        if line.runs.len() >= trigger.max_runs {
            return skip(Skip::Full);
        }
        let (mut stored, started) = match self.runs.draft(trigger.order(task)) {
            Err(RunError::Invalid(why)) => return skip(Skip::CannotStart(why)),
            drafted => drafted?,
        };
        if is_busy && trigger.overlap == Overlap::Queue {
            stored.enter(RunState::Queued);
        }
        let payload = Some(trigger.payload(occasion));
        let edits = vec![
            Edit::Record(Event { payload, ..stored.event(Kind::TriggerFired) }),
            Edit::Record(started),
            self.runs.put(&stored, Expected::Nothing),
        ];
        line.runs.push(stored.run.id.clone());
        Ok((Fate::Run(stored.run.id), edits))
    }
}

impl Trigger {
    fn order(&self, task: String) -> Order {
        Order {
            agent: self.agent.clone(),
            seat: self.seat.clone(),
            evaluator: self.evaluator.clone(),
            task,
            origin: format!("trigger:{}", self.name),
            ..Order::default()
        }
    }

    fn payload(&self, mut occasion: Value) -> Payload {
        occasion["trigger"] = json!(self.name);
        Payload::seal(&occasion)
    }
}

impl Skip {
    pub(super) fn record(&self, trigger: &Trigger, mut occasion: Value) -> Edit {
        let (code, message) = match self {
            Self::Overlap => ("overlap", "an earlier run is under way"),
            Self::Full => ("full", "as many runs as max_runs allows are under way or queued"),
            Self::Missed => ("missed", "no host fired it in time"),
            Self::CannotStart(why) => ("cannot_start", why.as_str()),
        };
        occasion["message"] = json!(format!("{}: {message}", trigger.name));
        Edit::Record(Event {
            kind: Kind::TriggerSkipped,
            agent: Some(trigger.agent.clone()),
            code: Some(code.to_owned()),
            payload: Some(trigger.payload(occasion)),
            ..Event::default()
        })
    }
}
