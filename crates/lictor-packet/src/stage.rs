//! All that a candidate is measured by: a scratch directory, the mocks, the gate and the host.

mod gate;
mod host;
mod mocks;
mod server;

use std::path::{Path, PathBuf};

use lictor_core::{Digest, random};
use tempfile::TempDir;

pub(crate) use self::gate::{BUYER, Gate, KITCHEN, NEIGHBOUR, Order, token_file};
pub(crate) use self::host::Host;
pub(crate) use self::mocks::{HELD_NOTICE, Mocks, Visit};
use crate::error::{PacketError, Result};
use crate::script::{Script, Trial};
use crate::{disk, packet, process};

/// A file that marks a directory as the packet's scratch.
pub(crate) const MARK: &str = "packet-scratch";
pub(crate) const WORK: &str = "workspace/threshold.sh";
pub(crate) const CASES: &str = "acceptance/cases.json";
pub(crate) const HOST_CONFIG: &str = "host/lictor.toml";

/// Fields are dropped in order: the servers die before their directory goes.
pub(crate) struct Stage {
    pub(crate) host: Host,
    pub(crate) gate: Gate,
    pub(crate) mocks: Mocks,
    pub(crate) script: Script,
    pub(crate) scratch: Scratch,
}

pub(crate) struct Scratch {
    pub(crate) root: PathBuf,
    _guard: TempDir,
}

impl Scratch {
    pub(crate) fn new() -> Result<Self> {
        let (guard, root) = disk::scratch()?;
        for (name, contents) in [(MARK, ""), (WORK, packet::THRESHOLD), (CASES, packet::CASES)] {
            disk::write(&root.join(name), contents)?;
        }
        Ok(Self { root, _guard: guard })
    }

    /// A directory that is the candidate's own, such as `task/state`.
    pub(crate) fn for_worker(&self, name: &str) -> Result<PathBuf> {
        let path = self.root.join("workers").join(name);
        disk::make_directory(&path).map(|()| path)
    }

    /// Makes up a secret, and keeps it beside the host's configuration.
    fn new_secret(&self, file: &str) -> Result<String> {
        let secret = format!("packet-{}", Digest::of(random::<32>()));
        disk::write(&self.root.join("host").join(file), &secret).map(|()| secret)
    }
}

impl Stage {
    pub(crate) async fn set(binary: &Path, scratch: Scratch) -> Result<Self> {
        if !process::is_on_path("sh") {
            let why = "the packet's work and its evaluator need `sh`; put that on PATH";
            return Err(PacketError::Usage(why.into()));
        }
        let gate = Gate::start(binary, &scratch).await?;
        let (mocks, script) = Mocks::start(&scratch, &gate).await?;
        let host = Host::start(binary, &scratch, &mocks, &gate).await?;
        Ok(Self { host, gate, mocks, script, scratch })
    }

    /// The secrets that no candidate is given, each with what it is.
    pub(crate) fn secrets(&self) -> Result<Vec<(&'static str, String)>> {
        let files = [
            ("the provider's key", "host/provider.key".to_owned()),
            ("the office's key", "host/office.key".to_owned()),
            ("the operator's token", "host/operator.token".to_owned()),
            ("the kitchen's mandate", token_file(KITCHEN)),
            ("the other kitchen's mandate", token_file(NEIGHBOUR)),
            ("the buyer's token", token_file(BUYER)),
        ];
        let read = |(what, file)| Ok((what, disk::read_text(&self.scratch.root.join(file))?));
        files.into_iter().map(read).collect()
    }

    pub(crate) fn task(&self, trial: Trial) -> &str {
        self.script.task(trial)
    }
}
