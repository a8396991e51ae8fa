//! The SQL behind the store's reads.

use std::collections::HashMap;

use lictor_core::store::{
    Account, CallFilter, Connector, Detail, Footing, Item, ItemFilter, Page, Spending,
    SpendingFilter,
};
use lictor_core::{Call, CallId, Digest, Grant, Refusal, Timestamp};
use serde_json::Value;

use super::cells::{Cell, Columns, cells};
use super::known::{Known, Lookup};
use super::pool::{Conditions, Pool};
use super::rows::{self, select_calls};
use super::wants::{self, Want};
use crate::Result;
use crate::books::{Row, objection};
use crate::layout::{FIRST_CLAIM_MILLIS, state_name, window};
use crate::paging::{PAGE_BYTES, page_of_items};

impl Pool {
    pub(super) async fn call(
        &self,
        lookup: Lookup,
        by: impl Into<Cell>,
        detail: Detail,
    ) -> Result<Option<Call>> {
        let found = self.all(lookup.sql(), vec![Cell::list([by])], rows::call).await?;
        Ok(self.detailed(found, detail).await?.pop())
    }

    async fn detailed(&self, found: Vec<Row>, detail: Detail) -> Result<Vec<Call>> {
        let seqs = |row: &Row| {
            let request = row.request_seq.filter(|_| detail == Detail::Whole);
            [request, row.call.outcome_seq.filter(|_| detail != Detail::Bare)]
        };
        let wanted = Vec::from_iter(found.iter().flat_map(seqs).flatten());
        let mut payloads: HashMap<i64, Option<Value>> = HashMap::new();
        if !wanted.is_empty() {
            let (sql, values) = (Lookup::Payloads.sql(), vec![Cell::list(wanted)]);
            payloads.extend(self.all(sql, values, |row| Ok((row.at(0)?, row.json(1)?))).await?);
        }
        let whole = |row: Row| {
            let [request, outcome] = seqs(&row).map(|seq| payloads.get(&seq?).cloned().flatten());
            Call { request, outcome, ..row.call }
        };
        Ok(found.into_iter().map(whole).collect())
    }

