//! A child in a process group of its own, with what it prints. Nothing in the group outlives it.
#![allow(
    clippy::disallowed_methods,
    clippy::disallowed_types,
    reason = "the packet starts the host, the gate and the candidate"
)]

use std::collections::BTreeMap;
use std::ffi::OsString;
use std::io;
use std::path::{Path, PathBuf};
use std::process::Stdio;
use std::sync::{Arc, Mutex, PoisonError};
use std::time::Duration;

use rustix::process::{Pid, Signal, WaitId, WaitIdOptions, kill_process_group, waitid};
use tokio::io::{AsyncRead, AsyncReadExt};
use tokio::process::{Child, Command};
use tokio::time::{sleep, timeout};
use tokio_util::task::AbortOnDropHandle;

/// All that a child gets of the packet's own environment.
const INHERITED: [&str; 3] = ["PATH", "LANG", "LLVM_PROFILE_FILE"];
/// Of each stream, for the host, the gate and each worker.
pub(crate) const LOG: usize = 1 << 20;
/// A process that has left the group can hold the streams open for ever.
const LAST_WORDS: Duration = Duration::from_secs(5);
const LOOK_AGAIN: Duration = Duration::from_millis(20);

/// What to start.
#[derive(Clone)]
pub(crate) struct Launch {
    pub(crate) argv: Vec<OsString>,
    pub(crate) env: BTreeMap<String, OsString>,
    /// Left out, the packet's own.
    pub(crate) cwd: Option<PathBuf>,
}

pub(crate) struct Process {
    /// It is reaped only after its group is killed, so its id is never another's.
    child: Child,
    pub(crate) stdout: Capture,
    pub(crate) stderr: Capture,
}

pub(crate) struct Capture {
    kept: Arc<Mutex<Vec<u8>>>,
    copier: Option<AbortOnDropHandle<()>>,
}

pub(crate) fn variable(name: &str) -> Option<OsString> {
    std::env::var_os(name)
}

pub(crate) fn is_on_path(program: &str) -> bool {
    let path = variable("PATH").unwrap_or_default();
    std::env::split_paths(&path).any(|directory| directory.join(program).is_file())
}

impl Launch {
    /// `lictor` with these arguments, in `home`.
    pub(crate) fn lictor(binary: &Path, home: &Path, arguments: &[&str]) -> Self {
        let argv = [binary.into()].into_iter().chain(arguments.iter().map(Into::into)).collect();
        Self { argv, env: [("HOME".into(), home.into())].into(), cwd: Some(home.into()) }
    }

    /// `keep` is the most bytes that are kept of each stream.
    pub(crate) fn start(&self, keep: usize) -> io::Result<Process> {
        let (program, arguments) = self.argv.split_first().ok_or(io::ErrorKind::InvalidInput)?;
        let mut command = Command::new(program);
        command.args(arguments).env_clear().process_group(0).kill_on_drop(true);
        command.envs(INHERITED.iter().filter_map(|name| Some((name, variable(name)?))));
        command.envs(&self.env).stdin(Stdio::null()).stdout(Stdio::piped()).stderr(Stdio::piped());
        if let Some(cwd) = &self.cwd {
            command.current_dir(cwd);
        }
        let mut child = command.spawn()?;
        let stdout = Capture::of(child.stdout.take(), keep);
        let stderr = Capture::of(child.stderr.take(), keep);
        Ok(Process { child, stdout, stderr })
    }

    /// Runs it to its end, and gives its standard output if it succeeds.
    pub(crate) async fn output(&self, keep: usize, limit: Duration) -> Result<String, String> {
        let mut process = self.start(keep).map_err(|error| error.to_string())?;
        let in_time = timeout(limit, process.ended()).await.is_ok();
        let status = process.kill().await;
        let how = match status {
            Some(0) => return Ok(process.stdout.text()),
            _ if !in_time => format!("it did not end within {limit:?}"),
            Some(code) => format!("it exited with status {code}"),
            None => "a signal ended it".to_owned(),
        };
        Err(format!("{how}\n{}", process.stderr.tail()).trim_end().to_owned())
    }
}

impl Process {
    fn id(&self) -> Option<Pid> {
        Pid::from_raw(self.child.id()?.cast_signed())
    }

    pub(crate) fn has_ended(&self) -> bool {
        let unreaped = WaitIdOptions::EXITED | WaitIdOptions::NOHANG | WaitIdOptions::NOWAIT;
        self.id().is_none_or(|id| !matches!(waitid(WaitId::Pid(id), unreaped), Ok(None)))
    }

    pub(crate) async fn ended(&self) {
        while !self.has_ended() {
            sleep(LOOK_AGAIN).await;
        }
    }

    pub(crate) fn signal(&self, signal: Signal) {
        // It fails only if the whole group has ended.
        let _ = self.id().map(|id| kill_process_group(id, signal));
    }

    /// Kills what is left of the group. Gives the exit status, if the child had exited.
    pub(crate) async fn kill(&mut self) -> Option<i32> {
        self.signal(Signal::KILL);
        let status = self.child.wait().await.ok()?;
        for copier in [&mut self.stdout.copier, &mut self.stderr.copier].map(Option::take) {
            drop(timeout(LAST_WORDS, futures_util::future::OptionFuture::from(copier)).await);
        }
        status.code()
    }

    pub(crate) fn log(&self) -> String {
        self.stdout.text() + &self.stderr.text()
    }
}

impl Drop for Process {
    fn drop(&mut self) {
        self.signal(Signal::KILL);
    }
}

impl Capture {
    fn of(stream: Option<impl AsyncRead + Send + Unpin + 'static>, keep: usize) -> Self {
        let kept = Arc::<Mutex<Vec<u8>>>::default();
        let into = Arc::clone(&kept);
        let copy = async move {
            let (Some(mut stream), mut buffer) = (stream, [0; 8192]) else { return };
            while let Ok(count @ 1..) = stream.read(&mut buffer).await {
                let mut kept = into.lock().unwrap_or_else(PoisonError::into_inner);
                if kept.len() <= keep {
                    kept.extend(&buffer[..count]);
                    if kept.len() > keep {
                        kept.extend(b"\n[cut]\n");
                    }
                }
            }
        };
        Self { kept, copier: Some(AbortOnDropHandle::new(tokio::spawn(copy))) }
    }

    pub(crate) fn text(&self) -> String {
        String::from_utf8_lossy(&self.kept.lock().unwrap_or_else(PoisonError::into_inner)).into()
    }

    /// Its last few lines, for a message.
    pub(crate) fn tail(&self) -> String {
        let text = self.text();
        let lines = text.lines().skip(text.lines().count().saturating_sub(8));
        Vec::from_iter(lines.map(|line| format!("{line:.400}"))).join("\n")
    }
}
