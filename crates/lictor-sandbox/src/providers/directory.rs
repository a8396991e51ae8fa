//! No confinement at all.

use async_trait::async_trait;
use tokio::process::Command;

use super::{Trial, validate};
use crate::wire::{Kind, Walls};
use crate::{Child, Claims, Error, Provider, Spec, Unavailable, launcher, supervised};

/// A scratch directory, limits and cancellation. It confines nothing, and ignores the view.
#[derive(Clone, Copy, Debug, Default)]
pub struct Directory;

#[async_trait]
impl Provider for Directory {
    fn name(&self) -> &str {
        "directory"
    }

    async fn probe(&self) -> Result<Claims, Unavailable> {
        static TRIAL: Trial = Trial::new();
        launcher::program()?;
        TRIAL.run(start).await.map_err(|cause| {
            Unavailable::new(cause, "check that /bin/sh runs and that TMPDIR is writable")
        })?;
        Ok(Claims::default())
    }

    async fn check(&self, spec: &Spec) -> Result<(), Error> {
        self.probe().await?;
        validate(spec)
    }

    async fn spawn(&self, spec: Spec) -> Result<Child, Error> {
        self.check(&spec).await?;
        start(spec).await
    }
}

async fn start(spec: Spec) -> Result<Child, Error> {
    supervised::start(Command::new(launcher::program()?), spec, bare(Kind::Unconfined)).await
}

/// The walls of a provider that mounts nothing.
pub(super) fn bare(kind: Kind) -> Walls {
    let scratch = std::env::temp_dir().into();
    Walls { kind, scratch, entries: Vec::new(), pins: Vec::new(), git_ignore: Vec::new() }
}
