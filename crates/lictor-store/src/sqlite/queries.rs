//! The SQL behind the store's reads.

use lictor_core::store::{
    Account, CallFilter, Connector, Detail, Item, ItemFilter, Page, Spending, SpendingFilter,
    StoreError,
};
use lictor_core::{Call, CallId, CallState, Digest, Grant, Timestamp};
use rusqlite::params;

use super::columns::{
    Json, Millis, Text, call_row, connector_row, item_row, select_calls, select_items,
};
use super::tables::Sql;
use crate::books::{Row, Tables};
use crate::layout::{FIRST_CLAIM_MILLIS, state_name, unsettled, window};
use crate::paging::{PAGE_BYTES, page_of_items};

type Result<T> = std::result::Result<T, StoreError>;

impl Sql<'_> {
    pub(super) fn detailed(&self, row: Row, detail: Detail) -> Result<Call> {
        let payload = |seq: Option<i64>, wanted: bool| match seq.filter(|_| wanted) {
            Some(seq) => self.payload(seq),
            None => Ok(None),
        };
        let request = payload(row.request_seq, detail == Detail::Whole)?;
        Ok(Call {
            request,
            outcome: payload(row.call.outcome_seq, detail != Detail::Bare)?,
            ..row.call
        })
    }

    /// `instance` is the one that asks.
    pub(super) fn calls(
        &self,
        filter: &CallFilter,
        instance: Option<i64>,
        now: Timestamp,
    ) -> Result<Page<Call, CallId>> {
        let (beyond, order, edge) =
            if filter.newest_first { ("<", "DESC", i64::MAX) } else { (">", "ASC", -1) };
        let by_state = match filter.state {
            None => "?3 IS NULL",
            Some(CallState::Completed | CallState::Failed | CallState::Refused) => "state = ?3",
            Some(_) => concat!("state = ?3 AND ", unsettled!()),
        };
        let is_narrow =
            filter.state.is_some_and(|state| !state.is_over() || state == CallState::Unknown);
        let is_narrow = is_narrow || filter.run.is_some() || filter.parent.is_some();
        let by_agent = by_agent(filter.agent.as_deref(), is_narrow);
        let by_run = if filter.run.is_some() { "run = ?8" } else { "?8 IS NULL" };
        let by_parent = if filter.parent.is_some() { "parent_id = ?9" } else { "?9 IS NULL" };
        let sql = format!(
            "{} id {beyond} ?1 AND {by_agent} AND {by_state} AND {by_run} AND {by_parent}
             AND (?10 IS NULL OR ?10 IN (SELECT value FROM json_each(mandates)))
             AND (NOT ?5 OR parked_by IS ?6 OR updated_at <= ?7
                  OR NOT EXISTS (SELECT 1 FROM instances WHERE instances.id = parked_by))
             ORDER BY id {order} LIMIT ?4",
            select_calls!("WHERE")
        );
        let (after, limit) = (filter.after.map_or(edge, CallId::to_row), filter.limit.max(1));
        let values = params![
            after,
            filter.agent,
            filter.state.map(state_name),
            i64::from(limit) + 1,
            filter.claimable,
            instance,
            now.as_millisecond() - FIRST_CLAIM_MILLIS,
            filter.run,
            filter.parent.map(CallId::to_row),
            filter.mandate
        ];
        let mut rows = self.all(&sql, values, call_row)?.into_iter();

        let (mut calls, mut bytes) = (Vec::new(), 0);
        for row in rows.by_ref().take(limit as usize) {
            if filter.detail != Detail::Bare {
                bytes += self.payload_bytes(&row)?;
            }
            calls.push(self.detailed(row, filter.detail)?);
            if bytes > PAGE_BYTES {
                break;
            }
        }
        let next = rows.next().and(calls.last()).map(|call| call.id);
        Ok(Page::new(calls, next))
    }

    fn payload_bytes(&self, row: &Row) -> Result<usize> {
        let sql = "SELECT total(octet_length(payload)) FROM journal WHERE seq IN (?, ?)";
        let bytes =
            self.first(sql, [row.request_seq, row.call.outcome_seq], |row| row.get::<_, f64>(0))?;
        Ok(bytes.unwrap_or_default() as usize)
    }

    pub(super) fn grants(&self, agent: Option<&str>, now: Timestamp) -> Result<Vec<Grant>> {
        let sql = format!(
            "SELECT terms FROM grants WHERE (expires_at IS NULL OR expires_at > ?1) AND {}
             ORDER BY id",
            by_agent(agent, false)
        );
        self.all(&sql, params![Millis(now), agent], |row| Ok(row.get::<_, Json<_>>(0)?.0))
    }

    pub(super) fn connectors(&self, hash: Option<Digest>) -> Result<Vec<Connector>> {
        let sql = "SELECT * FROM connectors WHERE ?1 IS NULL OR hash = ?1 ORDER BY agent";
        self.all(sql, [hash.as_ref().map(Digest::as_bytes)], connector_row)
    }

    pub(super) fn accounts(&self, now: Timestamp) -> Result<Vec<Account>> {
        let sql = "SELECT window_start, window_end, budget, scope, unit, spent, held FROM accounts
                   WHERE window_end > ?1 AND window_start <= max(?1, 0)";
        self.all(sql, [Millis(now)], |row| {
            Ok(Account {
                window: window(row.get(0)?, row.get(1)?),
                budget: row.get(2)?,
                scope: row.get(3)?,
                unit: row.get::<_, Text<_>>(4)?.0,
                spent: row.get::<_, Text<_>>(5)?.0,
                held: row.get::<_, Text<_>>(6)?.0,
            })
        })
    }

    pub(super) fn spending(&self, filter: &SpendingFilter) -> Result<Vec<Spending>> {
        let sql = "SELECT hour, budget, scope, unit, amount FROM spending
                   WHERE hour >= ?1 AND (?2 IS NULL OR budget = ?2) ORDER BY hour DESC LIMIT 50000";
        let mut spending = self.all(sql, params![Millis(filter.since), filter.budget], |row| {
            Ok(Spending {
                hour: row.get::<_, Millis>(0)?.0,
                budget: row.get(1)?,
                scope: row.get(2)?,
                unit: row.get::<_, Text<_>>(3)?.0,
                amount: row.get::<_, Text<_>>(4)?.0,
            })
        })?;
        spending.reverse();
        Ok(spending)
    }

    pub(super) fn items(&self, filter: &ItemFilter, now: Timestamp) -> Result<Page<Item, String>> {
        let (beyond, order) = if filter.descending { ("<", "DESC") } else { (">", "ASC") };
        let by_key = match filter.after {
            Some(_) => format!("key {beyond} ?5"),
            None => "?5 IS NULL".to_owned(),
        };
        // The `+` has SQLite take the few that are due from their index, and sort those.
        let (by_time, key) = match filter.due_by {
            Some(_) => ("due_at <= ?6", "+key"),
            None => ("?6 IS NULL", "key"),
        };
        let sql = format!(
            "{} {key} >= ?3 AND {key} < ?4 AND {by_key} AND {by_time} ORDER BY {key} {order} LIMIT ?7",
            select_items!("")
        );
        let (end, limit) = (format!("{}{}", filter.prefix, char::MAX), filter.limit.max(1));
        let (due_by, more) = (filter.due_by.map(Millis), i64::from(limit) + 1);
        let values =
            params![filter.shelf.0, Millis(now), filter.prefix, end, filter.after, due_by, more];
        Ok(page_of_items(self.all(&sql, values, item_row)?, filter))
    }

    /// Those that are enlisted, and any that was taken for dead and has opened calls since.
    pub(super) fn instances(&self) -> Result<Vec<i64>> {
        let sql = concat!(
            "SELECT id FROM instances UNION SELECT instance FROM calls WHERE ",
            unsettled!(),
            " AND state IN ('running', 'needs_input') AND instance IS NOT NULL"
        );
        self.all(sql, [], |row| row.get(0))
    }
}

/// The condition on `?2`, the agent. A `+` keeps SQLite off its index where another is narrower.
fn by_agent(agent: Option<&str>, has_narrower: bool) -> &'static str {
    match agent {
        None => "?2 IS NULL",
        Some(_) if has_narrower => "+agent = ?2",
        Some(_) => "agent = ?2",
    }
}
