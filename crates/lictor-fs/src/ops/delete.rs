//! Deletes what was judged, and nothing that has arrived since.

use cap_std::fs::Dir;
use lictor_core::{BoxError, Failure};

use super::Job;
use crate::disk::{Stat, Tree, sync_change};
use crate::failure::{self, At};
use crate::{FileKind, FileResponse};

pub(super) fn delete(job: Job<'_>, tree: &Tree) -> Result<FileResponse, BoxError> {
    let place = &job.plan.place;
    let _turn = place.root.locks.layout();
    let pin = place.pin()?;
    tree.confirm(place, job.stop)?;
    let mut deleted = 0;
    match remove(job, &pin.dir, tree, &mut deleted) {
        Ok(()) => sync_change(&pin.dir, job.at())?,
        Err(failure) if deleted == 0 => return Err(failure.into()),
        Err(Failure { message, .. }) => {
            let what = format!(
                "was partly deleted: {deleted} of its entries are gone for good, and the rest \
                 remain. {message}"
            );
            return Err(failure::new("partly_deleted", job.at(), &what).into());
        }
    }
    Ok(FileResponse::Deleted { path: job.at().into(), deleted })
}

fn remove(job: Job<'_>, parent: &Dir, tree: &Tree, deleted: &mut u64) -> Result<(), Failure> {
    let (at, Tree { name, stat, children }) = (job.at(), tree);
    job.stop.check()?;
    if stat.kind == FileKind::Directory {
        let dir = stat.reopen_dir(parent, name, at)?;
        children.iter().try_for_each(|child| remove(job, &dir, child, deleted))?;
        // If another process has put something in it, this fails, and that stays.
        parent.remove_dir(name).at(at)?;
    } else {
        match Stat::of_entry(parent, name).at(at)? {
            Some(now) if now.id == stat.id => parent.remove_file(name).at(at)?,
            _ => return Err(failure::changed(at)),
        }
    }
    *deleted += 1;
    Ok(())
}
