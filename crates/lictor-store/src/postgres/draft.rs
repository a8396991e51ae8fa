//! The tables as one transaction sees them: read ahead, changed in memory, and sent together.
//!
//! Whatever else is asked of the database goes behind all that is unwritten, so it sees that too.

use std::cell::{Cell as Flag, Ref, RefCell};

use lictor_core::journal::Record;
use lictor_core::store::{Connector, Item, Shelf, StoreError};
use lictor_core::{CallId, Decimal, Digest, Grant, GrantId, Timestamp};
use serde_json::Value;
use tokio::runtime::Runtime;

use super::cells::{Cell, Columns, cells, transposed};
use super::known::Known;
use super::lease::ENLIST;
use super::rows::{self, erasable, insert, select_calls, waiting};
use super::session::Session;
use super::unwritten::{Step, Unwritten};
use super::wants::{self, Want};
use crate::Result;
use crate::books::{AccountKey, Items, Row, Sums, Tables};
use crate::layout::ERASE_BYTES;

/// Records are sent on once they pass this, which keeps a statement far below the server's limit.
const MOST_UNWRITTEN_BYTES: usize = 16 << 20;

type Rows = Vec<tokio_postgres::Row>;

pub(super) struct Draft<'a> {
    runtime: &'a Runtime,
    session: &'a Session,
    pub(super) head: Flag<(i64, Digest)>,
    known: RefCell<Known>,
    unwritten: RefCell<Unwritten>,
    has_written: Flag<bool>,
    /// Whether the database has failed it, which may be any change's doing.
    pub(super) has_failed: Flag<bool>,
}

impl<'a> Draft<'a> {
    pub(super) fn new(runtime: &'a Runtime, session: &'a Session) -> Self {
        let (head, known, unwritten, has_written, has_failed) = Default::default();
        Self { runtime, session, head, known, unwritten, has_written, has_failed }
    }

    /// In one round trip, runs `steps` and then looks up `wants`. Gives the steps' rows.
    pub(super) fn exchange<'w>(
        &self,
        steps: Vec<Step>,
        wants: impl IntoIterator<Item = &'w Want>,
    ) -> Result<Vec<Rows>> {
        let mut known = self.known.borrow_mut();
        let (lookups, values): (Vec<_>, Vec<_>) = known.plan(wants).into_iter().unzip();
        if steps.is_empty() && lookups.is_empty() {
            return Ok(Vec::new());
        }
        let exchange = || {
            let mut all = self.unwritten.take().steps(&known)?;
            self.has_written.set(self.has_written.get() || !all.is_empty());
            let (first, end) = (all.len(), all.len() + steps.len());
            all.extend(steps.into_iter().chain(lookups.iter().map(|one| one.sql()).zip(values)));
            let mut answers = self.runtime.block_on(self.session.pipeline(&all))?;
            for (lookup, found) in lookups.iter().zip(answers.split_off(end)) {
                known.absorb(*lookup, &found)?;
            }
            Ok(answers.split_off(first))
        };
        exchange().inspect_err(|_| self.has_failed.set(true))
    }

    /// Looks up what changes to the calls that have been read will need.
    pub(super) fn read_on(&self) -> Result<()> {
        let known = self.known.borrow();
        let wants = Vec::from_iter(known.calls.values().flatten().flat_map(wants::after));
        drop(known);
        self.exchange(Vec::new(), &wants).map(drop)
    }

    /// Sends what is unwritten and then `last`, unless nothing has changed. Says whether it had.
    pub(super) fn finish(&self, last: Vec<Step>) -> Result<bool> {
        let mut steps = self.unwritten.take().steps(&self.known.borrow())?;
        if steps.is_empty() && !self.has_written.get() {
            return Ok(false);
        }
        steps.extend(last);
        self.exchange(steps, []).map(|_| true)
    }

    fn knowing(&self, want: Want) -> Result<Ref<'_, Known>> {
        self.exchange(Vec::new(), [&want])?;
        Ok(self.known.borrow())
    }

    fn query(&self, sql: &'static str, values: Vec<Cell>) -> Result<Rows> {
        Ok(self.exchange(vec![(sql, values)], [])?.pop().unwrap_or_default())
    }

    fn change(&self, sql: &'static str, values: Vec<Cell>) -> Result<Rows> {
        self.has_written.set(true);
        self.query(sql, values)
    }

    fn calls(&self, sql: &'static str, values: Vec<Cell>) -> Result<Vec<Row>> {
        let found = self.query(sql, values)?.iter().map(rows::call).collect::<Result<Vec<_>>>()?;
        found.iter().for_each(|row| self.known.borrow_mut().note_call(row.clone()));
        self.read_on().map(|()| found)
    }

    fn set_item(&self, shelf: Shelf, key: &str, item: Option<Item>) -> Result<()> {
        self.known.borrow_mut().items.insert((shelf.0, key.into()), item);
        self.unwritten.borrow_mut().items.insert((shelf.0, key.into()));
        Ok(())
    }

    fn set_grant(&self, id: GrantId, grant: Option<Grant>) -> Result<()> {
        self.known.borrow_mut().grants.insert(id.0, grant);
        self.unwritten.borrow_mut().grants.insert(id.0);
        Ok(())
    }
}

