//! What the model needs to know of a request, in any of the three APIs.

use std::collections::BTreeSet;
use std::sync::LazyLock;

use regex::Regex;
use serde_json::Value;

use crate::stage::BUYER;

/// Each whole reply has this and its step's number, in its text and in its calls' ids.
pub(super) const MARK: &str = "packet_step_";

struct Patterns {
    mark: Regex,
    /// An object with none inside it, as a reply is while its call is not over. Runtimes quote and
    /// escape replies in many ways, so they are not parsed.
    innermost: Regex,
    not_over: Regex,
    call_id: Regex,
}

#[expect(clippy::expect_used, reason = "the patterns are constants")]
static PATTERNS: LazyLock<Patterns> = LazyLock::new(|| {
    let pattern = |text: &str| Regex::new(text).expect("a valid pattern");
    Patterns {
        mark: pattern(&format!("{MARK}([0-9]{{1,3}})")),
        innermost: pattern(r"\{[^{}]*\}"),
        not_over: pattern(r#"status[\\"':= ]+(pending_approval|running)"#),
        call_id: pattern(r#"call_id[\\"':= ]+(c_[0-9a-z]+)"#),
    }
});

pub(super) struct Conversation {
    pub(super) steps_taken: usize,
    /// The names of the tools on offer. With none, the model writes cells.
    pub(super) tools: Vec<String>,
    all: String,
    /// What has been said since the model last spoke.
    news: String,
}

impl Conversation {
    pub(super) fn read(request: &Value) -> Self {
        let items = request["messages"].as_array().or(request["input"].as_array());
        let items = items.map_or(&[][..], Vec::as_slice);
        let is_own = |item: &Value| item["role"] == "assistant" || item["type"] == "function_call";
        let own = String::from_iter(items.iter().filter(|item| is_own(item)).map(words));
        let numbers = PATTERNS.mark.captures_iter(&own).filter_map(|found| found[1].parse().ok());
        let name =
            |tool: &Value| Some(tool.get("function").unwrap_or(tool)["name"].as_str()?.into());
        Self {
            steps_taken: numbers.max().unwrap_or(0),
            tools: request["tools"].as_array().into_iter().flatten().filter_map(name).collect(),
            all: items.iter().map(words).collect(),
            news: items.iter().rev().take_while(|item| !is_own(item)).map(words).collect(),
        }
    }

    /// The calls that it has just been told are not over, each with the tool that follows it.
    pub(super) fn unfinished(&self) -> BTreeSet<(&'static str, String)> {
        let is_the_gates =
            |id: &str| waiting(&self.all).any(|it| it.0 == id && it.1.contains(BUYER));
        let tool = |id| if is_the_gates(id) { "gate_get_call" } else { "get_call" };
        waiting(&self.news).map(|(id, _)| (tool(id), id.to_owned())).collect()
    }

    /// A tool's name as it is offered, since runtimes put their own prefix before it.
    pub(super) fn offered<'a>(&'a self, tool: &'a str) -> &'a str {
        let fitting = self.tools.iter().filter(|name| name.ends_with(tool));
        fitting.min_by_key(|name| name.len()).map_or(tool, String::as_str)
    }
}

/// The id and the text of each reply whose call is not over.
fn waiting(text: &str) -> impl Iterator<Item = (&str, &str)> {
    let replies = PATTERNS.innermost.find_iter(text).map(|found| found.as_str());
    let replies = replies.filter(|reply| PATTERNS.not_over.is_match(reply));
    replies.filter_map(|reply| Some((PATTERNS.call_id.captures(reply)?.get(1)?.as_str(), reply)))
}

/// Every string in a value, each on a line of its own.
pub(crate) fn words(value: &Value) -> String {
    match value {
        Value::String(text) => format!("{text}\n"),
        Value::Array(items) => items.iter().map(words).collect(),
        Value::Object(fields) => fields.values().map(words).collect(),
        _ => String::new(),
    }
}
