//! What was allowed, parked and refused, and by which rule.

use std::cmp::Reverse;
use std::collections::BTreeMap;

use lictor_core::journal::Kind;
use maud::{Markup, html};

use super::record::{Record, field};
use super::table::{Rows, grouped, slot};

const MOST_GROUPS: usize = 10_000;

#[derive(Debug, Default)]
pub(super) struct Decisions {
    /// By agent, action, rule and outcome.
    groups: BTreeMap<[String; 4], u64>,
    ungrouped: u64,
    pub(super) allowed: u64,
    pub(super) parked: u64,
    pub(super) refused: u64,
    completed: u64,
    failed: u64,
}

impl Decisions {
    pub(super) fn add(&mut self, record: &Record<'_>) {
        let (total, outcome) = match record.kind {
            Kind::Opened if !record.approved_by.is_empty() => {
                (&mut self.allowed, "allowed by a person".into())
            }
            Kind::Opened if !record.grants.is_empty() => {
                (&mut self.allowed, "allowed by a grant".into())
            }
            Kind::Opened => (&mut self.allowed, "allowed".into()),
            Kind::Parked => (&mut self.parked, "parked".into()),
            Kind::Refused | Kind::RefusalsCounted => {
                (&mut self.refused, format!("refused: {}", field(&record.code)))
            }
            Kind::Closed => {
                let has_failed = matches!(record.outcome.as_deref(), Some("failed" | "not_run"));
                *(if has_failed { &mut self.failed } else { &mut self.completed }) += 1;
                return;
            }
            _ => return,
        };
        let count = u64::from(record.count.unwrap_or(1));
        *total += count;
        let rule = record.rule.as_ref().map_or("(none)".into(), |_| field(&record.rule));
        let key = [field(&record.agent), field(&record.action), rule, outcome];
        *slot(&mut self.groups, key, MOST_GROUPS).unwrap_or(&mut self.ungrouped) += count;
    }

    pub(super) fn section(&self) -> Markup {
        let mut groups = Vec::from_iter(&self.groups);
        groups.sort_by_key(|(_, count)| Reverse(**count));
        let row = |(key, count): (&[String; 4], &u64)| [&key[..], &[grouped(*count)]].concat();
        let headings = ["Agent", "Action", "Rule", "Outcome", "#Calls"];
        html! {
            p { "The most frequent come first. A parked call counts again when it is allowed or refused. "
                "Of the calls that ran and ended, " (grouped(self.completed)) " completed and "
                (grouped(self.failed)) " failed." }
            (Rows::from_iter(groups.into_iter().map(row)).table(&headings, "No call was decided."))
            @if self.ungrouped > 0 {
                p.omitted { "Left out: " (grouped(self.ungrouped)) " decisions of still other kinds. The totals include them." }
            }
        }
    }
}
