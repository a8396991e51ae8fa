//! Connections, and the migrations that bring a file up to date.

use std::path::Path;
use std::time::{Duration, Instant};

use lictor_core::store::StoreError;
use lictor_core::{Digest, DigestKey, random};
use rusqlite::config::DbConfig;
use rusqlite::{Connection, ErrorCode, OpenFlags, TransactionBehavior, params};

use super::OrStoreError;
use crate::layout::too_new;

/// Append only: a released migration never changes. `user_version` counts those applied.
const MIGRATIONS: &[&str] = &[include_str!("migrations/001.sql")];
/// "LCTR", which tells a store from any other SQLite file.
const APPLICATION_ID: i32 = 0x4c43_5452;
/// "LCTP", which marks a store that has moved to PostgreSQL.
pub(super) const RETIRED_ID: i32 = 0x4c43_5450;
/// How long one commit waits for another process's.
const LOCK_WAIT: Duration = Duration::from_secs(2);
const LOCK_POLL: Duration = Duration::from_micros(500);
/// How long opening waits while another process sets the store up.
const SETUP_WAIT: Duration = Duration::from_secs(10);
/// How long emptying the log waits for readers. Every writer waits with it.
const FLUSH_WAIT: Duration = Duration::from_millis(200);

pub(super) fn connect(file: &Path) -> rusqlite::Result<Connection> {
    let flags = OpenFlags::SQLITE_OPEN_READ_WRITE | OpenFlags::SQLITE_OPEN_NO_MUTEX;
    let mut connection = Connection::open_with_flags(file, flags)?;
    // SQLite's own handler backs off to 100 ms, at which a busy neighbour starves this process.
    let mut since = Instant::now();
    connection.busy_handler(Some(move |tries| {
        if tries == 0 {
            since = Instant::now();
        }
        std::thread::sleep(LOCK_POLL);
        since.elapsed() < LOCK_WAIT
    }))?;
    // Otherwise a statement with a bound limit is compiled again at each use.
    connection.set_db_config(DbConfig::SQLITE_DBCONFIG_ENABLE_QPSG, true)?;
    connection.set_prepared_statement_cache_capacity(64);
    Ok(connection)
}

/// Moves the write-ahead log into the database and empties it. Says whether that could be done.
pub(super) fn flush_log(file: &Path) -> rusqlite::Result<bool> {
    let connection = connect(file)?;
    connection.busy_timeout(FLUSH_WAIT)?;
    connection.execute_batch("PRAGMA synchronous = FULL; PRAGMA fullfsync = ON;")?;
    let was_busy: bool =
        connection.query_row("PRAGMA wal_checkpoint(TRUNCATE)", [], |row| row.get(0))?;
    Ok(!was_busy)
}

/// The writer's connection, and the store's id and digest key.
pub(super) fn open(file: &Path) -> Result<(Connection, String, DigestKey), StoreError> {
    let mut connection = connect(file).or_store_error()?;
    let started = Instant::now();
    // Switching a new file to WAL reports "busy" without waiting.
    while let Err(error) = prepare(&mut connection) {
        match error {
            Unready::Sqlite(error)
                if error.sqlite_error_code() == Some(ErrorCode::DatabaseBusy)
                    && started.elapsed() < SETUP_WAIT =>
            {
                std::thread::sleep(LOCK_POLL);
            }
            Unready::Sqlite(error) => return Err(StoreError::new(error)),
            Unready::Unusable(why) => return Err(StoreError::new(why)),
        }
    }
    let identity = |row: &rusqlite::Row<'_>| Ok((row.get(0)?, row.get(1)?));
    let (id, key) =
        connection.query_row("SELECT id, digest_key FROM store", [], identity).or_store_error()?;
    Ok((connection, id, DigestKey::new(&key)))
}

/// Connects to a store of a format that this Lictor knows, and changes nothing in it.
pub(super) fn inspect(file: &Path) -> Result<Connection, StoreError> {
    let connection = connect(file).or_store_error()?;
    match applied(&connection) {
        Ok(0) => Err(StoreError::new("it holds no store")),
        Ok(_) => Ok(connection),
        Err(Unready::Sqlite(error)) => Err(StoreError::new(error)),
        Err(Unready::Unusable(why)) => Err(StoreError::new(why)),
    }
}

enum Unready {
    Sqlite(rusqlite::Error),
    Unusable(String),
}

impl From<rusqlite::Error> for Unready {
    fn from(error: rusqlite::Error) -> Self {
        Self::Sqlite(error)
    }
}

fn prepare(connection: &mut Connection) -> Result<(), Unready> {
    let is_current = applied(connection)? == MIGRATIONS.len();
    connection.execute_batch(
        "PRAGMA journal_mode = WAL;
         PRAGMA synchronous = FULL;
         PRAGMA fullfsync = ON;
         PRAGMA secure_delete = ON;
         PRAGMA cache_size = -1024;
         PRAGMA wal_autocheckpoint = 4000;
         PRAGMA journal_size_limit = 67108864;",
    )?;
    if is_current {
        return Ok(());
    }
    let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
    // Counted again under the lock, since another process may have been first.
    let done = applied(&transaction)?;
    MIGRATIONS[done..].iter().try_for_each(|migration| transaction.execute_batch(migration))?;
    if done == 0 {
        let id = format!("s_{:.20}", Digest::from(random()));
        let insert = "INSERT INTO store (id, digest_key) VALUES (?, ?)";
        transaction.execute(insert, params![id, random::<32>()])?;
        transaction.pragma_update(None, "application_id", APPLICATION_ID)?;
    }
    transaction.pragma_update(None, "user_version", MIGRATIONS.len() as i64)?;
    Ok(transaction.commit()?)
}

fn applied(connection: &Connection) -> Result<usize, Unready> {
    let (application, version, tables): (i32, u32, u32) = connection.query_row(
        "SELECT application_id, user_version, (SELECT count(*) FROM sqlite_schema)
         FROM pragma_application_id, pragma_user_version",
        [],
        |row| row.try_into(),
    )?;
    let (version, known) = (version as usize, MIGRATIONS.len());
    if application == RETIRED_ID {
        let why = "it has been copied to PostgreSQL, and takes no more; use that database, through store.postgres";
        Err(Unready::Unusable(why.into()))
    } else if application != APPLICATION_ID && (application != 0 || tables > 0 || version > 0) {
        Err(Unready::Unusable("lictor.db is some other program's database".into()))
    } else if version > known {
        Err(Unready::Unusable(too_new(version, known).to_string()))
    } else {
        Ok(version)
    }
}
