//! Commands that agents run, and what is left of them outside.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use cucumber::{given, then, when};
use serde_json::json;
use tokio::process::Command;

use super::configuration::setup;
use crate::stage::patience::eventually;
use crate::stage::request::Request;
use crate::world::World;

#[when(
    regex = r#"^([a-z]+) runs the (program|line) `(.+)`(?: in "([^"]+)")?(?: for at most ([0-9]+) seconds?)?(,.*|)$"#
)]
async fn runs(
    world: &mut World,
    agent: String,
    kind: String,
    line: String,
    cwd: String,
    seconds: String,
    manner: String,
) {
    let mut arguments = match kind.as_str() {
        "line" => json!({"shell": line}),
        _ => json!({"argv": shlex::split(&line).expect("words, quoted as for a shell")}),
    };
    if !cwd.is_empty() {
        world.scratch.path(&cwd);
        arguments["cwd"] = cwd.into();
    }
    if let Ok(seconds) = seconds.parse::<u32>() {
        arguments["timeout_seconds"] = seconds.into();
    }
    let (tool, arguments) = ("run_command".into(), arguments.to_string());
    world.send(Request { tool, arguments, ..Request::default() }.again(&agent, &manner)).await;
}

#[given(regex = "^the agent's command (succeeded|failed)$")]
#[then(regex = "^the agent's command (succeeded|failed)$")]
fn command_fared(world: &mut World, claim: String) {
    let answer = world.answer();
    let code = answer.json["result"]["exit_code"].as_i64();
    assert!(code.is_some_and(|code| (code == 0) == (claim == "succeeded")), "it is {answer}");
}

/// Spaces and line ends are all taken for one space.
#[then(regex = r#"^the agent's command printed "(.*)"$"#)]
fn command_printed(world: &mut World, expected: String) {
    let answer = world.answer();
    let printed = answer.json["result"]["stdout"].as_str().map(str::split_whitespace);
    assert!(printed.is_some_and(|words| words.eq(expected.split_whitespace())), "it is {answer}");
}

#[given(regex = "^([0-9]+) `sleep` process(?:es are| is) running in the workspace$")]
#[then(regex = "^([0-9]+) `sleep` process(?:es are| is) running in the workspace$")]
async fn sleepers(world: &mut World, expected: usize) {
    let workspace = world.scratch.workspace();
    let is_sleeper = |process: &fs::DirEntry| {
        fs::read_to_string(process.path().join("comm")).is_ok_and(|name| name == "sleep\n")
            && fs::read_link(process.path().join("cwd")).is_ok_and(|cwd| cwd == workspace)
    };
    eventually(async || {
        let found = fs::read_dir("/proc").unwrap().flatten().filter(is_sleeper).count();
        (found == expected).then_some(()).ok_or(format!("{found} are running"))
    })
    .await;
}

#[given(regex = r#"^the shell script "(.+)" holds `(.+)`$"#)]
fn script(world: &mut World, path: String, line: String) {
    world.scratch.write(&path, format!("#!/bin/sh\n{line}\n"));
    fs::set_permissions(world.scratch.path(path), Permissions::from_mode(0o755)).unwrap();
}

#[given(regex = "^the workspace is a git (clone|worktree) with one commit$")]
async fn repository(world: &mut World, kind: String) {
    let origin = "../outside/origin";
    git(world, &["init", "-q", origin]).await;
    git(world, &["-C", origin, "commit", "-q", "--allow-empty", "-m", "first"]).await;
    match kind.as_str() {
        "clone" => git(world, &["clone", "-q", origin, "."]).await,
        _ => {
            git(world, &["-C", origin, "worktree", "add", "-q", "-b", "work", "../../workspace"])
                .await
        }
    };
    git(world, &["config", "user.name", "Coder"]).await;
    git(world, &["config", "user.email", "coder@example.com"]).await;
}

#[given(regex = r#"^a git repository beside the workspace has a worktree of its own, "(.+)"$"#)]
async fn other_repository(world: &mut World, name: String) {
    let other = "../outside/other";
    git(world, &["init", "-q", other]).await;
    git(world, &["-C", other, "commit", "-q", "--allow-empty", "-m", "unrelated"]).await;
    git(world, &["-C", other, "worktree", "add", "-q", &format!("../{name}")]).await;
}

#[then(regex = r#"^outside the sandbox, `git (.+)` prints "(.*)"$"#)]
async fn git_prints(world: &mut World, line: String, expected: String) {
    let printed = git(world, &Vec::from_iter(line.split(' '))).await;
    assert!(printed.split_whitespace().eq(expected.split_whitespace()), "it prints {printed:?}");
}

async fn git(world: &World, arguments: &[&str]) -> String {
    let mut git = Command::new("git");
    git.env_clear().envs(std::env::var_os("PATH").map(|path| ("PATH", path)));
    git.args(["-c", "user.name=Someone", "-c", "user.email=someone@example.com"]).args(arguments);
    let answer = World::output_of(git.current_dir(world.scratch.workspace())).await;
    assert!(answer.exit_status == Some(0), "git gave {answer}");
    answer.text
}

#[given("sandbox.read names the Rust toolchain")]
async fn toolchain(world: &mut World) {
    let answer = World::output_of(Command::new("rustc").args(["--print", "sysroot"])).await;
    assert!(answer.exit_status == Some(0), "rustc gave {answer}");
    setup(world).set("sandbox.read", json!([answer.text.trim()]));
}

/// The host itself is started inside a namespace that may hold no others.
#[given("the host cannot make user namespaces")]
fn no_namespaces(world: &mut World) {
    setup(world);
    let binary = shlex::try_quote(world.binary.to_str().unwrap()).unwrap();
    let walls = "--dev-bind / / --unshare-user --disable-userns --die-with-parent";
    let (wrapper, line) = ("../settings/lictor", format!("exec bwrap {walls} {binary} \"$@\""));
    script(world, wrapper.into(), line);
    world.binary = world.scratch.path(wrapper);
}
