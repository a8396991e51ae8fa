//! `/v1/tools`: the list, and calls.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{HeaderMap, StatusCode};
use lictor_core::Refusal;
use lictor_tools::{Invocation, Reply, Status};
use serde_json::{Value, json};

use super::auth::AnAgent;
use super::params::{self, Id};
use super::{Problem, body, problem};
use crate::Host;

const LONGEST_KEY: usize = 255;

pub(super) async fn list(State(host): State<Host>, AnAgent(caller): AnAgent) -> Json<Value> {
    Json(json!({"tools": host.current().tools.list(&caller)}))
}

pub(super) async fn call(
    host: State<Host>,
    agent: AnAgent,
    name: Id<String>,
    request: Request,
) -> Result<(StatusCode, Json<Reply>), Problem> {
    let reply = call_always_ok(host, agent, name, request).await?;
    let status = match reply.status {
        Status::Completed => StatusCode::OK,
        Status::Running | Status::PendingApproval => StatusCode::ACCEPTED,
        Status::Refused => reply.refusal.map_or(StatusCode::FORBIDDEN, problem::status_of),
        Status::Failed => StatusCode::UNPROCESSABLE_ENTITY,
        Status::OutcomeUnknown => StatusCode::CONFLICT,
    };
    Ok((status, reply))
}

/// For clients that throw away the body of an error.
pub(super) async fn call_always_ok(
    State(host): State<Host>,
    AnAgent(caller): AnAgent,
    Id(tool): Id<String>,
    request: Request,
) -> Result<Json<Reply>, Problem> {
    let head = key(request.headers()).and_then(|key| Ok((key, params::wait(request.uri())?)));
    let body = body::json(request, host.current().limits).await?;
    let (arguments, key, wait, _share) = match head.and_then(|head| Ok((head, body?))) {
        Ok(((key, wait), (arguments, share))) => (Ok(arguments), key, wait, share),
        Err(refusal) => (Err(refusal), None, None, None),
    };
    let invocation = Invocation { caller, tool, arguments, key, wait };
    Ok(Json(host.current().tools.call(invocation).await))
}

fn key(headers: &HeaderMap) -> Result<Option<String>, Refusal> {
    let mut values = headers.get_all("idempotency-key").iter();
    let Some(value) = values.next() else { return Ok(None) };
    match str::from_utf8(value.as_bytes()) {
        Ok(key) if (1..=LONGEST_KEY).contains(&key.len()) && values.next().is_none() => {
            Ok(Some(key.into()))
        }
        _ => Err(Refusal::invalid(format!(
            "Send one Idempotency-Key of 1 to {LONGEST_KEY} bytes of text, or none."
        ))),
    }
}
