//! A reply, as the result or the error of an MCP request.

use lictor_core::RefusalCode;
use lictor_tools::{Reply, Status};
use rmcp::ErrorData;
use rmcp::model::{CallToolResult, ContentBlock, ErrorCode};
use serde::Deserialize;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::catalog;

/// A call that did not complete, where the method has no result that could say so. It lies outside
/// the range that JSON-RPC reserves.
const NOT_COMPLETED: ErrorCode = ErrorCode(-31000);

/// The reply itself. Some clients show a model only the text, and others only the structure.
pub(super) fn of_reply(reply: &Reply, marks_errors: bool) -> CallToolResult {
    let went_wrong =
        matches!(reply.status, Status::Refused | Status::Failed | Status::OutcomeUnknown);
    if went_wrong && marks_errors {
        CallToolResult::structured_error(json!(reply))
    } else {
        CallToolResult::structured(json!(reply))
    }
}

/// What the upstream answered, if the call completed and its result is still kept.
pub(super) fn of_upstream<T: DeserializeOwned>(reply: &Reply) -> Option<T> {
    let mut result = reply.result.clone().filter(|_| reply.status == Status::Completed)?;
    // What one caller was allowed to see is not for a shared cache, and each look is judged anew.
    for hint in ["ttlMs", "cacheScope"] {
        result.as_object_mut()?.remove(hint);
    }
    catalog::typed(result)
}

/// The same for a tool. A block of a kind that `rmcp` cannot send goes as its JSON text, so that the
/// rest of the result, and its `isError`, still arrive.
pub(super) fn of_upstream_tool(reply: &Reply) -> Option<CallToolResult> {
    let mut result: Value = of_upstream(reply)?;
    for block in result.get_mut("content").and_then(Value::as_array_mut).into_iter().flatten() {
        if ContentBlock::deserialize(&*block).is_err() {
            *block = json!({"type": "text", "text": block.to_string()});
        }
    }
    catalog::typed(result)
}

/// For prompts, resources and completions: the result, or an error whose `data` is the reply.
pub(super) fn or_error<T: DeserializeOwned>(
    reply: &Reply,
    uri: Option<&str>,
) -> Result<T, ErrorData> {
    of_upstream(reply).ok_or_else(|| missing_capability(reply).unwrap_or_else(|| error(reply, uri)))
}

/// The one failure of a tool that 2026-07-28 requires to be a JSON-RPC error.
pub(super) fn missing_capability(reply: &Reply) -> Option<ErrorData> {
    upstreams_error(reply)
        .filter(|error| error.code == ErrorCode::MISSING_REQUIRED_CLIENT_CAPABILITY)
}

fn upstreams_error(reply: &Reply) -> Option<ErrorData> {
    let message =
        reply.message.as_ref().filter(|_| reply.code.as_deref() == Some("upstream_error"));
    serde_json::from_value(lictor_upstream::relayed_error(message?)?).ok()
}

fn error(reply: &Reply, uri: Option<&str>) -> ErrorData {
    // Any other code would speak of the upstream's connection as if it were the client's.
    let is_about_the_request = |code: &ErrorCode| {
        [ErrorCode::INVALID_PARAMS, ErrorCode::RESOURCE_NOT_FOUND, ErrorCode::INTERNAL_ERROR]
            .contains(code)
    };
    let relayed = upstreams_error(reply).map(|error| error.code).filter(is_about_the_request);
    let code = match reply.refusal {
        Some(RefusalCode::InvalidArguments) if uri.is_some() => ErrorCode::RESOURCE_NOT_FOUND,
        Some(RefusalCode::InvalidArguments) => ErrorCode::INVALID_PARAMS,
        _ => relayed.unwrap_or(NOT_COMPLETED),
    };
    let message = reply.message.as_ref().or(reply.next_step.as_ref()).cloned();
    let mut data = json!(reply);
    if let Some(uri) = uri {
        data["uri"] = uri.into();
    }
    ErrorData::new(code, message.unwrap_or("The result cannot be given.".into()), Some(data))
}
