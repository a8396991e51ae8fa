//! The journal, newest first, with a search.

use std::time::Duration;

use lictor_core::journal::Kind;
use lictor_core::store::Search;
use lictor_core::{CallId, Timestamp, later};
use maud::{Markup, html};

use super::records;
use crate::console::gate::{Visit, query};
use crate::console::{Fault, Reply, layout};

const PAGE: u32 = 50;
/// How many of the store's bounded stretches one page looks through before it offers to go on.
const STRETCHES: usize = 10;
const LONGEST_SEARCH: usize = 500;
const FILTERS: [&str; 5] = ["q", "agent", "show", "since", "until"];
const VIEWS: [(&str, &str, &[Kind]); 7] = [
    ("", "Everything", &[]),
    ("decisions", "Decisions", &[Kind::Decided, Kind::Granted, Kind::Revoked, Kind::Resolved]),
    ("waiting", "Parked or asked", &[Kind::Parked, Kind::Asked]),
    ("ran", "Calls that ran", &[Kind::Opened]),
    ("refusals", "Refusals", &[Kind::Refused, Kind::RefusalsCounted]),
    (
        "agents",
        "Suspensions, mandates",
        &[Kind::Suspended, Kind::Reinstated, Kind::MandateIssued, Kind::MandateRevoked],
    ),
    ("people", "Sign-ins, passkeys", &[Kind::SignedIn, Kind::PasskeyAdded, Kind::PasskeyRemoved]),
];

pub(in crate::console) async fn show(visit: Visit) -> Reply {
    let (mut search, mut found) = (search(&visit)?, Vec::new());
    for _ in 0..STRETCHES {
        let page = visit.wait(visit.store().search(search.clone())).await?;
        found.extend(page.items);
        search.after = page.next;
        if search.after.is_none() || !found.is_empty() {
            break;
        }
    }
    let older = search.after.map(|after| {
        let (after, kept) =
            (after.to_string(), FILTERS.map(|name| (name, visit.field(name).unwrap_or_default())));
        visit.site.to(&format!("/journal{}", query(&[&kept[..], &[("after", &after)]].concat())))
    });
    let body = html! {
        (form(&visit))
        @match (found.is_empty(), search.after) {
            (false, _) => (records::list(&visit, &found, true)),
            (true, Some(reached)) => (layout::empty("Nothing so far", html! { "The search has gone back to record " (reached) ". There are older ones." })),
            (true, None) => (layout::empty("No record matches", html! { "Try fewer words, or " a href=(visit.site.to("/journal")) { "clear the search" } "." })),
        }
        @if let Some(older) = older { p.more { a.button href=(older) { "Older records" } } }
    };
    layout::framed(&visit, "Journal", body).await
}

fn search(visit: &Visit) -> Result<Search, Fault> {
    let day = |name| {
        let start = visit.field(name).map(|day| format!("{day}T00:00:00Z").parse::<Timestamp>());
        start
            .transpose()
            .map_err(|_| Fault::invalid("Write a date as year, month and day: 2027-01-31."))
    };
    let text = visit.field("q");
    if text.is_some_and(|text| text.len() > LONGEST_SEARCH) {
        return Err(Fault::invalid(format!("Search for {LONGEST_SEARCH} bytes at most.")));
    }
    let call = text.and_then(|text| text.parse::<CallId>().ok());
    let view = VIEWS.iter().find(|(name, ..)| Some(*name) == visit.field("show"));
    Ok(Search {
        after: visit.field("after").and_then(|after| after.parse().ok()),
        newest_first: true,
        agent: visit.field("agent").map(Into::into),
        call,
        kinds: view.map_or(Vec::new(), |(.., kinds)| kinds.to_vec()),
        since: day("since")?,
        until: day("until")?.map(|start| later(start, Duration::from_hours(24))),
        text: text.filter(|_| call.is_none()).map(Into::into),
        limit: PAGE,
    })
}

fn form(visit: &Visit) -> Markup {
    let mut agents = visit.host.current().console.agents.clone();
    let chosen = visit.field("agent");
    agents.extend(chosen.map(String::from).filter(|agent| !agents.contains(agent)));
    html! {
        form.search method="get" action=(visit.site.to("/journal")) role="search" {
            div.inline {
                input type="search" name="q" value=[visit.field("q")] aria-label="Search the journal"
                    placeholder="Path, name or call id";
                button.primary { "Search" }
            }
            details open[FILTERS[1..].iter().any(|name| visit.field(name).is_some())] {
                summary { "Filters" }
                div.filters {
                    label { "Agent" select name="agent" {
                        option value="" { "All" }
                        @for agent in &agents { option selected[chosen == Some(agent)] { (agent) } }
                    } }
                    label { "Show" select name="show" {
                        @for (name, words, _) in VIEWS { option value=(name) selected[visit.field("show") == Some(name)] { (words) } }
                    } }
                    label { "From (UTC)" input type="date" name="since" value=[visit.field("since")]; }
                    label { "To (UTC)" input type="date" name="until" value=[visit.field("until")]; }
                }
            }
        }
    }
}
