//! A stand-in model provider that speaks all three APIs, and says what its script tells it to.

mod delivery;
mod dialects;

use std::collections::VecDeque;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::watch;

pub(crate) use self::delivery::Delivery;
use super::mock::{Chunks, Received};

/// What it writes when it is told to use all that it may, and a request sets no limit.
const UNLIMITED_OUTPUT: u64 = 100_000;

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) enum Dialect {
    #[default]
    Chat,
    Responses,
    Messages,
}

#[derive(Default)]
pub(crate) struct Provider {
    pub(crate) script: Mutex<Script>,
    /// Lets a stream that has paused go on.
    pub(crate) resumed: watch::Sender<bool>,
    /// How many streams were closed by the host before their end.
    pub(crate) cut_streams: AtomicUsize,
    requests: AtomicUsize,
}

#[derive(Default)]
pub(crate) struct Script {
    /// For the next requests, one each.
    pub(crate) upcoming: VecDeque<Turn>,
    /// Then by how many replies the conversation has had, so that a replay gets the same.
    pub(crate) by_turn: Vec<Turn>,
    /// For every request after those.
    pub(crate) usual: Turn,
}

/// The answer to one request.
#[derive(Clone)]
pub(crate) struct Turn {
    /// A stream has one event for each word.
    pub(crate) text: String,
    /// A tool's name, and its arguments as text.
    pub(crate) tool: Option<(String, String)>,
    /// Without this, it reports no usage.
    pub(crate) tokens: Option<Tokens>,
    /// Whether the output runs to the request's limit, whatever `tokens` says.
    pub(crate) fills_limit: bool,
    /// In place of the usual one.
    pub(crate) finish_reason: Option<&'static str>,
    pub(crate) error: Option<Fault>,
    pub(crate) delivery: Delivery,
}

#[derive(Clone, Copy, Default)]
pub(crate) struct Tokens {
    pub(crate) input: u64,
    pub(crate) cache_write: u64,
    pub(crate) cache_read: u64,
    pub(crate) output: u64,
}

#[derive(Clone)]
pub(crate) struct Fault {
    pub(crate) status: u16,
    pub(crate) code: String,
    pub(crate) retry_after: Option<String>,
}

impl Default for Turn {
    fn default() -> Self {
        Self {
            text: "Hello there".into(),
            tool: None,
            tokens: Some(Tokens { input: 10, output: 20, ..Tokens::default() }),
            fills_limit: false,
            finish_reason: None,
            error: None,
            delivery: Delivery::Plain,
        }
    }
}

impl Provider {
    pub(crate) const PATHS: [&str; 5] = [
        "/v1/chat/completions",
        "/v1/responses",
        "/v1/responses/input_tokens",
        "/v1/messages",
        "/v1/messages/count_tokens",
    ];

    pub(crate) fn answer(self: Arc<Self>, request: &Received) -> (http::response::Builder, Chunks) {
        let path = request.target.split('?').next().unwrap_or_default();
        let dialect = match path {
            _ if path.starts_with("/v1/messages") => Dialect::Messages,
            _ if path.starts_with("/v1/responses") => Dialect::Responses,
            _ => Dialect::Chat,
        };
        let asked: Value = serde_json::from_slice(&request.body).unwrap_or_default();
        let turn = self.next_turn(&asked);
        let id = format!("req-{}", 1 + self.requests.fetch_add(1, Ordering::Relaxed));
        let id_header = if dialect == Dialect::Messages { "request-id" } else { "x-request-id" };
        let mut head = http::Response::builder().header(id_header, id);
        let body = if let Some(Fault { status, code, retry_after }) = &turn.error {
            head = retry_after
                .iter()
                .fold(head.status(*status), |head, wait| head.header("retry-after", wait));
            let key =
                ["authorization", "x-api-key"].iter().find_map(|name| request.headers.get(*name));
            dialect.error(code, &format!("Not with the key {key:?}"))
        } else if path.ends_with("_tokens") {
            json!({"input_tokens": 42})
        } else if asked["stream"] == true {
            let events = dialect.events(&turn, asked["stream_options"]["include_usage"] == true);
            let head = head.header("content-type", "text/event-stream");
            return turn.delivery.of_events(self, dialect, head, events);
        } else {
            dialect.whole(&turn)
        };
        turn.delivery.of_text(head.header("content-type", "application/json"), body.to_string())
    }

    fn next_turn(&self, asked: &Value) -> Turn {
        let mut script = self.script.lock().unwrap();
        let messages = asked["messages"].as_array().into_iter().flatten();
        let replies = messages.filter(|message| message["role"] == "assistant").count();
        let scripted = script.upcoming.pop_front().or(script.by_turn.get(replies).cloned());
        let mut turn = scripted.unwrap_or_else(|| script.usual.clone());
        if let Some(tokens) = turn.tokens.as_mut().filter(|_| turn.fills_limit) {
            let names = ["max_completion_tokens", "max_tokens", "max_output_tokens"];
            let limit = names.iter().find_map(|name| asked[name].as_u64());
            tokens.output = limit.unwrap_or(UNLIMITED_OUTPUT) * asked["n"].as_u64().unwrap_or(1);
        }
        turn
    }
}

fn chunks(pieces: Vec<impl Into<Bytes> + Send + 'static>) -> Chunks {
    stream::iter(pieces).map(|piece| Ok(piece.into())).boxed()
}
