//! What a caller, a person or someone at a terminal was told.

use std::fmt;
use std::process::Output;

use http::HeaderMap;
use serde_json::Value;

const SHOWN: usize = 1500;

#[derive(Clone, Default)]
pub(crate) struct Answer {
    /// The body, or a command's standard output.
    pub(crate) text: String,
    /// The same as JSON, where it is that.
    pub(crate) json: Value,
    pub(crate) http_status: Option<u16>,
    pub(crate) content_type: String,
    /// Over MCP, the JSON-RPC response as it came, and the session that it names.
    pub(crate) rpc: Value,
    pub(crate) session: Option<String>,
    pub(crate) exit_status: Option<i32>,
    /// A command's standard error.
    pub(crate) messages: String,
}

impl Answer {
    pub(crate) fn of(text: String) -> Self {
        Self { json: serde_json::from_str(&text).unwrap_or_default(), text, ..Self::default() }
    }

    pub(crate) fn over_http(status: u16, headers: &HeaderMap, text: String) -> Self {
        let header = |name| headers.get(name).map(|value| value.to_str().unwrap().to_owned());
        let (content_type, session) =
            (header("content-type").unwrap_or_default(), header("mcp-session-id"));
        Self { http_status: Some(status), content_type, session, ..Self::of(text) }
    }

    pub(crate) fn of_command(Output { status, stdout, stderr }: Output) -> Self {
        let messages = String::from_utf8_lossy(&stderr).into_owned();
        let output = Self::of(String::from_utf8_lossy(&stdout).into_owned());
        Self { exit_status: status.code(), messages, ..output }
    }

    pub(crate) fn call_id(&self) -> Option<&str> {
        self.json["call_id"].as_str()
    }

    /// The answer in the words of the features: a reply's status and code, or how a request fared.
    pub(crate) fn gist(&self) -> String {
        match (self.json["status"].as_str(), self.json["code"].as_str()) {
            (Some(status @ ("refused" | "failed")), Some(code)) => format!("{status}: {code}"),
            (Some(status), _) if self.call_id().is_some() => status.to_owned(),
            _ if self.rpc["error"].is_object() => format!("error {}", self.rpc["error"]["code"]),
            _ => match self.http_status {
                Some(200) => "accepted".into(),
                Some(400) => "invalid".into(),
                Some(401) => "not signed in".into(),
                Some(403) => "forbidden".into(),
                Some(404) => "not found".into(),
                Some(409) => "conflict".into(),
                Some(503) => "unavailable".into(),
                other => format!("{other:?}"),
            },
        }
    }

    pub(crate) fn mentions(&self, text: &str) -> bool {
        self.text.contains(text) || self.messages.contains(text)
    }

    /// Holds a tool call's reply to the interface: its fields, and the HTTP status that goes with it.
    pub(crate) fn checked_as_reply(self) -> Self {
        let gist = self.gist();
        let http_status = match gist.as_str() {
            "completed" => 200,
            "running" | "pending_approval" | "needs_input" => 202,
            "refused: invalid_arguments" => 400,
            "refused: unknown_tool" => 404,
            "refused: idempotency_conflict" | "outcome_unknown" => 409,
            "refused: too_large" => 413,
            "refused: rate_limited" => 429,
            "refused: store_unavailable" => 503,
            refused if refused.starts_with("refused: ") => 403,
            failed if failed.starts_with("failed: ") => 422,
            _ => panic!("this is not a reply to a call: {self}"),
        };
        assert!(self.http_status == Some(http_status), "expected HTTP {http_status} with {self}");
        assert!(self.call_id().is_some(), "the reply has no call_id: {self}");
        assert!(gist == "completed" || self.json["next_step"].is_string(), "no next_step: {self}");
        self
    }
}

impl fmt::Display for Answer {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.http_status.iter().try_for_each(|status| write!(f, "HTTP {status} "))?;
        self.exit_status.iter().try_for_each(|status| write!(f, "exit status {status} "))?;
        write!(f, "{:.SHOWN$} {:.SHOWN$}", self.text.trim_end(), self.messages.trim_end())
    }
}

/// The field that a dotted name leads to, as a step would write it: text bare, and lists with commas.
pub(crate) fn field(json: &Value, name: &str) -> Option<String> {
    json.pointer(&format!("/{}", name.replace('.', "/"))).map(plain)
}

fn plain(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        other => other.to_string(),
    }
}
