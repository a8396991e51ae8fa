//! A model call as a step. A refusal, output that is cut off and a failed transport stay apart.

use std::time::Duration;

use lictor_core::{CallId, CallState, ErrorKind, Refusal, RefusalCode, Timestamp, later, random};
use lictor_layers::Options;
use lictor_model::{Completion, Conversation, ModelError, ModelOutcome, ModelRequest};
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::runs::shelf::Stored;
use crate::runs::{CellLimits, Wait, WaitReason};
use crate::{Drive, Halt};

/// How many transport failures in a row stop a run.
const MOST_FAILURES: u32 = 3;
const FIRST_PAUSE: Duration = Duration::from_millis(500);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const LONGEST_QUOTA_WAIT: Duration = Duration::from_hours(24);

/// A model's reply, with all that its cell may depend on.
#[derive(Serialize, Deserialize)]
pub(crate) struct Said {
    pub(crate) words: Words,
    pub(crate) at: Timestamp,
    pub(crate) seed: u32,
    pub(crate) limits: CellLimits,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Words {
    Completed(String),
    Refused(String),
    Incomplete(String),
}

impl Words {
    pub(crate) fn name(&self) -> &'static str {
        match self {
            Self::Completed(_) => "completed",
            Self::Refused(_) => "refused",
            Self::Incomplete(_) => "incomplete",
        }
    }

    pub(crate) fn text(&self) -> Option<&str> {
        match self {
            Self::Completed(text) | Self::Refused(text) => Some(text),
            Self::Incomplete(_) => None,
        }
    }
}

/// How the attempts at one reply have gone so far.
#[derive(Clone, Copy, Default, Serialize, Deserialize)]
struct Attempts {
    /// Part of the key, since a key keeps its failure.
    failures: u32,
    quota_waits: u32,
    parked: Option<CallId>,
}

impl Drive {
    /// The model's reply in this turn. `conversation` is made only if it has to be sent.
    pub(crate) async fn ask_model(
        &self,
        conversation: impl FnOnce() -> Conversation,
    ) -> Result<Said, Halt> {
        let (position, tried) = (self.position("model"), self.position("attempts"));
        if let Some(said) = self.recorded(&position)? {
            return Ok(said);
        }
        self.may_go_on()?;
        let mut attempts: Attempts = self.recorded(&tried)?.unwrap_or_default();
        let halt = match self.denial(attempts.parked.take()).await? {
            Some(refusal) => self.after_refusal(&refusal),
            None => match self.send_prompt(conversation(), attempts.failures).await? {
                Ok(completion) => match completion.outcome.clone() {
                    ModelOutcome::Completed { text, .. } => {
                        return self.keep(&position, Words::Completed(text), &completion).await;
                    }
                    ModelOutcome::Refused { reason, .. } => {
                        return self.keep(&position, Words::Refused(reason), &completion).await;
                    }
                    ModelOutcome::Incomplete { reason, .. } => {
                        return self.keep(&position, Words::Incomplete(reason), &completion).await;
                    }
                    ModelOutcome::TransportFailure { message, .. } => {
                        self.after_failure(&message, &mut attempts)
                    }
                    _ => self.after_failure("its reply is of an unknown kind", &mut attempts),
                },
                Err(error) => self.after_error(&error, &mut attempts),
            },
        };
        self.record(&tried, &attempts).await?;
        Err(halt)
    }

    /// A refusal gives up its key, so sending the prompt again would ask the person again.
    async fn denial(&self, parked: Option<CallId>) -> Result<Option<Refusal>, Halt> {
        let Some(id) = parked else { return Ok(None) };
        match self.runs.insides().result_of(self.stored_call(id).await?) {
            Err(ErrorKind::Refused(refusal)) => Ok(Some(refusal)),
            _ => Ok(None),
        }
    }

