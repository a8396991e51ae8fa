//! A private directory that goes when it is dropped, or some time after its host was killed.
#![allow(clippy::disallowed_types, reason = "the snapshot's file adapter")]

use std::fs::{self, DirBuilder, File, Permissions};
use std::io;
use std::os::unix::fs::{DirBuilderExt, PermissionsExt};
use std::path::{Path, PathBuf};
use std::time::Duration;

/// Far longer than it takes to lock a new directory.
const SETTLED: Duration = Duration::from_mins(1);

pub(crate) struct Scratch {
    /// Out of the confined program's reach, and locked for as long as this lives.
    outer: PathBuf,
    inner: PathBuf,
    _lock: File,
}

impl Scratch {
    /// It blocks.
    pub(crate) fn make(place: &Path) -> Result<Self, String> {
        let make = || -> io::Result<Self> {
            DirBuilder::new().recursive(true).mode(0o700).create(place)?;
            sweep(place);
            let outer =
                tempfile::Builder::new().prefix("copy-").tempdir_in(place.canonicalize()?)?;
            let (lock, inner) = (File::open(outer.path())?, outer.path().join("work"));
            lock.lock()?;
            fs::create_dir(&inner)?;
            Ok(Self { outer: outer.keep(), inner, _lock: lock })
        };
        make().map_err(|why| format!("no directory can be made in {}: {why}", place.display()))
    }

    pub(crate) fn path(&self) -> &Path {
        &self.inner
    }
}

impl Drop for Scratch {
    fn drop(&mut self) {
        remove(&self.outer);
    }
}

fn sweep(place: &Path) {
    for entry in fs::read_dir(place).into_iter().flatten().flatten() {
        let made = entry.metadata().and_then(|found| found.modified());
        if made.is_ok_and(|made| made.elapsed().is_ok_and(|age| age > SETTLED))
            && let Ok(lock) = File::open(entry.path())
            && lock.try_lock().is_ok()
        {
            remove(&entry.path());
        }
    }
}

fn remove(tree: &Path) {
    if fs::remove_dir_all(tree).is_ok() {
        return;
    }
    // Some tools leave directories that cannot be written.
    let mut ahead = vec![tree.to_owned()];
    while let Some(directory) = ahead.pop() {
        drop(fs::set_permissions(&directory, Permissions::from_mode(0o700)));
        let entries = fs::read_dir(directory).into_iter().flatten().flatten();
        let below = entries.filter(|entry| entry.file_type().is_ok_and(|kind| kind.is_dir()));
        ahead.extend(below.map(|entry| entry.path()));
    }
    if let Err(why) = fs::remove_dir_all(tree) {
        tracing::warn!("cannot remove {}: {why}", tree.display());
    }
}
