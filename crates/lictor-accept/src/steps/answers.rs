//! What the caller was told. "The answer" is the latest, whoever it was given to.

use cucumber::then;

use crate::stage::answer::{Answer, field};
use crate::world::World;

pub(super) fn assert_gist(answer: &Answer, expected: &str) {
    assert!(answer.gist() == expected, "expected {expected:?}, and got {answer}");
}

#[then(expr = "the answer is {string}")]
fn answer_is(world: &mut World, expected: String) {
    assert_gist(world.answer(), &expected);
}

#[then(regex = r#"^([0-9]+) of the answers (?:is|are) "(.+)"$"#)]
fn answers_are(world: &mut World, count: usize, expected: String) {
    let gists = Vec::from_iter(world.batch.iter().map(Answer::gist));
    let found = gists.iter().filter(|gist| **gist == expected).count();
    assert!(found == count, "the answers are {gists:?}");
}

#[then(expr = "the answer gives {string} as {string}")]
fn answer_gives(world: &mut World, name: String, expected: String) {
    let answer = world.answer();
    let found = field(&answer.json, &name);
    assert!(found == Some(expected), "{name} is {found:?} in {answer}");
}

#[then(expr = "the answer/output mentions {string}")]
fn answer_mentions(world: &mut World, text: String) {
    assert!(!text.is_empty() && world.answer().mentions(&text), "it is {}", world.answer());
}

#[then(expr = "the answer/output does not mention {string}")]
fn answer_does_not_mention(world: &mut World, text: String) {
    assert!(!world.answer().mentions(&text), "it is {}", world.answer());
}

#[then(regex = "^the answer is about (the first|a new) call$")]
fn answer_is_about(world: &mut World, which: String) {
    let (answer, first) = (world.answer(), &world.call("first call").id);
    let is_first = answer.call_id().expect("the answer names no call") == first;
    assert!(is_first == (which == "the first"), "the first call is {first}, and it is {answer}");
}

#[then(regex = "^the answer (comes|does not come) from the journal$")]
fn answer_is_replayed(world: &mut World, claim: String) {
    let answer = world.answer();
    assert!((answer.json["replayed"] == true) == (claim == "comes"), "it is {answer}");
}

#[then(expr = "the HTTP status is {int}")]
fn http_status_is(world: &mut World, expected: u16) {
    let answer = world.answer();
    assert!(answer.http_status == Some(expected), "it is {answer}");
    let is_problem = expected >= 400 && answer.call_id().is_none();
    let kind = &answer.content_type;
    assert!((kind == "application/problem+json") == is_problem, "it is {kind}: {answer}");
}

#[then(expr = "the metrics count {int} {string} call(s)")]
fn metrics_count(world: &mut World, expected: u64, status: String) {
    let (metrics, label) = (&world.answer().text, format!("status=\"{status}\""));
    let lines = metrics.lines().filter(|line| line.starts_with("lictor_calls_total{"));
    let counts =
        lines.filter(|line| line.contains(&label)).filter_map(|line| line.rsplit_once(' '));
    let found: u64 = counts.map(|(_, count)| count.parse::<u64>().unwrap()).sum();
    assert!(found == expected, "they count {found}: {metrics}");
}
