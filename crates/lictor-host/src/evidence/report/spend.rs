//! What each allowance was charged in the period, less what it was given back, as in the ledger.

use std::collections::{BTreeMap, HashMap};

use lictor_core::journal::Kind;
use lictor_core::{CallId, Decimal};
use maud::{Markup, html};

use super::record::{Amount, Record, field};
use super::table::{MOST_ROWS, Rows, grouped, moment, short, slot};
use super::{MOST_FOLLOWED, When};

/// Past this many allowances, a budget's further ones share a row.
const MOST_APART: usize = MOST_ROWS - 50;

#[derive(Debug, Default)]
pub(super) struct Spend {
    /// By budget, scope and unit.
    accounts: BTreeMap<[String; 3], Account>,
    /// The charges of calls that were unknown, which a later charge replaces.
    provisional: HashMap<CallId, Vec<Amount>>,
    flagged: Rows,
    /// Amounts that no row has, or whose replacement would go unnoticed.
    lost: u64,
}

#[derive(Debug, Default)]
struct Account {
    charged: Decimal,
    given_back: Decimal,
    estimates: u64,
    overruns: u64,
}

impl Spend {
    pub(super) fn add(&mut self, record: &Record<'_>, when: When) {
        let Some(id) = record.call_id.filter(|_| !record.amounts.is_empty()) else { return };
        let (charges, returns) = match record.kind {
            Kind::Unknown | Kind::Resolved | Kind::Closed => {
                (&record.amounts[..], self.replace(id, record))
            }
            Kind::Credited => (&[][..], self.credit(id, record)),
            _ => return,
        };
        if when != When::During {
            return;
        }
        for one in &returns {
            self.book(one, |sums| sums.given_back = sums.given_back.saturating_add(one.amount));
        }
        for one in charges {
            // A call counts as one call, whatever it cost.
            let is_cost = one.unit != "calls";
            self.book(one, |sums| {
                sums.charged = sums.charged.saturating_add(one.amount);
                sums.estimates += u64::from(record.estimate && is_cost);
                sums.overruns += u64::from(record.overrun && is_cost);
            });
        }
        if record.estimate || record.overrun {
            self.flagged.push(|| flag(id, record));
        }
    }

    /// Gives the charges that this record's take the place of.
    fn replace(&mut self, id: CallId, record: &Record<'_>) -> Vec<Amount> {
        let earlier = self.provisional.remove(&id).unwrap_or_default();
        match record.kind {
            Kind::Closed => {}
            _ if self.provisional.len() >= MOST_FOLLOWED => self.lost += 1,
            _ => drop(self.provisional.insert(id, record.amounts.clone())),
        }
        earlier
    }

    fn credit(&mut self, id: CallId, record: &Record<'_>) -> Vec<Amount> {
        for charge in self.provisional.get_mut(&id).into_iter().flatten() {
            let is_same = |one: &&Amount| one.budget == charge.budget && one.scope == charge.scope;
            let credit =
                record.amounts.iter().find(is_same).map_or(Decimal::ZERO, |one| one.amount);
            charge.amount = charge.amount.saturating_sub(credit);
        }
        record.amounts.clone()
    }

    fn book(&mut self, Amount { budget, scope, unit, .. }: &Amount, change: impl Fn(&mut Account)) {
        let key = |scope| [short(budget), short(scope), short(unit)];
        if let Some(own) = slot(&mut self.accounts, key(scope), MOST_APART) {
            return change(own);
        }
        match slot(&mut self.accounts, key("(all others)"), MOST_ROWS) {
            Some(shared) => change(shared),
            None => self.lost += 1,
        }
    }

    pub(super) fn section(&self) -> Markup {
        let rows = Rows::from_iter(self.accounts.iter().map(|(key, sums)| {
            let net = sums.charged.saturating_sub(sums.given_back);
            let amounts =
                [sums.charged, sums.given_back, net].map(|sum| sum.normalize().to_string());
            [&key[..], &amounts, &[grouped(sums.estimates), grouped(sums.overruns)]].concat()
        }));
        let headings = [
            "Budget",
            "Scope",
            "Unit",
            "#Charged",
            "#Given back",
            "#Spent",
            "#Estimates",
            "#Overruns",
        ];
        html! {
            p { "Amounts are exact. Given back are credits, and charges that a later finding replaced. "
                "A call is charged to every budget that covers it, so the rows do not add up to a total." }
            (rows.table(&headings, "No budget was charged."))
            @if self.lost > 0 {
                p.omitted { "These sums are incomplete: " (grouped(self.lost)) " amounts could not be followed." }
            }
            h3 { "Estimates and overruns" }
            (self.flagged.table(&["=Time", "=Call", "Agent", "Charged", "Flag"], "Every cost was known, and within its hold."))
        }
    }
}

fn flag(id: CallId, record: &Record<'_>) -> Vec<String> {
    let describe = |one: &Amount| format!("{} {} to {}", one.amount, one.unit, one.budget);
    let charged = short(&Vec::from_iter(record.amounts.iter().map(describe)).join(", "));
    let flag = match (record.estimate, record.overrun) {
        (true, true) => "estimate and overrun",
        (true, false) => "estimate: its cost was unknown, so its hold was charged",
        _ => "overrun: it cost more than was held",
    };
    vec![moment(record.time), id.to_string(), field(&record.agent), charged, flag.into()]
}
