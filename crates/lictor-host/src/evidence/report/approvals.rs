//! Who approved or denied what, how they were authenticated, and how long it took.

use std::collections::BTreeMap;
use std::time::Duration;

use lictor_core::journal::Kind;
use maud::{Markup, html};

use super::Underway;
use super::record::{Record, field};
use super::table::{MOST_ROWS, Rows, grouped, moment, slot};

#[derive(Debug, Default)]
pub(super) struct Approvals {
    /// By person and authentication.
    people: BTreeMap<[String; 2], Tally>,
    ungrouped: u64,
    each: Rows,
    pub(super) total: u64,
}

#[derive(Debug, Default)]
struct Tally {
    approved: u64,
    denied: u64,
    timed: u32,
    waited: Duration,
    longest: Duration,
}

impl Approvals {
    pub(super) fn add(&mut self, record: &Record<'_>, call: Option<&Underway>) {
        if record.kind != Kind::Decided {
            return;
        }
        self.total += 1;
        let is_yes = record.decision.as_deref() == Some("approve");
        // Two processes' clocks can disagree.
        let wait = call.map(|call| record.time.duration_since(call.since));
        let wait = wait.map(|wait| Duration::try_from(wait).unwrap_or_default());
        let who = [field(&record.person), field(&record.authentication)];
        self.each.push(|| {
            let ([person, how], reason) = (&who, record.words("reason"));
            let verdict = if is_yes { "approved" } else { "denied" };
            vec![
                moment(record.time),
                record.call_id.map(|id| id.to_string()).unwrap_or_default(),
                field(&record.agent),
                call.map_or_else(|| field(&record.action), |call| call.request.clone()),
                field(&record.rule),
                format!("{verdict} by {person} ({how})"),
                wait.map(lasting).unwrap_or_default(),
                reason,
            ]
        });
        let Some(tally) = slot(&mut self.people, who, MOST_ROWS) else {
            self.ungrouped += 1;
            return;
        };
        *(if is_yes { &mut tally.approved } else { &mut tally.denied }) += 1;
        if let Some(wait) = wait {
            tally.timed = tally.timed.saturating_add(1);
            tally.waited = tally.waited.saturating_add(wait);
            tally.longest = tally.longest.max(wait);
        }
    }

    pub(super) fn section(&self) -> Markup {
        let mut people = Rows::from_iter(self.people.iter().map(|(who, tally)| {
            let mean = tally.waited.checked_div(tally.timed).map(lasting).unwrap_or_default();
            let sums =
                [grouped(tally.approved), grouped(tally.denied), mean, lasting(tally.longest)];
            [&who[..], &sums].concat()
        }));
        people.left_out += self.ungrouped;
        let summary =
            ["Person", "Authenticated by", "#Approved", "#Denied", "#Mean wait", "#Longest wait"];
        let each = ["=Time", "=Call", "Agent", "Request", "Rule", "Decision", "#Wait", "Reason"];
        html! {
            (people.table(&summary, "Nobody approved or denied a call."))
            @if self.total > 0 { h3 { "Each decision" } (self.each.table(&each, "")) }
        }
    }
}

fn lasting(wait: Duration) -> String {
    match wait.as_secs() {
        ..60 => format!("{:.1} s", wait.as_secs_f64()),
        seconds @ 60..3600 => format!("{} min {} s", seconds / 60, seconds % 60),
        seconds => format!("{} h {} min", seconds / 3600, seconds / 60 % 60),
    }
}
