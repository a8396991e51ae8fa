//! `lictor agent run`, as a person at a terminal runs it.

use std::process::Stdio;

use cucumber::{then, when};
use tokio::process::{Child, Command};

use super::TASK;
use crate::stage::host::Log;
use crate::stage::patience::{awaiting, eventually};
use crate::stage::task::Task;
use crate::world::World;

pub(super) struct Terminal {
    child: Child,
    /// Its standard error.
    pub(super) progress: Log,
    _copier: Task,
}

impl Terminal {
    pub(super) fn begin(world: &mut World, key: &str) -> Self {
        let mut command = command(world, key);
        command.arg(TASK).stdout(Stdio::null()).stderr(Stdio::piped());
        let (mut child, progress) = (command.spawn().expect("the binary runs"), Log::default());
        let copier = progress.clone().copy(child.stderr.take().unwrap());
        Self { child, progress, _copier: copier }
    }

    /// Its exit status, once it has one.
    pub(super) fn status(&mut self) -> Option<i32> {
        self.child.try_wait().unwrap().map(|status| status.code().unwrap_or(-1))
    }

    /// SIGKILL: it gets no chance to tidy up.
    pub(super) async fn kill(mut self) {
        awaiting("the command to die", self.child.kill()).await.unwrap();
    }
}

fn command(world: &mut World, key: &str) -> Command {
    let mut command = world.lictor();
    command.args("agent run --agent coder --seat fast --evaluator tests --key".split(' ')).arg(key);
    command
}

#[when(regex = "^the loop is run(?: again)? at a terminal(?:, with `(.+)`)?$")]
async fn is_run(world: &mut World, words: String) {
    let words = Some(words).filter(|words| !words.is_empty());
    let words = words.map_or(vec![TASK.into()], |words| shlex::split(&words).expect("words"));
    let answer = World::output_of(command(world, "job").args(words)).await;
    world.answers.push(answer);
}

#[when(regex = "^the loop is begun(?: again)? at a terminal$")]
fn is_begun(world: &mut World) {
    world.agent_loop.terminal = Some(Terminal::begin(world, "job"));
}

#[when("the loop's terminal is killed")]
async fn is_killed(world: &mut World) {
    world.agent_loop.terminal.take().expect("no terminal").kill().await;
}

#[when(expr = "the loop's terminal shows {string}")]
#[then(expr = "the loop's terminal shows {string}")]
async fn shows(world: &mut World, text: String) {
    let progress = &world.agent_loop.terminal.as_ref().expect("no terminal").progress;
    eventually(async || progress.text().contains(&text).then_some(()).ok_or(progress.text())).await;
}

#[then(expr = "the loop's terminal exits with status {int}")]
async fn exits(world: &mut World, expected: i32) {
    let terminal = world.agent_loop.terminal.as_mut().expect("no terminal");
    let status = eventually(async || terminal.status().ok_or(terminal.progress.text())).await;
    assert!(status == expected, "it gave {status}: {}", terminal.progress.text());
}