    async fn send_prompt(
        &self,
        conversation: Conversation,
        failures: u32,
    ) -> Result<Result<Completion, ModelError>, Halt> {
        let key = self.key(&self.position(&format!("model.{failures}")));
        let request = ModelRequest::conversation(&self.run.seat, conversation)
            .options(Options::new().key(key).approval_wait(Duration::ZERO))
            .wait_for_quota(false);
        self.report(format!("asking {}", self.run.seat));
        loop {
            let models = self.runs.services.models().bind(self.caller()?);
            match models.complete(request.clone()).await {
                // An earlier drive sent it, and its reply is on the way.
                Err(ModelError::Call(error)) if *error.kind() == ErrorKind::Running => {
                    self.may_wait()?;
                    let call = self.stored_call(error.call_id()).await?;
                    let has_closed = |call: &lictor_core::Call| call.state != CallState::Running;
                    self.runs.insides().until(call, LONGEST_PAUSE, has_closed).await;
                }
                sent => return Ok(sent),
            }
        }
    }

    async fn keep(&self, position: &str, words: Words, from: &Completion) -> Result<Said, Halt> {
        let (seed, limits) = (u32::from_le_bytes(random()), self.runs.services.limits().cell);
        let (said, usage) = (json!(Said { words, at: self.now(), seed, limits }), from.usage);
        let price =
            usage.and_then(|usage| self.runs.services.models().price(&self.run.seat, usage));
        let count = |stored: &mut Stored| {
            stored.run.cost.add(usage.unwrap_or_default(), price);
            (said.clone(), None)
        };
        self.record_with(position, count).await
    }

    fn after_failure(&self, why: &str, attempts: &mut Attempts) -> Halt {
        attempts.failures += 1;
        match attempts.failures % MOST_FAILURES {
            0 => Halt::Stop(
                "transport_failure".into(),
                format!("No whole reply came from the model in {MOST_FAILURES} attempts: {why}"),
            ),
            failures => {
                let until = later(self.now(), FIRST_PAUSE * failures);
                wait(WaitReason::Transport, until, &format!("No whole reply came: {why}"))
            }
        }
    }

    fn after_error(&self, error: &ModelError, attempts: &mut Attempts) -> Halt {
        if let Some(asked) = error.retry_after() {
            let least = (FIRST_PAUSE * (1 << attempts.quota_waits.min(8))).min(LONGEST_PAUSE);
            attempts.quota_waits += 1;
            let until = later(self.now(), asked.clamp(least, LONGEST_QUOTA_WAIT));
            return wait(WaitReason::Quota, until, "The provider is busy or out of quota");
        }
        let ModelError::Call(error) = error else {
            return Halt::Stop("provider_rejected".into(), error.to_string());
        };
        let id = error.call_id();
        match error.kind() {
            ErrorKind::Refused(refusal) => self.after_refusal(refusal),
            ErrorKind::PendingApproval { .. } => {
                attempts.parked = Some(id);
                let message = format!("Model call {id} needs approval: lictor approvals show {id}");
                let reason = WaitReason::Approval;
                Halt::Wait(Wait { reason, calls: vec![id], until: None, message })
            }
            ErrorKind::Erased => Halt::erased(format!("the reply to model call {id}")),
            _ => self.after_failure(&error.to_string(), attempts),
        }
    }

    fn after_refusal(&self, refusal: &Refusal) -> Halt {
        match (refusal.code, refusal.resets_at) {
            (RefusalCode::StoreUnavailable, _) => Halt::unavailable(&refusal.message),
            (RefusalCode::IdempotencyConflict, _) => {
                Halt::diverged(&self.position("model"), "the model was sent another prompt before")
            }
            (RefusalCode::RateLimited, _) => {
                wait(WaitReason::Quota, later(self.now(), FIRST_PAUSE * 10), &refusal.message)
            }
            // Whoever attends a run would rather hear of it than wait for next month.
            (RefusalCode::BudgetExceeded, Some(reset)) if !self.is_attended => {
                wait(WaitReason::Quota, reset, &refusal.message)
            }
            (code, _) => Halt::Stop(
                code.to_string(),
                format!("The model call was refused: {}", refusal.message),
            ),
        }
    }
}

fn wait(reason: WaitReason, until: Timestamp, why: &str) -> Halt {
    let message = format!("{}. It is tried again at {until:.0}.", why.trim_end_matches('.'));
    Halt::Wait(Wait { reason, calls: Vec::new(), until: Some(until), message })
}
