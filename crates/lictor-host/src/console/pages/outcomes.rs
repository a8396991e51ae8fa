//! The calls that may or may not have happened, for an operator to settle.

use lictor_core::store::{CallFilter, Detail};
use lictor_core::{Call, CallId, CallState, Role};
use maud::{Markup, html};

use super::call::ending;
use crate::console::case::{self, Case, Place};
use crate::console::gate::Visit;
use crate::console::{Fault, Reply, layout};

const PAGE: u32 = 20;

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let after = visit.field("after").and_then(|after| after.parse().ok());
    let (state, detail) = (Some(CallState::Unknown), Detail::Whole);
    let filter = CallFilter { state, after, limit: PAGE, detail, ..CallFilter::default() };
    let (page, mut cards) = (visit.wait(visit.store().calls(filter)).await?, Vec::new());
    for call in page.items {
        let case = Case::new(&visit, &visit.person, call);
        let card = case::card(Place::List(&visit), &case).await?;
        cards.push(
            html! { article.card { (card) (ending(&case.call)) (form(&visit, &case.call)) } },
        );
    }
    let body = html! {
        @if cards.is_empty() {
            (layout::empty("Every outcome is known", html! { "If a call is cut off after it was sent, the host does not guess. It appears here, for an operator to say what happened." }))
        } @else {
            p.lead { "These may or may not have happened. Look at the other end, then say which." }
        }
        div.cards { @for card in cards { (card) } }
        @if let Some(next) = page.next { p.more { a.button href=(visit.site.to(&format!("/outcomes?after={next}"))) { "More" } } }
    };
    layout::framed(&visit, "Unknown outcomes", body).await
}

pub(super) fn form(visit: &Visit, call: &Call) -> Markup {
    html! {
        @if visit.person.has(Role::Operator) {
            form.stack method="post" action=(visit.site.to(&format!("/calls/{}/resolve", call.id))) {
                (visit.csrf())
                // In a text area, Enter chooses neither button.
                label { "What you found" textarea name="reason" rows="1" maxlength="1000" {} }
                div.choices {
                    button name="happened" value="yes" { "It happened" }
                    button name="happened" value="no" { "It did not happen" }
                }
                p.faint { "If it did not happen, the agent can send it again." }
            }
        } @else {
            p.faint { "An operator can resolve it." }
        }
    }
}

pub(in crate::console) async fn resolve(visit: Visit) -> Reply {
    let call: CallId = visit.param(0).parse().map_err(|_| Fault::not_found())?;
    let happened = match visit.field("happened") {
        Some(word @ ("yes" | "no")) => word == "yes",
        _ => return Err(Fault::invalid("Say whether it happened: \"yes\" or \"no\".")),
    };
    visit.host.kernel.desk().resolve(&visit.person, call, happened, visit.field("reason")).await?;
    Ok(visit.site.redirect(&format!("/calls/{call}")))
}
