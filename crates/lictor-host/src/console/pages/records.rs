//! Journal records, each as a sentence that opens to the record itself.

use lictor_core::journal::Entry;
use maud::{Markup, html};
use serde_json::Value;

use crate::console::gate::Visit;
use crate::console::show::{self, Room, plain};

/// A list has many, so a payload past this is left to the call's page and to `audit export`.
const LARGEST_PAYLOAD: usize = 128 << 10;
const GIST: usize = 200;

pub(super) fn list(visit: &Visit, entries: &[Entry], links_to_calls: bool) -> Markup {
    html! { ol.records { @for entry in entries { (row(visit, entry, links_to_calls)) } } }
}

fn row(visit: &Visit, entry: &Entry, links_to_calls: bool) -> Markup {
    let record: Value = serde_json::from_str(&entry.body).unwrap_or_default();
    let small = entry.payload.as_ref().filter(|payload| payload.len() <= LARGEST_PAYLOAD);
    let payload: Value =
        small.and_then(|payload| serde_json::from_str(payload).ok()).unwrap_or_default();
    let field = |name: &str| record[name].as_str();
    let (tone, words) = headline(&record);
    let subjects =
        ["/capabilities/0/resource", "/grant/pattern", "/owner"].map(|at| payload.pointer(at));
    let remark = ["reason", "message"].iter().find_map(|name| payload[name].as_str());
    let (mut for_record, mut for_payload) = (Room::CARD, Room::CARD);
    html! {
        li {
            details {
                summary {
                    span.when { @if let Some(time) = field("time").and_then(|time| time.parse().ok()) { (show::time(time)) } }
                    span class={ "pill " (tone) } { (words) }
                    span.gist {
                        @if links_to_calls {
                            @if let Some(agent) = field("agent") { b { (show::text(agent)) } " " }
                            @if let Some(deed) = field("tool").or(field("action")) { (show::brief(deed, GIST)) " " }
                        }
                        @if let Some(subject) = subjects.into_iter().flatten().next() { code { (show::brief(&plain(subject), GIST)) } " " }
                        @if let Some(person) = field("person") {
                            "by " b { (show::text(person)) } " "
                            @if let Some(how) = field("authentication") { span.faint { "(" (how) ")" } " " }
                        }
                        @if let Some(remark) = remark { span.faint { (show::brief(remark, GIST)) } }
                    }
                }
                figure { figcaption { "Record " (entry.seq) } (for_record.fields(&record)) }
                @if small.is_some() {
                    figure { figcaption { "Payload" } (for_payload.block(&format!("{payload:#}"))) }
                } @else if let Some(large) = &entry.payload {
                    p.faint { "Its payload has " (large.len()) " bytes. " code { "lictor audit export" } " gives it whole." }
                } @else if field("payload_hash").is_some() {
                    p.faint { "Its payload has been erased." }
                }
            }
            @if let Some(call) = field("call_id").filter(|_| links_to_calls) {
                a href=(visit.site.to(&format!("/calls/{call}"))) { (call) }
            }
        }
    }
}

fn headline(record: &Value) -> (&'static str, String) {
    let field = |name: &str| record[name].as_str().unwrap_or_default();
    let (tone, words) = match field("kind") {
        "decided" if field("decision") == "approve" => ("good", "approved"),
        "decided" => ("bad", "denied"),
        "closed" if field("outcome") == "completed" => ("good", "completed"),
        "closed" => ("bad", field("outcome")),
        kind @ ("refused" | "suspended" | "revoked" | "mandate_revoked") => ("bad", kind),
        kind @ ("parked" | "asked" | "unknown" | "budget_warning") => ("warn", kind),
        kind => ("", kind),
    };
    (tone, words.replace('_', " "))
}
