//! Landlock and seccomp, with no namespace and no other program.

use std::path::Path;

use async_trait::async_trait;
use tokio::process::Command;

use super::directory::bare;
use super::{Trial, require_linux, validate};
use crate::layout::Layout;
use crate::wire::{Kind, Walls};
use crate::{Child, Claims, Error, Provider, Spec, Unavailable, launcher, supervised};

/// The first version that governs truncation, without which any file could be emptied.
const FILES: u32 = 3;
/// The first version that scopes signals.
const SIGNALS: u32 = 6;

/// Confines files and cuts off the network. It cannot hide a path inside a visible tree.
#[derive(Clone, Copy, Debug, Default)]
pub struct Landlock;

#[async_trait]
impl Provider for Landlock {
    fn name(&self) -> &str {
        "landlock"
    }

    async fn probe(&self) -> Result<Claims, Unavailable> {
        static TRIAL: Trial = Trial::new();
        const REMEDY: &str =
            "use Linux 6.2 or later, with seccomp, and `landlock` in its lsm= list";
        require_linux(self.name())?;
        let abi = launcher::landlock_abi();
        if abi < FILES {
            let cause = format!("the kernel does not offer Landlock version {FILES}");
            return Err(Unavailable::new(cause, REMEDY));
        }
        TRIAL.run(start).await.map_err(|cause| Unavailable::new(cause, REMEDY))?;
        Ok(Claims {
            files: true,
            hidden_paths: false,
            network: true,
            other_processes: abi >= SIGNALS,
        })
    }

    async fn check(&self, spec: &Spec) -> Result<(), Error> {
        self.probe().await?;
        walls(spec).map(drop)
    }

    async fn spawn(&self, spec: Spec) -> Result<Child, Error> {
        self.probe().await?;
        start(spec).await
    }
}

async fn start(spec: Spec) -> Result<Child, Error> {
    let walls = walls(&spec)?;
    supervised::start(Command::new(launcher::program()?), spec, walls).await
}

fn walls(spec: &Spec) -> Result<Walls, Error> {
    validate(spec)?;
    let cannot = |what: &str| {
        Err(Unavailable::new(format!("landlock cannot {what}"), "use the provider `bubblewrap`")
            .into())
    };
    let layout = Layout::of(spec)?;
    if let Some((entry, tree)) = layout.narrowings().next() {
        let (path, tree) = (entry.path().display(), tree.path().display());
        return cannot(&format!("protect {path} inside {tree}"));
    }
    if layout.entries.contains_key(Path::new("/")) {
        return cannot("show / without the machine's /proc and /dev");
    }
    if !spec.ports.is_empty() {
        return cannot("give a program any network, even a way to the proxy");
    }
    Ok(Walls { entries: layout.entries.into_values().collect(), ..bare(Kind::Landlock) })
}
