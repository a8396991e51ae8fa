//! The providers' APIs: their endpoints, and the shape of their errors.

use bytes::Bytes;
use http::StatusCode;
use serde::Deserialize;
use serde_json::{Value, json};

/// The family of endpoints that a provider speaks.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Api {
    /// OpenAI's, which many other servers speak too.
    OpenAi,
    /// Anthropic's.
    Anthropic,
}

/// What a request's body is written for.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Endpoint {
    /// OpenAI Chat Completions.
    ChatCompletions,
    /// OpenAI Responses.
    Responses,
    /// Counts the input of a Responses request. It is free.
    ResponsesInputTokens,
    /// Anthropic Messages.
    Messages,
    /// Counts the input of a Messages request. It is free.
    MessagesCountTokens,
}

impl Api {
    /// Its name in a configuration file.
    pub fn as_str(self) -> &'static str {
        match self {
            Self::OpenAi => "openai",
            Self::Anthropic => "anthropic",
        }
    }

    /// The header in which its providers expect a key, and that header's format.
    #[doc(hidden)]
    pub fn key_header(self) -> (&'static str, &'static str) {
        match self {
            Self::OpenAi => ("authorization", "Bearer {secret}"),
            Self::Anthropic => ("x-api-key", "{secret}"),
        }
    }

    /// An error of the host's own, as this API's clients expect one.
    #[doc(hidden)]
    pub fn error_body(self, status: StatusCode, code: &str, message: &str) -> Value {
        let kind = match status.as_u16() {
            401 => "authentication_error",
            403 => "permission_error",
            404 => "not_found_error",
            413 => "request_too_large",
            429 => "rate_limit_error",
            500.. => "api_error",
            _ => "invalid_request_error",
        };
        // Many clients show only the message.
        let message = format!("{code}: {message}");
        let mut body = json!({"error": {"type": kind, "code": code, "message": message}});
        match self {
            Self::OpenAi => body["error"]["param"] = Value::Null,
            Self::Anthropic => body["type"] = "error".into(),
        }
        body
    }
}

impl Endpoint {
    /// The API that it is a part of.
    pub fn api(self) -> Api {
        match self {
            Self::ChatCompletions | Self::Responses | Self::ResponsesInputTokens => Api::OpenAi,
            Self::Messages | Self::MessagesCountTokens => Api::Anthropic,
        }
    }

    /// What the API's own SDK adds to its base URL.
    pub(crate) fn path(self) -> &'static str {
        match self {
            Self::ChatCompletions => "/chat/completions",
            Self::Responses => "/responses",
            Self::ResponsesInputTokens => "/responses/input_tokens",
            Self::Messages => "/v1/messages",
            Self::MessagesCountTokens => "/v1/messages/count_tokens",
        }
    }

    pub(crate) fn only_counts(self) -> bool {
        matches!(self, Self::ResponsesInputTokens | Self::MessagesCountTokens)
    }

    /// The event that ends a broken stream. The official SDKs raise an error on it.
    pub(crate) fn error_event(self, code: &str, message: &str) -> Bytes {
        let mut body = self.api().error_body(StatusCode::BAD_GATEWAY, code, message);
        if self == Self::Responses {
            // This API documents the fields at the top, while its SDKs look for `error`.
            for field in ["code", "message", "param"] {
                body[field] = body["error"][field].clone();
            }
            body["type"] = "error".into();
        }
        let name = if self == Self::ChatCompletions { "" } else { "event: error\n" };
        format!("{name}data: {body}\n\n").into()
    }
}
