//! A command-line agent that does a run's work.

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use serde_json::json;

use crate::stage::patience::eventually;
use crate::world::World;

#[given(expr = "the program {string} is the script:")]
fn program(world: &mut World, name: String, step: &Step) {
    let script = step.docstring().expect("this step takes text");
    world.setup.set(&format!("runs.programs.{name}.command"), json!(["sh", "-c", script]));
}

#[when(expr = "the program has made {string}")]
async fn has_made(world: &mut World, path: String) {
    let path = world.scratch.path(path);
    eventually(async || path.exists().then_some(()).ok_or("it is not there".to_owned())).await;
}

#[when(regex = r#"^the host (takes|turns down) the token in "(.+)"$"#)]
#[then(regex = r#"^the host (takes|turns down) the token in "(.+)"$"#)]
async fn token_in(world: &mut World, verdict: String, path: String) {
    let bearer = format!("Bearer {}", world.scratch.read(path).trim());
    let client = world.client(0, "nobody").await.with("authorization", Some(bearer));
    let answer = client.get("/v1/tools").await;
    let expected = if verdict == "takes" { 200 } else { 401 };
    assert!(answer.http_status == Some(expected), "it gave {answer}");
}
