//! The packet's own files: its scratch directory, and the results that it keeps or reads.
#![allow(clippy::disallowed_methods, reason = "the packet stands outside the host that it starts")]

use std::fs;
use std::io::{self, Read};
use std::path::{Path, PathBuf};

use rustix::fs::{Mode, OFlags};
use tempfile::TempDir;

use crate::error::{Doing, Result};

const LARGEST_FILE: u64 = 256 << 20;
const MOST_ENTRIES: usize = 10_000;

/// A directory that only this user can enter, by its real path. It goes when the guard does.
pub(crate) fn scratch() -> Result<(TempDir, PathBuf)> {
    let made = TempDir::with_prefix("lictor-packet-").doing("make a directory in TMPDIR")?;
    let private = std::os::unix::fs::PermissionsExt::from_mode(0o700);
    fs::set_permissions(&made, private).doing("make the scratch directory private")?;
    let root = fs::canonicalize(&made).doing("find the scratch directory")?;
    Ok((made, root))
}

pub(crate) fn make_directory(path: &Path) -> Result<()> {
    fs::create_dir_all(path).doing(format_args!("make {}", path.display()))
}

pub(crate) fn write(path: &Path, contents: impl AsRef<[u8]>) -> Result<()> {
    path.parent().map(make_directory).transpose()?;
    fs::write(path, contents).doing(format_args!("write {}", path.display()))
}

/// Only an ordinary file: a candidate may have left a pipe in its place.
pub(crate) fn read(path: &Path) -> io::Result<Vec<u8>> {
    let flags = OFlags::RDONLY | OFlags::NONBLOCK | OFlags::CLOEXEC;
    let file = fs::File::from(rustix::fs::open(path, flags, Mode::empty())?);
    let about = file.metadata()?;
    if !about.is_file() || about.len() > LARGEST_FILE {
        return Err(io::Error::other("it is not an ordinary file of at most 256 MiB"));
    }
    let mut contents = Vec::new();
    file.take(LARGEST_FILE).read_to_end(&mut contents)?;
    Ok(contents)
}

/// The text of a file, without the white space around it.
pub(crate) fn read_text(path: &Path) -> Result<String> {
    let contents = read(path).doing(format_args!("read {}", path.display()))?;
    Ok(String::from_utf8_lossy(&contents).trim().to_owned())
}

pub(crate) fn is_directory(path: &Path) -> bool {
    path.is_dir()
}

/// Whether nothing is there, or an empty directory.
pub(crate) fn is_vacant(path: &Path) -> bool {
    match fs::read_dir(path) {
        Ok(mut entries) => entries.next().is_none(),
        Err(error) => error.kind() == io::ErrorKind::NotFound,
    }
}

/// The ordinary files at any depth. No link is followed.
pub(crate) fn files_under(directory: &Path) -> Vec<PathBuf> {
    let (mut files, mut unread, mut room) = (Vec::new(), vec![directory.to_owned()], MOST_ENTRIES);
    while let Some(directory) = unread.pop() {
        for entry in fs::read_dir(directory).into_iter().flatten().flatten().take(room) {
            room -= 1;
            match entry.file_type() {
                Ok(kind) if kind.is_dir() => unread.push(entry.path()),
                Ok(kind) if kind.is_file() => files.push(entry.path()),
                _ => {}
            }
        }
    }
    files
}
