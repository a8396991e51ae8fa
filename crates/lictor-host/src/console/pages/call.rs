//! One call: what it is, how it ended, its children and its timeline.

use lictor_core::store::{CallFilter, Search};
use lictor_core::{Call, CallState};
use maud::{Markup, html};

use super::{outcomes, records};
use crate::console::case::{self, Case, Place, Progress};
use crate::console::gate::{Visit, query};
use crate::console::show::{self, Room};
use crate::console::{Fault, Reply, layout};

const MOST_LISTED: u32 = 100;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    page(&visit, None).await
}

pub(in crate::console) async fn arguments(visit: Visit) -> Reply {
    Ok(Case::read(&visit, &visit.person, visit.param(0)).await?.whole_arguments())
}

pub(in crate::console) async fn decide(visit: Visit) -> Reply {
    let case = Case::read(&visit, &visit.person, visit.param(0)).await?;
    let own_page = visit.site.redirect(&format!("/calls/{}", case.call.id));
    match case::decide(&visit, &visit.person, &case, visit.field("digest")).await {
        Ok(Progress::Challenged(options)) => return Ok(options),
        Ok(Progress::Approved) => case.let_run(&visit).await,
        Ok(Progress::Denied) => {}
        Err(fault) => return page(&visit, Some(&fault)).await,
    }
    Ok(own_page)
}

async fn page(visit: &Visit, fault: Option<&Fault>) -> Reply {
    let case = Case::read(visit, &visit.person, visit.param(0)).await?;
    let (call, store) = (&case.call, visit.store());
    let search = Search { call: Some(call.id), limit: MOST_LISTED, ..Search::default() };
    let timeline = visit.wait(store.search(search)).await?;
    let after = visit.field("after").and_then(|after| after.parse().ok());
    let filter =
        CallFilter { parent: Some(call.id), after, limit: MOST_LISTED, ..CallFilter::default() };
    let children = visit.wait(store.calls(filter)).await?;
    let card = case::card(Place::OwnPage(visit), &case).await?;
    let to = |path: String| visit.site.to(&path);
    let body = html! {
        @if let Some(fault) = fault { (fault.alert()) }
        @if case.is_approved_by(&visit.person) {
            p.notice.good { "You approved this call. " a href=(visit.site.to("")) { "Back to the inbox" } }
        }
        @if let Some(parent) = call.parent_id { p { "It is a part of " a href=(to(format!("/calls/{parent}"))) { (parent) } "." } }
        article.card {
            (card) (ending(call))
            @if call.state == CallState::Unknown { (outcomes::form(visit, call)) }
        }
        @if !children.items.is_empty() {
            h2.section { "Calls that it made" }
            ul.rows {
                @for child in &children.items {
                    li.row {
                        a href=(to(format!("/calls/{}", child.id))) { (child.id) }
                        span { (show::text(child.action.as_deref().unwrap_or_default())) } (case::state(child))
                    }
                }
            }
            @if let Some(next) = children.next { p.more { a.button href=(to(format!("/calls/{}?after={next}", call.id))) { "More" } } }
        }
        h2.section { "Timeline" }
        (records::list(visit, &timeline.items, false))
        @if timeline.next.is_some() {
            p.more { a.button href=(to(format!("/journal{}", query(&[("q", &call.id.to_string())])))) { "All of it, in the journal" } }
        }
    };
    let mut response = layout::framed(visit, &format!("Call {}", call.id), body).await?;
    if let Some(fault) = fault {
        *response.status_mut() = fault.status;
    }
    Ok(response)
}

/// What its agent was told.
pub(super) fn ending(call: &Call) -> Markup {
    let (outcome, mut room) = (call.outcome.as_ref().filter(|_| call.state.is_over()), Room::CARD);
    let told = |name| outcome.and_then(|outcome| outcome.get(name));
    html! {
        @if let Some(message) = told("message") { p.notice { (show::text(&show::plain(message))) } }
        @if let Some(result) = told("result") { figure { figcaption { "Result" } (room.fields(result)) } }
    }
}
