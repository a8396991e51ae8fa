//! `lictor accept --url`, against hosts of the scenario's own.

use std::collections::BTreeSet;
use std::process::Stdio;
use std::time::Duration;

use cucumber::{given, then, when};
use futures_util::future::join_all;
use rustix::process::{Pid, Signal, kill_process};
use serde_json::json;
use tokio::process::{Child, Command};
use tokio::time::sleep;

use super::balancer::Balancer;
use crate::PROBE_TOKENS;
use crate::probe::{CONFIGURATION, start_host};
use crate::stage::answer::Answer;
use crate::stage::patience::eventually;
use crate::stage::scratch::files_under;
use crate::world::World;

/// How many requests pass between one replica's restart and the next.
const BETWEEN_RESTARTS: usize = 40;

#[given(regex = "^a deployment with the probe's configuration(?:, but with '(.+)' for '(.+)')?$")]
async fn deployment(world: &mut World, new: String, old: String) {
    assert!(CONFIGURATION.contains(&old), "the probe's configuration has no {old:?}");
    let host = start_host(world, &CONFIGURATION.replacen(&old, &new, 1)).await;
    world.hosts.push(host);
}

#[given("a second replica")]
async fn second(world: &mut World) {
    deployment(world, String::new(), String::new()).await;
}

/// With nothing of the deployment's but the probe's tokens, if it has a probe.
fn accept(world: &mut World, url: &str) -> Command {
    let mut command = world.lictor();
    command.env_remove("LICTOR_CONFIG").current_dir(world.scratch.path("../outside"));
    command.args(["accept", "--url", url]).stdout(Stdio::piped()).stderr(Stdio::piped());
    command
}

/// The whole output is long, and starts with what is left out.
async fn outcome(child: Child) -> Answer {
    let mut answer = Answer::of_command(child.wait_with_output().await.unwrap());
    if let Some(failure) = answer.text.find("FAIL ") {
        answer.text = format!("{}{}", &answer.text[failure..], &answer.text[..failure]);
    }
    answer
}

#[when(regex = "^(someone checks|two people at once check) the deployment(?:, with `(.+)`)?$")]
async fn checks(world: &mut World, who: String, flags: String) {
    let url = world.host().await.url();
    let mut command = accept(world, &url);
    command.args(shlex::split(&flags).expect("a command line"));
    let people = if who == "someone checks" { 1 } else { 2 };
    let mut answers = join_all((0..people).map(|_| outcome(command.spawn().unwrap()))).await;
    answers.sort_by_key(|answer| answer.exit_status != Some(0));
    world.answers.extend(answers);
}

#[when(
    regex = "^someone checks the deployment through a balancer, (trusting|not trusting) its authority(, during a rolling restart)?$"
)]
async fn checks_through_balancer(world: &mut World, trust: String, restart: String) {
    let balancer = Balancer::before(world.hosts.iter().map(|host| host.address)).await;
    let mut command = accept(world, &balancer.url);
    if trust == "trusting" {
        world.scratch.write("../outside/ca.pem", &balancer.authority);
        world.scratch.write("../outside/trust.toml", "http.extra_ca = [\"ca.pem\"]");
        command.args(["--config", "trust.toml"]);
    }
    let run = outcome(command.spawn().unwrap());
    let restarts = async {
        for replica in (0..world.hosts.len()).filter(|_| !restart.is_empty()) {
            let due = balancer.requests() + BETWEEN_RESTARTS;
            // So that the run goes on while the replica is down, and cannot end before it is back.
            balancer.hold_after(due + BETWEEN_RESTARTS);
            while balancer.requests() < due {
                sleep(Duration::from_millis(10)).await;
            }
            world.hosts[replica].signal(Signal::TERM);
            balancer.set(replica, None);
            world.hosts[replica].exit().await;
            world.hosts[replica] = start_host(world, CONFIGURATION).await;
            balancer.set(replica, Some(world.hosts[replica].address));
        }
        balancer.hold_after(usize::MAX);
    };
    let mut run = Box::pin(run);
    let answer = tokio::select! {
        biased;
        () = restarts => run.await,
        answer = &mut run => answer,
    };
    world.answers.push(answer);
}

#[when("a check of the deployment is interrupted once it has parked a call")]
async fn is_interrupted(world: &mut World) {
    let (url, client) = (world.host().await.url(), world.client(0, "olga").await);
    let child = accept(world, &url).spawn().unwrap();
    eventually(async || {
        let calls = client.get("/v1/calls?agent=probe&limit=1000").await;
        calls.mentions("probe-ask").then_some(()).ok_or("nothing was parked".into())
    })
    .await;
    // It has not been reaped, so the id is still its own.
    kill_process(Pid::from_raw(child.id().unwrap().cast_signed()).unwrap(), Signal::INT).unwrap();
    world.answers.push(outcome(child).await);
}

#[given(regex = "^a check that began (long ago|just now) has left a file and a parked call$")]
async fn leftovers(world: &mut World, when: String) {
    let began = lictor::Timestamp::now().as_second() - if when == "long ago" { 7200 } else { 0 };
    let client = world.client(0, "probe").await;
    for ending in ["txt", "ask"] {
        let write = json!({"path": format!(".lictor-probe/{began}-ab-1.{ending}"), "content": ""});
        let answer = client.send("POST", "/v1/tools/write_file", write.to_string()).await;
        let mut status = answer.gist();
        while status == "running" {
            let path = format!("/v1/calls/{}?wait=1", answer.call_id().unwrap());
            status = client.get(&path).await.gist();
        }
    }
}

#[then(
    regex = "^the deployment is left with ([0-9]) parked calls?, ([0-9]) files? and no mandate$"
)]
async fn is_left_with(world: &mut World, parked: usize, files: usize) {
    let client = world.client(0, "olga").await;
    let calls = client.get("/v1/calls?status=pending_approval").await;
    assert!(calls.json["calls"].as_array().map(Vec::len) == Some(parked), "it has {calls}");
    let mandates = client.get("/v1/mandates").await;
    assert!(mandates.gist() == "accepted" && !mandates.mentions("\"active\""), "it has {mandates}");
    let found = files_under(&world.scratch.workspace());
    assert!(found.len() == files, "it has {found:?}");
}

#[then("the journal names nobody but the probe")]
async fn only_the_probe(world: &mut World) {
    let journal = world.journal().await;
    let names = journal.iter().flat_map(|record| [&record["agent"], &record["person"]]);
    let names = BTreeSet::from_iter(names.filter_map(|name| name.as_str()));
    assert_eq!(names, BTreeSet::from(PROBE_TOKENS.map(|(name, _)| name)));
}

#[then(expr = "at least {int} processes have served the probe's calls")]
async fn processes_served(world: &mut World, count: usize) {
    let journal = world.journal().await;
    let opened = journal.iter().filter(|record| record["kind"] == "opened");
    let instances = BTreeSet::from_iter(opened.filter_map(|record| record["instance"].as_u64()));
    assert!(instances.len() >= count, "they are {instances:?}");
}
