//! Looks at a directory's entry, and opens it.

use std::ffi::OsStr;
use std::fs::File;
use std::io;

use cap_fs_ext::DirExt;
use cap_std::fs::{Dir, Metadata, MetadataExt};
use lictor_core::Failure;
use rustix::fs::{Mode, OFlags};
use rustix::io::Errno;

use crate::FileKind;
use crate::failure::{self, At};
use crate::path::{Access, Shield};

/// A file's device and inode, which all its names share.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(crate) struct FileId(u64, u64);

/// What an entry was at one moment.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(crate) struct Stat {
    pub(crate) id: FileId,
    pub(crate) kind: FileKind,
    pub(crate) links: u64,
    /// Zero for all but regular files.
    pub(crate) size: u64,
    /// Nanoseconds since 1970.
    pub(crate) modified: i128,
}

impl Stat {
    pub(crate) fn of_entry(dir: &Dir, name: &OsStr) -> io::Result<Option<Self>> {
        match dir.symlink_metadata(name) {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(None),
            found => Ok(Some(found?.into())),
        }
    }

    pub(crate) fn of_dir(dir: &Dir) -> io::Result<Self> {
        dir.dir_metadata().map(Self::from)
    }

    /// Opens the entry, if it is still the directory that this describes.
    pub(crate) fn reopen_dir(&self, dir: &Dir, name: &OsStr, at: &str) -> Result<Dir, Failure> {
        let opened = match dir.open_dir_nofollow(name) {
            Err(error) if error.kind() == io::ErrorKind::NotADirectory => None,
            opened => Some(opened.at(at)?),
        };
        let is_it = |opened: &Dir| Self::of_dir(opened).is_ok_and(|now| now.id == self.id);
        opened.filter(is_it).ok_or_else(|| failure::changed(at))
    }
}

impl From<Metadata> for Stat {
    fn from(metadata: Metadata) -> Self {
        let kind = match metadata.file_type() {
            kind if kind.is_file() => FileKind::File,
            kind if kind.is_dir() => FileKind::Directory,
            kind if kind.is_symlink() => FileKind::Symlink,
            _ => FileKind::Other,
        };
        Self {
            id: FileId(metadata.dev(), metadata.ino()),
            kind,
            links: metadata.nlink(),
            size: if kind == FileKind::File { metadata.len() } else { 0 },
            modified: i128::from(metadata.mtime()) * 1_000_000_000
                + i128::from(metadata.mtime_nsec()),
        }
    }
}

impl From<std::fs::Metadata> for Stat {
    fn from(metadata: std::fs::Metadata) -> Self {
        Metadata::from_just_metadata(metadata).into()
    }
}

/// A regular file that is not protected, open for reading.
pub(crate) struct OpenFile {
    pub(crate) file: File,
    pub(crate) stat: Stat,
}

impl OpenFile {
    /// Gives `None` if there is no such entry. `at` is its resource.
    pub(crate) fn open(
        dir: &Dir,
        name: &OsStr,
        at: &str,
        shield: &Shield,
        access: Access,
    ) -> Result<Option<Self>, Failure> {
        let vet = |stat: Stat| match stat.kind {
            FileKind::File if shield.recognises(&stat, access) => Err(failure::changed(at)),
            FileKind::File => Ok(stat),
            other => Err(failure::not_a_file(other, at)),
        };
        // Before, since merely opening a device or a FIFO has effects; and after, to be sure.
        let Some(before) = Stat::of_entry(dir, name).at(at)? else { return Ok(None) };
        vet(before)?;
        let flags = OFlags::NOFOLLOW | OFlags::NONBLOCK | OFlags::NOCTTY | OFlags::CLOEXEC;
        let file = match rustix::fs::openat(dir, name, OFlags::RDONLY | flags, Mode::empty()) {
            Err(Errno::NOENT) => return Ok(None),
            opened => File::from(opened.at(at)?),
        };
        let stat = vet(file.metadata().at(at)?.into())?;
        Ok(Some(Self { file, stat }))
    }
}
