//! The embedded store's part in a move to PostgreSQL. It is locked from first to last.

use std::path::Path;

use lictor_core::Digest;
use lictor_core::store::StoreError;
use rusqlite::Connection;
use rusqlite::types::ValueRef;

use super::directory::Directory;
use super::schema::{self, RETIRED_ID};
use super::tables::Sql;
use crate::books::Tables;
use crate::postgres::cells::Cell;
use crate::{OrStoreError, Result};

const CHUNK_ROWS: usize = 2000;
const CHUNK_BYTES: usize = 8 << 20;
/// The integer columns that PostgreSQL has as booleans.
const FLAGS: [&str; 3] = ["notable", "holds_key", "undelivered"];

pub(crate) struct Handover {
    connection: Connection,
    pub(crate) id: String,
}

impl Handover {
    pub(crate) fn begin(dir: &Path) -> Result<Self> {
        let directory = Directory::prepare(dir, false)?;
        let (connection, id, _) = schema::open(&directory.database())?;
        connection.execute_batch("BEGIN IMMEDIATE").or_store_error()?;
        if Sql(&connection).instances()?.into_iter().any(|one| !directory.is_dead(one)) {
            return Err(StoreError::new("a host is running on it; stop that first"));
        }
        Ok(Self { connection, id })
    }

    pub(crate) fn head(&self) -> Result<(i64, Digest)> {
        Sql(&self.connection).head()
    }

    /// Those that have not been swept, and the last number that was given out.
    pub(crate) fn instances(&self) -> Result<(Vec<i64>, i64)> {
        let sql = Sql(&self.connection);
        let last = "SELECT seq FROM sqlite_sequence WHERE name = 'instances'";
        Ok((sql.instances()?, sql.first(last, [], |row| row.get(0))?.unwrap_or(0)))
    }

    /// Gives `take` every row of a table, some at a time.
    pub(crate) fn read(
        &self,
        table: &str,
        mut take: impl FnMut(Vec<Vec<Cell>>) -> Result<()>,
    ) -> Result<()> {
        let statement = self.connection.prepare(&format!("SELECT * FROM {table}"));
        let mut statement = statement.or_store_error()?;
        let flags = Vec::from_iter(statement.column_names().map(|name| FLAGS.contains(&name)));
        let (mut rows, mut chunk, mut bytes) = (statement.raw_query(), Vec::new(), 0);
        while let Some(row) = rows.next().or_store_error()? {
            let mut cells = Vec::with_capacity(flags.len());
            for (column, &is_flag) in flags.iter().enumerate() {
                let value = row.get_ref(column).or_store_error()?;
                bytes += value.as_bytes().map_or(8, <[u8]>::len);
                cells.push(cell(value, is_flag)?);
            }
            chunk.push(cells);
            if chunk.len() >= CHUNK_ROWS || bytes > CHUNK_BYTES {
                take(std::mem::take(&mut chunk))?;
                bytes = 0;
            }
        }
        if chunk.is_empty() { Ok(()) } else { take(chunk) }
    }

    /// The mark stops whoever opens it from now on, and the trigger whoever has it open already.
    pub(crate) fn retire(self) -> Result<()> {
        let retire = format!(
            "CREATE TRIGGER retired BEFORE INSERT ON journal
             BEGIN SELECT RAISE(ABORT, 'it has been copied to PostgreSQL'); END;
             PRAGMA application_id = {RETIRED_ID}; COMMIT"
        );
        self.connection.execute_batch(&retire).or_store_error()
    }
}

fn cell(value: ValueRef<'_>, is_flag: bool) -> Result<Cell> {
    Ok(match value {
        ValueRef::Null => Cell::Null,
        ValueRef::Integer(number) if is_flag => Cell::Flag(number != 0),
        ValueRef::Integer(number) => Cell::Integer(number),
        ValueRef::Blob(bytes) => Cell::Bytes(bytes.into()),
        other => Cell::Text(other.as_str().or_store_error()?.into()),
    })
}
