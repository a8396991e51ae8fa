//! Starts a command whose call has opened, and sees it to its end.

mod watch;

use std::future::pending;
use std::io::ErrorKind;
use std::path::Path;
use std::sync::Arc;

use futures_util::FutureExt;
use futures_util::future::join3;
use lictor_core::{BoxError, Failure};
use lictor_layers::{Kernel, Opened};
use lictor_sandbox::{Access, Child, Error, Spec};

use crate::capture;
use crate::command::setting_of;
use crate::disk::{self, Scaffold};
use crate::guard::Ready;
use crate::sandbox::{blocking, spec};
use crate::{Command, Commands, Ended, Extras, Output, Passage, Sandbox};

pub(crate) async fn run(
    call: Opened<Commands>,
    sandbox: Sandbox,
    kernel: Kernel,
) -> Result<Output, BoxError> {
    let (Command { cancel, mut handover, ready, slot: _slot, .. }, parent) = call.into_parts();
    let ready: Arc<Ready> = ready.ok_or(Failure::new("changed", "It was never planned."))?.into();
    let prepared = Arc::clone(&ready);
    let prepared = blocking(move || prepare(&prepared)).await;
    let _scaffolds = prepared.map_err(|why| Failure::new("interrupted", why.message))??;
    if cancel.is_cancelled() {
        return Err(Failure::new("cancelled", "It was cancelled before it started.").into());
    }

    let (spec, serve) = match &mut handover {
        Some(handover) => {
            let mut spec = command_spec(&ready, &handover.extras);
            spec.stdio = handover.stdio.take().unwrap_or(spec.stdio);
            (spec, None)
        }
        None => {
            sandbox.report(parent.caller().agent(), ready.snapshot.warnings());
            let (mut spec, passage) = with_passage(&ready, || sandbox.passage(&parent)).await;
            spec.spares = Some(sandbox.spares());
            (spec, passage)
        }
    };
    let mut child = ready.provider.spawn(spec).await.map_err(failure)?;
    let serving = match serve {
        Some(Passage { serve, .. }) => serve(std::mem::take(&mut child.listeners)),
        None => pending().boxed(),
    };
    let pipes = match handover.as_ref().is_none_or(|handover| handover.keeps_output) {
        true => (child.stdout.take(), child.stderr.take()),
        false => (None, None),
    };
    let child = match handover {
        Some(handover) => handover.give(child, &parent, &ready),
        None => Arc::new(child),
    };
    let stop = async {
        tokio::select! {
            stop = watch::until_stopped(&ready, &parent, &sandbox, &kernel) => stop,
            () = cancel.cancelled() => (Ended::Cancellation, "Its caller cancelled it.".into()),
            stop = serving.then(|()| pending()) => stop,
        }
    };
    let keep = |pipe| capture(pipe, ready.settings.output, kernel.secrets());
    let (ended, stdout, stderr) = join3(end(&child, stop), keep(pipes.0), keep(pipes.1)).await;
    let truncated = stdout.whole().and(stderr.whole()).is_none();
    let [stdout, stderr] = [stdout, stderr].map(|kept| kept.text(&kernel.secrets().scrubber()));
    Ok(Output { stdout, stderr, truncated, ..ended? })
}

/// The last look at the disk, and the directories that must be there.
fn prepare(Ready { plan, snapshot, .. }: &Ready) -> Result<Vec<Scaffold>, Failure> {
    plan.obstacle.clone().map_or(Ok(()), Err)?;
    for (path, pinned) in plan.pins.iter().filter(|(_, pinned)| pinned.is_some()) {
        if disk::fingerprint(path) != *pinned {
            let message = format!("{} changed while it was judged. Send it again.", path.display());
            return Err(Failure::new("changed", message));
        }
    }
    // One that cannot be made stays closed, which harms only the commands that wanted it.
    let raised = snapshot.scaffolds.iter().filter_map(|path| {
        let warn = |error: &_| tracing::warn!("cannot make {}: {error}", path.display());
        Scaffold::raise(path).inspect_err(warn).ok()
    });
    Ok(raised.collect())
}

fn command_spec(ready: &Ready, extras: &Extras) -> Spec {
    let Ready { settings, snapshot, plan, .. } = ready;
    let mut spec = spec(settings, snapshot);
    (spec.program, spec.cwd) = (plan.program.clone(), plan.cwd.clone());
    spec.args = plan.arguments.iter().map(Into::into).collect();
    spec.env.insert("LANG".into(), "C.UTF-8".into());
    // Git stops at a file of settings that it can see and cannot read.
    let of_git = Path::new("/etc/gitconfig");
    if disk::kind(of_git).is_some() && spec.view.access(of_git) == Access::Hidden {
        spec.env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
    }
    let variables = settings.env.iter().chain(&extras.env);
    spec.env.extend(variables.map(|(name, value)| (name.into(), value.into())));
    spec.env.insert("PATH".into(), plan.path.as_str().into());
    (spec.files, spec.ports) = (extras.files.clone(), extras.ports.clone());
    spec.limits.time = ready.time;
    spec
}

/// A passage asks for no token, so it is opened only where no other program can reach its ports.
async fn with_passage(
    ready: &Ready,
    open: impl FnOnce() -> Option<Passage>,
) -> (Spec, Option<Passage>) {
    let is_private = ready.provider.probe().await.is_ok_and(|claims| claims.network);
    if let Some(passage) = is_private.then(open).flatten() {
        let spec = command_spec(ready, &passage.extras);
        match ready.provider.check(&spec).await {
            Ok(()) => return (spec, Some(passage)),
            Err(error) => tracing::debug!("the command runs with no way out: {error}"),
        }
    }
    (command_spec(ready, &Extras::default()), None)
}

/// Waits for the whole tree to go, and ends it if `stop` comes first.
async fn end(child: &Child, stop: impl Future<Output = (Ended, String)>) -> Result<Output, Error> {
    let stopped = tokio::select! {
        biased;
        _ = child.wait() => None,
        stop = stop => Some(stop),
    };
    if stopped.is_some() {
        child.cancel();
    }
    let exit = child.wait().await?;
    let limit = exit.limit.and_then(setting_of).map(|setting| {
        (Ended::Limit, format!("It went past the limit that sandbox.{setting} sets."))
    });
    let (ended_by, message) = stopped.filter(|_| exit.cancelled).or(limit).unzip();
    Ok(Output {
        exit_code: exit.status.shell_code(),
        stdout: String::new(),
        stderr: String::new(),
        truncated: false,
        timed_out: exit.timed_out(),
        ended_by,
        message,
    })
}

/// Anything but a [`Failure`] leaves the outcome unknown.
fn failure(error: Error) -> BoxError {
    let code = match &error {
        Error::Start { source, .. } if source.kind() == ErrorKind::NotFound => {
            let hint = "If its interpreter is not the system's, that needs sandbox.read";
            return Failure::new("not_found", format!("Nothing ran: {error}. {hint}.")).into();
        }
        Error::Start { .. } => "not_executable",
        Error::Unavailable(_) | Error::Invalid(_) | Error::Setup(_) => "confinement_unavailable",
        _ => return error.into(),
    };
    Failure::new(code, format!("Nothing ran: {error}.")).into()
}
