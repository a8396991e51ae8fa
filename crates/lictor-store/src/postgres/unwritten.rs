//! What a transaction has changed and not yet sent. Each table's share is one statement.

use std::collections::{HashMap, HashSet};

use lictor_core::{CallId, Decimal, Timestamp};

use super::cells::{Cell, cells, transposed};
use super::known::Known;
use super::rows::{self, insert};
use super::wants::Place;
use crate::Result;
use crate::books::AccountKey;

pub(super) type Step = (&'static str, Vec<Cell>);

const PUT_CALLS: &str = concat!(
    insert!(calls),
    " ON CONFLICT (id) DO UPDATE SET
        (state, code, rule, holds_key, undelivered, asks, approvals, bookings, updated_at,
         expires_at, instance, request_seq, outcome_seq, parked_by)
      = (excluded.state, excluded.code, excluded.rule, excluded.holds_key, excluded.undelivered,
         excluded.asks, excluded.approvals, excluded.bookings, excluded.updated_at,
         excluded.expires_at, excluded.instance, excluded.request_seq, excluded.outcome_seq,
         excluded.parked_by)"
);
const PUT_ACCOUNTS: &str = concat!(
    insert!(accounts),
    " ON CONFLICT ON CONSTRAINT accounts_pkey
      DO UPDATE SET spent = excluded.spent, held = excluded.held"
);
/// The bounds are those of a `Decimal`.
const ADD_SPENDING: &str = concat!(
    insert!(spending),
    " ON CONFLICT ON CONSTRAINT spending_pkey DO UPDATE SET amount = trim_scale(greatest(
        least(spending.amount::numeric + excluded.amount::numeric, 79228162514264337593543950335),
        -79228162514264337593543950335))::text"
);
const PUT_ITEMS: &str = concat!(
    insert!(items),
    " ON CONFLICT (shelf, key) DO UPDATE SET (version, due_at, expires_at, value)
      = (excluded.version, excluded.due_at, excluded.expires_at, excluded.value)"
);
const DROP_ITEMS: &str = "DELETE FROM items WHERE ctid = ANY(ARRAY(
    SELECT (SELECT ctid FROM items WHERE shelf = a AND key = b)
    FROM unnest($1::text[], $2::text[]) AS gone (a, b)))";
const PUT_GRANTS: &str = concat!(
    insert!(grants),
    " ON CONFLICT (id) DO UPDATE SET expires_at = excluded.expires_at, terms = excluded.terms"
);
const DROP_GRANTS: &str = "DELETE FROM grants WHERE id = ANY($1)";

/// It names the rows that have changed, and [`Known`] has them as they now stand.
#[derive(Default)]
pub(super) struct Unwritten {
    pub(super) records: Vec<Vec<Cell>>,
    /// The size of `records`, near enough.
    pub(super) bytes: usize,
    pub(super) calls: HashSet<CallId>,
    pub(super) accounts: HashSet<AccountKey>,
    /// By hour, and by an account with no window.
    pub(super) spending: HashMap<(Timestamp, AccountKey), Decimal>,
    pub(super) items: HashSet<Place>,
    pub(super) grants: HashSet<i64>,
}

impl Unwritten {
    pub(super) fn steps(self, known: &Known) -> Result<Vec<Step>> {
        let mut calls = Vec::from_iter(self.calls.iter().filter_map(|&id| known.call(id)));
        // A key is unique after every row, so one that changes hands is given up first.
        calls.sort_unstable_by_key(|row| (row.holds_key, row.call.id));
        let calls = calls.into_iter().map(rows::of_call).collect::<Result<_>>()?;

        let accounts = self.accounts.iter().filter_map(|key| {
            let sums = known.accounts.get(key)?;
            Some([rows::of_account_key(key), cells![sums.spent, sums.held]].concat())
        });
        let spending = self.spending.iter().map(|((hour, key), &amount)| {
            cells![*hour, &key.budget, &key.scope, key.unit.as_str(), amount]
        });
        let (mut items, mut gone_items, mut grants, mut gone_grants) =
            (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for place in &self.items {
            match known.items.get(place) {
                Some(Some(item)) => items.push(rows::of_item(place.0, item)?),
                _ => gone_items.push(cells![place.0, &place.1]),
            }
        }
        for id in self.grants {
            match known.grants.get(&id) {
                Some(Some(grant)) => grants.push(rows::of_grant(grant)?),
                _ => gone_grants.push(cells![id]),
            }
        }
        let tables = [
            (insert!(journal), self.records),
            (PUT_CALLS, calls),
            (PUT_ACCOUNTS, accounts.collect()),
            (ADD_SPENDING, spending.collect()),
            (PUT_ITEMS, items),
            (DROP_ITEMS, gone_items),
            (PUT_GRANTS, grants),
            (DROP_GRANTS, gone_grants),
        ];
        let changed = tables.into_iter().filter(|(_, rows)| !rows.is_empty());
        Ok(changed.map(|(sql, rows)| (sql, transposed(rows))).collect())
    }
}
