//! A file's new contents, whole and on disk before they take its name.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the file adapter")]

use std::ffi::{OsStr, OsString};
use std::fs::File;
use std::io::{self, Write};

use cap_std::fs::Dir;
use lictor_core::Failure;
use rustix::fs::{Mode, OFlags, openat};

use crate::failure::{self, At};

const PREFIX: &str = ".lictor-";
const SUFFIX: &str = ".tmp";
const RANDOM_DIGITS: usize = 32;

/// Dropping it leaves nothing behind.
pub(crate) struct Staged<'a> {
    dir: &'a Dir,
    file: File,
    /// None while the file has no name, when even a kill leaves nothing behind.
    temporary: Option<OsString>,
}

impl<'a> Staged<'a> {
    /// Writes `content` with the properties of the file that it is to replace, if there is one.
    pub(crate) fn write(
        dir: &'a Dir,
        content: &[u8],
        replaced: Option<&File>,
        at: &str,
    ) -> Result<Self, Failure> {
        // A replacement is private until it has the old file's mode; the umask shapes a new file.
        let mode = Mode::from_raw_mode(if replaced.is_some() { 0o600 } else { 0o666 });
        let mut staged = match nameless::create(dir, mode) {
            Some(file) => Self { dir, file, temporary: None },
            None => Self::named(dir, mode).at(at)?,
        };
        staged.file.write_all(content).at(at)?;
        if let Some(replaced) = replaced {
            super::properties::copy(replaced, &staged.file).map_err(|error| unkept(&error, at))?;
        }
        staged.file.sync_all().at(at)?;
        Ok(staged)
    }

    /// Gives it a name that nothing has yet.
    pub(crate) fn create(mut self, name: &OsStr) -> io::Result<()> {
        match &self.temporary {
            Some(temporary) => super::rename_new(self.dir, temporary, self.dir, name)?,
            None => nameless::link(&self.file, self.dir, name)?,
        }
        self.temporary = None;
        Ok(())
    }

    /// Puts it in the place of what has the name now.
    pub(crate) fn replace(mut self, name: &OsStr) -> io::Result<()> {
        let temporary = match &self.temporary {
            Some(temporary) => temporary,
            // Only a rename replaces, and it takes a name to rename.
            None => {
                let temporary = temporary_name();
                nameless::link(&self.file, self.dir, &temporary)?;
                self.temporary.insert(temporary)
            }
        };
        self.dir.rename(temporary, self.dir, name)?;
        self.temporary = None;
        Ok(())
    }

    fn named(dir: &'a Dir, mode: Mode) -> io::Result<Self> {
        let name = temporary_name();
        let flags = OFlags::WRONLY | OFlags::CREATE | OFlags::EXCL | OFlags::CLOEXEC;
        Ok(Self { dir, file: openat(dir, &name, flags, mode)?.into(), temporary: Some(name) })
    }
}

impl Drop for Staged<'_> {
    fn drop(&mut self) {
        if let Some(temporary) = &self.temporary {
            let _ = self.dir.remove_file(temporary);
        }
    }
}

/// Whether this names a write in progress, which no rule on its final name covers yet.
pub(crate) fn is_temporary(name: &OsStr) -> bool {
    let digits = name.to_str().and_then(|name| name.strip_prefix(PREFIX)?.strip_suffix(SUFFIX));
    digits.is_some_and(|digits| digits.len() == RANDOM_DIGITS)
}

fn temporary_name() -> OsString {
    let random = u128::from_le_bytes(lictor_core::random());
    format!("{PREFIX}{random:0RANDOM_DIGITS$x}{SUFFIX}").into()
}

fn unkept(error: &io::Error, at: &str) -> Failure {
    if error.kind() != io::ErrorKind::PermissionDenied {
        return failure::of_io(error, at);
    }
    let why = "has an owner, a group or an attribute that the host's user cannot give to its \
               replacement. Change its owner, or write another file.";
    failure::new("properties_not_kept", at, why)
}

#[cfg(target_os = "linux")]
mod nameless {
    use std::os::fd::AsRawFd;

    use rustix::fs::{AtFlags, CWD, linkat};

    use super::{Dir, File, Mode, OFlags, OsStr, io, openat};

    pub(super) fn create(dir: &Dir, mode: Mode) -> Option<File> {
        let flags = OFlags::TMPFILE | OFlags::WRONLY | OFlags::CLOEXEC;
        let file = openat(dir, ".", flags, mode).ok()?.into();
        // Without /proc, naming it later would take a privilege.
        std::fs::metadata(in_proc(&file)).is_ok().then_some(file)
    }

    pub(super) fn link(file: &File, dir: &Dir, name: &OsStr) -> io::Result<()> {
        Ok(linkat(CWD, in_proc(file), dir, name, AtFlags::SYMLINK_FOLLOW)?)
    }

    fn in_proc(file: &File) -> String {
        format!("/proc/self/fd/{}", file.as_raw_fd())
    }
}

/// Other systems have no files without names.
#[cfg(not(target_os = "linux"))]
mod nameless {
    use super::{Dir, File, Mode, OsStr, io};

    pub(super) fn create(_: &Dir, _: Mode) -> Option<File> {
        None
    }

    pub(super) fn link(_: &File, _: &Dir, _: &OsStr) -> io::Result<()> {
        Err(io::ErrorKind::Unsupported.into())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_named_temporary_file_never_outlives_its_write() {
        let root = tempfile::tempdir().unwrap();
        let dir = Dir::open_ambient_dir(&root, cap_std::ambient_authority()).unwrap();
        let names = || Vec::from_iter(dir.entries().unwrap().map(|it| it.unwrap().file_name()));
        let stage = |content: &str| {
            let mut staged = Staged::named(&dir, Mode::from_raw_mode(0o600)).unwrap();
            staged.file.write_all(content.as_bytes()).unwrap();
            staged
        };
        let abandoned = stage("abandoned");
        assert!(is_temporary(&names()[0]));
        drop(abandoned);

        stage("first").create("a".as_ref()).unwrap();
        let taken = stage("second").create("a".as_ref()).unwrap_err();
        assert_eq!(taken.kind(), io::ErrorKind::AlreadyExists);
        assert_eq!(dir.read_to_string("a").unwrap(), "first");
        stage("third").replace("a".as_ref()).unwrap();
        assert_eq!(dir.read_to_string("a").unwrap(), "third");
        assert_eq!(names(), ["a"]);
    }
}
