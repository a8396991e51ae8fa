//! Replaces a file in one step.

use std::ffi::OsStr;
use std::fs::TryLockError;
use std::io::ErrorKind;
use std::time::{Duration, Instant};

use cap_std::fs::{Dir, PermissionsExt};
use lictor_core::{BoxError, Failure};
use rustix::fs::{AtFlags, accessat};
use rustix::io::Errno;

use super::Job;
use crate::FileResponse;
use crate::disk::{OpenFile, Staged, Stat, with_parents};
use crate::failure::{self, At};
use crate::path::Access;

/// How long another process may keep a file locked, or keep changing it.
const PATIENCE: Duration = Duration::from_secs(5);
const PAUSE: Duration = Duration::from_millis(2);

pub(super) fn write(job: Job<'_>, content: &[u8]) -> Result<FileResponse, BoxError> {
    let place = &job.plan.place;
    let _turn = place.root.locks.file(&place.real);
    let pin = place.pin()?;
    let created = with_parents(pin, job.at(), |dir| {
        Target { job, dir, name: &pin.name }.persist(|target, current| {
            if current.is_some() && job.plan.must_create {
                return Err(failure::changed(job.at()));
            }
            // The old contents do not matter here, so a log that grows meanwhile is no obstacle.
            let is_in = target.put(content, current, |then, now| then.id == now.id)?;
            Ok(is_in.then_some(current.is_none()))
        })
    })?;
    Ok(FileResponse::Written { path: job.at().into(), size: content.len() as u64, created })
}

/// The name whose file is replaced.
pub(super) struct Target<'a> {
    pub(super) job: Job<'a>,
    pub(super) dir: &'a Dir,
    pub(super) name: &'a OsStr,
}

impl Target<'_> {
    /// Gives `attempt` the file as it stands, locked against other hosts, until it has an outcome.
    pub(super) fn persist<T>(
        &self,
        attempt: impl Fn(&Self, Option<&OpenFile>) -> Result<Option<T>, Failure>,
    ) -> Result<T, Failure> {
        let (job, began) = (self.job, Instant::now());
        loop {
            job.stop.check()?;
            let current =
                OpenFile::open(self.dir, self.name, job.at(), &job.plan.shield, Access::Write)?;
            if current.as_ref().map_or(Ok(true), |current| self.claim(current))?
                && let Some(outcome) = attempt(self, current.as_ref())?
            {
                return Ok(outcome);
            }
            drop(current);
            if began.elapsed() > PATIENCE {
                let why = "is locked by another program, or keeps changing. Try again later.";
                return Err(failure::new("busy", job.at(), why));
            }
            std::thread::sleep(PAUSE);
        }
    }

    /// Puts `content` in the place of `current`. False if another process got in between.
    pub(super) fn put(
        &self,
        content: &[u8],
        current: Option<&OpenFile>,
        is_same: fn(&Stat, &Stat) -> bool,
    ) -> Result<bool, Failure> {
        let at = self.job.at();
        let staged = Staged::write(self.dir, content, current.map(|open| &open.file), at)?;
        self.job.stop.check()?;
        let put = match current {
            Some(open) if !self.now()?.is_some_and(|now| is_same(&open.stat, &now)) => {
                return Ok(false);
            }
            Some(_) => staged.replace(self.name),
            None => staged.create(self.name),
        };
        match put {
            Err(error) if error.kind() == ErrorKind::AlreadyExists => Ok(false),
            put => put.at(at).map(|()| true),
        }
    }

    /// Whether the file is now locked, and still has the name. Closing it unlocks it.
    fn claim(&self, current: &OpenFile) -> Result<bool, Failure> {
        // A rename asks only the directory, so the file's own say has to be looked up.
        let at = self.job.at();
        let mode = cap_std::fs::Metadata::from_file(&current.file).at(at)?.permissions().mode();
        if mode & 0o222 == 0 {
            let why = "is marked read-only. Have someone make it writable, or write another file.";
            return Err(failure::new("read_only", at, why));
        }
        let access = accessat(self.dir, self.name, rustix::fs::Access::WRITE_OK, AtFlags::EACCESS);
        if matches!(access, Err(Errno::ACCESS | Errno::ROFS)) {
            access.at(at)?;
        }
        // A file system without locks leaves only the check just before the rename.
        let is_taken = matches!(current.file.try_lock(), Err(TryLockError::WouldBlock));
        Ok(!is_taken && self.now()?.is_some_and(|now| now.id == current.stat.id))
    }

    fn now(&self) -> Result<Option<Stat>, Failure> {
        Stat::of_entry(self.dir, self.name).at(self.job.at())
    }
}
