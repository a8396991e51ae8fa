//! Lists one page of a directory.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the file adapter")]

use std::collections::BTreeMap;
use std::ffi::OsStr;
use std::path::Path;

use cap_std::fs::Dir;
use lictor_core::Failure;

use super::Job;
use crate::disk::{Stat, is_temporary};
use crate::failure::At;
use crate::path::{Access, Last, child, resource, trace};
use crate::{DirEntry, FileKind, Listing};

const PAGE: usize = 1000;

pub(super) fn list(job: Job<'_>, after: Option<&str>) -> Result<Listing, Failure> {
    let dir = job.plan.place.open_dir()?;
    // Only the least names are kept, and one more to show that there are more.
    let mut least = BTreeMap::new();
    for entry in dir.entries().at(job.at())? {
        job.stop.check()?;
        let name = entry.at(job.at())?.file_name();
        // Scrubbed before it is compared, or cursors could spell out a secret in a name.
        let key = (job.scrubber.text(&name.to_string_lossy()).into_owned(), name);
        let is_before = after.is_some_and(|after| key.0.as_str() <= after);
        let is_beyond = least.len() > PAGE && least.keys().next_back() < Some(&key);
        if !is_before
            && !is_beyond
            && let Some(stat) = visible(job, &dir, &key.1)?
        {
            least.insert(key, stat);
            if least.len() > PAGE + 1 {
                least.pop_last();
            }
        }
    }
    let truncated = least.len() > PAGE;
    let entries = least.into_iter().take(PAGE).map(|((name, _), Stat { kind, size, .. })| {
        DirEntry { name, kind, size: (kind == FileKind::File).then_some(size) }
    });
    let entries = Vec::from_iter(entries);
    let next = entries.last().filter(|_| truncated).map(|last| last.name.clone());
    Ok(Listing { entries, truncated, next })
}

fn visible(job: Job<'_>, dir: &Dir, name: &OsStr) -> Result<Option<Stat>, Failure> {
    let real = job.plan.place.real.join(name);
    Ok(Stat::of_entry(dir, name).at(job.at())?.filter(|stat| {
        !is_temporary(name)
            && !job.hides(&real, stat)
            && job.may_read(&child(job.at(), name), stat)
            && (stat.kind != FileKind::Symlink || leads_to_readable_or_nothing(job, &real))
    }))
}

fn leads_to_readable_or_nothing(job: Job<'_>, link: &Path) -> bool {
    let root = &job.plan.place.root.path;
    let target = trace(root, link, Last::Follow, |_| ());
    match std::fs::symlink_metadata(&target.real).map(Stat::from) {
        Ok(stat) if !target.looped => target.real.strip_prefix(root).is_ok_and(|relative| {
            !job.hides(&target.real, &stat) && job.may_read(&resource(relative), &stat)
        }),
        _ => !job.plan.shield.covers(&target.real, Access::Read),
    }
}