impl Items for Draft<'_> {
    fn item(&self, shelf: Shelf, key: &str, now: Timestamp) -> Result<Option<Item>> {
        self.knowing(wants::item(shelf, key))?.item(shelf, key, now)
    }
}

impl Tables for Draft<'_> {
    fn head(&self) -> Result<(i64, Digest)> {
        Ok(self.head.get())
    }

    fn append(
        &self,
        record: &Record<'_>,
        body: &str,
        hash: Digest,
        payload: Option<&str>,
    ) -> Result<()> {
        self.head.set((record.seq, hash));
        let mut unwritten = self.unwritten.borrow_mut();
        unwritten.records.push(rows::of_record(record, body, hash, payload));
        unwritten.bytes += body.len() + payload.map_or(0, str::len);
        if unwritten.bytes > MOST_UNWRITTEN_BYTES {
            let records = transposed(std::mem::take(&mut unwritten.records));
            drop(unwritten);
            self.change(insert!(journal), records)?;
        }
        Ok(())
    }

    fn payload(&self, seq: i64) -> Result<Option<Value>> {
        Ok(self.knowing(Want::Payload(seq))?.payloads.get(&seq).cloned().flatten())
    }

    fn erase(&self, before: Timestamp) -> Result<u32> {
        self.change("DELETE FROM grants WHERE expires_at < $1", cells![before])?;
        let sql = concat!(
            "UPDATE journal SET payload = NULL WHERE seq = ANY(ARRAY(
                SELECT seq FROM (SELECT seq, sum(size) OVER (ORDER BY seq) - size AS earlier FROM (",
            erasable!(),
            " LIMIT 5000) due) sized WHERE earlier <= $2)) RETURNING seq"
        );
        let erased = self.change(sql, cells![before, ERASE_BYTES])?;
        let mut known = self.known.borrow_mut();
        known.grants.clear();
        known.payloads.clear();
        Ok(erased.len() as u32)
    }

    fn row(&self, id: CallId) -> Result<Option<Row>> {
        Ok(self.knowing(Want::Call(id))?.call(id).cloned())
    }

    fn row_with_key(&self, key: Digest) -> Result<Option<Row>> {
        let known = self.knowing(Want::Key(key))?;
        Ok(known.keys.get(&key).and_then(|holder| known.call((*holder)?)).cloned())
    }

    fn undelivered(&self, fingerprint: Digest) -> Result<Vec<Row>> {
        let known = self.knowing(Want::Twins(fingerprint))?;
        let twins = known.twins.get(&fingerprint).into_iter().flatten();
        Ok(twins.filter_map(|&id| known.call(id).cloned()).collect())
    }

    fn overdue(&self, now: Timestamp) -> Result<Vec<Row>> {
        let sql = select_calls!("WHERE ", waiting!(), " AND expires_at <= $1 LIMIT 1000");
        self.calls(sql, cells![now])
    }

    fn running_on(&self, instance: i64) -> Result<Vec<Row>> {
        let sql = select_calls!("WHERE state IN ('running', 'needs_input') AND instance = $1");
        self.calls(sql, cells![instance])
    }

    fn waiting_under(&self, mandate: &str) -> Result<Vec<Row>> {
        let sql = select_calls!("WHERE ", waiting!(), " AND strpos(mandates, $1) > 0");
        let mut found = self.calls(sql, vec![Cell::json(&mandate)?])?;
        found.retain(|row| row.call.mandates.iter().any(|own| own == mandate));
        Ok(found)
    }

    fn count_waiting(&self, agent: &str) -> Result<u32> {
        let known = self.knowing(Want::Waiting(agent.into()))?;
        Ok(known.waiting.get(agent).copied().unwrap_or_default())
    }

    fn put_row(&self, row: &Row) -> Result<()> {
        let (id, origin) = (row.call.id, |row: &Row| (row.call.created_at, row.call.digest));
        if self.knowing(Want::Call(id))?.call(id).is_some_and(|old| origin(old) != origin(row)) {
            return Err(StoreError::new(format!("the id {id} is another call's")));
        }
        self.known.borrow_mut().change_call(row.clone());
        self.unwritten.borrow_mut().calls.insert(id);
        Ok(())
    }

    fn account(&self, key: &AccountKey) -> Result<Sums> {
        let known = self.knowing(Want::Account(key.clone()))?;
        Ok(known.accounts.get(key).copied().unwrap_or_default())
    }

    fn put_account(&self, key: &AccountKey, sums: &Sums) -> Result<()> {
        self.known.borrow_mut().accounts.insert(key.clone(), *sums);
        self.unwritten.borrow_mut().accounts.insert(key.clone());
        Ok(())
    }

    fn add_spending(&self, hour: Timestamp, key: &AccountKey, amount: Decimal) -> Result<()> {
        let (mut unwritten, key) = (self.unwritten.borrow_mut(), key.clone());
        let total =
            unwritten.spending.entry((hour, AccountKey { window: None, ..key })).or_default();
        *total = total.saturating_add(amount);
        Ok(())
    }

    fn put_item(&self, shelf: Shelf, item: &Item) -> Result<()> {
        self.set_item(shelf, &item.key, Some(item.clone()))
    }

    fn drop_item(&self, shelf: Shelf, key: &str) -> Result<()> {
        self.set_item(shelf, key, None)
    }

    fn drop_expired_items(&self, now: Timestamp) -> Result<()> {
        let sql = "DELETE FROM items
                   WHERE ctid = ANY(ARRAY(SELECT ctid FROM items WHERE expires_at <= $1 LIMIT 5000))";
        self.change(sql, cells![now]).map(drop)
    }

    fn grant(&self, id: GrantId) -> Result<Option<Grant>> {
        Ok(self.knowing(Want::Grant(id.0))?.grants.get(&id.0).cloned().flatten())
    }

    fn put_grant(&self, grant: &Grant) -> Result<()> {
        self.set_grant(grant.id, Some(grant.clone()))
    }

    fn drop_grant(&self, id: GrantId) -> Result<()> {
        self.set_grant(id, None)
    }

    fn put_connector(&self, connector: &Connector) -> Result<()> {
        let Connector { agent, hash, person, created_at } = connector;
        let row = cells![agent, *hash, person, *created_at];
        self.change(insert!(connectors), transposed([row])).map(drop)
    }

    fn take_connector(&self, agent: &str) -> Result<Option<Connector>> {
        let sql = "DELETE FROM connectors WHERE agent = $1 RETURNING *";
        self.change(sql, cells![agent])?.first().map(rows::connector).transpose()
    }

    fn add_instance(&self, _: Timestamp) -> Result<i64> {
        let added = self.change(ENLIST, Vec::new())?;
        added.first().ok_or_else(|| StoreError::new("it gave no lease"))?.at(0)
    }

    fn drop_instance(&self, instance: i64) -> Result<()> {
        self.change("DELETE FROM instances WHERE id = $1", cells![instance]).map(drop)
    }

    fn touch(&self, now: Timestamp) -> Result<()> {
        self.change("UPDATE store SET probed_at = $1", cells![now]).map(drop)
    }
}
