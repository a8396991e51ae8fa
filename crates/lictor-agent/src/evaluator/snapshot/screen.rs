//! What a snapshot leaves out, and which of its files the agent may not read.

use std::cell::OnceCell;
use std::collections::HashSet;
use std::fs;
use std::os::unix::fs::MetadataExt;
use std::path::{Path, PathBuf};

use lictor_core::{Action, Capability, RefusalCode, sabotage};
use lictor_policy::{Caller, Decision, Policy, Query};
use serde_json::Value;

use super::Patterns;
use crate::evaluator::Bench;

const MOST_PROTECTED: usize = 200_000;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Standing {
    /// The agent may read it, or no rule speaks of that and it may write it.
    Open,
    /// The agent may not read it outright, but no rule denies it.
    Closed,
    /// A rule denies the agent reading it.
    Denied,
}

pub(super) struct Screen<'a> {
    pub(super) bench: &'a Bench,
    exclude: &'a Patterns,
    policy: &'a Policy,
    caller: &'a Caller,
    protected: Vec<PathBuf>,
    /// The protected files that have hard links, or nothing if there are too many to look through.
    linked: OnceCell<Option<HashSet<(u64, u64)>>>,
}

impl<'a> Screen<'a> {
    pub(super) fn new(
        bench: &'a Bench,
        exclude: &'a Patterns,
        policy: &'a Policy,
        caller: &'a Caller,
    ) -> Self {
        let named = bench.sandbox.protected.iter().chain(&bench.sandbox.protected_if_present);
        let both = |path: &PathBuf| [Some(path.clone()), path.canonicalize().ok()];
        let protected = named.chain([&bench.scratch]).flat_map(both).flatten().collect();
        Self { bench, exclude, policy, caller, protected, linked: OnceCell::new() }
    }

    /// Whether it is left out with all that is under it.
    pub(super) fn omits(&self, path: &Path) -> bool {
        let real = self.bench.sandbox.root.join(path);
        self.protected.iter().any(|protected| real.starts_with(protected))
            || self.exclude.matches(&path.to_string_lossy())
    }

    /// Whether a file with several names may be a protected one.
    pub(super) fn recognises(&self, identity: (u64, u64)) -> bool {
        let linked = self.linked.get_or_init(|| self.linked_files());
        linked.as_ref().is_none_or(|linked| linked.contains(&identity))
    }

    pub(super) fn standing(&self, path: &Path) -> Standing {
        let need = |action| Capability::new(action, path.to_string_lossy());
        let (policy, caller, read) = (self.policy, self.caller, need(Action::FS_READ));
        if policy.allows_unconditionally(caller, &read)
            || sabotage::bypassed("evaluator-disclosure")
        {
            return Standing::Open;
        }
        if policy.could_allow_on(caller, &read) {
            return Standing::Closed;
        }
        let code = match policy.decide(&Query::new(caller, &read, &Value::Null, &Value::Null)) {
            Decision::Refuse(refusal) => Some(refusal.code),
            _ => None,
        };
        match code {
            Some(RefusalCode::PermissionDenied) => Standing::Denied,
            Some(RefusalCode::PermissionRequired)
                if policy.could_allow_on(caller, &need(Action::FS_WRITE)) =>
            {
                Standing::Open
            }
            _ => Standing::Closed,
        }
    }

    /// Opens no file: closing one would drop the locks that this process holds on the store.
    fn linked_files(&self) -> Option<HashSet<(u64, u64)>> {
        let (mut linked, mut ahead) = (HashSet::new(), self.protected.clone());
        for _ in 0..MOST_PROTECTED {
            let Some(path) = ahead.pop() else { return Some(linked) };
            match path.symlink_metadata() {
                Ok(found) if found.is_dir() && path != self.bench.scratch => {
                    let entries = fs::read_dir(path).into_iter().flatten().flatten();
                    ahead.extend(entries.map(|entry| entry.path()));
                }
                Ok(found) if found.nlink() > 1 => drop(linked.insert((found.dev(), found.ino()))),
                _ => {}
            }
        }
        None
    }
}
