//! `/v1/tools`: the list, and calls.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use lictor_tools::{Invocation, Listing, Observer, Reply, Status};
use schemars::JsonSchema;
use serde::Serialize;
use serde_json::{Map, Value};

use super::auth::AnAgent;
use super::params::{self, Id};
use super::{Problem, Route, body, problem};
use crate::Host;
use crate::invocation::{self};
use crate::openapi::Audience::Agent;
use crate::openapi::{Answer, Described, Outcome, Shape};

#[derive(Serialize, JsonSchema)]
struct ToolList {
    tools: Vec<Described<Listing>>,
}

/// A reply, under the HTTP status that matches it.
struct Graded(Reply);

impl IntoResponse for Graded {
    fn into_response(self) -> Response {
        let status = match self.0.status {
            Status::Completed => StatusCode::OK,
            Status::Running | Status::PendingApproval | Status::NeedsInput => StatusCode::ACCEPTED,
            Status::Refused => self.0.refusal.map_or(StatusCode::FORBIDDEN, problem::status_of),
            Status::Failed => StatusCode::UNPROCESSABLE_ENTITY,
            Status::OutcomeUnknown => StatusCode::CONFLICT,
        };
        (status, Json(self.0)).into_response()
    }
}

impl Answer for Graded {
    fn outcomes() -> Vec<Outcome> {
        let statuses = [200, 202, 400, 403, 404, 409, 413, 422, 429, 503];
        let statuses = statuses.into_iter().flat_map(StatusCode::from_u16);
        statuses.map(|status| Outcome::json(status, Shape::of::<Described<Reply>>())).collect()
    }
}

pub(super) fn routes() -> Vec<Route> {
    let takes_a_call = |route: Route| {
        route
            .audience(&[Agent])
            .query::<params::Waiting>()
            .header("Idempotency-Key", "The same key and arguments give the first call's reply.")
            .body::<Map<String, Value>>()
    };
    vec![
        Route::get("/v1/tools", list)
            .named("listTools", "List the tools that some rule could allow this agent.")
            .audience(&[Agent]),
        takes_a_call(Route::post("/v1/tools/{name}", call))
            .named("callTool", "Call a tool. The HTTP status follows the reply's."),
        takes_a_call(Route::post("/v1/agent/tools/{name}", call_always_ok))
            .named("callToolAlwaysOk", "Call a tool, and get 200 with every reply."),
    ]
}

async fn list(State(host): State<Host>, AnAgent(caller): AnAgent) -> Json<ToolList> {
    Json(ToolList { tools: Described::each(host.current().tools.list(&caller)) })
}

async fn call(
    host: State<Host>,
    agent: AnAgent,
    name: Id<String>,
    request: Request,
) -> Result<Graded, Problem> {
    let Json(Described(reply)) = call_always_ok(host, agent, name, request).await?;
    Ok(Graded(reply))
}

/// For clients that throw away the body of an error.
async fn call_always_ok(
    State(host): State<Host>,
    AnAgent(caller): AnAgent,
    Id(tool): Id<String>,
    request: Request,
) -> Result<Json<Described<Reply>>, Problem> {
    let presence = request.extensions().get().cloned().unwrap_or_default();
    let head = invocation::key_in(request.headers())
        .and_then(|key| Ok((key, params::wait(request.uri())?)));
    let body = body::json(request, host.current().limits).await?;
    let (arguments, key, wait, _share) = match head.and_then(|head| Ok((head, body?))) {
        Ok(((key, wait), (arguments, share))) => (Ok(arguments), key, wait, share),
        Err(refusal) => (Err(refusal), None, None, None),
    };
    let invocation = Invocation {
        caller,
        tool,
        arguments,
        key,
        wait,
        observer: Observer { presence, ..Observer::default() },
    };
    Ok(Json(Described(host.current().tools.call(invocation).await)))
}
