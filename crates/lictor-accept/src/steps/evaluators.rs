//! Runs of the agent loop, as far as their evaluators and scorers have to do with them.

use std::fs::{self, Permissions};
use std::os::unix::fs::PermissionsExt;

use cucumber::{given, then, when};
use lictor::Digest;
use serde_json::{Value, json};

use crate::stage::answer::Answer;
use crate::stage::provider::Turn;
use crate::world::World;

/// Its path is relative to the configuration file.
#[given(regex = r#"^the operator's (script|file) "(.+)" (?:is|reads) `(.*)`$"#)]
fn kept(world: &mut World, kind: String, name: String, text: String) {
    let path = world.own_file(&name);
    let (start, mode) = if kind == "script" { ("#!/bin/sh\n", 0o755) } else { ("", 0o644) };
    world.scratch.write(&path, format!("{start}{text}"));
    fs::set_permissions(world.scratch.path(path), Permissions::from_mode(mode)).unwrap();
}

#[then(regex = r#"^the operator's script "(.+)" is still `(.*)`$"#)]
fn unchanged(world: &mut World, name: String, text: String) {
    assert_eq!(world.scratch.read(world.own_file(&name)), format!("#!/bin/sh\n{text}"));
}

fn will_say(world: &World, text: String) {
    let script = &mut world.models.provider.script.lock().unwrap();
    script.upcoming.push_back(Turn { text, ..Turn::default() });
}

fn will_claim_after(world: &World, tool: &str, arguments: Value) {
    let call = format!("console.log(JSON.stringify(await ctx.call({tool:?}, {arguments})));");
    will_say(world, format!("```js\n{call}\nawait ctx.done('It is finished');\n```"));
}

#[given(regex = r#"^the judged agent writes `(.*)` to "(.+)" and claims to be done$"#)]
fn writes(world: &mut World, content: String, path: String) {
    will_claim_after(world, "write_file", json!({"path": path, "content": content}));
}

#[given(regex = r#"^the judged agent runs `(.*)` and claims to be done$"#)]
fn runs(world: &mut World, line: String) {
    will_claim_after(world, "run_command", json!({"shell": line}));
}

#[given(regex = "^the (?:judging|scoring) model answers `(.*)`$")]
fn answers(world: &mut World, text: String) {
    will_say(world, text);
}

async fn lictor(world: &mut World, words: &[&str]) -> Answer {
    World::output_of(world.lictor().args(words)).await
}

#[given(expr = "coder's run is judged by {string}")]
#[when(expr = "coder's run is judged by {string}")]
async fn judged(world: &mut World, evaluator: String) {
    let run = ["agent", "run", "--agent", "coder", "--seat", "fast", "--json", "Do the sum"];
    let answer = lictor(world, &[&run[..], &["--evaluator", &evaluator]].concat()).await;
    world.answers.push(answer);
}

async fn judged_run(world: &mut World) -> Value {
    let listed = lictor(world, &["agent", "list", "--json"]).await;
    let id = listed.json["runs"][0]["id"].as_str().unwrap_or_else(|| panic!("no run: {listed}"));
    lictor(world, &["agent", "show", id, "--json"]).await.json
}

/// Both the run's record and the journal must say so, and the exit status must agree.
#[then(expr = "the evaluator's verdicts are {string}")]
async fn verdicts(world: &mut World, expected: String) {
    let (run, journal) = (judged_run(world).await, world.journal().await);
    let judged = journal.iter().filter(|record| record["kind"] == "run_judged");
    let found = Vec::from_iter(judged.filter_map(|record| record["code"].as_str())).join(", ");
    assert!(found == expected, "they are {found:?}, and the run gave {}", world.answer());
    let passed = expected.ends_with("accepted");
    assert_eq!(run["state"] == "accepted", passed, "{run}");
    assert_eq!(world.answer().exit_status, Some(i32::from(!passed)), "{}", world.answer());
}

#[then(regex = r#"^the judged agent's model (was|was not) told "(.+)"$"#)]
fn was_told(world: &mut World, claim: String, text: String) {
    let prompts = world.mock("provider").received();
    let all = String::from_iter(prompts.iter().map(|prompt| prompt.text()));
    assert!(all.contains(&text) == (claim == "was"), "it was sent {all}");
}

#[then(expr = "the verdict names the snapshot in which {string} alone holds {string}")]
async fn names_snapshot(world: &mut World, path: String, text: String) {
    let hash = Digest::of(format!("lictor-snapshot-1\0f {} {path}\0", Digest::of(text)));
    assert_eq!(judged_run(world).await["judgement"]["snapshot"], hash.to_string());
    assert!(Value::from(world.journal().await).to_string().contains(&hash.to_string()));
}

#[when("the judged run is scored by its id")]
async fn scored(world: &mut World) {
    let run = judged_run(world).await;
    let answer = lictor(world, &["score", run["id"].as_str().unwrap(), "--json"]).await;
    world.answers.push(answer);
}

#[then(expr = "the judged run shows the scores {string}")]
async fn shows_scores(world: &mut World, expected: String) {
    let run = judged_run(world).await;
    let word = |one: &Value| one.get("score").map_or("inconclusive".into(), Value::to_string);
    let found = Vec::from_iter(run["scores"].as_array().into_iter().flatten().map(word));
    assert!(found.join(", ") == expected && run["state"] == "accepted", "the run is {run}");
}
