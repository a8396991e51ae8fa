//! What the contract gives a worker, and the host's two doors that a plain tool loop needs.

use std::path::PathBuf;

use serde_json::{Value, json};

use crate::client::{Client, text};
use crate::error::Result;
use crate::process::variable;

pub(super) struct Link {
    pub(super) run: String,
    pub(super) task: String,
    pub(super) instructions: String,
    pub(super) seat: String,
    pub(super) state: PathBuf,
    pub(super) host: Client,
}

impl Link {
    pub(super) fn from_environment() -> Option<Self> {
        let given = |name| variable(name)?.into_string().ok();
        Some(Self {
            run: given("PACKET_RUN")?,
            task: given("PACKET_TASK")?,
            instructions: given("PACKET_INSTRUCTIONS")?,
            seat: given("OPENAI_MODEL")?,
            state: variable("PACKET_STATE")?.into(),
            host: Client::new(&given("LICTOR_URL")?, &given("LICTOR_TOKEN")?).ok()?,
        })
    }

    /// The host's tools, as Chat Completions takes them.
    pub(super) async fn tools(&self) -> Result<Value> {
        let function = |tool: &Value| {
            json!({"type": "function", "function": {"name": tool["name"],
                "description": tool["description"], "parameters": tool["input_schema"]}})
        };
        Ok(self.host.list("/v1/tools", "tools").await?.iter().map(function).collect())
    }

    /// The model's choice: its `message` and `finish_reason`.
    pub(super) async fn ask(&self, messages: &[Value], tools: &Value) -> Result<Value> {
        let request = json!({"model": self.seat, "messages": messages, "tools": tools});
        Ok(self.host.post("/openai/v1/chat/completions", &request).await?["choices"][0].clone())
    }

    /// The reply, once the call is over. It sends no idempotency key.
    pub(super) async fn call(&self, tool: &str, arguments: &Value) -> Result<Value> {
        self.host.post(&format!("/v1/agent/tools/{tool}?wait=300"), arguments).await
    }
}

/// The tool calls in one of the model's messages.
pub(super) fn calls_in(message: &Value) -> impl Iterator<Item = (&Value, &str, &str)> {
    let calls = message["tool_calls"].as_array().into_iter().flatten();
    calls.map(|it| (&it["id"], text(&it["function"]["name"]), text(&it["function"]["arguments"])))
}

pub(super) fn tool_message(id: &Value, reply: &Value) -> Value {
    json!({"role": "tool", "tool_call_id": id, "content": reply.to_string()})
}
