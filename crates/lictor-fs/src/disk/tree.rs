//! A record of an entry and all under it, which holds no handles.

use std::ffi::{OsStr, OsString};

use cap_std::fs::Dir;
use lictor_core::Failure;

use super::Stat;
use crate::FileKind;
use crate::failure::{self, At};
use crate::path::{MOST_DEPTH, Place, child};
use crate::stop::Stop;

pub(crate) const MOST_ENTRIES: usize = 100_000;
/// Every path becomes a capability or three, so their length is bounded as well as their number.
const MOST_PATH_BYTES: usize = 32 << 20;

#[derive(PartialEq)]
pub(crate) struct Tree {
    pub(crate) name: OsString,
    pub(crate) stat: Stat,
    /// In order of name, so that one tree always gives one digest.
    pub(crate) children: Vec<Tree>,
}

pub(crate) enum TreeError {
    TooLarge,
    Failed(Failure),
}

impl From<Failure> for TreeError {
    fn from(failure: Failure) -> Self {
        Self::Failed(failure)
    }
}

impl Tree {
    /// Records what is at `place` now. `longest` is the longest prefix that its paths will be given.
    pub(crate) fn record(place: &Place, longest: usize, stop: &Stop) -> Result<Self, TreeError> {
        let (pin, _) = place.existing()?;
        let mut walk = Walk { at: &place.resource, stop, entries: 0, path_bytes: 0 };
        let tree = walk.entry(&pin.dir, &pin.name, 0, longest)?;
        Ok(tree.ok_or_else(|| failure::not_found(&place.resource))?)
    }

    /// Fails unless this is still what is at `place`.
    pub(crate) fn confirm(&self, place: &Place, stop: &Stop) -> Result<(), Failure> {
        match Self::record(place, 0, stop) {
            Ok(now) if now == *self => Ok(()),
            Ok(_) | Err(TreeError::TooLarge) => Err(failure::changed(&place.resource)),
            Err(TreeError::Failed(failure)) => Err(failure),
        }
    }

    /// Visits all that is under the top, with the resource that each has if the top is `top`.
    pub(crate) fn for_each_below(&self, top: &str, visit: &mut impl FnMut(&str, &Stat)) {
        for entry in &self.children {
            let resource = child(top, &entry.name);
            visit(&resource, &entry.stat);
            entry.for_each_below(&resource, visit);
        }
    }
}

struct Walk<'a> {
    /// Failures name only the top, since the caller may have no right to the names under it.
    at: &'a str,
    stop: &'a Stop,
    entries: usize,
    path_bytes: usize,
}

impl Walk<'_> {
    fn entry(
        &mut self,
        parent: &Dir,
        name: &OsStr,
        depth: usize,
        path_length: usize,
    ) -> Result<Option<Tree>, TreeError> {
        self.stop.check()?;
        let Some(stat) = Stat::of_entry(parent, name).at(self.at)? else { return Ok(None) };
        let mut children = Vec::new();
        if stat.kind == FileKind::Directory {
            let dir = stat.reopen_dir(parent, name, self.at)?;
            for name in self.names(&dir, depth, path_length)? {
                children.extend(self.entry(
                    &dir,
                    &name,
                    depth + 1,
                    path_length + 1 + name.len(),
                )?);
            }
        }
        Ok(Some(Tree { name: name.into(), stat, children }))
    }

    fn names(
        &mut self,
        dir: &Dir,
        depth: usize,
        path_length: usize,
    ) -> Result<Vec<OsString>, TreeError> {
        let mut names = Vec::new();
        for entry in dir.entries().at(self.at)? {
            let name = entry.at(self.at)?.file_name();
            self.entries += 1;
            self.path_bytes += path_length + 1 + name.len();
            if self.entries > MOST_ENTRIES
                || self.path_bytes > MOST_PATH_BYTES
                || depth >= MOST_DEPTH
            {
                return Err(TreeError::TooLarge);
            }
            names.push(name);
        }
        names.sort_unstable();
        Ok(names)
    }
}
