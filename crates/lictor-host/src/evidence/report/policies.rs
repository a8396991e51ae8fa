//! The policies in force: the last one loaded before the period, those loaded in it, and any other
//! that a decision in it names, since each process enforces its own.

use lictor_core::journal::Kind;
use lictor_core::{Digest, Timestamp};
use maud::{Markup, html};
use serde_json::Value;

use super::When;
use super::record::Record;
use super::table::{Rows, grouped, moment, plain, short, shown, terms};

/// How many are remembered from before the period, and how many more from within it.
const MOST_TEXTS: usize = 12;

#[derive(Debug, Default)]
pub(super) struct Policies {
    known: Vec<Policy>,
    from_before: usize,
    at_start: Option<Digest>,
    loads: Rows,
    loads_without_text: u64,
    decisions_without_text: u64,
}

#[derive(Debug)]
struct Policy {
    hash: Digest,
    loaded: Timestamp,
    text: Markup,
    was_loaded_during: bool,
    decisions: u64,
}

impl Policies {
    pub(super) fn add(&mut self, record: &Record<'_>, when: When) {
        let Some(hash) = record.policy else { return };
        let at = self.known.iter().position(|policy| policy.hash == hash);
        match (record.kind, when, at) {
            (Kind::PolicyLoaded, When::Before, _) => {
                let evicted = at.or((self.known.len() >= MOST_TEXTS).then_some(0));
                drop(evicted.map(|at| self.known.remove(at)));
                self.known.push(Policy::new(hash, record, false));
                (self.at_start, self.from_before) = (Some(hash), self.known.len());
            }
            (Kind::PolicyLoaded, When::During, _) => {
                self.loads
                    .push(|| vec![moment(record.time), record.seq.to_string(), hash.to_string()]);
                match at {
                    Some(at) => self.known[at].was_loaded_during = true,
                    None if self.known.len() >= self.from_before + MOST_TEXTS => {
                        self.loads_without_text += 1;
                    }
                    None => self.known.push(Policy::new(hash, record, true)),
                }
            }
            (_, When::During, Some(at)) => self.known[at].decisions += 1,
            (_, When::During, None) => self.decisions_without_text += 1,
            _ => {}
        }
    }

    pub(super) fn section(&self) -> Markup {
        let is_first = |policy: &Policy| self.at_start == Some(policy.hash);
        let applied = |one: &&Policy| one.was_loaded_during || one.decisions > 0 || is_first(one);
        html! {
            @for policy in self.known.iter().filter(applied) {
                h3 { "Policy " code { (format!("{:.12}", policy.hash)) } }
                p { "Loaded at " (moment(policy.loaded))
                    @if is_first(policy) { ", and in force when the period began" }
                    ". Decisions under it in the period: " (grouped(policy.decisions)) "." }
                (policy.text)
            }
            @if self.loads_without_text + self.decisions_without_text > 0 {
                p.omitted { "Left out: the rules of other policies, which were loaded "
                    (grouped(self.loads_without_text)) " times and made "
                    (grouped(self.decisions_without_text)) " decisions. Report on a shorter period." }
            }
            h3 { "Loads" }
            (self.loads.table(&["=Time", "#Seq", "Policy"], "No policy was loaded in the period."))
        }
    }
}

impl Policy {
    fn new(hash: Digest, record: &Record<'_>, was_loaded_during: bool) -> Self {
        let text = text(&record.payload()["policy"]);
        Self { hash, loaded: record.time, text, was_loaded_during, decisions: 0 }
    }
}

fn text(policy: &Value) -> Markup {
    let rows = |list: &str, fields: &[&str]| {
        Rows::from_iter(policy[list].as_array().into_iter().flatten().map(|one| {
            let cells = fields.iter().map(|name| short(&plain(&one[name])));
            cells.chain([terms(one, fields)]).collect()
        }))
    };
    let rules = rows("rules", &["id", "effect", "actions", "resources"]);
    let budgets = rows("budgets", &["id", "limit", "unit", "per", "window"]);
    html! {
        @if policy.is_null() { p.omitted { "Its text is missing from the journal." } } @else {
            (rules.table(&["Rule", "Effect", "Actions", "Resources", "Terms"], "It has no rules."))
            p { "Its other settings are " (shown(&terms(policy, &["rules", "budgets"]))) "." }
            (budgets.table(&["Budget", "#Limit", "Unit", "Per", "Window", "Terms"], "It has no budgets."))
        }
    }
}
