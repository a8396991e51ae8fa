//! Attempts to sign in, good and bad, and the headers that come back.

use cucumber::{given, then, when};
use futures_util::future::join_all;

use crate::stage::answer::Answer;
use crate::world::World;

#[given(expr = "{word} signs in with the token {string}")]
fn has_token(world: &mut World, name: String, token: String) {
    world.identity.presented.insert(name, token);
}

#[when(
    regex = r#"^([a-z]+) tries to sign in at (REST|MCP)(?: ([0-9]+) times)?(?:, forwarded for "(.+)")?$"#
)]
async fn tries(world: &mut World, name: String, door: String, times: String, hops: String) {
    let hops = Some(hops).filter(|hops| !hops.is_empty());
    let client = world.client(0, &name).await.with("x-forwarded-for", hops);
    let path = if door == "MCP" { "/mcp" } else { "/v1/budgets" };
    let attempt = async |_| {
        let exchange = client.open(client.connect().await, "GET", path, String::new()).await;
        (exchange.response.headers().clone(), exchange.answer().await)
    };
    let mut all = join_all((0..times.parse().unwrap_or(1)).map(attempt)).await;
    world.batch = all.iter().map(|(_, answer)| answer.clone()).collect();
    let (headers, answer) = all.pop().unwrap();
    world.identity.headers = headers;
    world.answers.push(answer);
}

#[given(regex = "^(all|some) of those sign-ins got the status ([0-9]+)$")]
#[then(regex = "^(all|some) of those sign-ins got the status ([0-9]+)$")]
fn got_status(world: &mut World, how_many: String, status: u16) {
    let got = world.batch.iter().filter(|answer| answer.http_status == Some(status)).count();
    let gists = Vec::from_iter(world.batch.iter().map(Answer::gist));
    assert!(got > 0 && (how_many == "some" || got == gists.len()), "they got {gists:?}");
}

#[then(regex = "^the sign-in's ([A-Za-z-]+) header has '(.+)'$")]
fn header_has(world: &mut World, name: String, text: String) {
    let value = world.identity.headers.get(name).map(|value| value.to_str().unwrap());
    assert!(value.is_some_and(|value| value.contains(&text)), "it is {value:?}");
}

#[then("the sign-in's answer says how many seconds to wait")]
fn says_when(world: &mut World) {
    let seconds: u64 = world.identity.headers["retry-after"].to_str().unwrap().parse().unwrap();
    assert!((1..=61).contains(&seconds), "it says {seconds}");
}
