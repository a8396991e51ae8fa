//! Steps on directory handles. Each takes one name at a time, and follows no symlink.

mod entry;
mod locks;
mod parents;
mod properties;
mod staged;
mod tree;

use std::ffi::OsStr;
use std::io;

use cap_std::fs::Dir;
pub(crate) use entry::{FileId, OpenFile, Stat};
use lictor_core::BoxError;
pub(crate) use locks::Locks;
pub(crate) use parents::with_parents;
use rustix::io::Errno;
pub(crate) use staged::{Staged, is_temporary};
pub(crate) use tree::{MOST_ENTRIES, Tree, TreeError};

/// Renames, unless something is at `to` already.
pub(crate) fn rename_new(from_dir: &Dir, from: &OsStr, to_dir: &Dir, to: &OsStr) -> io::Result<()> {
    #[cfg(any(target_os = "linux", target_vendor = "apple"))]
    {
        use rustix::fs::{RenameFlags, renameat_with};
        match renameat_with(from_dir, from, to_dir, to, RenameFlags::NOREPLACE) {
            // The kernel or this file system lacks the flag.
            Err(Errno::INVAL | Errno::NOSYS | Errno::NOTSUP) => {}
            renamed => return Ok(renamed?),
        }
    }
    if Stat::of_entry(to_dir, to)?.is_some() {
        return Err(io::ErrorKind::AlreadyExists.into());
    }
    from_dir.rename(from, to_dir, to)
}

/// Makes a change to `dir` durable. The change has been made, so the error is no `Failure`.
pub(crate) fn sync_change(dir: &Dir, resource: &str) -> Result<(), BoxError> {
    sync(dir).map_err(|error| {
        format!("{resource:?} was changed, but a power cut may undo that: {error}").into()
    })
}

fn sync(dir: &Dir) -> io::Result<()> {
    // A directory's own handle may be good only for look-ups.
    match dir.open(".").and_then(|readable| readable.sync_all()) {
        // Neither a directory that cannot be read, nor one on some file systems, can be synced.
        Err(error) if is_any(&error, &[Errno::ACCESS, Errno::INVAL, Errno::NOTSUP]) => Ok(()),
        synced => synced,
    }
}

fn is_any(error: &io::Error, among: &[Errno]) -> bool {
    Errno::from_io_error(error).is_some_and(|errno| among.contains(&errno))
}
