//! A command-line agent as an [`Agent`]: each turn is one confined run of its program.

use std::time::Duration;

use async_trait::async_trait;
use lictor_core::{Call, CallId, CallState, Error, ErrorKind, RefusalCode};
use lictor_policy::Caller;
use lictor_process::Output;

use crate::runs::{Wait, WaitReason};
use crate::{Agent, Drive, Halt, Message, Move};

/// Starts a foreign agent's program.
#[async_trait]
pub trait Launcher: Send + Sync + 'static {
    /// Runs it to its end as one call of `caller`'s under `key`, with `prompt` as its input.
    async fn launch(&self, caller: Caller, key: String, seat: &str, prompt: String) -> Launched;
}

/// What came of the call, or why none could be made.
pub type Launched = Result<Result<Output, Error>, String>;

/// The program claims to be done by exiting 0. A rejection starts it again, with the reason.
pub struct Foreign<L>(pub L);

#[async_trait]
impl<L: Launcher> Agent for Foreign<L> {
    async fn take_turn(&self, drive: &Drive, conversation: &[Message]) -> Result<Move, Halt> {
        let (caller, key) = (drive.caller()?, drive.key(&drive.position("program")));
        let output = match drive.runs.insides().keyed(&caller, &key).await? {
            Some(earlier) => replay(drive, earlier).await?,
            None => {
                drive.may_go_on()?;
                drive.report("starting the program");
                let launched = self.0.launch(caller, key, &drive.run.seat, prompt(conversation));
                let ran = launched.await.map_err(|why| Halt::Stop("not_configured".into(), why))?;
                ran.map_err(|error| halt(error.call_id(), error.kind()))?
            }
        };
        let said = output.stdout.trim().to_owned();
        if output.exit_code == 0 && !output.timed_out && output.ended_by.is_none() {
            let (output, claim) =
                ("The program exited with status 0.".into(), Some(said.clone().into()));
            return Ok(Move { said, output, claim });
        }
        if output.ended_by == Some(lictor_process::Ended::Shutdown) {
            let output = "The host stopped while the program ran. Go on from where it was.".into();
            return Ok(Move { said, output, claim: None });
        }
        let how = match output.message {
            Some(why) => format!("was ended. {why}"),
            None if output.timed_out => "ran past its timeout.".to_owned(),
            None => format!("exited with status {}.", output.exit_code),
        };
        Err(Halt::Fail(
            "program_failed",
            format!("The program {how} {:.2000}", output.stderr.trim()),
        ))
    }
}

/// The program has no memory of its own earlier turns, so it is given all that was said.
fn prompt(conversation: &[Message]) -> String {
    let part = |message: &Message| match message {
        Message::Host(text) => text.clone(),
        Message::Agent(text) => format!("An earlier attempt said:\n{text}"),
    };
    Vec::from_iter(conversation.iter().map(part)).join("\n\n") + "\n"
}

async fn replay(drive: &Drive, call: Call) -> Result<Output, Halt> {
    let insides = drive.runs.insides();
    // One that is still open belongs to a dead instance, and is about to be marked unknown.
    let call = insides.until(call, Duration::from_secs(5), |call| call.state.is_over()).await;
    let (id, was_resolved) =
        (call.id, call.state == CallState::Completed && call.outcome.is_some());
    match insides.result_of(call) {
        Ok(result) => Ok(crate::runs::shelf::decode(result)?),
        // An operator's word that it ran leaves its work for the evaluator to judge.
        Err(ErrorKind::Erased) if was_resolved => {
            Ok(crate::runs::shelf::decode(serde_json::json!(
                {"exit_code": 0, "stdout": "", "stderr": "", "truncated": false, "timed_out": false}
            ))?)
        }
        Err(kind) => Err(halt(id, &kind)),
    }
}

fn halt(id: CallId, kind: &ErrorKind) -> Halt {
    match kind {
        ErrorKind::Refused(refusal) if refusal.code != RefusalCode::StoreUnavailable => {
            Halt::Stop(refusal.code.to_string(), refusal.message.clone())
        }
        ErrorKind::Failed(failure) => Halt::Fail("program_failed", failure.message.clone()),
        ErrorKind::Erased => Halt::erased(format!("the result of call {id}")),
        ErrorKind::OutcomeUnknown(_) => Halt::Wait(Wait {
            reason: WaitReason::UnknownOutcome,
            calls: vec![id],
            until: None,
            message: format!("The program may or may not have finished: lictor calls resolve {id}"),
        }),
        other => Halt::unavailable(format!("the program's call {id} is {}", other.status())),
    }
}
