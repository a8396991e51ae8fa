//! Moves an entry, and never onto another.

use std::io::{self, ErrorKind};

use lictor_core::BoxError;

use super::Job;
use crate::FileResponse;
use crate::disk::{Tree, rename_new, sync_change, with_parents};
use crate::failure;
use crate::path::Place;

pub(super) fn rename(job: Job<'_>, tree: &Tree, to: &Place) -> Result<FileResponse, BoxError> {
    let from = &job.plan.place;
    if to.real != from.real && to.real.starts_with(&from.real) {
        let why = "cannot be moved into itself. Choose a destination outside it.";
        return Err(failure::new("into_itself", &from.resource, why).into());
    }
    let _turn = from.root.locks.layout();
    let (source, destination) = (from.pin()?, to.pin()?);
    tree.confirm(from, job.stop)?;
    with_parents(destination, &to.resource, |dir| {
        rename_new(&source.dir, &source.name, dir, &destination.name)
            .map_err(|error| failure::of_io(&error, &blamed(&error, from, to).resource))
    })?;
    sync_change(&source.dir, &from.resource)?;
    Ok(FileResponse::Moved { from: from.resource.clone(), to: to.resource.clone() })
}

fn blamed<'a>(error: &io::Error, from: &'a Place, to: &'a Place) -> &'a Place {
    match error.kind() {
        ErrorKind::AlreadyExists | ErrorKind::CrossesDevices | ErrorKind::StorageFull => to,
        _ => from,
    }
}
