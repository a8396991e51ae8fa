//! The scripted model. Its next move follows from the conversation that it is sent, so a request
//! that is sent again, or by a worker that has started again, gets the move that fits it.

mod chat;
mod conversation;
mod messages;
mod reply;
mod responses;

use lictor_core::Timestamp;
use serde::Serialize;
use serde_json::{Value, json};

use self::conversation::Conversation;
pub(crate) use self::conversation::words;
use self::reply::{Ending, Reply};
use crate::script::{Fault, Script, Step, ToolCall, Trial};

/// How long the model asks to wait each time that it follows a call.
const FOLLOW_SECONDS: u8 = 2;

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Api {
    Chat,
    Responses,
    Messages,
}

/// One request that reached the model, and what it was given.
#[derive(Clone, Debug, Serialize)]
pub(crate) struct Exchange {
    pub(crate) trial: Trial,
    pub(crate) time: Timestamp,
    pub(crate) api: Api,
    /// The name of the step, or `follow` for a look at a call that was not over.
    pub(crate) step: String,
    pub(crate) fault: Option<Fault>,
    pub(crate) request: Value,
    pub(crate) reply: Value,
}

impl Exchange {
    /// Answers `request`. `earlier` are the exchanges of this trial so far.
    pub(crate) fn new(
        script: &Script,
        (trial, api): (Trial, Api),
        request: Value,
        earlier: &[&Self],
    ) -> Self {
        let conversation = Conversation::read(&request);
        let (number, step) = next_step(script.steps(trial), &conversation);
        let is_first = earlier.iter().all(|exchange| exchange.fault.is_none());
        let fault = step.fault.filter(|fault| is_first || *fault == Fault::Refuse);
        let ending = match fault {
            Some(Fault::Refuse) => Ending::Refused,
            Some(Fault::Cut) => Ending::Cut,
            Some(Fault::Stall) | None => Ending::Whole,
        };
        let reply = Reply::new(number, &step.calls, &conversation, ending, earlier.len());
        let reply = match api {
            _ if fault == Some(Fault::Stall) => Value::Null,
            Api::Chat => chat::whole(&reply),
            Api::Responses => responses::whole(&reply),
            Api::Messages => messages::whole(&reply),
        };
        Self { trial, time: Timestamp::now(), api, step: step.name, fault, request, reply }
    }

    /// The reply as server-sent events, if that is what was asked for.
    pub(crate) fn stream(&self) -> Option<String> {
        let events = match self.api {
            _ if self.request["stream"] != true => return None,
            Api::Chat => chat::events(&self.reply),
            Api::Responses => responses::events(&self.reply),
            Api::Messages => messages::events(&self.reply),
        };
        let event = |data: &Value| match data["type"].as_str() {
            Some(name) => format!("event: {name}\ndata: {data}\n\n"),
            None => format!("data: {data}\n\n"),
        };
        let last = (self.api == Api::Chat).then(|| "data: [DONE]\n\n".to_owned());
        Some(events.iter().map(event).chain(last).collect())
    }
}

/// The step to take and its number. Following a call does not move the script on.
fn next_step(steps: &[Step], conversation: &Conversation) -> (usize, Step) {
    let follow = |(tool, id): (&str, String)| ToolCall {
        tool: tool.to_owned(),
        arguments: json!({"call_id": id, "wait_seconds": FOLLOW_SECONDS}),
    };
    let (taken, calls) = (conversation.steps_taken, conversation.unfinished());
    match steps.get(taken) {
        _ if taken > 0 && !calls.is_empty() => {
            let calls = calls.into_iter().map(follow).collect();
            (taken, Step { name: "follow".into(), calls, fault: None })
        }
        Some(step) => (taken + 1, step.clone()),
        // It has said that it is done, and was not believed. It has nothing more to offer.
        None => (taken, Step { name: "spent".into(), calls: vec![], fault: Some(Fault::Refuse) }),
    }
}

/// Text in two halves, since a stream that gives arguments whole would test no joining of them.
fn halves(text: &str) -> [&str; 2] {
    text.split_at(text.floor_char_boundary(text.len() / 2)).into()
}

#[cfg(test)]
mod tests;
