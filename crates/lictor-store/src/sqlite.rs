//! The embedded store: one SQLite file that several processes on one machine may share.

mod backend;
mod backup;
mod columns;
mod commits;
mod directory;
#[cfg(feature = "postgres")]
pub(crate) mod handover;
mod listings;
mod queries;
mod readers;
mod records;
mod schema;
mod tables;

use std::path::PathBuf;
use std::sync::Arc;

use lictor_core::store::{self, Store, StoreError};
use lictor_core::{Clock, SystemClock};

use self::backend::Embedded;
pub use self::backup::{Restored, back_up, is_in_use, restore};
use self::directory::Directory;
use crate::OrStoreError;

/// Opens the embedded store in `dir`, making it if need be. This blocks while it does.
pub fn open(dir: impl Into<PathBuf>) -> Result<Store, StoreError> {
    Sqlite::new(dir).open()
}

/// Settings for the embedded store.
///
/// The directory must be on a local disk: SQLite's locks and the leases do not hold over NFS.
#[derive(Clone)]
#[must_use]
pub struct Sqlite {
    dir: PathBuf,
    clock: Arc<dyn Clock>,
    create: bool,
}

impl Sqlite {
    /// The store in `dir`.
    pub fn new(dir: impl Into<PathBuf>) -> Self {
        Self { dir: dir.into(), clock: Arc::new(SystemClock), create: true }
    }

    /// Takes the time from `clock`, and not from the machine.
    pub fn clock(mut self, clock: Arc<dyn Clock>) -> Self {
        self.clock = clock;
        self
    }

    /// Fails if there is no store yet, and makes none.
    pub fn existing(mut self) -> Self {
        self.create = false;
        self
    }

    /// Opens the store and brings its tables up to date. One from a newer Lictor is refused
    /// untouched. This blocks while it works.
    pub fn open(self) -> Result<Store, StoreError> {
        let opened = Directory::prepare(&self.dir, self.create)
            .and_then(|directory| Embedded::open(directory, self.clock));
        opened.map(store::wrap).map_err(|error| {
            StoreError::new(format!("cannot open the store in {}: {error}", self.dir.display()))
        })
    }
}

impl std::fmt::Debug for Sqlite {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_tuple("Sqlite").field(&self.dir).finish()
    }
}
