//! An operator's own program, confined as an agent's commands are.
//!
//! It is a call like any other, in the journal and under budgets, except that it needs no
//! `proc:spawn` rule. Never let an agent reach this.

use std::future::{pending, ready};
use std::path::PathBuf;
use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use lictor_core::{CallId, Error, ErrorKind, Refusal, RefusalCode};
use lictor_layers::{Answer, Handle, Options, Parent};
use lictor_sandbox::{Child, Signal, Stdio};
use tokio::net::unix::pipe;
use tokio::sync::oneshot;
use tokio_util::sync::DropGuard;

use crate::guard::Ready;
use crate::sandbox::Listeners;
use crate::{Command, Commands, Extras, Output, Wish};

/// What to start. Begin with [`Launch::new`].
#[derive(Debug)]
#[non_exhaustive]
pub struct Launch {
    /// The program and its arguments.
    pub argv: Vec<String>,
    /// The operator's own path. What is visible of it comes before that of the settings.
    pub path: Vec<PathBuf>,
    /// A directory of the workspace. Left out, its root.
    pub cwd: Option<String>,
    /// Its standard streams.
    pub stdio: Stdio,
    /// Its further variables, files and ports.
    pub extras: Extras,
    /// How long it may run.
    pub time: Duration,
    /// An idempotency key that no call has had, by which its outcome can be found after a crash.
    pub key: Option<String>,
    /// Whether what it writes to pipes goes into its result, as a command's does.
    pub keeps_output: bool,
}

impl Launch {
    /// A program that starts in the workspace's root, and may run for 30 days.
    pub fn new(argv: Vec<String>, stdio: Stdio) -> Self {
        let time = Duration::from_hours(30 * 24);
        let (path, extras) = (Vec::new(), Extras::default());
        Self { argv, path, cwd: None, stdio, extras, time, key: None, keeps_output: false }
    }
}

/// A program that has started. Dropping this ends it.
#[non_exhaustive]
pub struct Running {
    /// Its call.
    pub call_id: CallId,
    /// The name of the provider that confines it.
    pub provider: String,
    /// [`Snapshot::warnings`](crate::Snapshot::warnings).
    pub warnings: Vec<String>,
    /// The program of its name that comes first on the operator's path, if that one is not visible.
    pub passed_over: Option<PathBuf>,
    /// Its input, if that is a pipe.
    pub stdin: Option<pipe::Sender>,
    /// Its output, if that is a pipe.
    pub stdout: Option<pipe::Receiver>,
    /// Its errors, if they are a pipe.
    pub stderr: Option<pipe::Receiver>,
    /// A listener for each of its ports, in order.
    pub listeners: Listeners,
    child: Arc<Child>,
    outcome: Outcome,
    _cancel: DropGuard,
}

type Outcome = Shared<BoxFuture<'static, Result<Output, Error>>>;

impl Running {
    /// Sends a signal to its process group.
    pub fn signal(&self, signal: Signal) {
        self.child.signal(signal);
    }

    /// Sends TERM to all its processes, and later KILL.
    pub fn cancel(&self) {
        self.child.cancel();
    }

    /// How it ended, once that is journaled.
    pub fn wait(&self) -> impl Future<Output = Result<Output, Error>> + Send + use<> {
        self.outcome.clone()
    }
}

/// Starts the program as the handle's caller, and returns once it is executing.
pub async fn launch(commands: Handle<Commands>, launch: Launch) -> Result<Running, Error> {
    let Launch { argv, path, cwd, stdio, extras, time, key, keeps_output } = launch;
    let (tell, told) = oneshot::channel();
    let mut command = Command::new(Wish { cwd, ..Wish::argv(argv) });
    command.handover =
        Some(Handover { stdio: Some(stdio), path, extras, time, keeps_output, tell });
    let cancel = command.cancel.clone().drop_guard();
    let sent = commands.send(command, key.into_iter().fold(Options::new(), Options::key));
    let outcome = sent.map(|sent| sent.and_then(unless_replayed)).boxed().shared();
    // A call that completes has started its program first.
    let failed = outcome.clone().then(|outcome| match outcome {
        Ok(_) => pending().left_future(),
        Err(error) => ready(error).right_future(),
    });
    let started = tokio::select! {
        biased;
        Ok(started) = told => started,
        error = failed => return Err(error),
    };
    Ok(started(outcome, cancel))
}

/// A replay starts no program, so there is none to hand over.
fn unless_replayed(answer: Answer<Output>) -> Result<Output, Error> {
    if !answer.replayed {
        return Ok(answer.response);
    }
    let refusal = Refusal::new(RefusalCode::IdempotencyConflict, "This key's program has run.");
    Err(Error::new(answer.call_id, ErrorKind::Refused(refusal)))
}

type Started = Box<dyn FnOnce(Outcome, DropGuard) -> Running + Send>;

/// What an operator's call carries in, and how the started program comes back out.
pub(crate) struct Handover {
    pub(crate) stdio: Option<Stdio>,
    pub(crate) path: Vec<PathBuf>,
    pub(crate) extras: Extras,
    pub(crate) time: Duration,
    pub(crate) keeps_output: bool,
    tell: oneshot::Sender<Started>,
}

impl Handover {
    pub(crate) fn give(self, mut child: Child, call: &Parent, ready: &Ready) -> Arc<Child> {
        let (stdin, stdout, stderr) =
            (child.stdin.take(), child.stdout.take(), child.stderr.take());
        let listeners = std::mem::take(&mut child.listeners);
        let (call_id, provider) = (call.call_id(), ready.provider.name().to_owned());
        let (warnings, kept) = (ready.snapshot.warnings(), Arc::new(child));
        let (child, passed_over) = (Arc::clone(&kept), ready.plan.passed_over.clone());
        let running = move |outcome, _cancel| Running {
            call_id,
            provider,
            warnings,
            passed_over,
            stdin,
            stdout,
            stderr,
            listeners,
            child,
            outcome,
            _cancel,
        };
        // If nobody listens, the call has been cancelled too.
        drop(self.tell.send(Box::new(running)));
        kept
    }
}
