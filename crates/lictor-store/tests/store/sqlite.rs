//! What is particular to the embedded store.

mod backups;
mod commits;
mod files;

use std::path::PathBuf;
use std::sync::Arc;

use futures_util::future::BoxFuture;
use lictor_core::Clock;
use lictor_core::store::Store;
use lictor_store::sqlite::Sqlite;
use rusqlite::Connection;
use tempfile::TempDir;

use crate::world::Site;

#[derive(Clone)]
pub(crate) struct Folder(Arc<TempDir>);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(Arc::new(TempDir::new().unwrap()))
    }

    pub(crate) fn dir(&self) -> PathBuf {
        self.0.path().join("state")
    }

    fn database(&self) -> PathBuf {
        self.dir().join("lictor.db")
    }

    /// The database, as some other program would open it.
    pub(crate) fn sql(&self) -> Connection {
        std::fs::create_dir_all(self.dir()).unwrap();
        Connection::open(self.database()).unwrap()
    }
}

impl Site for Folder {
    fn connect(&self, clock: Arc<dyn Clock>) -> BoxFuture<'_, Store> {
        Box::pin(async { Sqlite::new(self.dir()).clock(clock).open().unwrap() })
    }

    fn end_lease(&self, instance: u64) -> BoxFuture<'_, ()> {
        let lease = self.dir().join(format!("leases/{instance}"));
        Box::pin(async { std::fs::remove_file(lease).unwrap() })
    }
}
