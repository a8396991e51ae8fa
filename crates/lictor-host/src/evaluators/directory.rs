//! The workspace on disk, read through directory handles.

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io;
use std::os::fd::OwnedFd;
use std::os::unix::ffi::{OsStrExt, OsStringExt};
use std::path::Path;

use lictor_agent::evaluator::{Directory, Sight};
use rustix::fs::{AtFlags, Dir, FileType, Mode, OFlags, openat, readlinkat, statat};

const READING: OFlags = OFlags::RDONLY.union(OFlags::NOFOLLOW).union(OFlags::CLOEXEC);

struct Handle(OwnedFd);

pub(super) fn open(root: &Path) -> io::Result<Box<dyn Directory>> {
    Ok(Box::new(Handle(rustix::fs::open(root, READING | OFlags::DIRECTORY, Mode::empty())?)))
}

impl Directory for Handle {
    fn names(&self, most: usize) -> io::Result<Vec<OsString>> {
        let all = Dir::read_from(&self.0)?
            .map(|entry| Ok(OsStr::from_bytes(entry?.file_name().to_bytes()).to_owned()));
        let is_dots = |name: &OsString| name == "." || name == "..";
        all.filter(|name| !name.as_ref().is_ok_and(is_dots)).take(most).collect()
    }

    #[allow(clippy::unnecessary_cast, reason = "the types differ among systems")]
    fn look(&self, name: &OsStr) -> io::Result<Sight> {
        let found = statat(&self.0, name, AtFlags::SYMLINK_NOFOLLOW)?;
        Ok(match FileType::from_raw_mode(found.st_mode) {
            FileType::Directory => Sight::Directory,
            FileType::RegularFile => Sight::File {
                identity: (found.st_dev as u64, found.st_ino as u64),
                has_other_names: found.st_nlink > 1,
            },
            FileType::Symlink => {
                let target = readlinkat(&self.0, name, Vec::new())?;
                Sight::Link(OsString::from_vec(target.into_bytes()).into())
            }
            _ => Sight::Special,
        })
    }

    fn enter(&self, name: &OsStr) -> io::Result<Box<dyn Directory>> {
        Ok(Box::new(Handle(openat(&self.0, name, READING | OFlags::DIRECTORY, Mode::empty())?)))
    }

    fn open(&self, name: &OsStr) -> io::Result<File> {
        Ok(openat(&self.0, name, READING | OFlags::NONBLOCK | OFlags::NOCTTY, Mode::empty())?
            .into())
    }
}
