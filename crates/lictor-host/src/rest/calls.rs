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
use super::{Problem, body};
use crate::Host;
use crate::openapi::{Described, records};

const PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

#[derive(Deserialize, JsonSchema)]
pub(super) struct Filter {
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
pub(super) struct Resolution {
    /// True completes the call. False fails it, and frees its key.
    happened: bool,
    reason: Option<String>,
}

#[derive(Serialize, JsonSchema)]
pub(super) struct CallPage {
    calls: Vec<Described<CallSummary>>,
    #[schemars(with = "Option<String>")]
    next: Option<CallId>,
}

pub(super) async fn list(
    State(host): State<Host>,
    who: Anyone,
    uri: Uri,
) -> Result<Json<CallPage>, Problem> {
    let Filter { status: state, agent, mandate, after, limit } = params::query(&uri)?;
    let limit = limit.unwrap_or(PAGE).min(LARGEST_PAGE);
    let filter = CallFilter { agent, mandate, state, after, limit, ..CallFilter::default() };
    let page = match who.caller() {
        Some(caller) => host.current().tools.calls().list_own(caller, filter).await?,
        None => host.current().tools.calls().list(filter).await?,
    };
    Ok(Json(CallPage { calls: Described::each(page.items), next: page.next }))
}

pub(super) async fn show(
    State(host): State<Host>,
    who: Anyone,
    Id(id): Id<CallId>,
    uri: Uri,
) -> Result<Json<Described<Reply>>, Problem> {
    reply(&host, id, who.caller(), params::wait(&uri)?.unwrap_or_default()).await
}

pub(super) async fn withdraw(
    State(host): State<Host>,
    AnAgent(caller): AnAgent,
    Id(id): Id<CallId>,
) -> Result<Json<Described<Reply>>, Problem> {
    Ok(Json(Described(host.current().tools.calls().withdraw(id, &caller).await??)))
}

pub(super) async fn resolve(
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
