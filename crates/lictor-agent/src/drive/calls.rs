//! A tool call as a step: made once, waited for, and given again to a replay.

use std::time::Duration;

use lictor_core::{CallId, CallState, Digest, Refusal, RefusalCode, Timestamp, sabotage};
use lictor_tools::{Invocation, Observer, Reply, Status};
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{Drive, Halt};
use crate::runs::{Wait, WaitReason};

/// A running call can come to need a person again, which a wait for its end would not see.
const LOOK_AGAIN: Duration = Duration::from_secs(1);

/// A call that an agent wants made.
#[derive(Debug)]
pub(crate) struct Request {
    pub(crate) tool: String,
    /// JSON text.
    pub(crate) arguments: String,
}

/// The reply of a call that is over, and the time at which it first arrived.
pub(crate) struct Answered {
    pub(crate) reply: Value,
    pub(crate) at: Timestamp,
}

#[derive(Serialize, Deserialize)]
struct Step {
    request: Digest,
    call_id: CallId,
    outcome: Outcome,
    at: Timestamp,
}

#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    /// A refusal gives up its key, so only this tells a call that was denied from one never sent.
    Awaited,
    /// The journal has the result, and can erase it.
    Journaled,
    /// No key keeps this reply.
    Kept(Value),
}

impl Drive {
    /// Makes the call at `step` of this turn, unless it was made before.
    pub(crate) async fn call(&self, step: &str, request: &Request) -> Result<Answered, Halt> {
        let position = self.position(step);
        let key = self.runs.insides().store().digest_key();
        let digest = key.digester("run-call").text(&request.tool).text(&request.arguments).finish();
        let recorded = self.recorded::<Step>(&position)?;
        let awaited = match recorded {
            Some(step) if step.request != digest && !sabotage::bypassed("run-divergence") => {
                let how = format!("its call of {} is not call {}", request.tool, step.call_id);
                return Err(Halt::diverged(&position, &how));
            }
            Some(Step { outcome: Outcome::Kept(reply), at, .. }) => {
                return Ok(Answered { reply, at });
            }
            Some(Step { outcome: Outcome::Journaled, call_id, at, .. }) => {
                let reply = self.reply_of(call_id, Duration::ZERO).await?;
                if reply.erased {
                    return Err(Halt::erased(format!("the result of call {call_id}")));
                }
                return Ok(Answered { reply: json!(reply), at });
            }
            step => step.map(|step| step.call_id),
        };

        self.may_go_on()?;
        let reply = self.see_through(&position, request, awaited).await?;
        let (call_id, at, wait) = (reply.call_id, self.now(), wait_for(&request.tool, &reply));
        if let Some(wait) = wait {
            if awaited != Some(call_id) {
                let step = Step { request: digest, call_id, outcome: Outcome::Awaited, at };
                self.record(&position, &step).await?;
            }
            return Err(Halt::Wait(wait));
        }
        let outcome = self.outcome_of(&position, &reply).await?;
        let step = self.record(&position, &Step { request: digest, call_id, outcome, at }).await?;
        let status = reply.code.clone().unwrap_or_else(|| "completed".into());
        self.report(format!("{:.80} {status} ({call_id})", request.tool));
        let reply = if let Outcome::Kept(kept) = step.outcome { kept } else { json!(reply) };
        Ok(Answered { reply, at })
    }

    /// The call's reply once it is over, or needs a person.
    async fn see_through(
        &self,
        position: &str,
        request: &Request,
        awaited: Option<CallId>,
    ) -> Result<Reply, Halt> {
        let (mut reply, mut is_sent) = match awaited {
            Some(call_id) => (self.reply_of(call_id, Duration::ZERO).await?, false),
            None => (self.send(position, request).await?, true),
        };
        loop {
            // The key runs again only where that is safe, and the kernel knows where.
            let may_run_again = reply.status == Status::OutcomeUnknown
                || reply.code.as_deref() == Some("did_not_happen");
            if reply.status == Status::Running {
                self.may_wait()?;
                reply = self.reply_of(reply.call_id, LOOK_AGAIN).await?;
            } else if may_run_again && !is_sent {
                (reply, is_sent) = (self.send(position, request).await?, true);
            } else {
                return Ok(Reply { replayed: false, ..reply });
            }
        }
    }

