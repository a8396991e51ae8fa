//! Calls that may or may not have happened, and what was found out.

use std::collections::BTreeMap;

use lictor_core::journal::Kind;
use lictor_core::{CallId, Timestamp};
use maud::{Markup, html};

use super::record::{Record, field};
use super::table::{Rows, moment};
use super::{MOST_FOLLOWED, Underway, When};

#[derive(Debug, Default)]
pub(super) struct Unknowns {
    cases: BTreeMap<CallId, Case>,
    left_out: u64,
}

#[derive(Debug)]
struct Case {
    time: Timestamp,
    agent: String,
    request: String,
    finding: Option<String>,
}

impl Unknowns {
    pub(super) fn add(&mut self, record: &Record<'_>, when: When, call: Option<&Underway>) {
        let Some(id) = record.call_id else { return };
        match (record.kind, when) {
            (Kind::Unknown, When::After) => {}
            (Kind::Unknown, _) if self.cases.len() >= MOST_FOLLOWED => self.left_out += 1,
            (Kind::Unknown, _) => {
                let request =
                    call.map_or_else(|| field(&record.action), |call| call.request.clone());
                let (time, agent) = (record.time, field(&record.agent));
                self.cases.insert(id, Case { time, agent, request, finding: None });
            }
            (Kind::Resolved | Kind::Closed, When::Before) => drop(self.cases.remove(&id)),
            (Kind::Resolved | Kind::Closed, _) => {
                if let Some(case) = self.cases.get_mut(&id) {
                    let late = if when == When::After { ", after the period" } else { "" };
                    let time = moment(record.time);
                    case.finding = Some(format!("{} ({time}{late})", finding(record)));
                }
            }
            _ => {}
        }
    }

    pub(super) fn unresolved(&self) -> u64 {
        self.cases.values().filter(|case| case.finding.is_none()).count() as u64
    }

    pub(super) fn section(&self) -> Markup {
        let mut cases = Vec::from_iter(&self.cases);
        cases.sort_by_key(|(_, case)| (case.finding.is_some(), case.time));
        let mut rows = Rows::from_iter(cases.into_iter().map(|(id, case)| {
            let finding = case.finding.clone().unwrap_or("NOT RESOLVED".into());
            vec![
                moment(case.time),
                id.to_string(),
                case.agent.clone(),
                case.request.clone(),
                finding,
            ]
        }));
        rows.left_out += self.left_out;
        html! {
            p { "Calls that may or may not have happened, with those still in doubt when the period began." }
            (rows.table(&["=Time", "=Call", "Agent", "Request", "Resolution"], "Every outcome was known."))
        }
    }
}

fn finding(record: &Record<'_>) -> String {
    let what = match record.happened {
        Some(true) => "happened",
        Some(false) => "did not happen",
        None => return format!("Its outcome came late: {}", field(&record.outcome)),
    };
    let who = record.person.as_ref().map_or("Its service".into(), |_| field(&record.person));
    let (verdict, message) = (format!("{who} found that it {what}"), record.words("message"));
    // A person's own words follow the same sentence.
    if message.starts_with(&verdict) { message } else { verdict }
}
