//! The `.gitignore` files that bear on where a search is.

use std::ffi::OsStr;
use std::path::Path;

use cap_fs_ext::DirExt;
use cap_std::fs::Dir;
use ignore::gitignore::{Gitignore, GitignoreBuilder};

use crate::disk::{OpenFile, Stat};
use crate::ops::Job;
use crate::ops::redact::{LineEnds, Window};
use crate::path::{Access, child};

const LARGEST_FILE: u64 = 256 << 10;

/// One for each directory from the root down.
pub(super) struct Ignores(Vec<Option<Gitignore>>);

impl Ignores {
    /// Those of the directories above the one that is searched.
    pub(super) fn above(job: Job<'_>) -> Self {
        let (place, mut ignores) = (&job.plan.place, Self(Vec::new()));
        let (mut real, mut at) = (place.root.path.clone(), ".".to_owned());
        let mut next = place.root.dir.try_clone();
        for name in place.real.strip_prefix(&place.root.path).into_iter().flatten() {
            let Ok(dir) = next else { break };
            ignores.enter(job, &dir, &real, &at);
            (next, real, at) = (dir.open_dir_nofollow(name), real.join(name), child(&at, name));
        }
        ignores
    }

    pub(super) fn enter(&mut self, job: Job<'_>, dir: &Dir, real: &Path, at: &str) {
        self.0.push(load(job, dir, real, at));
    }

    pub(super) fn leave(&mut self) {
        self.0.pop();
    }

    /// The nearest file that speaks of the path decides.
    pub(super) fn matches(&self, real: &Path, is_dir: bool) -> bool {
        let mut verdicts = self.0.iter().rev().flatten().map(|file| file.matched(real, is_dir));
        verdicts.find(|verdict| !verdict.is_none()).is_some_and(|verdict| verdict.is_ignore())
    }
}

/// Only a file that the caller may read counts, since its effects would give its lines away.
fn load(job: Job<'_>, dir: &Dir, real: &Path, at: &str) -> Option<Gitignore> {
    let name = OsStr::new(".gitignore");
    let (stat, at) = (Stat::of_entry(dir, name).ok()??, child(at, name));
    if stat.size > LARGEST_FILE || job.hides(&real.join(name), &stat) || !job.may_read(&at, &stat) {
        return None;
    }
    let open = OpenFile::open(dir, name, &at, &job.plan.shield, Access::Read).ok()??;
    let window = Window::read(&open.file, 0..stat.size, job.scrubber).ok()?;
    let (bytes, _) = window.redact(job.scrubber, LineEnds::Kept);
    let mut builder = GitignoreBuilder::new(real);
    for line in String::from_utf8_lossy(&bytes).trim_start_matches('\u{feff}').lines() {
        // As in git, a malformed line matches nothing.
        let _ = builder.add_line(None, line);
    }
    builder.build().ok()
}