    /// `instance` is the one that asks.
    pub(super) async fn calls(
        &self,
        filter: CallFilter,
        instance: Option<i64>,
        now: Timestamp,
    ) -> Result<Page<Call, CallId>> {
        let (beyond, order) =
            if filter.newest_first { ("id < ?", "DESC") } else { ("id > ?", "ASC") };
        let mandate = filter.mandate.as_ref().map(Cell::json).transpose()?;
        let mut conditions = Conditions::default()
            .and(beyond, filter.after)
            .and("agent = ?", filter.agent)
            .and("run = ?", filter.run)
            .and("parent_id = ?", filter.parent)
            .and(
                "EXISTS (SELECT 1 FROM json_array_elements(mandates::json) m WHERE m::text = ?)",
                mandate,
            )
            .and_plainly(filter.state.map(|state| format!("state = '{}'", state_name(state))));
        if filter.claimable {
            let own = conditions.bind(instance);
            let clause = format!(
                "(parked_by IS NOT DISTINCT FROM {own} OR updated_at <= ?
                  OR NOT EXISTS (SELECT 1 FROM instances WHERE instances.id = parked_by))"
            );
            conditions = conditions.and(&clause, Some(now.as_millisecond() - FIRST_CLAIM_MILLIS));
        }
        let limit = filter.limit.max(1);
        let more = conditions.bind(i64::from(limit) + 1);
        let size = match filter.detail {
            Detail::Bare => "0::int8",
            _ => {
                "(SELECT coalesce(sum(octet_length(payload)), 0) FROM journal
                   WHERE seq IN (request_seq, outcome_seq))"
            }
        };
        let sql = format!(
            "SELECT page.*, {size} FROM ({} {} ORDER BY id {order} LIMIT {more}) page
             ORDER BY id {order}",
            select_calls!("WHERE"),
            conditions.sql()
        );
        let found = self.query(sql, conditions.values).await?;

        let (mut page, mut bytes) = (Vec::new(), 0);
        for row in found.iter().take(limit as usize) {
            page.push(rows::call(row)?);
            bytes += row.at::<i64>(row.len() - 1)? as usize;
            if bytes > PAGE_BYTES {
                break;
            }
        }
        let next = page.last().filter(|_| found.len() > page.len()).map(|row| row.call.id);
        Ok(Page::new(self.detailed(page, filter.detail).await?, next))
    }

    pub(super) async fn grants(&self, agent: Option<String>, now: Timestamp) -> Result<Vec<Grant>> {
        let conditions = Conditions::default()
            .and("(expires_at IS NULL OR expires_at > ?)", Some(now))
            .and("agent = ?", agent);
        let sql = format!("SELECT terms FROM grants WHERE {} ORDER BY id", conditions.sql());
        self.all(sql, conditions.values, |row| row.json(0)).await
    }

    pub(super) async fn connectors(&self, hash: Option<Digest>) -> Result<Vec<Connector>> {
        let conditions = Conditions::default().and("hash = ?", hash);
        let sql = format!("SELECT * FROM connectors WHERE {} ORDER BY agent", conditions.sql());
        self.all(sql, conditions.values, rows::connector).await
    }

    pub(super) async fn accounts(&self, now: Timestamp) -> Result<Vec<Account>> {
        let sql = "SELECT * FROM accounts WHERE window_end > $1 AND window_start <= greatest($1, 0)
                   ORDER BY 1, 2, 3, 4, 5";
        let account = |row: &tokio_postgres::Row| {
            Ok(Account {
                window: window(row.at(1)?, row.at(0)?),
                budget: row.at(2)?,
                scope: row.at(3)?,
                unit: row.named(4)?,
                spent: row.named(5)?,
                held: row.named(6)?,
            })
        };
        self.all(sql, cells![now], account).await
    }

    pub(super) async fn spending(&self, filter: SpendingFilter) -> Result<Vec<Spending>> {
        let sql = "SELECT * FROM spending WHERE hour >= $1 AND ($2::text IS NULL OR budget = $2)
                   ORDER BY 1 DESC, 2 DESC, 3 DESC, 4 DESC LIMIT 50000";
        let spending = |row: &tokio_postgres::Row| {
            let (unit, amount) = (row.named(3)?, row.named(4)?);
            Ok(Spending { hour: row.at(0)?, budget: row.at(1)?, scope: row.at(2)?, unit, amount })
        };
        let mut spending = self.all(sql, cells![filter.since, filter.budget], spending).await?;
        spending.reverse();
        Ok(spending)
    }

    pub(super) async fn objection(
        &self,
        footing: Footing,
        now: Timestamp,
    ) -> Result<Option<Refusal>> {
        objection(&self.shelves(&wants::footing(&footing)).await?, &footing, now)
    }

    /// `wants` are all items, so they are read from one snapshot.
    pub(super) async fn shelves(&self, wants: &[Want]) -> Result<Known> {
        let mut known = Known::default();
        for (lookup, values) in known.plan(wants) {
            known.absorb(lookup, &self.query(lookup.sql(), values).await?)?;
        }
        Ok(known)
    }

    pub(super) async fn items(
        &self,
        filter: ItemFilter,
        now: Timestamp,
    ) -> Result<Page<Item, String>> {
        let (beyond, order) =
            if filter.descending { ("key < ?", "DESC") } else { ("key > ?", "ASC") };
        let mut conditions = Conditions::default()
            .and("shelf = ?", Some(filter.shelf.0))
            .and("(expires_at IS NULL OR expires_at > ?)", Some(now))
            .and("key >= ?", Some(&filter.prefix))
            .and("key < ?", Some(format!("{}{}", filter.prefix, char::MAX)))
            .and(beyond, filter.after.as_ref())
            .and("due_at <= ?", filter.due_by);
        let more = conditions.bind(i64::from(filter.limit.max(1)) + 1);
        // An expression has the few that are due taken from their index, and then sorted.
        let key = if filter.due_by.is_some() { "key || ''" } else { "key" };
        let sql = format!(
            "SELECT * FROM items WHERE {} ORDER BY {key} {order} LIMIT {more}",
            conditions.sql()
        );
        Ok(page_of_items(self.all(sql, conditions.values, rows::item).await?, &filter))
    }
}
