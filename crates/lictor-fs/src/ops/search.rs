//! Finds matching lines in a file, or in the files under a directory.

mod ignores;
mod lines;
mod progress;

use std::ffi::OsStr;
use std::path::Path;

use cap_std::fs::Dir;
use lictor_core::{Failure, Refusal};
use regex::bytes::{Regex, RegexBuilder};

use self::ignores::Ignores;
use self::progress::Progress;
use super::Job;
use crate::disk::{MOST_ENTRIES, OpenFile, Stat, is_temporary};
use crate::failure::At;
use crate::path::{Access, MOST_DEPTH, child};
use crate::{FileKind, SearchResults, plan};

const LONGEST_PATTERN: usize = 4096;
/// Matching takes time in proportion to this, and cannot be stopped within a line.
const LARGEST_AUTOMATON: usize = 2 << 20;

pub(crate) fn compile_pattern(pattern: &str) -> Result<Regex, Refusal> {
    if pattern.len() > LONGEST_PATTERN {
        return Err(Refusal::invalid("The pattern is longer than 4,096 bytes. Shorten it."));
    }
    RegexBuilder::new(pattern).size_limit(LARGEST_AUTOMATON).build().map_err(|error| {
        Refusal::invalid(format!(
            "The pattern is not a usable regular expression: {error}\nTo find punctuation as it \
             stands, put a backslash before it."
        ))
    })
}

pub(super) fn search(job: Job<'_>, pattern: &Regex) -> Result<SearchResults, Failure> {
    let (place, mut progress) = (&job.plan.place, Progress::new(job.stop));
    if place.is_dir() {
        let mut walk = Walk { job, pattern, progress: &mut progress, ignores: Ignores::above(job) };
        walk.directory(&place.open_dir()?, &place.real, job.at(), 0).at(job.at())?;
    } else {
        let open = plan::open_file(place, &job.plan.shield)?;
        lines::scan(&open, job.at(), pattern, job.scrubber, &mut progress).at(job.at())?;
    }
    job.stop.check()?;
    Ok(progress.results)
}

struct Walk<'a, 'p> {
    job: Job<'a>,
    pattern: &'a Regex,
    progress: &'p mut Progress<'a>,
    ignores: Ignores,
}

impl Walk<'_, '_> {
    fn directory(&mut self, dir: &Dir, real: &Path, at: &str, depth: usize) -> std::io::Result<()> {
        let names = dir.entries()?.take(MOST_ENTRIES + 1).map(|entry| Ok(entry?.file_name()));
        let mut names = names.collect::<std::io::Result<Vec<_>>>()?;
        if names.len() > MOST_ENTRIES {
            self.progress.skip("A directory has over 100,000 entries; only some were searched.");
        }
        names.sort_unstable();
        self.ignores.enter(self.job, dir, real, at);
        for name in names.iter().filter(|name| *name != ".git" && !is_temporary(name)) {
            if self.progress.is_over() {
                break;
            }
            let at = child(at, name);
            // One entry that has gone, or that the system keeps closed, does not spoil the rest.
            let _ = self.entry(dir, name, &real.join(name), &at, depth);
        }
        self.ignores.leave();
        Ok(())
    }

    fn entry(
        &mut self,
        dir: &Dir,
        name: &OsStr,
        real: &Path,
        at: &str,
        depth: usize,
    ) -> Result<(), Failure> {
        let job = self.job;
        let Some(stat) = Stat::of_entry(dir, name).at(at)? else { return Ok(()) };
        if job.hides(real, &stat) || self.ignores.matches(real, stat.kind == FileKind::Directory) {
            return Ok(());
        }
        match stat.kind {
            FileKind::Directory if depth >= MOST_DEPTH => {
                self.progress.skip("Directories over 128 levels down were not searched.");
            }
            // The rules are not asked: a directory that may not be read can hold files that may.
            FileKind::Directory => {
                self.directory(&stat.reopen_dir(dir, name, at)?, real, at, depth + 1).at(at)?;
            }
            FileKind::File if job.may_read(at, &stat) => {
                if let Some(open) = OpenFile::open(dir, name, at, &job.plan.shield, Access::Read)? {
                    lines::scan(&open, at, self.pattern, job.scrubber, self.progress).at(at)?;
                }
            }
            _ => {}
        }
        Ok(())
    }
}
