//! How paths are written, by callers and for rules.

use std::ffi::OsStr;
use std::path::{Component, Path, PathBuf};

use lictor_core::Refusal;

/// How many directories deep a path or a walk may go. A walk holds a handle for each.
pub(crate) const MOST_DEPTH: usize = 128;
const LONGEST_PATH: usize = 4096;
const LONGEST_NAME: usize = 255;

pub(super) fn check(path: &str) -> Result<(), Refusal> {
    let message = if path.is_empty() {
        "The path is empty. Write \".\" for the workspace's root."
    } else if path.contains('\0') {
        "The path holds a NUL character, which no file name can. Remove it."
    } else if path.len() > LONGEST_PATH {
        "The path is longer than 4,096 bytes. Use a shorter one."
    } else if path.split('/').any(|name| name.len() > LONGEST_NAME) {
        "A name in the path is longer than 255 bytes. Use a shorter one."
    } else {
        return Ok(());
    };
    Err(Refusal::invalid(message))
}

pub(super) fn check_real(relative: &Path) -> Result<(), Refusal> {
    if relative.iter().count() > MOST_DEPTH || relative.as_os_str().len() > LONGEST_PATH {
        let message = "The path leads deeper than 128 names or 4,096 bytes. Use a shorter one.";
        return Err(Refusal::invalid(message));
    }
    Ok(())
}

/// A path from the root, as rules see it.
pub(crate) fn resource(relative: &Path) -> String {
    if relative.as_os_str().is_empty() { ".".into() } else { relative.to_string_lossy().into() }
}

/// The resource for the entry `name` of the directory `parent`.
pub(crate) fn child(parent: &str, name: &OsStr) -> String {
    let name = name.to_string_lossy();
    if parent == "." { name.into() } else { format!("{parent}/{name}") }
}

/// What `spelled` would name if there were no symlinks.
pub(super) fn lexical(root: &Path, spelled: &str) -> String {
    let mut path = PathBuf::new();
    for component in root.join(spelled).components() {
        match component {
            Component::ParentDir => drop(path.pop()),
            other => path.push(other),
        }
    }
    resource(path.strip_prefix(root).unwrap_or(&path))
}
