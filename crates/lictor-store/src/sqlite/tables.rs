//! The SQL behind the books.

use lictor_core::journal::Record;
use lictor_core::store::{Connector, Item, Shelf, StoreError};
use lictor_core::{CallId, Decimal, Digest, Grant, GrantId, Timestamp};
use rusqlite::{Connection, Params, params};
use serde_json::Value;

use super::OrStoreError;
use super::columns::{
    Json, Millis, Text, call_row, connector_row, item_row, nonempty, select_calls, select_items,
};
use crate::books::{AccountKey, Items, Row, Sums, Tables};
use crate::layout::{effect_name, state_name, unsettled, window_columns};

type Result<T> = std::result::Result<T, StoreError>;

/// A connection, inside a transaction or only reading.
pub(super) struct Sql<'a>(pub(super) &'a Connection);

impl Sql<'_> {
    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Vec<T>> {
        let mut statement = self.0.prepare_cached(sql).or_store_error()?;
        statement.query_map(params, read).and_then(Iterator::collect).or_store_error()
    }

    pub(super) fn first<T>(
        &self,
        sql: &str,
        params: impl Params,
        read: impl FnMut(&rusqlite::Row<'_>) -> rusqlite::Result<T>,
    ) -> Result<Option<T>> {
        let mut statement = self.0.prepare_cached(sql).or_store_error()?;
        statement
            .query_map(params, read)
            .and_then(|mut rows| rows.next().transpose())
            .or_store_error()
    }

    pub(super) fn run(&self, sql: &str, params: impl Params) -> Result<usize> {
        self.0
            .prepare_cached(sql)
            .and_then(|mut statement| statement.execute(params))
            .or_store_error()
    }

    pub(super) fn has_erasable(&self, before: Timestamp, now: Timestamp) -> Result<bool> {
        let expired = "SELECT 1 FROM items WHERE expires_at <= ?";
        Ok(self.has_erasable_payloads(before)?
            || self.first(expired, [Millis(now)], |_| Ok(()))?.is_some())
    }
}

impl Items for Sql<'_> {
    fn item(&self, shelf: Shelf, key: &str, now: Timestamp) -> Result<Option<Item>> {
        let sql = select_items!("key = ?3");
        self.first(sql, params![shelf.0, Millis(now), key], item_row)
    }
}

