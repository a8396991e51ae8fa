//! Moves the embedded store to PostgreSQL, with its chain, its id and its digest key.

use std::path::Path;

use lictor_core::journal::Verified;
use lictor_core::store::StoreError;
use tokio::runtime::Handle;

use crate::postgres::Postgres;
use crate::postgres::import::{Import, TABLES};
use crate::sqlite::handover::Handover;
use crate::{OrStoreError, Result};

/// Copies the store in `dir` to an empty schema, then retires it so that its chain cannot fork.
///
/// No host may be running on it. If this is cut short, it can be run again.
pub async fn copy(dir: &Path, target: Postgres) -> Result<Verified> {
    let (dir, runtime) = (dir.to_owned(), Handle::current());
    let copied = tokio::task::spawn_blocking(move || {
        let context = |error| format!("cannot copy the store in {}: {error}", dir.display());
        transfer(&dir, &target, &runtime).map_err(|error| StoreError::new(context(error)))
    });
    copied.await.or_store_error()?
}

fn transfer(dir: &Path, target: &Postgres, runtime: &Handle) -> Result<Verified> {
    let source = Handover::begin(dir)?;
    let (import, there) = runtime.block_on(Import::begin(target))?;
    match there {
        None => {
            for (table, insert) in TABLES {
                source.read(table, |rows| runtime.block_on(import.insert(insert, rows)))?;
            }
            let (dead, last) = source.instances()?;
            runtime.block_on(import.instances(dead, last))?;
        }
        // An earlier attempt got as far as its commit.
        Some((id, head)) if id == source.id && head == source.head()? => {}
        Some((id, (records, _))) => {
            return Err(StoreError::new(format!(
                "the database already holds the store {id}, with {records} records; give it an \
                 empty schema"
            )));
        }
    }
    let verified = runtime.block_on(import.verify())?;
    if (verified.records.cast_signed(), verified.head) != source.head()? {
        return Err(StoreError::new("the copy's chain does not end where the store's does"));
    }
    runtime.block_on(import.commit())?;
    source.retire().map(|()| verified)
}
