//! What the probe was told.

use cucumber::then;

use crate::probe::Visit;
use crate::stage::answer::{Answer, field};

#[then(expr = "the answer is {string}")]
fn answer_is(visit: &mut Visit, expected: String) {
    assert!(visit.answer.gist() == expected, "expected {expected:?}, and got {}", visit.answer);
}

#[then(expr = "the answer gives {string} as {string}")]
fn answer_gives(visit: &mut Visit, name: String, expected: String) {
    let found = field(&visit.answer.json, &name);
    assert!(found == Some(expected), "{name} is {found:?} in {}", visit.answer);
}

#[then(regex = "^the answer is about (the first|a new) call$")]
fn answer_is_about(visit: &mut Visit, which: String) {
    let (answer, first) = (&visit.answer, visit.call("first call"));
    let is_first = answer.call_id().expect("the answer names no call") == first;
    assert!(is_first == (which == "the first"), "the first call is {first}, and it is {answer}");
}

#[then(expr = "{int} of the answers are {string}")]
fn answers_are(visit: &mut Visit, count: usize, expected: String) {
    let gists = Vec::from_iter(visit.batch.iter().map(Answer::gist));
    let found = gists.iter().filter(|gist| **gist == expected).count();
    assert!(found == count, "the answers are {gists:?}");
}

#[then("all the answers are about one call")]
fn answers_agree(visit: &mut Visit) {
    let ids = Vec::from_iter(visit.batch.iter().map(Answer::call_id));
    assert!(ids.iter().all(|id| *id == Some(visit.call("first call"))), "they are about {ids:?}");
}
