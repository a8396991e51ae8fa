//! Works out which real path a spelling leads to.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the file adapter")]

use std::ffi::{OsStr, OsString};
use std::fs::{self, Metadata};
use std::os::unix::fs::MetadataExt;
use std::path::{Component, Path, PathBuf};

const MOST_LINKS: usize = 40;

/// What to do when the last name of a path is a symlink.
#[derive(Clone, Copy, PartialEq)]
pub(crate) enum Last {
    Follow,
    Keep,
}

pub(crate) struct Trace {
    /// Absolute. If the symlinks go round in a circle, the one at which the trace gave up.
    pub(crate) real: PathBuf,
    pub(crate) looped: bool,
}

/// A name that a trace passed through.
pub(crate) struct Step<'a> {
    pub(crate) path: &'a Path,
    pub(crate) is_link: bool,
}

/// Follows `spelled` from the real directory `start`.
///
/// Whatever is not a symlink is taken for a directory, even if it is missing or closed, so that the
/// answer tells nothing of what exists.
pub(crate) fn trace(
    start: &Path,
    spelled: &Path,
    last: Last,
    mut visit: impl FnMut(Step<'_>),
) -> Trace {
    let (mut real, mut ahead, mut links) = (start.to_owned(), Vec::new(), 0);
    queue(spelled, &mut real, &mut ahead);
    while let Some(name) = ahead.pop() {
        if name == ".." {
            real.pop();
            continue;
        }
        real.push(&name);
        let found = fs::symlink_metadata(&real).ok();
        if let Some(stored) = found.as_ref().and_then(|found| stored_name(&real, &name, found)) {
            real.set_file_name(stored);
        }
        let follows = last == Last::Follow || !ahead.is_empty();
        let is_link = follows && found.is_some_and(|found| found.is_symlink());
        visit(Step { path: &real, is_link });
        if is_link && let Ok(target) = fs::read_link(&real) {
            links += 1;
            if links > MOST_LINKS {
                return Trace { real, looped: true };
            }
            real.pop();
            queue(&target, &mut real, &mut ahead);
        }
    }
    Trace { real, looped: false }
}

/// Puts the names of `path` before those still `ahead`, which is a stack.
fn queue(path: &Path, real: &mut PathBuf, ahead: &mut Vec<OsString>) {
    for component in path.components().rev() {
        match component {
            Component::RootDir => *real = "/".into(),
            Component::Normal(_) | Component::ParentDir => ahead.push(component.as_os_str().into()),
            Component::CurDir | Component::Prefix(_) => {}
        }
    }
}

/// The directory's own spelling of `name`, if the file system ignores case or Unicode form and
/// that differs.
fn stored_name(path: &Path, name: &OsStr, found: &Metadata) -> Option<OsString> {
    let is_it = |other: Metadata| (other.dev(), other.ino()) == (found.dev(), found.ino());
    if name.is_ascii() {
        // One look-up in another case saves reading the directory, on most file systems.
        let cases = [name.to_ascii_uppercase(), name.to_ascii_lowercase()];
        let other = cases.into_iter().find(|other| other != name)?;
        fs::symlink_metadata(path.with_file_name(other)).is_ok_and(is_it).then_some(())?;
    }
    let entries = || fs::read_dir(path.with_file_name("")).into_iter().flatten().flatten();
    if entries().any(|entry| entry.file_name() == name) {
        return None;
    }
    let names = entries().filter(|entry| entry.metadata().is_ok_and(is_it));
    // Among hard links in one directory, the one that differs only in case.
    names.map(|entry| entry.file_name()).min_by_key(|stored| folded(stored) != folded(name))
}

/// A form in which names that differ only in case are equal.
pub(super) fn folded(name: &OsStr) -> String {
    name.to_string_lossy().to_uppercase().to_lowercase()
}

#[cfg(test)]
mod tests {
    use super::*;

    /// A file system that ignores Unicode form answers a look-up with another name's metadata.
    #[test]
    fn a_name_is_respelled_as_its_directory_stores_it() {
        let dir = tempfile::tempdir().unwrap();
        let (composed, decomposed) = (OsStr::new("caf\u{e9}"), OsStr::new("cafe\u{301}"));
        fs::write(dir.path().join(composed), "").unwrap();
        fs::write(dir.path().join("other"), "").unwrap();
        let found = fs::metadata(dir.path().join(composed)).unwrap();
        let stored = |name| stored_name(&dir.path().join(name), name, &found);
        assert_eq!(stored(decomposed).as_deref(), Some(composed));
        assert_eq!(stored(composed), None);
    }
}