    async fn send(&self, position: &str, request: &Request) -> Result<Reply, Halt> {
        let (caller, key) = (self.caller()?, self.key(position));
        let arguments = serde_json::from_str(&request.arguments).map_err(|error| {
            Refusal::invalid(format!("The arguments are not JSON that the host can read: {error}."))
        });
        let invocation = Invocation {
            caller: caller.clone(),
            tool: request.tool.clone(),
            arguments,
            key: Some(key.clone()),
            wait: None,
            observer: Observer::default(),
        };
        let reply = self.runs.services.tools().call(invocation).await;
        match reply.refusal {
            None => Ok(reply),
            Some(RefusalCode::StoreUnavailable) => {
                Err(Halt::unavailable(reply.message.unwrap_or_default()))
            }
            Some(RefusalCode::IdempotencyConflict) => {
                Err(Halt::diverged(position, "its key was used for another request"))
            }
            // A rule that came since cannot undo what this step did before a crash.
            Some(_) => match self.runs.insides().keyed(&caller, &key).await? {
                Some(earlier) => self.reply_of(earlier.id, Duration::ZERO).await,
                None => Ok(reply),
            },
        }
    }

    async fn outcome_of(&self, position: &str, reply: &Reply) -> Result<Outcome, Halt> {
        if reply.status != Status::Completed {
            return Ok(Outcome::Kept(json!(reply)));
        }
        let held = self.runs.insides().keyed(&self.caller()?, &self.key(position)).await?;
        let held =
            held.filter(|call| call.id == reply.call_id && call.state == CallState::Completed);
        match (held, reply.erased) {
            (None, _) => Ok(Outcome::Kept(json!(reply))),
            (Some(_), false) => Ok(Outcome::Journaled),
            // An operator's word that it happened has no result.
            (Some(call), true) => {
                match call.outcome.as_ref().and_then(|told| told.get("message")) {
                    Some(message) => Ok(Outcome::Kept(
                        json!({"status": "completed", "call_id": call.id, "message": message}),
                    )),
                    None => Err(Halt::erased(format!("the result of call {}", call.id))),
                }
            }
        }
    }

    async fn reply_of(&self, id: CallId, wait: Duration) -> Result<Reply, Halt> {
        let reply = self.runs.services.tools().calls().reply(id, None, wait).await?;
        reply.ok_or_else(|| Halt::erased(format!("call {id}")))
    }

    /// A wait on a call ends at once in a drain, and must not then be begun again.
    pub(crate) fn may_wait(&self) -> Result<(), Halt> {
        let draining = futures_util::FutureExt::now_or_never(self.runs.insides().draining());
        draining.map_or(Ok(()), |()| Err(Halt::Leave))
    }
}

/// The wait that a reply stands for, if it needs a person.
fn wait_for(tool: &str, reply: &Reply) -> Option<Wait> {
    let id = reply.call_id;
    let (reason, message) = match reply.status {
        Status::PendingApproval => (
            WaitReason::Approval,
            format!("Call {id} ({tool}) needs approval: lictor approvals show {id}"),
        ),
        Status::NeedsInput => {
            (WaitReason::Question, format!("Call {id} ({tool}) asks a question: lictor questions"))
        }
        Status::OutcomeUnknown => (
            WaitReason::UnknownOutcome,
            format!("Call {id} ({tool}) may or may not have happened: lictor calls resolve {id}"),
        ),
        _ => return None,
    };
    Some(Wait { reason, calls: vec![id], until: None, message })
}
