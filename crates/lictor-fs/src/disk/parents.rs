//! Makes the directories on the way to a path, and takes them back if they were for nothing.

use std::ffi::OsStr;
use std::io;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use lictor_core::{BoxError, Failure};

use crate::failure::At;
use crate::path::Pin;

/// Runs `change` in the directory that is to hold the pinned name, and makes its work durable.
pub(crate) fn with_parents<T>(
    pin: &Pin,
    resource: &str,
    change: impl FnOnce(&Dir) -> Result<T, Failure>,
) -> Result<T, BoxError> {
    let mut made = Vec::new();
    let changed = make(pin, &mut made).at(resource).and_then(|dir| Ok((change(&dir)?, dir)));
    match changed {
        Ok((outcome, dir)) => super::sync_change(&dir, resource).map(|()| outcome),
        Err(mut failure) => {
            if !made.iter().rev().all(|(parent, name)| parent.remove_dir(name).is_ok()) {
                failure.message.push_str(" Directories that were made on the way remain.");
            }
            Err(failure.into())
        }
    }
}

fn make<'a>(pin: &'a Pin, made: &mut Vec<(Dir, &'a OsStr)>) -> io::Result<Dir> {
    let mut dir = pin.dir.try_clone()?;
    for name in &pin.missing {
        let parent = dir.try_clone()?;
        match dir.create_dir(name) {
            Ok(()) => made.push((parent, name)),
            Err(error) if error.kind() == io::ErrorKind::AlreadyExists => {}
            Err(error) => return Err(error),
        }
        super::sync(&dir)?;
        dir = dir.open_dir_nofollow(name)?;
    }
    Ok(dir)
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::Workspace;
    use crate::path::{Access, Place};

    #[test]
    fn a_change_that_fails_takes_its_directories_back_or_says_that_they_remain() {
        let root = tempfile::tempdir().unwrap();
        let workspace = Workspace::open(&root).unwrap();
        let place =
            Place::find_contents(&workspace.root, &workspace.shield(), "a/b/c", Access::Write);
        let place = place.unwrap();
        let fail_after = |act: fn(&Dir)| {
            let change = |dir: &Dir| {
                act(dir);
                Err::<(), _>(Failure::new("disk_full", "No room."))
            };
            with_parents(place.pin().unwrap(), "a/b/c", change).unwrap_err().to_string()
        };
        assert_eq!(fail_after(|_| ()), "disk_full: No room.");
        assert!(!workspace.root.dir.exists("a"));

        assert!(fail_after(|dir| dir.write("another", "").unwrap()).ends_with("remain."));
        assert!(workspace.root.dir.exists("a/b/another"));
    }
}
