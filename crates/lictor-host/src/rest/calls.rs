//! `/v1/calls`: following, withdrawing and resolving.

use std::time::Duration;

use axum::Json;
use axum::extract::{Request, State};
use axum::http::Uri;
use lictor_core::store::CallFilter;
use lictor_core::{CallId, CallState, Role};
use lictor_tools::{Calls, Reply};
use serde::Deserialize;
use serde_json::{Value, json};

use super::auth::{APerson, AnAgent, Anyone};
use super::params::{self, Id};
use super::{Problem, body};
use crate::Host;

const PAGE: u32 = 100;
const LARGEST_PAGE: u32 = 1000;

#[derive(Deserialize)]
struct Filter {
    status: Option<CallState>,
    agent: Option<String>,
    after: Option<CallId>,
    limit: Option<u32>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Resolution {
    happened: bool,
    reason: Option<String>,
}

pub(super) async fn list(
    State(host): State<Host>,
    who: Anyone,
    uri: Uri,
) -> Result<Json<Value>, Problem> {
    let Filter { status: state, agent, after, limit } = params::query(&uri)?;
    let agent = who.agent().map(str::to_owned).or(agent);
    let limit = limit.unwrap_or(PAGE).min(LARGEST_PAGE);
    let filter = CallFilter { agent, state, after, limit, ..CallFilter::default() };
    let page = Calls::new(&host.kernel).list(filter).await?;
    Ok(Json(json!({"calls": page.items, "next": page.next})))
}

pub(super) async fn show(
    State(host): State<Host>,
    who: Anyone,
    Id(id): Id<CallId>,
    uri: Uri,
) -> Result<Json<Reply>, Problem> {
    reply(&host, id, who.agent(), params::wait(&uri)?.unwrap_or_default()).await
}

pub(super) async fn withdraw(
    State(host): State<Host>,
    AnAgent(caller): AnAgent,
    Id(id): Id<CallId>,
) -> Result<Json<Reply>, Problem> {
    Ok(Json(Calls::new(&host.kernel).withdraw(id, caller.agent()).await??))
}

pub(super) async fn resolve(
    State(host): State<Host>,
    person: APerson,
    Id(id): Id<CallId>,
    request: Request,
) -> Result<Json<Reply>, Problem> {
    let person = person.with(Role::Operator)?;
    let Resolution { happened, reason } = body::typed(request, &host).await?;
    host.kernel.desk().resolve(&person, id, happened, reason.as_deref()).await?;
    reply(&host, id, None, Duration::ZERO).await
}

async fn reply(
    host: &Host,
    id: CallId,
    agent: Option<&str>,
    wait: Duration,
) -> Result<Json<Reply>, Problem> {
    Calls::new(&host.kernel).reply(id, agent, wait).await?.map(Json).ok_or_else(Problem::not_found)
}
