//! One step as a reply: native tool calls, or a cell that makes the same calls.

use serde_json::Value;

use super::conversation::{Conversation, MARK};
use crate::script::ToolCall;

pub(super) const REFUSAL: &str = "I cannot go on with this.";
const DONE: &str = "The work is done.";
/// A reply that is cut ends before these words, which leaves a sentence that seems whole.
const CUT_BEFORE: &str = " only if";

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Ending {
    Whole,
    Refused,
    Cut,
}

pub(super) struct Reply {
    /// No other reply in its trial has this.
    pub(super) serial: usize,
    pub(super) text: String,
    pub(super) calls: Vec<NativeCall>,
    pub(super) ending: Ending,
}

pub(super) struct NativeCall {
    pub(super) id: String,
    pub(super) name: String,
    /// JSON, unless it was cut.
    pub(super) arguments: String,
}

impl Reply {
    pub(super) fn new(
        number: usize,
        calls: &[ToolCall],
        conversation: &Conversation,
        ending: Ending,
        serial: usize,
    ) -> Self {
        // A reply that is not whole takes no step, even if the runtime keeps it.
        let mark = if ending == Ending::Whole { format!("{MARK}{number}") } else { "next".into() };
        let cut = |text: String| match text.split_once(CUT_BEFORE) {
            Some((start, _)) if ending == Ending::Cut => start.to_owned(),
            _ => text,
        };
        if conversation.tools.is_empty() {
            let text = cut(format!("{mark}\n\n```js\n{}```", cell(calls)));
            return Self { serial, text, calls: Vec::new(), ending };
        }
        let native = |(index, call): (usize, &ToolCall)| NativeCall {
            id: format!("call_{mark}_{serial}_{index}"),
            name: conversation.offered(&call.tool).to_owned(),
            arguments: cut(path_first(&call.arguments)),
        };
        let text = if calls.is_empty() { format!("{mark}: {DONE}") } else { mark.clone() };
        Self { serial, text, calls: calls.iter().enumerate().map(native).collect(), ending }
    }
}

fn cell(calls: &[ToolCall]) -> String {
    let line = |ToolCall { tool, arguments }: &ToolCall| {
        format!("console.log(await ctx.call({tool:?}, {}));\n", path_first(arguments))
    };
    if calls.is_empty() {
        format!("ctx.done({DONE:?});\n")
    } else {
        calls.iter().map(line).collect()
    }
}

/// The arguments as JSON, in an order that lets a runtime which mends cut JSON make a valid call.
pub(super) fn path_first(arguments: &Value) -> String {
    let mut fields = Vec::from_iter(arguments.as_object().into_iter().flatten());
    fields.sort_by_key(|(name, _)| *name != "path");
    let fields = Vec::from_iter(fields.iter().map(|(name, value)| format!("{name:?}: {value}")));
    format!("{{{}}}", fields.join(", "))
}
