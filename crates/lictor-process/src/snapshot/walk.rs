//! Walks a tree beside the rules, and notes each place where access changes.

use std::collections::BTreeSet;
use std::ffi::OsString;
use std::fs::FileType;
use std::io;
use std::path::Path;

use lictor_core::{Action, Refusal, RefusalCode};
use lictor_policy::{Caller, Outline, Policy};
use lictor_sandbox::Access;

use super::Snapshot;
use crate::disk;

const MOST_ENTRIES: usize = 2_000_000;
/// What lies deeper than this, and would have to be looked at, is hidden.
const DEEPEST: usize = 128;

/// What the rules say of reading and of writing, at one path.
pub(super) struct Standing<'p> {
    read: Outline<'p>,
    write: Outline<'p>,
}

impl<'p> Standing<'p> {
    pub(super) fn at_root(policy: &'p Policy, caller: &'p Caller) -> Self {
        let [read, write] = [Action::FS_READ, Action::FS_WRITE];
        Self { read: policy.outline(caller, &read), write: policy.outline(caller, &write) }
    }

    pub(super) fn at(&self, name: &str) -> Self {
        Self { read: self.read.at(name), write: self.write.at(name) }
    }

    fn of_file(&self) -> Access {
        access(self.read.allows(), self.write.allows())
    }

    fn of_tree(&self) -> Access {
        access(self.read.allows_tree(), self.write.allows_tree())
    }

    /// The access to everything below, if names make no difference.
    fn below(&self) -> Option<Access> {
        let reads = self.read.allows_below()?;
        Some(access(reads, reads && self.write.allows_below()?))
    }
}

/// What can be written can be read, so writing alone opens nothing.
fn access(reads: bool, writes: bool) -> Access {
    match (reads, writes) {
        (false, _) => Access::Hidden,
        (true, false) => Access::Read,
        (true, true) => Access::Write,
    }
}

pub(super) struct Walk<'s> {
    pub(super) snapshot: &'s mut Snapshot,
    /// The most that the tree in hand may be given.
    most: Access,
    seen: usize,
    depth: usize,
}

impl<'s> Walk<'s> {
    pub(super) fn new(snapshot: &'s mut Snapshot) -> Self {
        Self { snapshot, most: Access::Hidden, seen: 0, depth: 0 }
    }

    /// Gives a real directory what the rules do, up to `most`, whatever lies around it.
    pub(super) fn tree(&mut self, top: &Path, at: &Standing, most: Access) -> Result<(), Refusal> {
        self.most = most;
        self.snapshot.entries.retain(|path, _| !path.starts_with(top));
        self.directory(top, at, None)
    }

    fn directory(
        &mut self,
        path: &Path,
        at: &Standing,
        around: Option<Access>,
    ) -> Result<(), Refusal> {
        let mut own = at.of_tree().min(self.most);
        if own == Access::Hidden && self.snapshot.write_only.is_none() && at.write.allows_tree() {
            self.snapshot.write_only =
                around.is_none_or(|around| around == own).then(|| path.into());
        }
        if own == Access::Read && around == Some(Access::Write) && self.opens_pinned(path, at)? {
            return Ok(());
        }
        if at.below().is_none_or(|below| below.min(self.most) != own) {
            match self.list(path)? {
                Some(entries) => self.children(path, at, own, &entries)?,
                // Its owner could make it readable again from inside.
                None => own = Access::Hidden,
            }
        }
        if Some(own) != around {
            self.snapshot.entries.insert(path.into(), own);
            let is_empty = || disk::entries(path).is_ok_and(|mut all| all.next().is_none());
            if own == Access::Write && around.is_some() && is_empty() {
                self.snapshot.scaffolds.insert(path.into());
            }
        }
        Ok(())
    }

