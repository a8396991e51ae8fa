//! Runs a program in a scratch directory, with no network, no secret and no sight of the workspace.
#![allow(clippy::disallowed_methods, reason = "the evaluators' adapter for programs")]

use std::fs::File;
use std::io::Read;
use std::os::unix::fs::PermissionsExt;
use std::path::{Path, PathBuf};
use std::time::Duration;

use lictor_core::{Scrubber, sabotage};
use lictor_process::Settings;
use lictor_sandbox::{Access, Error, Exit, Limit, Spec, Status, Stdio, Stream, system_paths};
use tokio::io::AsyncWriteExt;

use super::Bench;
use lictor_process::{Captured, capture};

/// An operator's own program, kept where no agent can change it.
#[derive(Clone, Debug)]
pub struct Program {
    /// The file to execute.
    pub path: PathBuf,
    /// Its arguments.
    pub arguments: Vec<String>,
    /// The script among them, if the program is an interpreter.
    pub script: Option<PathBuf>,
    /// The real paths that it may read beside the toolchains. They hold nothing of the host's.
    pub own: Vec<PathBuf>,
    /// How long it may run.
    pub time: Duration,
}

pub(crate) struct Ran {
    pub(crate) exit: Exit,
    pub(crate) stdout: Captured,
    pub(crate) stderr: Captured,
}

impl Ran {
    /// Both streams, scrubbed.
    pub(crate) fn output(&self, scrubber: &Scrubber) -> String {
        let [stdout, stderr] = [&self.stdout, &self.stderr].map(|stream| stream.text(scrubber));
        format!("{}\n{}", stdout.trim_end(), stderr.trim_end()).trim_matches('\n').to_owned()
    }
}

impl Program {
    /// Where a bare name leads, among the toolchains that no agent can change.
    pub fn find(sandbox: &Settings, name: &str) -> Option<PathBuf> {
        find(sandbox, name)
    }

    pub(crate) async fn run(
        &self,
        bench: &Bench,
        directory: &Path,
        input: &[u8],
        keep: usize,
    ) -> Result<Ran, String> {
        // An interpreter reports these two by an exit status, which would pass for a verdict.
        if let Some(script) = &self.script {
            File::open(script).map_err(|why| format!("cannot read {}: {why}", script.display()))?;
        }
        let wanted = interpreter_by_name(&self.path);
        if let Some(name) = wanted.filter(|name| find(&bench.sandbox, name).is_none()) {
            return Err(not_on_path(&name));
        }
        let mut spec = spec(&bench.sandbox, self.path.clone(), directory, &self.own, self.time);
        spec.args = self.arguments.iter().map(Into::into).collect();
        run(bench, spec, input, keep).await.map_err(|error| match error {
            Error::Start { .. } => {
                format!("{error}; check that it exists and is executable, and its #! line")
            }
            other => other.to_string(),
        })
    }
}

/// The name in a first line such as `#!/usr/bin/env python3`.
fn interpreter_by_name(program: &Path) -> Option<String> {
    let mut start = Vec::new();
    program.is_file().then(|| File::open(program))?.ok()?.take(256).read_to_end(&mut start).ok()?;
    let line = start.strip_prefix(b"#!")?.split(|byte| *byte == b'\n').next()?;
    let mut words = str::from_utf8(line).ok()?.split([' ', '\t']).filter(|word| !word.is_empty());
    words.next().filter(|first| first.ends_with("/env"))?;
    words.find(|word| !word.starts_with('-') && !word.contains('=')).map(Into::into)
}

pub(super) fn not_on_path(name: &str) -> String {
    format!("the program {name:?} is not found; install it, or add its directory to sandbox.read")
}

pub(super) fn find(sandbox: &Settings, name: &str) -> Option<PathBuf> {
    let is_program = |path: &PathBuf| {
        path.metadata()
            .is_ok_and(|found| found.is_file() && found.permissions().mode() & 0o111 != 0)
    };
    let candidates = search_path(sandbox).into_iter().map(|directory| directory.join(name));
    candidates.filter(is_program).find(|path| is_toolchain(sandbox, path))
}

fn search_path(sandbox: &Settings) -> Vec<&PathBuf> {
    sandbox.path.iter().filter(|directory| is_toolchain(sandbox, directory)).collect()
}

