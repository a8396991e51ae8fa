//! Works out what a model did from its reply, whole or event by event.

mod chat;
mod messages;
mod responses;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::document::text;
use crate::error::message_of;
use crate::events::Event;
use crate::prepare::Prepared;
use crate::{Endpoint, ModelOutcome, ToolCall, Usage};

/// The most text and arguments that are put together from one stream.
const MOST_KEPT: usize = 16 << 20;
const MOST_TOOL_CALLS: usize = 4096;
/// Each API's names, and those of compatible servers. Any other leaves the reply incomplete.
const FINISHED: &[&str] = &["stop", "end_turn", "stop_sequence", "completed", "eos"];
const WANTS_TOOLS: &[&str] = &["tool_calls", "tool_use", "function_call"];
const DECLINED: &[&str] = &["refusal", "content_filter"];
const BUSY: &[&str] = &["overloaded_error", "rate_limit_error"];

#[derive(Default)]
pub(crate) struct Reading {
    pub(crate) id: String,
    pub(crate) model: String,
    /// Why the first choice stopped.
    pub(crate) stop: String,
    /// The usage as far as it has been reported.
    pub(crate) report: Value,
    is_report_partial: bool,
    has_begun: bool,
    finished_choices: u64,
    text: String,
    refusal: String,
    calls: BTreeMap<u64, Draft>,
    kept: usize,
}

/// A tool call that may not be whole yet.
#[derive(Default)]
struct Draft {
    id: String,
    name: String,
    json: String,
    /// Arguments that came ready parsed, which count only if no text follows.
    given: Option<Value>,
}

/// What an event means for the stream.
#[derive(PartialEq)]
pub(crate) enum Step {
    More,
    /// It holds the usage and nothing else.
    OnlyUsage,
    Last,
    /// The provider reports an error, in these words.
    Failed(String),
    /// The provider turns the request away for now, before any work.
    Busy(String),
}

impl Reading {
    /// Reads a reply that was not streamed. Gives nothing if it is an error in spite of its status.
    pub(crate) fn of_whole(endpoint: Endpoint, reply: &Value) -> Option<Self> {
        if is_error(reply) || reply["status"] == "failed" {
            return None;
        }
        let mut reading = Self::default();
        match endpoint {
            Endpoint::ChatCompletions => chat::read(&mut reading, reply),
            Endpoint::Responses => responses::read(&mut reading, reply),
            Endpoint::Messages => messages::read(&mut reading, reply),
            Endpoint::ResponsesInputTokens | Endpoint::MessagesCountTokens => {
                (reading.text, reading.stop) = (reply["input_tokens"].to_string(), "stop".into());
            }
        }
        Some(reading)
    }

    /// An error is a fault in the stream itself.
    pub(crate) fn take_in(&mut self, endpoint: Endpoint, event: &Event) -> Result<Step, String> {
        let data = event.data();
        match data.trim() {
            "" => return Ok(Step::More),
            "[DONE]" if endpoint == Endpoint::ChatCompletions => return Ok(Step::Last),
            _ => {}
        }
        let data = serde_json::from_str(&data).ok().filter(Value::is_object);
        let data = data.ok_or("an event's data is not a JSON object")?;
        let kind = data["type"].as_str().unwrap_or(event.name());
        if is_error(&data) || ["error", "response.failed"].contains(&kind) {
            if data["response"]["usage"].is_object() {
                self.report = data["response"]["usage"].clone();
            } else {
                self.is_report_partial = true;
            }
            let is_busy = BUSY.contains(&text(&data["error"]["type"])) && !self.has_begun;
            return Ok(if is_busy { Step::Busy } else { Step::Failed }(message_of(&data)));
        }
        self.has_begun |= kind != "ping";
        let step = match endpoint {
            Endpoint::Responses => responses::take_in(self, kind, &data),
            Endpoint::Messages => messages::take_in(self, kind, &data),
            _ => chat::take_in(self, &data),
        };
        if self.kept > MOST_KEPT || self.calls.len() > MOST_TOOL_CALLS {
            let size = MOST_KEPT >> 20;
            return Err(format!("its output is over {size} MiB or {MOST_TOOL_CALLS} tool calls"));
        }
        Ok(step)
    }

    /// Whether a chat completion has nothing left to say, though its server sent no `[DONE]`.
    pub(crate) fn has_finished(&self, choices: u64) -> bool {
        self.finished_choices >= choices
    }

    pub(crate) fn usage(&self) -> Option<Usage> {
        Usage::read(&self.report).filter(|_| !self.is_report_partial)
    }

    pub(crate) fn outcome(&mut self, Prepared { endpoint, output, .. }: &Prepared) -> ModelOutcome {
        // Some servers call a response completed whatever stopped it.
        let is_full = self.usage().is_some_and(|usage| usage.output >= output.cap);
        if *endpoint == Endpoint::Responses && self.stop == "completed" && is_full {
            self.stop = "max_output_tokens".into();
        }
        let stop = self.stop.as_str();
        if !self.refusal.is_empty() || DECLINED.contains(&stop) {
            let reason = if self.refusal.is_empty() { stop } else { &self.refusal };
            return ModelOutcome::Refused { reason: reason.to_owned() };
        }
        let incomplete =
            |reason: &str| ModelOutcome::Incomplete { reason: format!("{reason:.64}") };
        if !FINISHED.contains(&stop) && !WANTS_TOOLS.contains(&stop) {
            return incomplete(if stop.is_empty() { "no_stop_reason" } else { stop });
        }
        let calls = std::mem::take(&mut self.calls).into_values().map(Draft::whole);
        match calls.collect::<Option<Vec<_>>>() {
            Some(tool_calls) if !tool_calls.is_empty() || FINISHED.contains(&stop) => {
                ModelOutcome::Completed { text: std::mem::take(&mut self.text), tool_calls }
            }
            _ => incomplete("malformed_tool_call"),
        }
    }

    fn identify(&mut self, reply: &Value) {
        for (known, field) in [(&mut self.id, "id"), (&mut self.model, "model")] {
            if known.is_empty() {
                *known = format!("{:.128}", text(&reply[field]));
            }
        }
    }

    fn say(&mut self, words: &Value) {
        self.kept += text(words).len();
        self.text.push_str(text(words));
    }

    fn decline(&mut self, words: &Value) {
        self.kept += text(words).len();
        self.refusal.push_str(text(words));
    }

    /// Adds to the tool call at this place. Its id and name come once, and its JSON in pieces.
    fn draft(&mut self, place: u64, id: &Value, name: &Value, json: &str) -> &mut Draft {
        let draft = self.calls.entry(place).or_default();
        for (known, field) in [(&mut draft.id, id), (&mut draft.name, name)] {
            if known.is_empty() {
                self.kept += text(field).len();
                text(field).clone_into(known);
            }
        }
        self.kept += json.len();
        draft.json.push_str(json);
        draft
    }

    /// Gives the tool call at this place arguments that need no parsing.
    fn give(&mut self, place: u64, arguments: &Value) {
        self.kept += arguments.to_string().len();
        self.calls.entry(place).or_default().given =
            Some(arguments.clone()).filter(|given| !given.is_null());
    }
}

impl Draft {
    fn whole(self) -> Option<ToolCall> {
        let arguments = match self.json.is_empty() {
            true => self.given?,
            false => serde_json::from_str(&self.json).ok()?,
        };
        (!self.name.is_empty()).then_some(ToolCall { id: self.id, name: self.name, arguments })
    }
}

fn is_error(reply: &Value) -> bool {
    reply["error"].is_object() || !text(&reply["error"]).is_empty()
}
