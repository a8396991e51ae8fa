//! What waits for a person: parked calls and open questions, oldest first.

use axum::Json;
use axum::response::IntoResponse;
use lictor_core::store::{CallFilter, Detail};
use lictor_core::{Call, CallId, CallState, Role};
use lictor_tools::Questions;
use maud::{Markup, html};
use serde_json::json;

use crate::console::case::{self, Case, Place};
use crate::console::gate::{Visit, query};
use crate::console::show::{self, Room};
use crate::console::{Fault, Reply, layout};

const PAGE: u32 = 20;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let (calls, next) = waiting(&visit, Detail::Whole).await?;
    let mut cards = Vec::new();
    for call in calls {
        let (key, news) = (key(&call), news(&call));
        let inside = match call.state {
            CallState::NeedsInput => question(&visit, &call).await,
            _ => parked(&visit, call).await?,
        };
        cards.push(
            html! { article.card data-key=(key) data-news=(news) tabindex="-1" { (inside) } },
        );
    }
    let body = html! {
        div #inbox.cards {
            @if cards.is_empty() {
                (layout::empty("Nothing is waiting", html! { "When an agent needs an approval or an answer, it appears here." }))
            }
            @for card in cards { (card) }
        }
        p #more.more {
            @if let Some(next) = next {
                a.button href=(visit.site.to(&query(&[("after", &next.to_string())]))) { "More that wait" }
            }
        }
    };
    layout::framed(&visit, "Inbox", body).await
}

/// What the script asks every few seconds: the badges, and the cards that this page would now have.
pub(in crate::console) async fn pulse(visit: Visit) -> Reply {
    let (calls, next) = waiting(&visit, Detail::Bare).await?;
    let cards = serde_json::Map::from_iter(calls.iter().map(|call| (key(call), news(call).into())));
    let badges = layout::badges(&visit).await?;
    Ok(Json(json!({"badges": badges, "cards": cards, "more": next.is_some()})).into_response())
}

/// One page of both kinds. It ends where the shorter of the two reads does, so that none is skipped.
async fn waiting(visit: &Visit, detail: Detail) -> Result<(Vec<Call>, Option<CallId>), Fault> {
    let after = visit.field("after").and_then(|after| after.parse().ok());
    let (mut calls, mut ends) = (Vec::new(), Vec::new());
    for state in [CallState::Parked, CallState::NeedsInput] {
        let filter =
            CallFilter { state: Some(state), after, limit: PAGE, detail, ..CallFilter::default() };
        let page = visit.wait(visit.store().calls(filter)).await?;
        calls.extend(page.items);
        ends.extend(page.next);
    }
    let next = ends.into_iter().min();
    calls.retain(|call| next.is_none_or(|last| call.id <= last));
    calls.sort_by_key(|call| call.id);
    Ok((calls, next))
}

/// Each question that a call asks is a card of its own.
fn key(call: &Call) -> String {
    format!("{}-{}", call.id, call.outcome_seq.unwrap_or_default())
}

fn news(call: &Call) -> String {
    let names = Vec::from_iter(call.approvals.iter().map(|yes| yes.person.as_str()));
    if names.is_empty() { String::new() } else { format!("Approved by {}", names.join(", ")) }
}

async fn parked(visit: &Visit, call: Call) -> Result<Markup, Fault> {
    let case = Case::new(visit, &visit.person, call);
    let card = case::card(Place::List(visit), &case).await?;
    Ok(html! {
        (card)
        @if case.is_mine_to_decide() {
        } @else if case.is_approved_by(&visit.person) {
            p.notice.good { "You have approved this. It waits for others." }
        } @else if visit.person.has(Role::Approver) {
            p.notice { "This one is for others to decide." }
        }
    })
}

async fn question(visit: &Visit, call: &Call) -> Markup {
    let (current, mut room) = (visit.host.current(), Room::CARD);
    let questions = current.tools.questions();
    let question = questions.get(call.id, None).await.ok();
    // The page at a person's own link knows only those whom the configuration names.
    let name = visit.person.name();
    let declared = current.identities.people().find(|one| one.name() == name);
    let own = declared.filter(|one| Questions::may_answer(one)).map(|_| name);
    let theirs = question.as_ref().filter(|question| question.admits(&visit.person));
    let link = theirs.and_then(|question| questions.link(question, own));
    html! {
        h2 { b { (show::text(&call.agent)) } " has a question" }
        p.meta {
            a href=(visit.site.to(&format!("/calls/{}", call.id))) { (call.id) }
            span { (show::time(call.updated_at)) }
            @if let Some(end) = call.expires_at { span { "expires " (show::time(end)) } }
        }
        @match question.and_then(|question| question.form()) {
            Some(form) => {
                blockquote dir="auto" { (room.text(&form.question)) }
                @if let Some(link) = link {
                    div.controls { a.button.primary href=(link) { "Answer" } }
                }
            },
            None => p.notice { "Only the agent's own client can answer this." },
        }
    }
}