/// Whether every confined program may read this path, and none may write it.
pub(super) fn is_toolchain(sandbox: &Settings, path: &Path) -> bool {
    let Ok(path) = path.canonicalize() else { return false };
    let is_in = |tree: &PathBuf| tree.canonicalize().is_ok_and(|tree| path.starts_with(tree));
    system_paths().iter().chain(&sandbox.read).any(is_in)
        && !closed(sandbox).chain(&sandbox.write).any(is_in)
}

fn closed(sandbox: &Settings) -> impl Iterator<Item = &PathBuf> {
    sandbox.protected.iter().chain(&sandbox.protected_if_present).chain([&sandbox.root])
}

/// Only `directory` can be written. A path is hidden only where it would show, so that `landlock`,
/// which cannot hide one, serves wherever it can.
pub(super) fn spec(
    sandbox: &Settings,
    program: PathBuf,
    directory: &Path,
    own: &[PathBuf],
    time: Duration,
) -> Spec {
    let real = |path: &PathBuf| path.canonicalize().ok();
    let mut spec = Spec::new(program, directory);
    let closed = Vec::from_iter(closed(sandbox).filter_map(real));
    let is_open = |tree: &&PathBuf| {
        real(tree).is_some_and(|tree| !closed.iter().any(|path| tree.starts_with(path)))
    };
    spec.system.extend(sandbox.read.iter().chain(&sandbox.write).filter(is_open).cloned());
    let shown = Vec::from_iter(spec.system.iter().filter_map(real));
    let is_in = |path: &Path, trees: &[PathBuf]| trees.iter().any(|tree| path.starts_with(tree));
    for path in closed.iter().filter(|path| is_in(path, &shown) && !is_in(path, own)) {
        spec.view.set(path, Access::Hidden);
    }
    let access = if sabotage::bypassed("evaluator-view") { Access::Write } else { Access::Read };
    for path in own {
        spec.view.set(path, access);
    }
    spec.view.set(directory, Access::Write);

    spec.env.insert("LANG".into(), "C.UTF-8".into());
    spec.env.insert("GIT_CONFIG_NOSYSTEM".into(), "1".into());
    spec.env.extend(sandbox.env.iter().map(|(name, value)| (name.into(), value.into())));
    spec.env.insert("PATH".into(), std::env::join_paths(search_path(sandbox)).unwrap_or_default());
    spec.limits = sandbox.limits;
    spec.limits.time = time;
    spec.stdio = Stdio::Streams { stdin: Stream::Pipe, stdout: Stream::Pipe, stderr: Stream::Pipe };
    spec
}

/// Runs it to its end. Dropping the future kills it.
pub(super) async fn run(
    bench: &Bench,
    spec: Spec,
    input: &[u8],
    keep: usize,
) -> Result<Ran, Error> {
    let provider = lictor_sandbox::select(bench.sandbox.provider, &spec).await?;
    let mut child = provider.spawn(spec).await?;
    let (stdin, stdout, stderr) = (child.stdin.take(), child.stdout.take(), child.stderr.take());
    let feed = async move {
        if let Some(mut stdin) = stdin {
            // It is free not to read its input.
            drop(stdin.write_all(input).await);
        }
    };
    let ends = |stream| capture(stream, 2 * keep, bench.kernel.secrets());
    let (exit, stdout, stderr, ()) = tokio::join!(child.wait(), ends(stdout), ends(stderr), feed);
    Ok(Ran { exit: exit?, stdout, stderr })
}

/// What became of a program that did not end by itself, as the rest of a sentence about it.
pub(crate) fn interruption(exit: Exit) -> Option<String> {
    let setting = match (exit.limit, exit.status) {
        (Some(Limit::Time), _) => return Some("ran past its timeout".into()),
        (Some(Limit::Memory), _) => "memory",
        (Some(Limit::Processes), _) => "processes",
        (Some(Limit::FileSize), _) => "file_size",
        (Some(Limit::Scratch), _) => "scratch",
        (None, Status::Signal(signal)) => return Some(format!("was killed by signal {signal}")),
        (None, Status::Code(_)) => return exit.cancelled.then(|| "was cancelled".into()),
    };
    Some(format!("went past the limit that sandbox.{setting} sets"))
}
