//! What an operator has said about commands.

use std::collections::BTreeMap;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lictor_sandbox::{Choice, Limits};

const USUAL_PATH: &str = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin";

/// Where commands run, what they may see beside the workspace, and what they may use.
/// Every path is absolute.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Settings {
    /// The real path of the workspace's root.
    pub root: PathBuf,
    /// How commands are confined.
    pub provider: Choice,
    /// What every command may read outside the workspace, beyond the system's directories.
    pub read: Vec<PathBuf>,
    /// What every command may read and write outside the workspace.
    pub write: Vec<PathBuf>,
    /// Where programs are looked for. What a command cannot see, or might change, is passed over.
    pub path: Vec<PathBuf>,
    /// Variables for every command.
    pub env: BTreeMap<String, String>,
    /// Whether to refuse to start while a restricted name could still come to exist unmasked.
    pub strict: bool,
    /// What a command may use. The time is the most that it may ask for.
    pub limits: Limits,
    /// The time for a command that asks for none.
    pub timeout: Duration,
    /// The bytes that are kept of each of a command's two streams.
    pub output: usize,
    /// How long a command may go on once the kernel has begun to drain.
    pub wind_down: Duration,
    /// What no command may read or write.
    pub protected: Vec<PathBuf>,
    /// The same, for files that do no harm if a command creates them.
    pub protected_if_present: Vec<PathBuf>,
    /// What no command may write.
    pub protected_from_writes: Vec<PathBuf>,
}

impl Settings {
    /// The defaults, for the workspace whose real path is `root`.
    pub fn new(root: impl Into<PathBuf>) -> Self {
        Self {
            root: root.into(),
            provider: Choice::Auto,
            read: Vec::new(),
            write: Vec::new(),
            path: USUAL_PATH.split(':').map(Into::into).collect(),
            env: BTreeMap::new(),
            strict: false,
            limits: Limits { time: Duration::from_hours(1), ..Limits::default() },
            timeout: Duration::from_mins(10),
            output: 64 << 10,
            wind_down: Duration::from_secs(5),
            protected: Vec::new(),
            protected_if_present: Vec::new(),
            protected_from_writes: Vec::new(),
        }
    }

    /// A real path in the workspace as rules name it.
    pub(crate) fn relative(&self, real: &Path) -> Option<String> {
        let rest = real.strip_prefix(&self.root).ok()?.to_str()?;
        Some(if rest.is_empty() { "." } else { rest }.to_owned())
    }
}
