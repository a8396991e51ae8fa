//! Values on their way into statements, and out of rows.

use std::borrow::Cow;
use std::error::Error;
use std::fmt;

use bytes::BytesMut;
use lictor_core::{CallId, Decimal, Digest, Timestamp};
use serde::Serialize;
use serde::de::{DeserializeOwned, IntoDeserializer};
use tokio_postgres::Row;
use tokio_postgres::types::{FromSql, IsNull, ToSql, Type, to_sql_checked};

use crate::layout::time;
use crate::{OrStoreError, Result};

/// A parameter, or one value in a column of them.
#[derive(Clone)]
pub(crate) enum Cell {
    Null,
    Flag(bool),
    Integer(i64),
    Text(String),
    Bytes(Vec<u8>),
    List(Vec<Cell>),
}

macro_rules! cells {
    ($($value:expr),* $(,)?) => { vec![$($crate::postgres::cells::Cell::from($value)),*] };
}
pub(super) use cells;

impl Cell {
    pub(super) fn json(value: &impl Serialize) -> Result<Self> {
        serde_json::to_string(value).map(Self::Text).or_store_error()
    }

    /// An empty list is NULL, which most calls' are.
    pub(super) fn nonempty(list: &[impl Serialize]) -> Result<Self> {
        if list.is_empty() { Ok(Self::Null) } else { Self::json(&list) }
    }

    pub(super) fn list(values: impl IntoIterator<Item = impl Into<Self>>) -> Self {
        Self::List(values.into_iter().map(Into::into).collect())
    }
}

macro_rules! conversions {
    ($($value:ident: $from:ty => $cell:expr;)+) => {$(
        impl From<$from> for Cell {
            fn from($value: $from) -> Self {
                $cell
            }
        }
    )+};
}

conversions! {
    flag: bool => Self::Flag(flag);
    number: i64 => Self::Integer(number);
    text: String => Self::Text(text);
    text: &str => Self::Text(text.into());
    text: &String => Self::Text(text.clone());
    hash: Digest => Self::Bytes(hash.as_bytes().into());
    id: CallId => Self::Integer(id.to_row());
    time: Timestamp => Self::Integer(time.as_millisecond());
    amount: Decimal => Self::Text(amount.normalize().to_string());
}

impl<T: Into<Cell>> From<Option<T>> for Cell {
    fn from(value: Option<T>) -> Self {
        value.map_or(Self::Null, Into::into)
    }
}

impl ToSql for Cell {
    fn to_sql(
        &self,
        ty: &Type,
        out: &mut BytesMut,
    ) -> Result<IsNull, Box<dyn Error + Sync + Send>> {
        match self {
            Self::Null => Ok(IsNull::Yes),
            Self::Flag(flag) => flag.to_sql_checked(ty, out),
            Self::Integer(number) => number.to_sql_checked(ty, out),
            Self::Text(text) => escaped(text).to_sql_checked(ty, out),
            Self::Bytes(bytes) => bytes.to_sql_checked(ty, out),
            Self::List(cells) => cells.to_sql_checked(ty, out),
        }
    }

    fn accepts(_: &Type) -> bool {
        true
    }

    to_sql_checked!();
}

/// The driver logs parameters, and these hold payloads and the digest key.
impl fmt::Debug for Cell {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str("Cell")
    }
}

/// PostgreSQL's text cannot hold U+0000. This keeps order and prefixes, and leaves JSON as it is.
fn escaped(text: &str) -> Cow<'_, str> {
    if !text.as_bytes().contains(&0) && !text.as_bytes().contains(&1) {
        return text.into();
    }
    text.replace('\u{1}', "\u{1}\u{2}").replace('\0', "\u{1}\u{1}").into()
}

fn unescaped(text: &str) -> String {
    if !text.as_bytes().contains(&1) {
        return text.into();
    }
    text.replace("\u{1}\u{1}", "\0").replace("\u{1}\u{2}", "\u{1}")
}

/// Turns rows into one list for each column, which is how a statement takes many rows at once.
pub(super) fn transposed(rows: impl IntoIterator<Item = Vec<Cell>>) -> Vec<Cell> {
    let mut columns: Vec<Vec<Cell>> = Vec::new();
    for row in rows {
        columns.resize_with(row.len(), Vec::new);
        columns.iter_mut().zip(row).for_each(|(column, cell)| column.push(cell));
    }
    columns.into_iter().map(Cell::List).collect()
}

/// What a column can be read as.
pub(super) trait Stored: Sized {
    type Raw<'a>: FromSql<'a>;
    fn read(raw: Self::Raw<'_>) -> Result<Self>;
}

macro_rules! readings {
    ($($raw:ident: $from:ty => $to:ty = $value:expr;)+) => {$(
        impl Stored for $to {
            type Raw<'a> = $from;
            fn read($raw: Self::Raw<'_>) -> Result<Self> {
                $value
            }
        }
    )+};
}

readings! {
    flag: bool => bool = Ok(flag);
    number: i64 => i64 = Ok(number);
    text: &'a str => String = Ok(unescaped(text));
    bytes: &'a [u8] => Digest = <[u8; 32]>::try_from(bytes).map(Digest::from).or_store_error();
    number: i64 => CallId = Ok(CallId::from_row(number));
    millis: i64 => Timestamp = Ok(time(millis));
}

impl<T: Stored> Stored for Option<T> {
    type Raw<'a> = Option<T::Raw<'a>>;

    fn read(raw: Self::Raw<'_>) -> Result<Self> {
        raw.map(T::read).transpose()
    }
}

pub(super) trait Columns {
    fn at<T: Stored>(&self, column: usize) -> Result<T>;
    /// A value that deserialises from plain text.
    fn named<T: DeserializeOwned>(&self, column: usize) -> Result<T>;
    /// NULL reads as JSON's `null`.
    fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T>;
}

impl Columns for Row {
    fn at<T: Stored>(&self, column: usize) -> Result<T> {
        T::read(self.try_get(column).or_store_error()?)
    }

    fn named<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        let text: &str = self.try_get(column).or_store_error()?;
        let parsed: Result<T, serde::de::value::Error> = T::deserialize(text.into_deserializer());
        parsed.or_store_error()
    }

    fn json<T: DeserializeOwned>(&self, column: usize) -> Result<T> {
        let text: Option<&str> = self.try_get(column).or_store_error()?;
        serde_json::from_str(text.unwrap_or("null")).or_store_error()
    }
}
