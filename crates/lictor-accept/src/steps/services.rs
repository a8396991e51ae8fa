//! The stand-in web services: how they answer, and what reached them.

use cucumber::{given, then, when};

use crate::stage::mock::{Received, Reply};
use crate::stage::patience::count_reaches;
use crate::world::World;

#[given(expr = "the {word} answers {string} with status {int}")]
fn answers_with_status(world: &mut World, name: String, path: String, status: u16) {
    world.mock(&name).reply(&path, Reply::Text(status, "no".into()));
}

#[given(expr = "the {word} answers {string} with {int} KiB of text")]
fn answers_at_length(world: &mut World, name: String, path: String, size: usize) {
    world.mock(&name).reply(&path, Reply::Text(200, "x".repeat(size << 10)));
}

#[given(regex = r#"^the ([a-z]+) answers "(.+)" by repeating the credential (.+)$"#)]
fn echoes(world: &mut World, name: String, path: String, form: String) {
    world.mock(&name).reply(&path, Reply::Echo(form));
}

#[given(expr = "the {word} redirects {string} to {string}")]
fn redirects(world: &mut World, name: String, path: String, url: String) {
    world.assert_own_url(&url);
    world.mock(&name).reply(&path, Reply::Redirect(url));
}

#[given(expr = "the {word} takes requests for {string} and hangs up without answering")]
fn hangs_up(world: &mut World, name: String, path: String) {
    world.mock(&name).reply(&path, Reply::HangUp);
}

#[given(expr = "the {word} breaks off halfway through its answer to {string}")]
fn breaks_off(world: &mut World, name: String, path: String) {
    world.mock(&name).reply(&path, Reply::BreakOff);
}

#[when(expr = "the {word} is mended")]
fn mended(world: &mut World, name: String) {
    world.mock(&name).forget_replies();
}

#[when(regex = "^the ([a-z]+) (holds back|releases) its answers$")]
fn holds_back(world: &mut World, name: String, verb: String) {
    world.mock(&name).hold(verb == "holds back");
}

#[given(expr = "the {word} has received {int} request(s)")]
#[then(expr = "the {word} has received {int} request(s)")]
async fn has_received(world: &mut World, name: String, expected: usize) {
    let mock = world.mock(&name);
    count_reaches(expected, "requests", async || mock.received().len()).await;
}

#[then(regex = r#"^the ([a-z]+) (has seen|never saw) "(.+)"$"#)]
fn has_seen(world: &mut World, name: String, claim: String, text: String) {
    let seen = String::from_iter(world.mock(&name).received().iter().map(Received::text));
    assert!(seen.contains(&text) == (claim == "has seen"), "it saw {seen:.1500}");
}

#[then(expr = "the {word}'s last request had the header {string} with {string}")]
fn had_header(world: &mut World, name: String, header: String, text: String) {
    let Received { headers, .. } = world.mock(&name).received().pop().expect("it got no request");
    let value = headers.get(header).map(|value| value.to_str().unwrap());
    assert!(value.is_some_and(|value| value.contains(&text)), "it had {headers:?}");
}

#[then(expr = "the {word}'s last request had a body of {int} KiB")]
fn had_body(world: &mut World, name: String, size: usize) {
    let Received { body, .. } = world.mock(&name).received().pop().expect("it got no request");
    assert_eq!(body.len(), size << 10);
}
