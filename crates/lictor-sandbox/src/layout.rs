//! A snapshot of a spec's paths: what exists, which file each is, and which entries matter.

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::fs::File;
use std::io::{self, ErrorKind};
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use serde::{Deserialize, Serialize};

use crate::{Access, Error, Spec};

#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct Entry {
    path: OsString,
    pub(crate) access: Access,
    pub(crate) directory: bool,
    /// Device and inode, so that the launcher can tell if the path was swapped. The system's paths
    /// have none: no confined program can change them.
    pub(crate) identity: Option<(u64, u64)>,
}

impl Entry {
    pub(crate) fn path(&self) -> &Path {
        Path::new(&self.path)
    }
}

pub(crate) struct Layout {
    /// Each differs in access from the entry above it.
    pub(crate) entries: BTreeMap<PathBuf, Entry>,
    /// The system's paths that are known by another name, with that name.
    pub(crate) links: BTreeMap<PathBuf, PathBuf>,
}

impl Layout {
    pub(crate) fn of(spec: &Spec) -> Result<Self, Error> {
        let mut layout = Self { entries: BTreeMap::new(), links: BTreeMap::new() };
        // The system's paths have no access of their own here, so that the view's replace them.
        let mut wanted = BTreeMap::new();
        for name in &spec.system {
            let Ok(path) = name.canonicalize() else { continue };
            if path != *name {
                layout.links.insert(name.clone(), path.clone());
            }
            if !is_provided(&path) {
                wanted.insert(path, None);
            }
        }
        wanted.extend(spec.view.iter().map(|(path, access)| (path.to_owned(), Some(access))));
        for (path, access) in wanted {
            let entry = match (access, layout.access(&path)) {
                (Some(access), inherited) if access != inherited => snapshot(&path, access)?,
                (None, Access::Hidden) => {
                    let (directory, access) = (path.is_dir(), Access::Read);
                    Some(Entry { path: path.clone().into(), access, directory, identity: None })
                }
                _ => None,
            };
            layout.entries.extend(entry.map(|entry| (path, entry)));
        }
        Ok(layout)
    }

    /// The nearest entry at or above `path`.
    pub(crate) fn covering(&self, path: &Path) -> Option<&Entry> {
        path.ancestors().find_map(|above| self.entries.get(above))
    }

    pub(crate) fn access(&self, path: &Path) -> Access {
        self.covering(path).map_or(Access::Hidden, |entry| entry.access)
    }

    /// The entries that allow less than the tree they are in, each with that tree.
    pub(crate) fn narrowings(&self) -> impl Iterator<Item = (&Entry, &Entry)> {
        self.entries.iter().filter_map(|(path, entry)| {
            let tree = self.covering(path.parent()?)?;
            (entry.access < tree.access).then_some((entry, tree))
        })
    }
}

/// Whether the sandbox has its own version of this path.
fn is_provided(path: &Path) -> bool {
    path.starts_with("/proc") || (path.starts_with("/dev") && !path.starts_with("/dev/shm"))
}

fn snapshot(path: &Path, access: Access) -> Result<Option<Entry>, Error> {
    let invalid = |why: &str| Err(Error::Invalid(format!("{} {why}", path.display())));
    match (is_provided(path), access) {
        (false, _) => {}
        (true, Access::Hidden) => return Ok(None),
        (true, _) => {
            return invalid("cannot be made visible: a sandbox has its own /proc and /dev");
        }
    }
    let found = match open_exact(path).and_then(|file| file.metadata()) {
        Ok(found) if found.is_symlink() => return Ok(None),
        Ok(found) => found,
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::NotADirectory) => {
            return Ok(None);
        }
        Err(error) if error.raw_os_error() == Some(libc::ELOOP) => {
            return invalid("leads through a symbolic link; give its real path");
        }
        Err(error) => return invalid(&format!("cannot be examined: {error}")),
    };
    let identity = Some((found.dev(), found.ino()));
    Ok(Some(Entry { path: path.into(), access, directory: found.is_dir(), identity }))
}

/// A handle on the very thing at `path`, following no symbolic link.
#[cfg(target_os = "linux")]
pub(crate) fn open_exact(path: &Path) -> io::Result<File> {
    use rustix::fs::{CWD, Mode, OFlags, ResolveFlags, openat2};
    let flags = OFlags::PATH | OFlags::NOFOLLOW | OFlags::CLOEXEC;
    Ok(openat2(CWD, path, flags, Mode::empty(), ResolveFlags::NO_SYMLINKS)?.into())
}

#[cfg(not(target_os = "linux"))]
pub(crate) fn open_exact(_path: &Path) -> io::Result<File> {
    Err(ErrorKind::Unsupported.into())
}