impl Tables for Sql<'_> {
    fn head(&self) -> Result<(i64, Digest)> {
        let sql = "SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1";
        let head =
            self.first(sql, [], |row| Ok((row.get(0)?, row.get::<_, [u8; 32]>(1)?.into())))?;
        Ok(head.unwrap_or_default())
    }

    fn append(
        &self,
        record: &Record<'_>,
        body: &str,
        hash: Digest,
        payload: Option<&str>,
    ) -> Result<()> {
        let (time, call) = (Millis(record.time), record.call_id.map(CallId::to_row));
        let (notable, hash) = (!record.kind.is_routine(), hash.as_bytes());
        let values = params![record.seq, time, record.agent, call, notable, body, hash, payload];
        self.run("INSERT INTO journal VALUES (?, ?, ?, ?, ?, ?, ?, ?)", values)?;
        self.list_up_to(record.seq)
    }

    fn payload(&self, seq: i64) -> Result<Option<Value>> {
        let sql = "SELECT payload FROM journal WHERE seq = ?";
        let payload = self.first(sql, [seq], |row| row.get::<_, Option<Json<Value>>>(0))?;
        Ok(payload.flatten().map(|payload| payload.0))
    }

    fn erase(&self, before: Timestamp) -> Result<u32> {
        self.run("DELETE FROM grants WHERE expires_at < ?", [Millis(before)])?;
        self.erase_payloads(before)
    }

    fn row(&self, id: CallId) -> Result<Option<Row>> {
        self.first(select_calls!("WHERE id = ?"), [id.to_row()], call_row)
    }

    fn row_with_key(&self, key: Digest) -> Result<Option<Row>> {
        self.first(select_calls!("WHERE holds_key AND key = ?"), [key.as_bytes()], call_row)
    }

    fn undelivered(&self, fingerprint: Digest) -> Result<Vec<Row>> {
        let sql = select_calls!("WHERE undelivered AND fingerprint = ? ORDER BY id");
        self.all(sql, [fingerprint.as_bytes()], call_row)
    }

    fn overdue(&self, now: Timestamp) -> Result<Vec<Row>> {
        let sql = select_calls!(
            "WHERE ",
            unsettled!(),
            " AND state IN ('pending_approval', 'approved', 'needs_input') AND expires_at <= ? LIMIT 1000"
        );
        self.all(sql, [Millis(now)], call_row)
    }

    fn running_on(&self, instance: i64) -> Result<Vec<Row>> {
        let sql = select_calls!(
            "WHERE ",
            unsettled!(),
            " AND state IN ('running', 'needs_input') AND instance = ?"
        );
        self.all(sql, [instance], call_row)
    }

    fn waiting_under(&self, mandate: &str) -> Result<Vec<Row>> {
        let sql = select_calls!(
            "WHERE ",
            unsettled!(),
            " AND state IN ('pending_approval', 'approved', 'needs_input')
              AND ? IN (SELECT value FROM json_each(mandates))"
        );
        self.all(sql, [mandate], call_row)
    }

    fn count_waiting(&self, agent: &str) -> Result<u32> {
        // The `+` keeps SQLite off the index of all the agent's calls.
        let sql = concat!(
            "SELECT count(*) FROM calls WHERE ",
            unsettled!(),
            " AND state IN ('pending_approval', 'approved', 'needs_input') AND +agent = ?"
        );
        Ok(self.first(sql, [agent], |row| row.get(0))?.unwrap_or_default())
    }

    fn put_row(&self, row: &Row) -> Result<()> {
        let call = &row.call;
        let sql = "INSERT INTO calls VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?11, ?12, ?13, ?14, ?15,
                                             ?16, ?17, ?18, ?19, ?20, ?21, ?22, ?23, ?24, ?25, ?26)
                   ON CONFLICT (id) DO UPDATE SET
                       state = ?11, code = ?12, rule = ?13, holds_key = ?14, undelivered = ?15,
                       asks = ?16, approvals = ?17, bookings = ?18, updated_at = ?19,
                       expires_at = ?20, instance = ?21, request_seq = ?22, outcome_seq = ?23,
                       parked_by = ?24
                   WHERE created_at = excluded.created_at AND digest = excluded.digest";
        let values = params![
            call.id.to_row(),
            call.parent_id.map(CallId::to_row),
            call.agent,
            call.tool,
            call.action,
            effect_name(call.effect),
            call.key.as_ref().map(Digest::as_bytes),
            call.fingerprint.as_bytes(),
            call.digest.as_bytes(),
            Millis(call.created_at),
            state_name(call.state),
            call.code,
            call.rule,
            row.holds_key,
            call.undelivered,
            nonempty(&call.asks),
            nonempty(&call.approvals),
            nonempty(&row.bookings),
            Millis(call.updated_at),
            call.expires_at.map(Millis),
            row.instance,
            row.request_seq,
            row.call.outcome_seq,
            row.parked_by,
            call.run,
            nonempty(&call.mandates),
        ];
        match self.run(sql, values)? {
            1 => Ok(()),
            _ => Err(StoreError::new(format!("the id {} is another call's", call.id))),
        }
    }

    fn account(&self, key: &AccountKey) -> Result<Sums> {
        let (start, end) = window_columns(key);
        let sql = "SELECT spent, held FROM accounts
                   WHERE window_end = ? AND window_start = ? AND budget = ? AND scope = ? AND unit = ?";
        let sums = self.first(
            sql,
            params![end, start, key.budget, key.scope, key.unit.as_str()],
            |row| {
                Ok(Sums { spent: row.get::<_, Text<_>>(0)?.0, held: row.get::<_, Text<_>>(1)?.0 })
            },
        )?;
        Ok(sums.unwrap_or_default())
    }

    fn put_account(&self, key: &AccountKey, sums: &Sums) -> Result<()> {
        let ((start, end), unit) = (window_columns(key), key.unit.as_str());
        let [spent, held] = [sums.spent, sums.held].map(|amount| amount.normalize().to_string());
        let values = params![end, start, key.budget, key.scope, unit, spent, held];
        self.run("INSERT OR REPLACE INTO accounts VALUES (?, ?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    fn add_spending(&self, hour: Timestamp, key: &AccountKey, amount: Decimal) -> Result<()> {
        let (hour, unit) = (Millis(hour), key.unit.as_str());
        let sql =
            "SELECT amount FROM spending WHERE hour = ? AND budget = ? AND scope = ? AND unit = ?";
        let so_far =
            self.first(sql, params![hour, key.budget, key.scope, unit], |row| row.get(0))?;
        let total = so_far.map_or(amount, |Text(so_far)| amount.saturating_add(so_far));
        let values = params![hour, key.budget, key.scope, unit, total.normalize().to_string()];
        self.run("INSERT OR REPLACE INTO spending VALUES (?, ?, ?, ?, ?)", values).map(drop)
    }

    fn put_item(&self, shelf: Shelf, item: &Item) -> Result<()> {
        let (due_at, expires_at) = (item.due_at.map(Millis), item.expires_at.map(Millis));
        let values =
            params![shelf.0, item.key, item.version, due_at, expires_at, Json(&item.value)];
        self.run("INSERT OR REPLACE INTO items VALUES (?, ?, ?, ?, ?, ?)", values).map(drop)
    }

    fn drop_item(&self, shelf: Shelf, key: &str) -> Result<()> {
        self.run("DELETE FROM items WHERE shelf = ? AND key = ?", [shelf.0, key]).map(drop)
    }

    fn drop_expired_items(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM items
                   WHERE rowid IN (SELECT rowid FROM items WHERE expires_at <= ? LIMIT 5000)";
        self.run(sql, [Millis(now)]).map(drop)
    }

    fn grant(&self, id: GrantId) -> Result<Option<Grant>> {
        let sql = "SELECT terms FROM grants WHERE id = ?";
        self.first(sql, [id.0], |row| Ok(row.get::<_, Json<_>>(0)?.0))
    }

    fn put_grant(&self, grant: &Grant) -> Result<()> {
        let values = params![grant.id.0, grant.agent, grant.expires_at.map(Millis), Json(grant)];
        self.run("INSERT OR REPLACE INTO grants VALUES (?, ?, ?, ?)", values).map(drop)
    }

    fn drop_grant(&self, id: GrantId) -> Result<()> {
        self.run("DELETE FROM grants WHERE id = ?", [id.0]).map(drop)
    }

    fn put_connector(&self, connector: &Connector) -> Result<()> {
        let Connector { agent, hash, person, created_at } = connector;
        let values = params![agent, hash.as_bytes(), person, Millis(*created_at)];
        self.run("INSERT INTO connectors VALUES (?, ?, ?, ?)", values).map(drop)
    }

    fn take_connector(&self, agent: &str) -> Result<Option<Connector>> {
        let sql = "DELETE FROM connectors WHERE agent = ? RETURNING *";
        Ok(self.all(sql, [agent], connector_row)?.pop())
    }

    fn add_instance(&self, now: Timestamp) -> Result<i64> {
        self.run("INSERT INTO instances (started_at) VALUES (?)", [Millis(now)])?;
        Ok(self.0.last_insert_rowid())
    }

    fn drop_instance(&self, instance: i64) -> Result<()> {
        self.run("DELETE FROM instances WHERE id = ?", [instance]).map(drop)
    }

    fn touch(&self, now: Timestamp) -> Result<()> {
        self.run("UPDATE store SET probed_at = ?", [Millis(now)]).map(drop)
    }
}
