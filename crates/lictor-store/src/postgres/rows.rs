//! How each thing is written in its row, and read back.

use lictor_core::journal::Record;
use lictor_core::store::{Connector, Item};
use lictor_core::{Call, Digest, Grant};
use serde::de::DeserializeOwned;

use super::cells::{Cell, Columns, cells};
use crate::Result;
use crate::books::{AccountKey, Row};
use crate::layout::{effect_name, state_name, window_columns};

/// Selects what [`call`] reads.
macro_rules! select_calls {
    ($($rest:expr),+) => {
        concat!("SELECT ", $crate::layout::call_columns!(), " FROM calls ", $($rest),+)
    };
}
pub(super) use select_calls;

macro_rules! waiting {
    () => {
        "state IN ('pending_approval', 'approved', 'needs_input')"
    };
}
pub(super) use waiting;

/// The records whose payload may go: those of calls that are settled. `$1` is the time.
macro_rules! erasable {
    () => {
        concat!(
            "SELECT seq, octet_length(payload) AS size FROM journal
             WHERE payload IS NOT NULL AND call_id IS NOT NULL AND time < $1
               AND NOT EXISTS (SELECT 1 FROM calls WHERE id = call_id AND ",
            $crate::layout::unsettled!(),
            ") ORDER BY time"
        )
    };
}
pub(super) use erasable;

/// Inserts any number of whole rows, given as one list for each column.
macro_rules! insert {
    (journal) => {
        "INSERT INTO journal SELECT * FROM unnest($1::int8[], $2::int8[], $3::text[], $4::int8[],
            $5::bool[], $6::text[], $7::bytea[], $8::text[])"
    };
    (calls) => {
        "INSERT INTO calls SELECT * FROM unnest($1::int8[], $2::int8[], $3::text[], $4::text[],
            $5::text[], $6::text[], $7::bytea[], $8::bytea[], $9::bytea[], $10::int8[], $11::text[],
            $12::text[], $13::text[], $14::bool[], $15::bool[], $16::text[], $17::text[],
            $18::text[], $19::int8[], $20::int8[], $21::int8[], $22::int8[], $23::int8[],
            $24::int8[], $25::text[], $26::text[])"
    };
    (accounts) => {
        "INSERT INTO accounts SELECT * FROM unnest($1::int8[], $2::int8[], $3::text[], $4::text[],
            $5::text[], $6::text[], $7::text[])"
    };
    (spending) => {
        "INSERT INTO spending
         SELECT * FROM unnest($1::int8[], $2::text[], $3::text[], $4::text[], $5::text[])"
    };
    (items) => {
        "INSERT INTO items SELECT * FROM unnest($1::text[], $2::text[], $3::int8[], $4::int8[],
            $5::int8[], $6::text[])"
    };
    (grants) => {
        "INSERT INTO grants SELECT * FROM unnest($1::int8[], $2::text[], $3::int8[], $4::text[])"
    };
    (connectors) => {
        "INSERT INTO connectors
         SELECT * FROM unnest($1::text[], $2::bytea[], $3::text[], $4::int8[])"
    };
}
pub(super) use insert;

pub(super) fn call(row: &tokio_postgres::Row) -> Result<Row> {
    let call = Call {
        id: row.at(0)?,
        parent_id: row.at(1)?,
        agent: row.at(2)?,
        tool: row.at(3)?,
        action: row.at(4)?,
        effect: row.named(5)?,
        key: row.at(6)?,
        fingerprint: row.at(7)?,
        digest: row.at(8)?,
        created_at: row.at(9)?,
        state: row.named(10)?,
        code: row.at(11)?,
        rule: row.at(12)?,
        undelivered: row.at(14)?,
        asks: list(row, 15)?,
        approvals: list(row, 16)?,
        updated_at: row.at(18)?,
        expires_at: row.at(19)?,
        outcome_seq: row.at(22)?,
        run: row.at(24)?,
        mandates: list(row, 25)?,
        request: None,
        outcome: None,
    };
    Ok(Row {
        call,
        holds_key: row.at(13)?,
        bookings: list(row, 17)?,
        instance: row.at(20)?,
        request_seq: row.at(21)?,
        parked_by: row.at(23)?,
    })
}

fn list<T: DeserializeOwned>(row: &tokio_postgres::Row, column: usize) -> Result<Vec<T>> {
    Ok(row.json::<Option<_>>(column)?.unwrap_or_default())
}

pub(super) fn of_call(row: &Row) -> Result<Vec<Cell>> {
    let call = &row.call;
    Ok(cells![
        call.id,
        call.parent_id,
        &call.agent,
        call.tool.as_ref(),
        call.action.as_ref(),
        effect_name(call.effect),
        call.key,
        call.fingerprint,
        call.digest,
        call.created_at,
        state_name(call.state),
        call.code.as_ref(),
        call.rule.as_ref(),
        row.holds_key,
        call.undelivered,
        Cell::nonempty(&call.asks)?,
        Cell::nonempty(&call.approvals)?,
        Cell::nonempty(&row.bookings)?,
        call.updated_at,
        call.expires_at,
        row.instance,
        row.request_seq,
        call.outcome_seq,
        row.parked_by,
        call.run.as_ref(),
        Cell::nonempty(&call.mandates)?,
    ])
}

pub(super) fn of_record(
    record: &Record<'_>,
    body: &str,
    hash: Digest,
    payload: Option<&str>,
) -> Vec<Cell> {
    let notable = !record.kind.is_routine();
    cells![record.seq, record.time, record.agent, record.call_id, notable, body, hash, payload]
}

pub(super) fn of_account_key(key: &AccountKey) -> Vec<Cell> {
    let (start, end) = window_columns(key);
    cells![end, start, &key.budget, &key.scope, key.unit.as_str()]
}

/// Reads all the columns of `items`.
pub(super) fn item(row: &tokio_postgres::Row) -> Result<Item> {
    let (due_at, expires_at) = (row.at(3)?, row.at(4)?);
    Ok(Item { key: row.at(1)?, version: row.at(2)?, due_at, expires_at, value: row.json(5)? })
}

pub(super) fn of_item(shelf: &str, item: &Item) -> Result<Vec<Cell>> {
    let value = Cell::json(&item.value)?;
    Ok(cells![shelf, &item.key, item.version, item.due_at, item.expires_at, value])
}

pub(super) fn of_grant(grant: &Grant) -> Result<Vec<Cell>> {
    Ok(cells![grant.id.0, &grant.agent, grant.expires_at, Cell::json(grant)?])
}

/// Reads all the columns of `connectors`.
pub(super) fn connector(row: &tokio_postgres::Row) -> Result<Connector> {
    Ok(Connector {
        agent: row.at(0)?,
        hash: row.at(1)?,
        person: row.at(2)?,
        created_at: row.at(3)?,
    })
}
