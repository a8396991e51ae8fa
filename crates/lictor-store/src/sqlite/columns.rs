//! How values are written in columns, and a call in its row.

use lictor_core::store::{Connector, Item};
use lictor_core::{Call, CallId, Digest, Timestamp};
use rusqlite::types::{Assign, FromSql, FromSqlError, FromSqlResult, ValueRef};
use rusqlite::{Result, ToSql};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};

use crate::books::Row;
use crate::layout::time;

/// Selects what [`call_row`] reads.
macro_rules! select_calls {
    ($($rest:expr),+) => {
        concat!("SELECT ", $crate::layout::call_columns!(), " FROM calls ", $($rest),+)
    };
}
pub(super) use select_calls;

/// Selects what [`item_row`] reads, from the shelf `?1` at the time `?2`.
macro_rules! select_items {
    ($rest:expr) => {
        concat!(
            "SELECT key, version, value, due_at, expires_at FROM items
             WHERE shelf = ?1 AND (expires_at IS NULL OR expires_at > ?2) AND ",
            $rest
        )
    };
}
pub(super) use select_items;

pub(super) fn call_row(row: &rusqlite::Row<'_>) -> Result<Row> {
    let call = Call {
        id: CallId::from_row(row.get(0)?),
        parent_id: row.get::<_, Option<i64>>(1)?.map(CallId::from_row),
        agent: row.get(2)?,
        run: row.get(24)?,
        mandates: list(row, 25)?,
        tool: row.get(3)?,
        action: row.get(4)?,
        effect: row.get::<_, Text<_>>(5)?.0,
        key: row.get::<_, Option<[u8; 32]>>(6)?.map(Digest::from),
        fingerprint: row.get::<_, [u8; 32]>(7)?.into(),
        digest: row.get::<_, [u8; 32]>(8)?.into(),
        created_at: row.get::<_, Millis>(9)?.0,
        state: row.get::<_, Text<_>>(10)?.0,
        code: row.get(11)?,
        rule: row.get(12)?,
        undelivered: row.get(14)?,
        asks: list(row, 15)?,
        approvals: list(row, 16)?,
        updated_at: row.get::<_, Millis>(18)?.0,
        expires_at: row.get::<_, Option<Millis>>(19)?.map(|time| time.0),
        request: None,
        outcome_seq: row.get(22)?,
        outcome: None,
    };
    Ok(Row {
        call,
        holds_key: row.get(13)?,
        bookings: list(row, 17)?,
        instance: row.get(20)?,
        request_seq: row.get(21)?,
        parked_by: row.get(23)?,
    })
}

fn list<T: DeserializeOwned>(row: &rusqlite::Row<'_>, column: usize) -> Result<Vec<T>> {
    Ok(row.get::<_, Option<Json<_>>>(column)?.map(|list| list.0).unwrap_or_default())
}

/// An empty list is NULL, which most calls' are.
pub(super) fn nonempty<T>(list: &[T]) -> Option<Json<&[T]>> {
    (!list.is_empty()).then_some(Json(list))
}

/// Reads all the columns of `connectors`.
pub(super) fn connector_row(row: &rusqlite::Row<'_>) -> rusqlite::Result<Connector> {
    Ok(Connector {
        agent: row.get(0)?,
        hash: row.get::<_, [u8; 32]>(1)?.into(),
        person: row.get(2)?,
        created_at: row.get::<_, Millis>(3)?.0,
    })
}

pub(super) fn item_row(row: &rusqlite::Row<'_>) -> Result<Item> {
    let time =
        |column| Ok::<_, rusqlite::Error>(row.get::<_, Option<Millis>>(column)?.map(|at| at.0));
    Ok(Item {
        key: row.get(0)?,
        version: row.get(1)?,
        value: row.get::<_, Json<_>>(2)?.0,
        due_at: time(3)?,
        expires_at: time(4)?,
    })
}

/// A value that deserialises from a column's plain text.
pub(super) struct Text<T>(pub(super) T);

impl<T: DeserializeOwned> FromSql for Text<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        let parsed: Result<T, serde::de::value::Error> =
            T::deserialize(value.as_str()?.into_deserializer());
        parsed.map(Self).map_err(FromSqlError::other)
    }
}

pub(super) struct Json<T>(pub(super) T);

impl<T: DeserializeOwned> FromSql for Json<T> {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        serde_json::from_str(value.as_str()?).map(Self).map_err(FromSqlError::other)
    }
}

impl<T: Serialize> ToSql for Json<T> {
    fn to_sql(&self, column: Assign<'_>) -> Result<()> {
        let text = serde_json::to_string(&self.0);
        text.map_err(|error| rusqlite::Error::ToSqlConversionFailure(error.into()))?.to_sql(column)
    }
}

pub(super) struct Millis(pub(super) Timestamp);

impl FromSql for Millis {
    fn column_result(value: ValueRef<'_>) -> FromSqlResult<Self> {
        Ok(Self(time(value.as_i64()?)))
    }
}

impl ToSql for Millis {
    fn to_sql(&self, column: Assign<'_>) -> Result<()> {
        self.0.as_millisecond().to_sql(column)
    }
}
