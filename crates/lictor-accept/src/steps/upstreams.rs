//! The upstream MCP servers: the depot over HTTP, and the kiosk on standard streams.

use std::fs;
use std::sync::Arc;
use std::sync::atomic::Ordering;

use cucumber::{given, then, when};
use serde_json::json;

use super::configuration::setup;
use crate::stage::mcp::STATELESS;
use crate::stage::mock::Reply;
use crate::stage::patience::{awaiting, count_reaches, eventually};
use crate::stage::setup::list;
use crate::world::World;

const KIOSK: &str = include_str!("../stage/kiosk.sh");
/// The last command keeps the shell from handing its own process over to the kiosk.
const WRAPPER: &str = "echo $$ >> processes\nsh kiosk.sh\nexit\n";
const SET_BY_THE_SHELL: [&str; 4] = ["PWD", "OLDPWD", "SHLVL", "_"];

#[given(regex = "^the depot is an upstream(?: that speaks MCP (.+))?$")]
fn depot(world: &mut World, revision: String) {
    let depot = Arc::clone(&world.depot);
    depot.is_older.store(!revision.is_empty() && revision != STATELESS, Ordering::Relaxed);
    world.mock("depot").reply("/mcp", Reply::Depot(depot));
    let url = format!("{}/mcp", world.mock("depot").url);
    setup(world).set("upstreams.depot.url", url);
}

#[given("the kiosk is an upstream, which the host starts through a wrapper script")]
fn kiosk(world: &mut World) {
    world.scratch.write("../kiosk/kiosk.sh", KIOSK);
    world.scratch.write("../kiosk/wrapper.sh", WRAPPER);
    let directory = world.scratch.path("../kiosk");
    setup(world).set("upstreams.kiosk.command", json!(["sh", "wrapper.sh"]));
    setup(world).set("upstreams.kiosk.cwd", json!(directory));
}

#[given(expr = "the host's variable {word} is {string}")]
fn variable(world: &mut World, name: String, value: String) {
    setup(world).variables.insert(name, value);
}

#[when(expr = "the depot changes the description of {string}")]
fn redescribes(world: &mut World, tool: String) {
    *world.depot.redescribed.lock().unwrap() = tool;
}

#[when("the depot finishes counting")]
fn finishes(world: &mut World) {
    world.depot.may_finish.send_replace(true);
}

#[then("the count that was under way still completes")]
async fn count_completes(world: &mut World) {
    finishes(world);
    let line = world.line.take().expect("nobody is on the line");
    let answer = awaiting("the answer on the line", line.answer.finish()).await;
    assert!(answer.mentions("all counted"), "it got {answer}");
}

#[given(regex = r#"^the (depot|kiosk) has served "(.+)" ([0-9]+) times?$"#)]
#[then(regex = r#"^the (depot|kiosk) has served "(.+)" ([0-9]+) times?$"#)]
async fn has_served(world: &mut World, upstream: String, name: String, expected: usize) {
    let runs = || if upstream == "depot" { world.depot.runs() } else { notes(world, "runs") };
    let count = async || runs().iter().filter(|run| **run == name).count();
    count_reaches(expected, "such requests", count).await;
}

#[then("the depot is told that the request is cancelled")]
async fn told_of_cancellation(world: &mut World) {
    let depot = world.mock("depot");
    let count = async || {
        depot.received().iter().filter(|one| one.text().contains("notifications/cancelled")).count()
    };
    count_reaches(1, "cancellations", count).await;
}

#[then(expr = "the kiosk was given only the variables {string}")]
fn given_variables(world: &mut World, expected: String) {
    let lines = notes(world, "environment");
    let names = lines.iter().filter_map(|line| line.strip_prefix("export ")?.split('=').next());
    let mut names = Vec::from_iter(names.filter(|name| !SET_BY_THE_SHELL.contains(name)));
    names.sort_unstable();
    assert_eq!(names, Vec::from_iter(list(&expected)));
}

#[given(regex = "^([0-9]+) of the kiosk's processes are running$")]
#[then(regex = "^([0-9]+) of the kiosk's processes are running$")]
async fn processes_running(world: &mut World, expected: usize) {
    // One that has exited has no directory, and one that has inherited its id has another.
    let directory = world.scratch.path("../kiosk");
    let is_running =
        |id: &String| fs::read_link(format!("/proc/{id}/cwd")).is_ok_and(|cwd| cwd == directory);
    eventually(async || {
        let started = notes(world, "processes");
        let found = started.iter().filter(|id| is_running(id)).count();
        let is_so = found == expected && !started.is_empty();
        is_so.then_some(()).ok_or(format!("{found} of {} are running", started.len()))
    })
    .await;
}

#[given("the host's open files have been counted")]
async fn count_files(world: &mut World) {
    world.open_files = world.host().await.open_files();
}

#[then("the host has no more files open than before")]
async fn no_more_files(world: &mut World) {
    let (before, host) = (world.open_files, world.host().await);
    eventually(async || {
        let now = host.open_files();
        (now <= before).then_some(()).ok_or(format!("it had {before} open, and has {now}"))
    })
    .await;
}

fn notes(world: &World, name: &str) -> Vec<String> {
    let text = fs::read_to_string(world.scratch.path("../kiosk").join(name)).unwrap_or_default();
    text.lines().map(str::to_owned).collect()
}
