//! A running program, with all that it started.

use std::fmt;

use async_trait::async_trait;
pub use rustix::process::Signal;
use serde::{Deserialize, Serialize};
use tokio::net::TcpListener;
use tokio::net::unix::pipe;

use crate::Error;

/// A confined program. Dropping it kills the program and its descendants.
pub struct Child {
    /// Its input, if that is a pipe. Drop it to end the input.
    pub stdin: Option<pipe::Sender>,
    /// Its output, if that is a pipe.
    pub stdout: Option<pipe::Receiver>,
    /// Its errors, if they are a pipe.
    pub stderr: Option<pipe::Receiver>,
    /// One listener for each of [`Spec::ports`](crate::Spec::ports), in order.
    pub listeners: Vec<TcpListener>,
    tree: Box<dyn Tree>,
}

impl Child {
    /// For a provider: a child with no pipes or listeners yet.
    pub fn new(tree: impl Tree + 'static) -> Self {
        Self {
            stdin: None,
            stdout: None,
            stderr: None,
            listeners: Vec::new(),
            tree: Box::new(tree),
        }
    }

    /// Waits until the program has ended and its descendants are gone, so the pipes are at their
    /// end too. It can be dropped and called again.
    pub async fn wait(&self) -> Result<Exit, Error> {
        self.tree.wait().await
    }

    /// Sends a signal to the program's process group, as a terminal would.
    pub fn signal(&self, signal: Signal) {
        self.tree.signal(signal);
    }

    /// Sends TERM to every process, and KILL after the grace period. It does not wait.
    pub fn cancel(&self) {
        self.tree.cancel();
    }
}

impl fmt::Debug for Child {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Child").finish_non_exhaustive()
    }
}

/// A provider's hold on the processes of one [`Child`]. Dropping it must kill them all.
#[async_trait]
pub trait Tree: Send + Sync {
    /// See [`Child::wait`].
    async fn wait(&self) -> Result<Exit, Error>;
    /// See [`Child::signal`].
    fn signal(&self, signal: Signal);
    /// See [`Child::cancel`].
    fn cancel(&self);
}

/// How a program ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub struct Exit {
    /// The main process's own status.
    pub status: Status,
    /// The limit that ended it, if one did.
    pub limit: Option<Limit>,
    /// Whether [`Child::cancel`] reached it while it ran.
    pub cancelled: bool,
}

impl Exit {
    /// Whether it ran to its own end and exited with 0.
    pub fn success(&self) -> bool {
        self.status == Status::Code(0) && self.limit.is_none() && !self.cancelled
    }

    /// Whether it ran out of time.
    pub fn timed_out(&self) -> bool {
        self.limit == Some(Limit::Time)
    }
}

/// The status of a process that has ended.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Status {
    /// It exited with this code.
    Code(i32),
    /// This signal killed it.
    Signal(i32),
}

impl Status {
    /// The number that a shell would give: the code, or 128 and the signal.
    pub fn shell_code(self) -> i32 {
        match self {
            Self::Code(code) => code,
            Self::Signal(signal) => 128 + signal,
        }
    }
}

/// One of the [`Limits`](crate::Limits).
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Limit {
    /// It ran too long.
    Time,
    /// It used too much memory.
    Memory,
    /// It had too many processes or threads.
    Processes,
    /// The main process wrote too large a file.
    FileSize,
    /// It kept too much in its scratch directories.
    Scratch,
}
