//! A prompt that any seat can take, whichever API it speaks.

use serde_json::{Value, json};

use crate::{Api, Endpoint};

/// Instructions, and turns of plain text.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
#[must_use]
pub struct Conversation {
    system: Option<String>,
    turns: Vec<(&'static str, String)>,
    max_output_tokens: Option<u32>,
}

impl Conversation {
    /// A conversation in which nothing has been said.
    pub fn new() -> Self {
        Self::default()
    }

    /// The instructions that come before every turn.
    pub fn system(mut self, text: impl Into<String>) -> Self {
        self.system = Some(text.into());
        self
    }

    /// Adds what the model is told.
    pub fn user(mut self, text: impl Into<String>) -> Self {
        self.turns.push(("user", text.into()));
        self
    }

    /// Adds what the model said.
    pub fn assistant(mut self, text: impl Into<String>) -> Self {
        self.turns.push(("assistant", text.into()));
        self
    }

    /// Asks for less output than the seat would allow, which makes the hold smaller.
    pub fn max_output_tokens(mut self, tokens: u32) -> Self {
        self.max_output_tokens = Some(tokens);
        self
    }

    /// `cap_field` is the name for the limit on output, which varies within OpenAI's API.
    pub(crate) fn written_for(&self, seat: &str, api: Api, cap_field: &str) -> (Endpoint, Value) {
        let message = |role: &str, text: &str| json!({"role": role, "content": text});
        // Anthropic rejects an empty turn, which a model can nonetheless have produced.
        let turns = self.turns.iter().filter(|(_, text)| !text.trim().is_empty());
        let mut messages = Vec::from_iter(turns.map(|(role, text)| message(role, text)));
        let mut body = json!({"model": seat});
        match (api, &self.system) {
            (Api::OpenAi, Some(system)) => messages.insert(0, message("system", system)),
            (Api::Anthropic, Some(system)) => body["system"] = system.as_str().into(),
            (_, None) => {}
        }
        body["messages"] = messages.into();
        let (endpoint, cap_field) = match api {
            Api::OpenAi => (Endpoint::ChatCompletions, cap_field),
            Api::Anthropic => (Endpoint::Messages, "max_tokens"),
        };
        if let Some(tokens) = self.max_output_tokens {
            body[cap_field] = tokens.into();
        }
        (endpoint, body)
    }
}
