//! The migrations that bring a schema up to date, and the check that it is still the same store.

use lictor_core::store::StoreError;
use lictor_core::{Digest, random};

use super::cells::Columns;
use super::session::Session;
use crate::Result;
use crate::layout::too_new;

/// Append only: a released migration never changes.
const MIGRATIONS: &[&str] = &[include_str!("migrations/001.sql")];

/// Held until the commit, so that of those who start together one sets the schema up.
const SETUP_LOCK: &str = "SELECT pg_advisory_xact_lock(1279480914, oid::int4)
                          FROM pg_namespace WHERE nspname = current_schema()";

pub(super) struct Identity {
    pub(super) id: String,
    pub(super) digest_key: Digest,
    pub(super) head: (i64, Digest),
}

pub(super) async fn open(session: &Session, create: bool) -> Result<Identity> {
    match applied(session).await? {
        0 if !create => {
            return Err(StoreError::new("there is none there yet; a host makes it when it starts"));
        }
        done if done < MIGRATIONS.len() => {
            if migrate(session).await? == 0 {
                let id = format!("s_{:.20}", Digest::from(random()));
                let insert = "INSERT INTO store (id, digest_key) VALUES ($1, $2)";
                session.query(insert, &[id.into(), Digest::from(random()).into()]).await?;
            }
            session.script("COMMIT").await?;
        }
        _ => {}
    }
    identity(session).await
}

/// Begins a transaction, and leaves it open. Gives how many migrations had been applied before.
pub(super) async fn migrate(session: &Session) -> Result<usize> {
    session.script(&format!("BEGIN; {SETUP_LOCK}")).await?;
    // Counted again under the lock, since another process may have been first.
    let done = applied(session).await?;
    if done == MIGRATIONS.len() {
        return Ok(done);
    }
    if done > 0 {
        session.script("LOCK TABLE turn IN EXCLUSIVE MODE").await?;
    }
    let (steps, format) = (MIGRATIONS[done..].concat(), MIGRATIONS.len());
    let migrated =
        session.script(&format!("{steps} UPDATE lictor_format SET version = {format}")).await;
    migrated.map(|()| done).map_err(|error| match done {
        0 => StoreError::new(format!("{error}; give Lictor an empty schema that its role owns")),
        _ => error,
    })
}

async fn applied(session: &Session) -> Result<usize> {
    let survey = "SELECT current_schema() IS NOT NULL, current_setting('server_encoding') = 'UTF8',
                         EXISTS (SELECT 1 FROM pg_class JOIN pg_namespace n ON n.oid = relnamespace
                                 WHERE relname = 'lictor_format' AND nspname = current_schema())";
    let found = session.one(survey, &[]).await?;
    if !found.at::<bool>(0)? {
        let fix = "its search_path names no schema that its role may use; create one";
        return Err(StoreError::new(fix));
    }
    if !found.at::<bool>(1)? {
        return Err(StoreError::new("its encoding is not UTF8; create a database whose is"));
    }
    if !found.at::<bool>(2)? {
        return Ok(0);
    }
    known(session.one("SELECT version FROM lictor_format", &[]).await?.at(0)?)
}

fn known(format: i64) -> Result<usize> {
    let format = usize::try_from(format).unwrap_or(usize::MAX);
    if format > MIGRATIONS.len() { Err(too_new(format, MIGRATIONS.len())) } else { Ok(format) }
}

pub(super) async fn identity(session: &Session) -> Result<Identity> {
    let sql = "SELECT id, digest_key, seq, hash FROM store
               LEFT JOIN (SELECT seq, hash FROM journal ORDER BY seq DESC LIMIT 1) head ON TRUE";
    let row = session.one(sql, &[]).await?;
    let head = row.at::<Option<i64>>(2)?.zip(row.at(3)?).unwrap_or_default();
    Ok(Identity { id: row.at(0)?, digest_key: row.at(1)?, head })
}

/// A new connection may lead elsewhere than the last.
pub(super) async fn recognise(session: &Session, store: &str) -> Result<()> {
    check(&session.one("SELECT version, id FROM lictor_format, store", &[]).await?, store)
}

/// `row` starts with the format and the id.
pub(super) fn check(row: &tokio_postgres::Row, store: &str) -> Result<()> {
    known(row.at(0)?)?;
    if row.at::<String>(1)? != store {
        return Err(StoreError::new("the database now holds another store; restart the host"));
    }
    Ok(())
}
