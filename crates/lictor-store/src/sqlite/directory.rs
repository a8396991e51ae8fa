//! The store's files, and the locks that show which instances are alive.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the store's file adapter")]

use std::fs::{self, DirBuilder, File};
use std::io::ErrorKind;
use std::os::unix::fs::{DirBuilderExt, MetadataExt, OpenOptionsExt};
use std::path::{Path, PathBuf};

use lictor_core::store::StoreError;

use super::OrStoreError;

#[derive(Clone)]
pub(super) struct Directory(PathBuf);

/// An instance's lease: a lock that the kernel takes away the moment its process dies.
pub(super) struct Lease {
    pub(super) instance: i64,
    _lock: File,
}

/// The file that the database was when it was opened.
pub(super) struct DatabaseFile {
    path: PathBuf,
    identity: (u64, u64),
}

impl DatabaseFile {
    /// SQLite would go on committing to a file that has lost its name, where nobody can find it.
    pub(super) fn check(&self) -> Result<(), StoreError> {
        match identity(&self.path) {
            Ok(found) if found == self.identity => Ok(()),
            _ => Err(StoreError::new("its file has been deleted or replaced; restart the host")),
        }
    }
}

fn identity(path: &Path) -> Result<(u64, u64), StoreError> {
    fs::metadata(path).map(|file| (file.dev(), file.ino())).or_store_error()
}

impl Directory {
    pub(super) fn at(dir: &Path) -> Result<Self, StoreError> {
        std::path::absolute(dir).map(Self).or_store_error()
    }

    pub(super) fn prepare(dir: &Path, create: bool) -> Result<Self, StoreError> {
        let directory = Self::at(dir)?;
        if directory.database().try_exists().or_store_error()? {
            return Ok(directory);
        }
        if !create {
            return Err(StoreError::new("there is none there yet; a host makes it when it starts"));
        }
        private_directory(dir)?;
        // SQLite gives its other files the mode of this one. It is linked into place because closing
        // any descriptor of a database drops the locks that this process has on it.
        let draft =
            directory.0.join(format!(".new-{:x}", u64::from_le_bytes(lictor_core::random())));
        private_file(&draft)?;
        if fs::hard_link(&draft, directory.database())
            .is_err_and(|error| error.kind() != ErrorKind::AlreadyExists)
        {
            // Some file systems have no links.
            private_file(&directory.database())?;
        }
        fs::remove_file(draft).or_store_error()?;
        File::open(dir).and_then(|dir| dir.sync_all()).or_store_error()?;
        Ok(directory)
    }

    pub(super) fn database(&self) -> PathBuf {
        self.0.join("lictor.db")
    }

    pub(super) fn identify(&self) -> Result<DatabaseFile, StoreError> {
        Ok(DatabaseFile { identity: identity(&self.database())?, path: self.database() })
    }

    pub(super) fn take_lease(&self, instance: i64) -> Result<Lease, StoreError> {
        private_directory(&self.0.join("leases"))?;
        let lock = private_file(&self.lease(instance))?;
        lock.try_lock().or_store_error()?;
        Ok(Lease { instance, _lock: lock })
    }

    /// In doubt it is alive, since a dead instance's calls are given up as unknown.
    pub(super) fn is_dead(&self, instance: i64) -> bool {
        match File::open(self.lease(instance)) {
            // Shared, so that two who look at once do not take each other for its holder.
            Ok(lock) => lock.try_lock_shared().is_ok(),
            Err(error) => error.kind() == ErrorKind::NotFound,
        }
    }

    pub(super) fn forget(&self, instance: i64) {
        // Another process may have swept it first.
        drop(fs::remove_file(self.lease(instance)));
    }

    fn lease(&self, instance: i64) -> PathBuf {
        self.0.join("leases").join(instance.to_string())
    }
}

pub(super) fn private_directory(path: &Path) -> Result<(), StoreError> {
    DirBuilder::new().recursive(true).mode(0o700).create(path).or_store_error()
}

pub(super) fn private_file(path: &Path) -> Result<File, StoreError> {
    File::options().write(true).create(true).truncate(false).mode(0o600).open(path).or_store_error()
}
