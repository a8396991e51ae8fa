//! The page of an approval link: one person, one call, and nothing else. The link is its credential,
//! and no other site can know it, so its form needs no further token.

use axum::http::StatusCode;
use axum::response::{IntoResponse, Response};
use lictor_core::store::Detail;
use lictor_core::{Authentication, CallId, Person};
use maud::html;
use schemars::JsonSchema;

use super::case::{self, Case, Place, Progress};
use super::gate::Arrival;
use super::{Fault, Reply, layout};
use crate::links;

/// A decision at an approval link.
#[derive(JsonSchema)]
#[schemars(rename = "LinkDecision")]
#[expect(dead_code, reason = "it describes the form in the OpenAPI document")]
pub(super) struct Form {
    /// "approve" or "deny".
    decision: String,
    /// For the journal. The agent is given that of a denial.
    reason: Option<String>,
}

pub(super) async fn show(arrival: Arrival) -> Reply {
    match opened(&arrival).await? {
        Some((_, case)) if arrival.field("whole").is_some() => Ok(case.whole_arguments()),
        Some((person, case)) => page(&arrival, &person, &case, None).await,
        None => Ok(gone(&arrival)),
    }
}

pub(super) async fn submit(arrival: Arrival) -> Reply {
    let Some((person, case)) = opened(&arrival).await? else { return Ok(gone(&arrival)) };
    // The link itself names the digest.
    let own = case.call.digest.to_string();
    let progress = match arrival.field("decision") {
        Some("remember") => Err(Fault::forbidden(
            "A link decides one call. To remember an approval, sign in to the console.",
        )),
        _ => case::decide(&arrival, &person, &case, arrival.field("digest").or(Some(&own))).await,
    };
    let (title, next) = match progress {
        Ok(Progress::Challenged(options)) => return Ok(options),
        Ok(Progress::Approved) => {
            ("You approved the call", "It runs once it has every approval that it needs.")
        }
        Ok(Progress::Denied) => {
            ("You denied the call", "It will not run, and its agent is told so.")
        }
        Err(fault) if fault.status == StatusCode::CONFLICT && opened(&arrival).await?.is_none() => {
            return Ok(gone(&arrival));
        }
        Err(fault) => return page(&arrival, &person, &case, Some(&fault)).await,
    };
    let body = html! {
        p.lead { (next) }
        p.faint { "The journal has it as " (person.name()) "'s decision. You can close this page." }
    };
    Ok(layout::alone(&arrival.site, title, &body).into_response())
}

/// The link's person and call, while it is still theirs to decide.
async fn opened(arrival: &Arrival) -> Result<Option<(Person, Case)>, Fault> {
    let Ok(id) = arrival.param(0).parse::<CallId>() else { return Ok(None) };
    let Some(call) = arrival.wait(arrival.store().call(id, Detail::Bare)).await? else {
        return Ok(None);
    };
    let holder = links::holder(&arrival.host, id, call.digest, arrival.param(1)).await?;
    let Some(person) = holder.map(|person| person.authenticated_by(Authentication::Link)) else {
        return Ok(None);
    };
    let case = Case::read(arrival, &person, arrival.param(0)).await?;
    if !case.is_mine_to_decide() || case.is_approved_by(&person) {
        return Ok(None);
    }
    match arrival.person().await? {
        Some(other) if other.name() != person.name() => Err(Fault::forbidden(format!(
            "This link was sent to someone else, and you are signed in as {}. If the call is yours \
             to decide too, it is in your inbox.",
            other.name()
        ))),
        _ => Ok(Some((person, case))),
    }
}

async fn page(arrival: &Arrival, person: &Person, case: &Case, fault: Option<&Fault>) -> Reply {
    let card = case::card(Place::Link(arrival, person.name()), case).await?;
    let body = html! {
        @if let Some(fault) = fault { (fault.alert()) }
        article.card { (card) }
        p.faint { "This link is " b { (person.name()) } "'s own, for this one call. Whoever has it can decide in that name, so pass it on to nobody." }
    };
    let status = fault.map_or(StatusCode::OK, |fault| fault.status);
    Ok((status, layout::alone(&arrival.site, "A call needs your decision", &body)).into_response())
}

/// The same for every link that opens nothing, so that none tells whether a call exists.
fn gone(arrival: &Arrival) -> Response {
    let body = html! {
        p.lead { "The call has been decided, withdrawn or has expired, or the link is not whole." }
        a.button href=(arrival.site.to("")) { "Go to the console" }
    };
    (StatusCode::GONE, layout::alone(&arrival.site, "Nothing waits at this link", &body))
        .into_response()
}
