//! `/v1/runs`. An operator starts and directs runs, since that chooses their evaluator.

use axum::Json;
use axum::extract::{Request, State};
use axum::http::{StatusCode, Uri};
use lictor_agent::runs::{Order, Run, RunDetail, RunError, Typed};
use lictor_core::Role;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::auth::APerson;
use super::params::{self, Id};
use super::route::PEOPLE;
use super::{Problem, Route, body};
use crate::openapi::Audience::Operator;
use crate::{Host, invocation};

const PAGE: u32 = 50;
const LARGEST_PAGE: u32 = 200;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunOrder {
    agent: String,
    seat: String,
    evaluator: String,
    task: String,
    /// The same agent and key name one run.
    key: Option<String>,
    /// A foreign agent from `[runs.programs]`, in place of the host's own.
    program: Option<String>,
    /// Makes it a single typed step, whose answer must fit this JSON Schema.
    schema: Option<Map<String, Value>>,
    /// How often a typed step's wrong answer goes back to the model. Left out, 2.
    corrections: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Steering {
    /// What the model is told at the start of its next turn.
    message: String,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct RunCursor {
    /// The `next` of the page before.
    after: Option<String>,
    /// Left out, 50. At most 200 are given.
    limit: Option<u32>,
}

#[derive(Serialize, JsonSchema)]
struct RunPage {
    runs: Vec<Run>,
    next: Option<String>,
}

pub(super) fn routes() -> Vec<Route> {
    let directing = [
        Route::post("/v1/runs", start)
            .named("startRun", "Start a run. A known key gives the run that it names.")
            .header("Idempotency-Key", "Another place for the order's key.")
            .body::<RunOrder>(),
        Route::post("/v1/runs/{id}/steer", steer)
            .named("steerRun", "Tell a run's model something at its next turn.")
            .body::<Steering>(),
        Route::post("/v1/runs/{id}/pause", pause)
            .named("pauseRun", "Have a run begin no further step."),
        Route::post("/v1/runs/{id}/resume", resume)
            .named("resumeRun", "Let a run that is paused, stopped or unjudged go on."),
        Route::post("/v1/runs/{id}/cancel", cancel)
            .named("cancelRun", "End a run, and withdraw its waiting calls."),
    ];
    let reading = [
        Route::get("/v1/runs", list)
            .named("listRuns", "List runs, newest first.")
            .query::<RunCursor>(),
        Route::get("/v1/runs/{id}", show).named("getRun", "Get a run, with its cells and calls."),
    ];
    let reading = reading.map(|route| route.audience(PEOPLE));
    directing.map(|route| route.audience(&[Operator])).into_iter().chain(reading).collect()
}

impl From<RunError> for Problem {
    fn from(error: RunError) -> Self {
        let status = match error {
            RunError::Invalid(_) => StatusCode::BAD_REQUEST,
            RunError::NotFound => StatusCode::NOT_FOUND,
            RunError::Conflict(_) => StatusCode::CONFLICT,
            RunError::Store(_) => StatusCode::SERVICE_UNAVAILABLE,
        };
        Self::new(status, error.to_string())
    }
}

async fn start(
    State(host): State<Host>,
    person: APerson,
    request: Request,
) -> Result<Json<Run>, Problem> {
    let origin = format!("person:{}", person.with(Role::Operator)?.name());
    let in_header = invocation::key_in(request.headers())?;
    let RunOrder { agent, seat, evaluator, task, key, program, schema, corrections } =
        body::typed(request, &host).await?;
    if key.is_some() && in_header.is_some() && key != in_header {
        return Err(Problem::bad_request("key and Idempotency-Key differ; send only one of them"));
    }
    let key = key.or(in_header);
    if schema.is_none() && corrections.is_some() {
        return Err(Problem::bad_request("corrections is for a typed step; give a schema too"));
    }
    let typed = schema.map(|schema| Typed::new(schema.into(), corrections));
    let order =
        Order { agent, seat, evaluator, program, task, key, typed, origin, attended: false };
    Ok(Json(host.runs().start(order).await?.run))
}

async fn list(State(host): State<Host>, _: APerson, uri: Uri) -> Result<Json<RunPage>, Problem> {
    let RunCursor { after, limit } = params::query(&uri)?;
    let page = host.runs().list(after, limit.unwrap_or(PAGE).min(LARGEST_PAGE)).await?;
    Ok(Json(RunPage { runs: page.items, next: page.next }))
}

async fn show(
    State(host): State<Host>,
    _: APerson,
    Id(id): Id<String>,
) -> Result<Json<RunDetail>, Problem> {
    Ok(Json(host.runs().show(&id).await?))
}

async fn steer(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<String>,
    request: Request,
) -> Result<Json<Run>, Problem> {
    let operator = person.with(Role::Operator)?;
    let Steering { message } = body::typed(request, &host).await?;
    Ok(Json(host.runs().steer(&id, &message, &operator).await?))
}

async fn pause(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<String>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(host.runs().pause(&id, &person.with(Role::Operator)?).await?))
}

async fn resume(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<String>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(host.runs().resume(&id, Some(&person.with(Role::Operator)?)).await?))
}

async fn cancel(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<String>,
) -> Result<Json<Run>, Problem> {
    Ok(Json(host.runs().cancel(&id, Some(&person.with(Role::Operator)?)).await?))
}
