//! Ways to confine a program, and the choice among them.

use std::sync::Arc;

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Bubblewrap, Child, Directory, Error, Landlock, Spec, Unavailable};

/// A way to confine a program. [`conformance`](crate::conformance) checks one against its claims.
#[async_trait]
pub trait Provider: Send + Sync {
    /// Its name in the configuration and the journal.
    fn name(&self) -> &str;

    /// What it enforces on this machine, found by starting a program. The answer is kept.
    async fn probe(&self) -> Result<Claims, Unavailable>;

    /// Whether it would take this spec. Nothing of the spec is started.
    async fn check(&self, spec: &Spec) -> Result<(), Error>;

    /// Starts the program, or refuses as [`check`](Self::check) would. It returns once the
    /// program is executing. Dropping the future kills whatever it started.
    async fn spawn(&self, spec: Spec) -> Result<Child, Error>;
}

/// What a provider enforces. Limits and cancellation are owed by every provider.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize)]
pub struct Claims {
    /// Nothing outside the view can be read or changed.
    pub files: bool,
    /// A path inside a visible tree can be hidden, or kept read-only inside a writable one.
    pub hidden_paths: bool,
    /// No socket outside can be reached, but for the spec's ports.
    pub network: bool,
    /// No process outside can be signalled or inspected.
    pub other_processes: bool,
}

/// The value of `sandbox.provider`.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Choice {
    /// `bubblewrap`, or else `landlock` where that enforces all of the spec. Never `directory`.
    #[default]
    Auto,
    /// [`Bubblewrap`].
    Bubblewrap,
    /// [`Landlock`].
    Landlock,
    /// [`Directory`], which confines nothing.
    Directory,
}

/// The provider that `choice` means for `spec` on this machine.
pub async fn select(choice: Choice, spec: &Spec) -> Result<Arc<dyn Provider>, Error> {
    let provider: Arc<dyn Provider> = match choice {
        Choice::Auto => match Bubblewrap.probe().await {
            Ok(_) => Arc::new(Bubblewrap),
            Err(missing) => return fall_back(missing, spec).await,
        },
        Choice::Bubblewrap => Arc::new(Bubblewrap),
        Choice::Landlock => Arc::new(Landlock),
        Choice::Directory => Arc::new(Directory),
    };
    provider.check(spec).await?;
    Ok(provider)
}

async fn fall_back(missing: Unavailable, spec: &Spec) -> Result<Arc<dyn Provider>, Error> {
    let shortfall = match Landlock.check(spec).await {
        Ok(()) if Landlock.probe().await?.other_processes => return Ok(Arc::new(Landlock)),
        Ok(()) => "before Linux 6.12, landlock cannot keep a program from signalling others".into(),
        Err(Error::Unavailable(unavailable)) => unavailable.cause,
        Err(other) => return Err(other),
    };
    Err(Unavailable::new(format!("{}, and {shortfall}", missing.cause), missing.remedy).into())
}
