//! A copy of the embedded store in one file, and the way back from it. All of this blocks.
#![allow(clippy::disallowed_methods, reason = "the backups' file adapter")]

use std::fs::{self, File};
use std::path::{Path, PathBuf};

use lictor_core::journal::{Verified, Verifier};
use lictor_core::store::{RecordFilter, StoreError};
use lictor_core::{CallId, Timestamp, random};
use rusqlite::Connection;

use super::directory::{Directory, private_directory, private_file};
use super::schema::{self, RETIRED_ID};
use super::tables::Sql;
use crate::books::Books;
use crate::layout::time;
use crate::{OrStoreError, Result};

/// What a restore brought back.
#[derive(Debug)]
pub struct Restored {
    /// The chain as the backup had it.
    pub chain: Verified,
    /// The calls that it had as approved. They may have run since, so they are now refused.
    pub voided: Vec<CallId>,
}

/// Whether `dir` has an embedded store that has not been copied to PostgreSQL.
pub fn is_in_use(dir: &Path) -> bool {
    let Ok(directory) = Directory::prepare(dir, false) else { return false };
    let mark = |file: Connection| file.query_row("PRAGMA application_id", [], |row| row.get(0));
    !matches!(schema::connect(&directory.database()).and_then(mark), Ok(RETIRED_ID))
}

/// Writes the store in `dir` as it stands at one moment to a new file, while hosts go on using it.
pub fn back_up(dir: &Path, file: &Path) -> Result<Verified> {
    let write = || {
        let source = schema::inspect(&Directory::prepare(dir, false)?.database())?;
        let draft = Draft::beside(file)?;
        let name = draft.0.to_str().ok_or_else(|| StoreError::new("that name is not UTF-8"))?;
        source.execute("VACUUM INTO ?", [name]).or_store_error()?;
        let verified = verify(&schema::inspect(&draft.0)?)?;
        draft.keep_as(file).map(|()| verified)
    };
    write().map_err(|error| {
        let (dir, file) = (dir.display(), file.display());
        StoreError::new(format!("cannot back up the store in {dir} to {file}: {error}"))
    })
}

/// Makes the store in `dir`, which must have none, from a backup. The backup is only read.
pub fn restore(file: &Path, dir: &Path) -> Result<Restored> {
    let write = || {
        let database = Directory::at(dir)?.database();
        let names = ["db", "db-wal", "db-shm"].map(|ending| database.with_extension(ending));
        if names.iter().any(|name| name.symlink_metadata().is_ok()) {
            let fix = "there is a store there; stop its hosts, and move lictor.db* aside first";
            return Err(StoreError::new(fix));
        }
        let mut backup = File::open(file).or_store_error()?;
        private_directory(dir)?;
        let draft = Draft::beside(&database)?;
        std::io::copy(&mut backup, &mut private_file(&draft.0)?).or_store_error()?;
        let chain = verify(&schema::inspect(&draft.0)?)?;
        let voided = void_approvals(&draft.0)?;
        draft.keep_as(&database).map(|()| Restored { chain, voided })
    };
    write().map_err(|error| {
        StoreError::new(format!("cannot restore {} to {}: {error}", file.display(), dir.display()))
    })
}

fn verify(connection: &Connection) -> Result<Verified> {
    let sql = Sql(connection);
    let soundness = sql.first("PRAGMA integrity_check(1)", [], |row| row.get::<_, String>(0))?;
    if let Some(damage) = soundness.filter(|answer| answer != "ok") {
        return Err(StoreError::new(format!("it is damaged: {damage}")));
    }
    let (mut verifier, mut filter) = (Verifier::default(), RecordFilter::default());
    loop {
        let page = sql.records(&filter)?;
        let Some(last) = page.last() else { return Ok(verifier.finish()) };
        filter.after = last.seq;
        page.iter().try_for_each(|one| verifier.check(&one.line().to_string())).or_store_error()?;
    }
}

fn void_approvals(file: &Path) -> Result<Vec<CallId>> {
    let (connection, id, _) = schema::open(file)?;
    let transaction = connection.unchecked_transaction().or_store_error()?;
    let (sql, approved) = (Sql(&connection), "SELECT id FROM calls WHERE state = 'approved'");
    let calls = sql.all(approved, [], |row| row.get(0).map(CallId::from_row))?;
    let mut books = Books::begin(&sql, &id, None, time(Timestamp::now().as_millisecond()))?;
    calls.iter().try_for_each(|&call| books.void_approval(call))?;
    books.finish()?;
    transaction.commit().or_store_error()?;
    // All of it must be in the one file that is given its name.
    connection.execute_batch("PRAGMA journal_mode = DELETE").or_store_error()?;
    Ok(calls)
}

/// A private file that takes its real name only once it is whole.
struct Draft(PathBuf);

impl Draft {
    fn beside(file: &Path) -> Result<Self> {
        if file.symlink_metadata().is_ok() {
            return Err(StoreError::new("that file exists; name a new one"));
        }
        let name = format!(".new-{:x}", u64::from_le_bytes(random()));
        let path = std::path::absolute(file).or_store_error()?.with_file_name(name);
        private_file(&path).map(|_| Self(path))
    }

    fn keep_as(self, file: &Path) -> Result<()> {
        let sync = |path: &Path| File::open(path).and_then(|file| file.sync_all()).or_store_error();
        sync(&self.0)?;
        // A link replaces nothing, but some file systems have none.
        match fs::hard_link(&self.0, file) {
            Err(_) if file.symlink_metadata().is_err() => fs::rename(&self.0, file),
            linked => linked,
        }
        .or_store_error()?;
        self.0.parent().map_or(Ok(()), sync)
    }
}

impl Drop for Draft {
    fn drop(&mut self) {
        drop(fs::remove_file(&self.0));
    }
}
