//! One call on a page.

use lictor_core::{Ask, Call, CallState};
use lictor_layers::parts::Insides;
use maud::{Markup, html};

use super::controls::controls;
use super::{Case, preview};
use crate::console::Fault;
use crate::console::gate::{Arrival, Visit};
use crate::console::show::{self, Room};

/// Where a card stands, which decides how much it shows and where its forms lead.
#[derive(Clone, Copy)]
pub(in crate::console) enum Place<'a> {
    List(&'a Visit),
    OwnPage(&'a Visit),
    /// An approval link's page, which leads nowhere else.
    Link(&'a Arrival, &'a str),
}

impl<'a> Place<'a> {
    pub(super) fn visit(self) -> Option<&'a Visit> {
        match self {
            Self::List(visit) | Self::OwnPage(visit) => Some(visit),
            Self::Link(..) => None,
        }
    }

    /// The request, and the name of the person who sent it.
    pub(super) fn viewer(self) -> (&'a Arrival, &'a str) {
        match self {
            Self::List(visit) | Self::OwnPage(visit) => (visit, visit.person.name()),
            Self::Link(arrival, person) => (arrival, person),
        }
    }

    /// The path of the call's page, with `below` after it if it is the console's own.
    pub(super) fn path(self, call: &Call, below: &str) -> String {
        match self {
            Self::Link(arrival, _) => arrival.here.split('?').next().unwrap_or_default().to_owned(),
            _ => format!("/calls/{}{below}", call.id),
        }
    }
}

/// The inside of a call's `article`.
pub(in crate::console) async fn card(place: Place<'_>, case: &Case) -> Result<Markup, Fault> {
    let ((arrival, _), call) = (place.viewer(), &case.call);
    let is_listed = matches!(place, Place::List(_));
    let fresh = if is_listed { Room::CARD } else { Room::PAGE };
    let mut room = fresh;
    let (deed, effect) = preview::of(arrival, case, &mut room).await;
    let own_page = arrival.site.to(&place.path(call, ""));
    let whole = arrival.site.to(&place.path(call, "/arguments")) + "?whole=yes";
    let controls = match (case.is_mine_to_decide(), is_listed && room.is_cut) {
        (false, _) => html! {},
        // Nobody approves from a list what the list does not show whole.
        (true, true) => {
            html! { div.controls { a.button.primary href=(own_page) { "See all of it, and decide" } } }
        }
        (true, false) => controls(place, case).await?,
    };
    Ok(html! {
        h2 {
            b { (show::text(&call.agent)) }
            @if call.state == CallState::Parked { " wants to " } @else { " asked to " } (deed)
        }
        p.meta {
            @if call.state != CallState::Parked { (state(call)) }
            @if let Some(tool) = &call.tool { span { (show::brief(tool, 200)) } }
            @if is_listed { a href=(own_page) { (call.id) } } @else { span { (call.id) } }
            span { (show::time(call.created_at)) }
            @if let Some(end) = call.expires_at.filter(|_| call.state == CallState::Parked) {
                span { "expires " (show::time(end)) }
            }
            @if let Some(mandate) = call.mandates.last() { span { "under mandate " (mandate) } }
        }
        @for ask in &call.asks { (demand(arrival, call, ask)) }
        (effect)
        @if room.is_cut && !is_listed {
            p.notice.warn { "This is too long to show whole. " a href=(whole) { "Read all of its arguments" } "." }
        }
        (particulars(case, fresh, &whole))
        (controls)
    })
}

pub(in crate::console) fn state(call: &Call) -> Markup {
    state_of(call.state, call.code.as_deref())
}

pub(in crate::console) fn state_of(state: CallState, code: Option<&str>) -> Markup {
    let (tone, words) = match (state, code) {
        (CallState::Parked, _) => ("warn", "Waiting for approval"),
        (CallState::NeedsInput, _) => ("warn", "Waiting for an answer"),
        (CallState::Unknown, _) => ("warn", "Outcome unknown"),
        (CallState::Approved, _) => ("good", "Approved"),
        (CallState::Running, _) => ("good", "Running"),
        (CallState::Completed, _) => ("good", "Completed"),
        (CallState::Refused, Some("approval_denied")) => ("bad", "Denied"),
        (CallState::Refused, Some("approval_expired")) => ("bad", "Expired"),
        (CallState::Refused, Some("withdrawn")) => ("bad", "Withdrawn"),
        (CallState::Refused, _) => ("bad", "Refused"),
        _ => ("bad", "Failed"),
    };
    html! { span class={ "pill " (tone) } { (words) } }
}

/// One rule: why it asks, who has said yes, and who still may.
fn demand(arrival: &Arrival, call: &Call, ask: &Ask) -> Markup {
    let given = Vec::from_iter(call.answered_by(ask));
    let mut others = Insides(&arrival.host.kernel).policy().waiting_for(ask);
    others.retain(|name| !given.contains(&name.as_str()));
    let lacking = (ask.quorum as usize).saturating_sub(given.len());
    html! {
        div.demand {
            p {
                @match &ask.reason {
                    Some(reason) => (show::text(reason)),
                    None if ask.rule == "default" => "No rule covers this, so a person decides.",
                    None => "A rule asks for a person's approval.",
                }
            }
            p.faint {
                "Rule " (show::code(&ask.rule)) ". "
                @if !given.is_empty() { "Approved by " (given.join(", ")) ". " }
                @if lacking > 0 && call.state == CallState::Parked {
                    "Needs " (show::count(lacking, if given.is_empty() { "approval" } else { "more approval" }))
                    @if ask.passkey { " with a passkey" }
                    @if !others.is_empty() { ", from " (others.join(" or ")) } ". "
                    @if let Some(issuer) = &ask.barred { (issuer) " issued the mandate, and so may not decide." }
                }
            }
        }
    }
}

fn particulars(case: &Case, fresh: Room, whole: &str) -> Markup {
    let (mut raw, mut needs, mut facts) = (fresh, fresh, fresh);
    let capabilities = Vec::from_iter(
        case.capabilities().iter().map(|one| crate::text::visible(&one.to_string())),
    );
    let omitted = case.part("capabilities_omitted").as_u64().unwrap_or_default();
    html! {
        details.particulars {
            summary { "Raw arguments, capabilities and facts" }
            h3 { "Arguments" }
            (raw.block(&format!("{:#}", case.part("arguments"))))
            @if raw.is_cut { p { a href=(whole) { "Read all of the arguments" } } }
            @if !capabilities.is_empty() { h3 { "Capabilities" } (needs.block(&capabilities.join("\n"))) }
            (needs.omit(omitted as usize, "further need"))
            @if case.part("facts").as_object().is_some_and(|facts| !facts.is_empty()) {
                h3 { "What the host worked out" } (facts.fields(case.part("facts")))
            }
            h3 { "Digest" } p { code { (case.call.digest) } }
        }
    }
}
