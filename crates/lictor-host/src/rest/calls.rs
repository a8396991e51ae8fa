//! `/v1/calls`: following, withdrawing and resolving.

use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::Uri;
use lictor_core::store::CallFilter;
use lictor_core::{CallId, CallState, Role};
use lictor_policy::Caller;
use lictor_tools::{CallSummary, Reply};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::auth::{APerson, AnAgent, Anyone};
use super::params::{self, Id};
use super::route::AGENTS_AND_PEOPLE;
use super::{Problem, Route, body};
use crate::Host;
use crate::openapi::Audience::{Agent, Operator};
use crate::openapi::{Described, records};

const PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Filter {
    #[schemars(with = "Option<records::CallState>")]
    status: Option<CallState>,
    agent: Option<String>,
    /// Only the calls under this mandate or its descendants. For people.
    mandate: Option<String>,
    /// The `next` of the page before.
    #[schemars(with = "Option<String>")]
    after: Option<CallId>,
    /// Left out, 100. At most 1000 are given.
    limit: Option<u32>,
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
struct Resolution {
    /// True completes the call. False fails it, and frees its key.
    happened: bool,
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
struct CallPage {
    calls: Vec<Described<CallSummary>>,
    #[schemars(with = "Option<String>")]
    next: Option<CallId>,
}

pub(super) fn routes() -> Vec<Route> {
    vec![
        Route::get("/v1/calls", list)
            .named("listCalls", "List calls, newest first. An agent sees its own.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<Filter>(),
        Route::get("/v1/calls/{id}", show)
            .named("getCall", "Get a call's reply. An agent sees its own.")
            .audience(AGENTS_AND_PEOPLE)
            .query::<params::Waiting>(),
        Route::post("/v1/calls/{id}/withdraw", withdraw)
            .named("withdrawCall", "Take back a call that has not opened.")
            .audience(&[Agent]),
        Route::post("/v1/calls/{id}/resolve", resolve)
            .named("resolveCall", "Say whether a call with an unknown outcome happened.")
            .audience(&[Operator])
            .body::<Resolution>(),
    ]
}

async fn list(State(host): State<Host>, who: Anyone, uri: Uri) -> Result<Json<CallPage>, Problem> {
    let Filter { status: state, agent, mandate, after, limit } = params::query(&uri)?;
    let limit = limit.unwrap_or(PAGE).min(LARGEST_PAGE);
    let filter = CallFilter { agent, mandate, state, after, limit, ..CallFilter::default() };
    let page = match who.caller() {
        Some(caller) => host.current().tools.calls().list_own(caller, filter).await?,
        None => host.current().tools.calls().list(filter).await?,
    };
    Ok(Json(CallPage { calls: Described::each(page.items), next: page.next }))
}

async fn show(
    State(host): State<Host>,
    who: Anyone,
    Id(id): Id<CallId>,
    uri: Uri,
) -> Result<Json<Described<Reply>>, Problem> {
    reply(&host, id, who.caller(), params::wait(&uri)?.unwrap_or_default()).await
}

async fn withdraw(
    State(host): State<Host>,
    AnAgent(caller): AnAgent,
    Id(id): Id<CallId>,
) -> Result<Json<Described<Reply>>, Problem> {
    Ok(Json(Described(host.current().tools.calls().withdraw(id, &caller).await??)))
}

async fn resolve(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<CallId>,
    request: Request,
) -> Result<Json<Described<Reply>>, Problem> {
    let person = person.with(Role::Operator)?;
    let Resolution { happened, reason } = body::typed(request, &host).await?;
    host.kernel.desk().resolve(&person, id, happened, reason.as_deref()).await?;
    reply(&host, id, None, Duration::ZERO).await
}

async fn reply(
    host: &Host,
    id: CallId,
    caller: Option<&Caller>,
    wait: Duration,
) -> Result<Json<Described<Reply>>, Problem> {
    let reply = host.current().tools.calls().reply(id, caller, wait).await?;
    reply.map(Described).map(Json).ok_or_else(Problem::not_found)
}
