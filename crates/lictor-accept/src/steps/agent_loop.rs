//! Runs of the agent loop: their model's script, how they are begun, and what people see of them.

mod crashes;
mod program;
mod script;
mod terminal;

use cucumber::{then, when};
use serde_json::{Value, json};

use self::terminal::Terminal;
use crate::stage::answer::{Answer, field};
use crate::stage::patience::eventually;
use crate::world::{Call, World};

const TASK: &str = "Make add.sh add.";

/// What a scenario has to do with the agent loop.
#[derive(Default)]
pub(crate) struct Scene {
    /// A `lictor agent run` that has not been waited for.
    terminal: Option<Terminal>,
    resumed: Vec<crashes::Resumed>,
}

async fn agent_command(world: &mut World, words: &[&str]) -> Answer {
    World::output_of(world.lictor().arg("agent").args(words)).await
}

/// The latest run, as it is listed.
async fn latest(world: &mut World) -> Value {
    agent_command(world, &["list", "--json"]).await.json["runs"][0].clone()
}

/// The latest run, with its turns and calls.
async fn shown(world: &mut World) -> Value {
    let run = latest(world).await;
    let id = run["id"].as_str().expect("there is no run");
    agent_command(world, &["show", id, "--json"]).await.json
}

#[when(regex = "^([a-z]+) starts the loop through the host(?:, adding '(.+)')?$")]
async fn starts(world: &mut World, name: String, more: String) {
    start(world, &name, &more, None).await;
}

#[when(regex = r#"^([a-z]+) starts the loop through the host, with the key "(.+)" in a header$"#)]
async fn starts_with_key(world: &mut World, name: String, key: String) {
    start(world, &name, "", Some(key)).await;
}

async fn start(world: &mut World, name: &str, more: &str, key: Option<String>) {
    let mut order = json!({"agent": "coder", "seat": "fast", "evaluator": "tests", "task": TASK});
    let more: Value = serde_json::from_str(&format!("{{{more}}}")).expect("fields of JSON");
    order.as_object_mut().unwrap().extend(more.as_object().unwrap().clone());
    let client = world.client(0, name).await.with("idempotency-key", key);
    world.answers.push(client.send("POST", "/v1/runs", order.to_string()).await);
}

#[when(regex = r#"^([a-z]+) has the loop (pause|resume|cancel|steer)d?(?:ed with "(.+)"|led)?$"#)]
async fn directs(world: &mut World, name: String, verb: String, message: String) {
    let run = latest(world).await;
    let mut words = vec![&verb, run["id"].as_str().expect("there is no run"), "--as", &name];
    words.extend((verb == "steer").then_some(message.as_str()));
    let answer = agent_command(world, &words).await;
    world.answers.push(answer);
}

/// The calls that it waits for become the scenario's.
#[when(expr = "the loop comes to be {string}")]
#[then(expr = "the loop comes to be {string}")]
async fn comes_to_be(world: &mut World, expected: String) {
    let known = Vec::from_iter(world.calls.iter().map(|call| json!(call.id)));
    let run = eventually(async || {
        let run = latest(world).await;
        let parts = ["state", "waiting.reason", "code"].map(|name| field(&run, name));
        let parts = Vec::from_iter(parts.into_iter().flatten().filter(|part| part != "null"));
        let calls = run["waiting"]["calls"].as_array();
        let is_new =
            calls.is_none_or(|all| all.is_empty() || all.iter().any(|id| !known.contains(id)));
        if is_new && parts.join(": ") == expected { Ok(run) } else { Err(format!("it is {run}")) }
    })
    .await;
    for id in run["waiting"]["calls"].as_array().into_iter().flatten() {
        world.calls.push(Call { id: id.as_str().unwrap().into(), agent: "coder".into() });
    }
}

#[then(expr = "the loop's run shows {string} as {string}")]
async fn shows(world: &mut World, name: String, expected: String) {
    let run = shown(world).await;
    let found = field(&run, &name);
    assert!(found == Some(expected), "{name} is {found:?} in {run}");
}

#[then(regex = r#"^the output of the loop's turn ([0-9]+) (mentions|does not mention) "(.+)"$"#)]
async fn output_mentions(world: &mut World, turn: usize, claim: String, text: String) {
    let run = shown(world).await;
    let output = run["transcript"][turn - 1]["output"].as_str().expect("the turn has no output");
    assert!(output.contains(&text) == (claim == "mentions"), "it is {output:.2000}");
}

#[then(expr = "the loop has {int} run(s)")]
async fn has_runs(world: &mut World, expected: usize) {
    let listed = agent_command(world, &["list", "--json"]).await;
    assert!(listed.json["runs"].as_array().map(Vec::len) == Some(expected), "it gave {listed}");
}

#[when("someone has the loop's run shown")]
async fn is_shown(world: &mut World) {
    let run = latest(world).await;
    let answer = agent_command(world, &["show", run["id"].as_str().unwrap()]).await;
    world.answers.push(answer);
}

#[when("the payloads of the loop's finished calls are erased")]
async fn erased(world: &mut World) {
    let order = json!({"before": latest(world).await["updated_at"]}).to_string();
    let answer = world.client(0, "olga").await.send("POST", "/v1/audit/erase", order).await;
    assert!(answer.http_status == Some(200), "it gave {answer}");
}
