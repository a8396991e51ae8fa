//! Lictor's own loop. This only turns the contract into `lictor agent run` and `agent cancel`.
#![allow(clippy::disallowed_types, reason = "the loop is a command")]

use std::path::Path;
use std::process::Stdio;

use serde_json::Value;
use tokio::process::Command;

use super::link::Link;
use crate::client::text;
use crate::error::{Doing, PacketError, Result};
use crate::script::Trial;

pub(super) async fn work(
    binary: &Path,
    link: &Link,
    mut cancelled: impl AsyncFnMut(),
) -> Result<String> {
    let evaluator = if link.run == Trial::Task.name() { "threshold" } else { "nothing" };
    // It has no place for standing instructions but the task. The same key resumes the run.
    let task = format!("{}\n\n{}", link.instructions, link.task);
    let run = ["run", "--agent", &link.run, "--seat", &link.seat, "--evaluator", evaluator];
    let run = [&run[..], &["--key", &link.run, &task]].concat();
    tokio::select! {
        // SIGTERM reaches the loop too, which then only stops, to be resumed.
        biased;
        () = cancelled() => {}
        summary = agent(binary, &run) => return summary,
    }
    let listed = agent(binary, &["list", "--json", "--as", "operator"]).await?;
    let listed: Value = serde_json::from_str(&listed).doing("read the list of runs")?;
    for run in listed["runs"].as_array().into_iter().flatten().filter(|it| it["agent"] == link.run)
    {
        agent(binary, &["cancel", text(&run["id"]), "--as", "operator"]).await?;
    }
    Err(PacketError::Interrupted)
}

/// Runs `lictor agent` in this process's group, so that the kill takes it too.
async fn agent(binary: &Path, arguments: &[&str]) -> Result<String> {
    let mut command = Command::new(binary);
    command.arg("agent").args(arguments).env_remove("LICTOR_TOKEN").stdout(Stdio::piped());
    let child = command.spawn().doing("start the loop")?;
    let output = child.wait_with_output().await.doing("wait for the loop")?;
    match output.status.success() {
        true => Ok(String::from_utf8_lossy(&output.stdout).trim().into()),
        false => Err(PacketError::Broken(format!("`lictor agent` ended with {}", output.status))),
    }
}
