//! What reached the market.

use cucumber::{given, then};

use crate::stage::market::{Request, archive};
use crate::stage::patience::count_reaches;
use crate::stage::proxied::basic;
use crate::steps::configuration::setup;
use crate::world::World;

fn last(world: &mut World) -> Request {
    world.proxy.market().received().pop().expect("the market got no request")
}

#[given("the host does not trust the market's certificate")]
fn distrusts(world: &mut World) {
    setup(world).settings.remove("http.extra_ca");
}

#[then(expr = "{int} request(s) reached the market")]
async fn reached(world: &mut World, expected: usize) {
    let market = world.proxy.market();
    count_reaches(expected, "requests", async || market.received().len()).await;
}

#[then(regex = r#"^what reached the market (mentions|does not mention) "(.+)"$"#)]
fn mentions(world: &mut World, claim: String, text: String) {
    let line = |one: &Request| format!("{} {} {:?}\n", one.method(), one.uri(), one.headers());
    let seen = String::from_iter(world.proxy.market().received().iter().map(line));
    assert!(!seen.is_empty() && seen.contains(&text) == (claim == "mentions"), "it saw {seen}");
}

#[then(expr = "what reached the market was in {word}")]
fn version(world: &mut World, expected: String) {
    assert_eq!(format!("{:?}", last(world).version()).replace("2.0", "2"), expected);
}

#[then(expr = "what reached the market signs in as {string}")]
fn signs_in(world: &mut World, pair: String) {
    assert_eq!(last(world).headers()["authorization"], basic(&pair));
}

#[then("what reached the market has the body that was sent")]
fn has_body(world: &mut World) {
    let sent = world.proxy.last.clone().unwrap().1.body;
    assert!(!sent.is_empty() && *last(world).body() == sent, "it has another");
}

#[then(expr = "the proxied answer is byte for byte the market's archive of {int} KiB")]
fn is_archive(world: &mut World, kib: usize) {
    let scene = &world.proxy;
    assert!(!scene.broke_off && scene.bytes == archive(kib, ""), "it has {}", scene.bytes.len());
}
