//! Starts an upstream's process, and sees that it and all it has started come to an end.
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "the upstreams' process adapter"
)]

use std::process::Stdio;
use std::sync::Arc;
use std::time::Duration;

use lictor_core::sabotage;
use rustix::process::{Pid, Signal, kill_process_group};
use secrecy::ExposeSecret;
use tokio::process::{Child, ChildStdin, ChildStdout, Command};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

use super::stderr;
use crate::connection::Switchboard;
use crate::{Launch, Variable};

const INHERITED: [&str; 3] = ["PATH", "HOME", "LANG"];
/// How long it gets after its input has closed, and again after SIGTERM.
const GRACE: Duration = Duration::from_secs(1);
/// Lets the last of its output be read, where something that it started keeps the pipe open.
const LAST_WORDS: Duration = Duration::from_millis(250);
/// Waits on a pipe that only the host holds, so it outlasts even SIGKILL to the host, and then
/// ends its own process group.
const WATCHDOG: &str = "trap '' TERM HUP INT; read -r _; kill -s TERM 0; sleep 1; kill -s KILL 0";

/// A server, in a process group of its own. Dropping it ends the group too, but does not wait.
pub(crate) struct Process {
    server: Child,
    /// Leads the group, whose id therefore cannot be reused before the watchdog is reaped.
    watchdog: Option<Child>,
    group: Option<Pid>,
    /// Ends once no process has the server's standard error open.
    log: AbortOnDropHandle<()>,
}

impl Process {
    pub(in crate::connection) async fn start(
        launch: &Launch,
        board: &Arc<Switchboard>,
    ) -> Result<(Self, (ChildStdin, ChildStdout)), String> {
        let mut command = command(launch, board).await?;
        let watchdog = watchdog().inspect_err(|error| {
            tracing::warn!(upstream = board.name, "it may outlive a killed host: /bin/sh: {error}");
        });
        let watchdog = watchdog.ok();
        let leader = watchdog.as_ref().and_then(pid);
        let spawned = command.process_group(Pid::as_raw(leader)).spawn();
        let mut server = spawned.map_err(|error| {
            let _ = leader.map(|group| kill_process_group(group, Signal::KILL));
            let (program, cwd) = (launch.program.display(), launch.cwd.display());
            format!("cannot be started as {program} in {cwd}: {error}")
        })?;
        let pipes = server.stdin.take().zip(server.stdout.take()).zip(server.stderr.take());
        let (pipes, errors) = pipes.ok_or("was started without its standard streams")?;
        let log = AbortOnDropHandle::new(tokio::spawn(stderr::log(errors, Arc::clone(board))));
        Ok((Self { group: leader.or_else(|| pid(&server)), server, watchdog, log }, pipes))
    }

    /// Waits for the server to exit, and says how it did.
    pub(crate) async fn exited(&mut self) -> String {
        let status = self.server.wait().await;
        sleep(LAST_WORDS).await;
        status.map_or_else(
            |error| format!("was lost ({error})"),
            |status| format!("ended ({status})"),
        )
    }

    /// Ends the group by degrees, once the server's input is closed, and reaps it.
    pub(crate) async fn stop(mut self) {
        for signal in [Signal::TERM, Signal::KILL] {
            drop(timeout(GRACE, self.finished()).await);
            // It fails if the group is empty, which is the aim.
            let _ = self.group.map(|group| kill_process_group(group, signal));
        }
        // The server may have left the group.
        drop(timeout(GRACE, self.server.kill()).await);
        if let Some(watchdog) = &mut self.watchdog {
            drop(timeout(GRACE, watchdog.wait()).await);
        }
    }

    async fn finished(&mut self) {
        drop(self.server.wait().await);
        if !self.log.is_finished() {
            drop((&mut self.log).await);
        }
    }
}

async fn command(launch: &Launch, board: &Switchboard) -> Result<Command, String> {
    let mut command = Command::new(&launch.program);
    command.args(&launch.args).current_dir(&launch.cwd).kill_on_drop(true);
    command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
    if !sabotage::bypassed("upstream-environment") {
        command.env_clear();
    }
    command.envs(INHERITED.into_iter().filter_map(|name| Some((name, std::env::var_os(name)?))));
    for (name, variable) in &launch.env {
        match variable {
            Variable::Literal(text) => command.env(name, text),
            Variable::Secret { secret, .. } => {
                let value = secret.reveal(&board.secrets).await;
                let value = value.map_err(|error| format!("cannot be given {name}: {error}"))?;
                command.env(name, value.expose_secret())
            }
        };
    }
    Ok(command)
}

fn watchdog() -> std::io::Result<Child> {
    let mut command = Command::new("/bin/sh");
    command.args(["-c", WATCHDOG, "lictor-watchdog"]).current_dir("/").process_group(0);
    command.env_clear().env("PATH", "/usr/bin:/bin");
    command.stdin(Stdio::piped()).stdout(Stdio::null()).stderr(Stdio::null()).spawn()
}

fn pid(child: &Child) -> Option<Pid> {
    Pid::from_raw(child.id()?.try_into().ok()?)
}
