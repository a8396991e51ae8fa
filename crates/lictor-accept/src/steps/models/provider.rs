//! The provider's script, and what reached it.

use std::sync::atomic::Ordering;

use cucumber::{given, then, when};
use serde_json::Value;

use crate::stage::answer::field;
use crate::stage::patience::count_reaches;
use crate::stage::provider::{Delivery, Fault, Tokens, Turn};
use crate::world::World;

fn usually(world: &World, change: impl FnOnce(&mut Turn)) {
    change(&mut world.models.provider.script.lock().unwrap().usual);
}

#[given(expr = "the model says {int} words")]
fn says_words(world: &mut World, count: usize) {
    usually(world, |turn| turn.text = "word ".repeat(count));
}

#[given(expr = "the model calls the tool {string} with {string}")]
fn calls_tool(world: &mut World, name: String, arguments: String) {
    usually(world, |turn| turn.tool = Some((name, arguments)));
}

#[given("the model writes as much as each request lets it")]
fn fills_limit(world: &mut World) {
    usually(world, |turn| turn.fills_limit = true);
}

#[given(
    expr = "the provider counts {int} input, {int} cache write, {int} cache read and {int} output tokens"
)]
fn counts(world: &mut World, input: u64, cache_write: u64, cache_read: u64, output: u64) {
    usually(world, |turn| turn.tokens = Some(Tokens { input, cache_write, cache_read, output }));
}

#[given("the provider reports no usage")]
fn counts_nothing(world: &mut World) {
    usually(world, |turn| turn.tokens = None);
}

#[given(regex = "^the provider's replies (.+)$")]
fn delivers(world: &mut World, how: String) {
    let pause =
        how.strip_prefix("pause after ").and_then(|rest| rest.split(' ').next()?.parse().ok());
    let delivery = match how.as_str() {
        "are plain" => Delivery::Plain,
        "are compressed" => Delivery::Compressed,
        "come in scraps, with Windows line ends" => Delivery::Awkward,
        "stop partway" => Delivery::Stopping,
        "end in an error" => Delivery::WithError,
        "hold an event that is not JSON" => Delivery::WithGarbage,
        "run into a line without end" => Delivery::EndlessLine,
        "run into pings without end" => Delivery::EndlessPings,
        _ => Delivery::PausingAfter(pause.expect("no way to reply")),
    };
    usually(world, |turn| turn.delivery = delivery);
}

#[given(
    regex = r#"^the provider answers (every prompt|the next [0-9]+ prompts?) with the error ([0-9]+) "([a-z_]+)"(?:, and Retry-After "(.+)")?$"#
)]
fn fails(world: &mut World, which: String, status: u16, code: String, wait: String) {
    let error =
        Some(Fault { status, code, retry_after: Some(wait).filter(|wait| !wait.is_empty()) });
    let script = &mut *world.models.provider.script.lock().unwrap();
    match which.split(' ').find_map(|word| word.parse().ok()) {
        Some(times) => script.upcoming.extend(vec![Turn { error, ..Turn::default() }; times]),
        None => script.usual.error = error,
    }
}

#[when("the provider goes on with its stream")]
fn resumes(world: &mut World) {
    world.models.provider.resumed.send_replace(true);
}

#[then("the host has hung up on the provider")]
async fn was_cut(world: &mut World) {
    let cut = &world.models.provider.cut_streams;
    count_reaches(1, "streams that were cut", async || cut.load(Ordering::Relaxed)).await;
}

#[then(expr = "the provider was sent {string} as {string}")]
fn was_sent(world: &mut World, name: String, expected: String) {
    let request = world.mock("provider").received().pop().expect("it got no request");
    let body: Value = serde_json::from_slice(&request.body).expect("a body of JSON");
    assert!(field(&body, &name) == Some(expected), "it was sent {body}");
}
