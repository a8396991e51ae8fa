//! The SQL behind the store's reads.

use lictor_core::journal::Entry;
use lictor_core::store::{Account, CallFilter, Connector, Detail, Page, RecordFilter, StoreError};
use lictor_core::{Call, CallId, CallState, Digest, Grant, Timestamp};
use rusqlite::params;

use super::OrStoreError;
use super::columns::{
    Json, Millis, Text, call_row, connector_row, select_calls, state_name, time, unsettled,
};
use super::tables::Sql;
use crate::books::{Row, Tables};

type Result<T> = std::result::Result<T, StoreError>;

/// A page ends with the item that takes its payloads past this.
const PAGE_BYTES: usize = 4 << 20;
/// How long an approved call is left to the instance that parked it.
const FIRST_CLAIM_MILLIS: i64 = 5000;
const PAGE_RECORDS: u32 = 1000;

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
        let by_agent = by_agent(filter.agent.as_deref(), is_narrow);
        let sql = format!(
            "{} id {beyond} ?1 AND {by_agent} AND {by_state}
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
            now.as_millisecond() - FIRST_CLAIM_MILLIS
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
            let (start, end) = (row.get(0)?, row.get(1)?);
            Ok(Account {
                window: (end != i64::MAX).then(|| (time(start), time(end))),
                budget: row.get(2)?,
                scope: row.get(3)?,
                unit: row.get::<_, Text<_>>(4)?.0,
                spent: row.get::<_, Text<_>>(5)?.0,
                held: row.get::<_, Text<_>>(6)?.0,
            })
        })
    }

    pub(super) fn records(&self, filter: &RecordFilter) -> Result<Vec<Entry>> {
        let by_call = if filter.call.is_some() { "call_id = ?3" } else { "?3 IS NULL" };
        let by_agent = by_agent(filter.agent.as_deref(), filter.call.is_some());
        let sql = format!(
            "SELECT seq, body, hash, payload FROM journal
             WHERE seq > ?1 AND {by_agent} AND {by_call} ORDER BY seq LIMIT ?4"
        );
        let values =
            params![filter.after, filter.agent, filter.call.map(CallId::to_row), PAGE_RECORDS];
        let mut statement = self.0.prepare_cached(&sql).or_store_error()?;
        let (mut entries, mut bytes) = (Vec::new(), 0);
        for entry in statement.query_map(values, entry).or_store_error()? {
            let entry = entry.or_store_error()?;
            bytes += entry.payload.as_ref().map_or(0, String::len);
            entries.push(entry);
            if bytes > PAGE_BYTES {
                break;
            }
        }
        Ok(entries)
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

/// Reads whatever is there, so that a damaged record is for the verifier to name.
fn entry(row: &rusqlite::Row<'_>) -> rusqlite::Result<Entry> {
    let text = |column| {
        let bytes = row.get_ref(column)?.as_bytes_or_null().unwrap_or_default();
        Ok::<_, rusqlite::Error>(bytes.map(|bytes| String::from_utf8_lossy(bytes).into_owned()))
    };
    let hash = row.get::<_, [u8; 32]>(2).unwrap_or_default().into();
    Ok(Entry { seq: row.get(0)?, body: text(1)?.unwrap_or_default(), hash, payload: text(3)? })
}
