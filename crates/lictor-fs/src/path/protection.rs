//! The paths that no rule opens.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the file adapter")]

use std::collections::HashSet;
use std::fs;
use std::path::{Path, PathBuf};
use std::sync::OnceLock;

use lictor_core::{Refusal, sabotage};

use super::trace::{Last, folded, trace};
use crate::FileKind;
use crate::disk::{FileId, MOST_ENTRIES, Stat};

/// Whatever may not be read may not be written either.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Access {
    Read,
    Write,
}

/// A path as the host named it, and the least access that it forbids.
#[derive(Clone)]
pub(crate) struct Protected {
    pub(crate) path: PathBuf,
    pub(crate) forbids: Access,
}

/// The protected paths as one call found them. They can appear, and their symlinks can change.
pub(crate) struct Shield(Vec<Ward>);

struct Ward {
    forbids: Access,
    real: PathBuf,
    /// Every directory and symlink on the way to it.
    route: Vec<PathBuf>,
    found: Option<Stat>,
    /// Its files that have other names too, or `None` if there are too many to look through.
    linked: OnceLock<Option<HashSet<FileId>>>,
}

impl Shield {
    pub(crate) fn survey(root: &Path, protected: &[Protected]) -> Self {
        let protected = protected.iter().filter(|_| !sabotage::bypassed("file-protection"));
        Self(protected.map(|protected| Ward::survey(root, protected)).collect())
    }

    /// Whether the real path is a protected one, or lies under one.
    pub(crate) fn covers(&self, real: &Path, access: Access) -> bool {
        self.wards(access).any(|ward| ward.starts(real, &ward.real))
    }

    /// Whether this is a protected file or directory by another name: a hard link or a bind mount.
    pub(crate) fn recognises(&self, stat: &Stat, access: Access) -> bool {
        let has_other_names = stat.kind == FileKind::File && stat.links > 1;
        self.wards(access).any(|ward| {
            ward.found.is_some_and(|found| found.id == stat.id)
                || has_other_names && ward.may_hold(stat.id)
        })
    }

    /// Whether a protected path is reached through the real path, or through something under it.
    pub(crate) fn depends_on(&self, real: &Path) -> bool {
        self.0.iter().any(|ward| ward.route.iter().any(|step| ward.starts(step, real)))
    }

    pub(crate) fn refusal(resource: &str, access: Access) -> Refusal {
        let verb = if access == Access::Read { "read" } else { "changed" };
        Refusal::protected(format!(
            "{resource:?} cannot be {verb}: the host protects it, or something that it leads to. \
             No rule or approval lifts that."
        ))
    }

    fn wards(&self, access: Access) -> impl Iterator<Item = &Ward> {
        self.0.iter().filter(move |ward| access >= ward.forbids)
    }
}

impl Ward {
    fn survey(root: &Path, protected: &Protected) -> Self {
        let mut route = Vec::new();
        let real = trace(root, &protected.path, Last::Follow, |step| route.push(step.path.into()));
        let found = fs::symlink_metadata(&real.real).ok().map(Stat::from);
        Self { forbids: protected.forbids, real: real.real, route, found, linked: OnceLock::new() }
    }

    /// Whether `path` starts with `prefix`. What does not exist yet has no stored spelling, and on
    /// some file systems any case would create it.
    fn starts(&self, path: &Path, prefix: &Path) -> bool {
        let fold = |path: &Path| PathBuf::from(folded(path.as_os_str()));
        path.starts_with(prefix) || self.found.is_none() && fold(path).starts_with(fold(prefix))
    }

    fn may_hold(&self, file: FileId) -> bool {
        let linked = self.linked.get_or_init(|| linked_files(&self.real));
        linked.as_ref().is_none_or(|linked| linked.contains(&file))
    }
}

/// Opens no file: closing one would drop the locks that this process holds on it, as on the store.
fn linked_files(top: &Path) -> Option<HashSet<FileId>> {
    let (mut linked, mut ahead, mut seen) = (HashSet::new(), vec![top.to_owned()], 0);
    while let Some(dir) = ahead.pop() {
        for entry in fs::read_dir(dir).into_iter().flatten().flatten() {
            seen += 1;
            if seen > MOST_ENTRIES {
                return None;
            }
            match entry.metadata().map(Stat::from) {
                Ok(stat) if stat.kind == FileKind::Directory => ahead.push(entry.path()),
                Ok(stat) if stat.links > 1 => drop(linked.insert(stat.id)),
                _ => {}
            }
        }
    }
    Some(linked)
}