    /// Opens a directory whose contents may be written though its own name may not, as `.git` often
    /// is. That takes a protected path inside, which keeps it from being moved or removed.
    fn opens_pinned(&mut self, path: &Path, at: &Standing) -> Result<bool, Refusal> {
        if !at.write.at_any_other().allows_tree() {
            return Ok(false);
        }
        let Some(entries) = self.list(path)? else { return Ok(false) };
        self.children(path, at, Access::Write, &entries)?;
        let inside = self.snapshot.entries.range(path.to_path_buf()..).next();
        Ok(inside.is_some_and(|(first, _)| first.starts_with(path)))
    }

    fn list(&mut self, path: &Path) -> Result<Option<Vec<(OsString, FileType)>>, Refusal> {
        let left = MOST_ENTRIES - self.seen;
        let all = disk::entries(path).and_then(|all| all.take(left + 1).collect());
        let all: Vec<_> = match all {
            Err(error) if error.kind() == io::ErrorKind::NotFound => Vec::new(),
            Ok(all) if self.depth < DEEPEST => all,
            _ => return Ok(None),
        };
        if all.len() > left {
            let message = format!(
                "The file rules could match any of over {MOST_ENTRIES} files, which is too many \
                 to look through. Start their patterns with a directory, and not with **."
            );
            return Err(Refusal::new(RefusalCode::ConfinementUnavailable, message));
        }
        self.seen += all.len();
        Ok(Some(all))
    }

    fn children(
        &mut self,
        directory: &Path,
        at: &Standing,
        own: Access,
        entries: &[(OsString, FileType)],
    ) -> Result<(), Refusal> {
        // Most names are alike to the rules, so they share one answer.
        let other = Standing { read: at.read.at_any_other(), write: at.write.at_any_other() };
        let of_other_files = other.of_file();
        self.depth += 1;
        // A link is left as it is: inside, it leads only to what is open under its own name.
        for (name, kind) in entries.iter().filter(|(_, kind)| !kind.is_symlink()) {
            let text = name.to_string_lossy();
            let is_named = at.read.singles_out(&text) || at.write.singles_out(&text);
            let named = is_named.then(|| at.at(&text));
            if kind.is_dir() {
                self.directory(&directory.join(name), named.as_ref().unwrap_or(&other), Some(own))?;
                continue;
            }
            let access = named.map_or(of_other_files, |named| named.of_file()).min(self.most);
            if access < own || access > own && kind.is_file() {
                self.snapshot.entries.insert(directory.join(name), access);
            }
        }
        self.depth -= 1;
        self.note_gaps(directory, at, own);
        if own < Access::Write && self.most == Access::Write {
            self.plan_missing(directory, at);
        }
        Ok(())
    }

    fn note_gaps(&mut self, directory: &Path, at: &Standing, own: Access) {
        let open = [(Access::Read, &at.read), (Access::Write, &at.write)];
        let open = open.into_iter().filter(|(needed, _)| own >= *needed);
        for restriction in open.flat_map(|(_, outline)| outline.restrictions()) {
            let owner = format!("rule \"{}\"", restriction.rule);
            let known = self.snapshot.gaps.get(&owner);
            let is_there =
                |name| disk::kind(&directory.join(name)).is_some_and(|kind| !kind.is_symlink());
            if !known.is_some_and(|known| known.contains(restriction.pattern))
                && !restriction.next.is_some_and(is_there)
            {
                self.snapshot.note_gap(owner, restriction.pattern);
            }
        }
    }

    /// Finds the writable trees that do not exist, and that could not be made from inside.
    fn plan_missing(&mut self, directory: &Path, at: &Standing) {
        for name in BTreeSet::from_iter(at.write.allowed_names()) {
            let (path, there) = (directory.join(name), at.at(name));
            if disk::kind(&path).is_some() || self.depth >= DEEPEST {
                continue;
            }
            if there.of_tree() == Access::Write {
                self.note_gaps(&path, &there, Access::Write);
                self.snapshot.entries.insert(path.clone(), Access::Write);
                self.snapshot.scaffolds.insert(path);
            } else {
                self.depth += 1;
                self.plan_missing(&path, &there);
                self.depth -= 1;
            }
        }
    }
}
