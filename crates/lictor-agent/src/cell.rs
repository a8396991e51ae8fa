//! Runs one cell, on a thread of its own, with no authority but the calls that it asks for.
//!
//! The cell computes until it can do no more. The calls that it has asked for by then are made
//! together, and their replies are handed over in the order of asking. So what a cell sees does not
//! depend on which call ends first, and a replay takes the same path.

pub(crate) mod fence;
mod interpreter;

use std::time::Duration;

use futures_util::{StreamExt, stream};
use serde_json::Value;
use tokio::sync::mpsc;
use tokio::time::timeout;

use self::interpreter::{Event, Script};
use crate::drive::{Answered, Request};
use crate::model::Said;
use crate::{Drive, Halt};

const CALLS_AT_ONCE: usize = 8;
/// The interpreter cannot look at its clock inside a built-in function. A cell that has been
/// silent for this many times its limit is given up on.
const PATIENCE: u32 = 10;
const LEAST_PATIENCE: Duration = Duration::from_secs(10);
/// What the interpreter itself needs of its thread's stack, past the cell's limit.
const STACK_MARGIN: usize = 2 << 20;

/// What came of a cell.
#[derive(Debug)]
pub(crate) struct Ran {
    pub(crate) output: String,
    pub(crate) claim: Option<Value>,
}

pub(crate) async fn run(drive: &Drive, source: String, said: &Said) -> Result<Ran, Halt> {
    let (tell, mut events) = mpsc::channel(1);
    let (answer, answers) = mpsc::channel(1);
    let script = Script { source, at: said.at, seed: said.seed, limits: said.limits };
    let scrubber = drive.runs.kernel.secrets().scrubber();
    std::thread::Builder::new()
        .name("cell".into())
        .stack_size(said.limits.stack + STACK_MARGIN)
        .spawn(move || interpreter::run(&script, &scrubber, &tell, answers))
        .map_err(|error| {
            Halt::Stop("no_thread".into(), format!("A cell cannot start: {error}."))
        })?;

    let patience = said.limits.time.saturating_mul(PATIENCE).max(LEAST_PATIENCE);
    let mut made = 0;
    let ran = loop {
        match timeout(patience, events.recv()).await {
            Ok(Some(Event::Calls(requests))) => {
                let replies = call_all(drive, made, &requests).await?;
                made += requests.len();
                drop(answer.send(replies).await);
            }
            Ok(Some(Event::Ended(ran))) => break ran,
            Ok(None) | Err(_) => {
                break Ran { output: interpreter::out_of_time(said.limits), claim: None };
            }
        }
    };
    let next = drive.position(&step(made));
    match drive.recorded::<Value>(&next)? {
        Some(_) => Err(Halt::diverged(&next, "the cell ended without a call that it made before")),
        None => Ok(ran),
    }
}

fn step(index: usize) -> String {
    format!("call.{index}")
}

/// Every call is seen as far as it goes, so that a person is asked about them all at once.
async fn call_all(
    drive: &Drive,
    first: usize,
    requests: &[Request],
) -> Result<Vec<Answered>, Halt> {
    let call =
        |index: usize| async move { drive.call(&step(first + index), &requests[index]).await };
    let outcomes: Vec<_> =
        stream::iter(0..requests.len()).map(call).buffered(CALLS_AT_ONCE).collect().await;
    let (mut replies, mut waiting) = (Vec::new(), None);
    for outcome in outcomes {
        match (outcome, &mut waiting) {
            (Ok(answered), _) => replies.push(answered),
            (Err(Halt::Wait(wait)), None) => waiting = Some(wait),
            (Err(Halt::Wait(more)), Some(wait)) => wait.calls.extend(more.calls),
            (Err(halt), _) => return Err(halt),
        }
    }
    waiting.map_or(Ok(replies), |wait| Err(Halt::Wait(wait)))
}
