//! What the loop's model says, what it was told, and the evaluator.

use std::fs::{Permissions, set_permissions};
use std::os::unix::fs::PermissionsExt;

use cucumber::gherkin::Step;
use cucumber::{given, then};
use serde_json::{Value, json};

use crate::stage::patience::count_reaches;
use crate::stage::provider::Turn;
use crate::world::World;

fn add(world: &World, text: String, finish_reason: Option<&'static str>) {
    let turn = Turn { text, finish_reason, ..Turn::default() };
    world.models.provider.script.lock().unwrap().by_turn.push(turn);
}

fn text_of(step: &Step) -> &str {
    step.docstring().expect("this step takes text").trim_matches('\n')
}

/// One a turn, with `---` between them.
#[given("the loop's model writes the cells:")]
fn writes_cells(world: &mut World, step: &Step) {
    for cell in text_of(step).split("\n---\n") {
        add(world, format!("Next:\n```js\n{cell}\n```\n"), None);
    }
}

#[given(regex = "^the loop's model (replies|is cut off after|declines with):$")]
fn replies(world: &mut World, how: String, step: &Step) {
    let finish_reason = match how.as_str() {
        "replies" => None,
        "is cut off after" => Some("length"),
        _ => Some("content_filter"),
    };
    text_of(step).split("\n---\n").for_each(|text| add(world, text.to_owned(), finish_reason));
}

#[given("the loop's evaluator is the script:")]
fn evaluator(world: &mut World, step: &Step) {
    let path = world.scratch.path("../outside/tests/check");
    world.scratch.write(&path, format!("{}\n", text_of(step)));
    set_permissions(&path, Permissions::from_mode(0o755)).unwrap();
    world.setup.set("evaluators.tests.command", json!([path]));
}

#[then(expr = "the loop's model has been prompted {int} time(s)")]
async fn was_prompted(world: &mut World, expected: usize) {
    count_reaches(expected, "prompts", async || world.mock("provider").received().len()).await;
}

#[then(regex = r#"^the loop's model was (last|never) told "(.+)"$"#)]
fn was_told(world: &mut World, claim: String, text: String) {
    let prompts = world.mock("provider").received();
    let last: Value = serde_json::from_slice(&prompts.last().expect("no prompt").body).unwrap();
    let messages = last["messages"].as_array().unwrap();
    let tells = |message: &Value| message["content"].as_str().unwrap().contains(&text);
    let holds = match claim.as_str() {
        "last" => messages.last().is_some_and(tells),
        _ => !messages.iter().any(tells),
    };
    assert!(holds, "it was sent {last}");
}
