//! The host's listener itself: routes, the event stream, and clients that behave badly.

use cucumber::{then, when};
use http_body_util::BodyExt;
use serde_json::Value;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use crate::stage::answer::Answer;
use crate::stage::patience::awaiting;
use crate::stage::request::Request;
use crate::world::World;

#[when(regex = r#"^([a-z]+) requests "([A-Z]+) ([^"]+)"(?: with '(.+)')?$"#)]
async fn requests(world: &mut World, name: String, method: String, path: String, body: String) {
    world.assert_own_targets(&body);
    let answer = world.client(0, &name).await.send(&method, &path, body).await;
    world.answers.push(answer);
}

#[when(regex = r#"^([a-z]+) (writes|posts) ([0-9]+) KiB of text to "(.+)"$"#)]
async fn sends_much(world: &mut World, agent: String, verb: String, size: usize, place: String) {
    let phrase = format!("{verb} '{}' to '{place}'", "x".repeat(size << 10));
    world.send(Request::parse(&agent, &phrase)).await;
}

#[when(regex = "^([a-z]+) subscribes to the events(?:, having last seen record ([0-9]+))?$")]
async fn subscribes(world: &mut World, name: String, last_seen: String) {
    let last_seen = Some(last_seen).filter(|seq| !seq.is_empty());
    let client = world.client(0, &name).await.with("last-event-id", last_seen);
    world.events =
        Some(client.open(client.connect().await, "GET", "/v1/events", String::new()).await);
}

#[then(expr = "the events are the journal's records from record {int} on")]
async fn events_from(world: &mut World, first: u64) {
    assert_events(world, |record| record["seq"].as_u64() >= Some(first)).await;
}

#[then(expr = "the events are the journal's records about {word}, and no others")]
async fn events_about(world: &mut World, agent: String) {
    assert_events(world, |record| record["agent"] == agent).await;
}

pub(super) async fn assert_events(world: &mut World, is_expected: impl Fn(&Value) -> bool) {
    let mark = |record: &Value| format!("{} {}", record["seq"], record["hash"]);
    let journal = world.journal().await;
    let expected = Vec::from_iter(journal.iter().filter(|record| is_expected(record)).map(mark));
    assert!(!expected.is_empty(), "the journal has no such records");
    let body = world.events.as_mut().expect("nobody has subscribed").response.body_mut();
    let (mut unread, mut seen) = (String::new(), Vec::new());
    while seen.len() < expected.len() {
        let frame = awaiting("the next event", body.frame()).await.expect("the stream ended");
        unread.push_str(&String::from_utf8_lossy(&frame.unwrap().into_data().unwrap()));
        while let Some(end) = unread.find("\n\n") {
            let event = String::from_iter(unread.drain(..end + 2));
            let part = |name| event.lines().find_map(|line| line.strip_prefix(name)).map(str::trim);
            if let Some(data) = part("data:") {
                let record: Value = serde_json::from_str(data).unwrap();
                assert_eq!(
                    part("id:"),
                    Some(&*record["seq"].to_string()),
                    "an event's id is its seq"
                );
                seen.push(mark(&record));
            }
        }
    }
    assert_eq!(seen, expected);
}

#[when(expr = "{int} clients connect and stay idle")]
async fn idle_clients(world: &mut World, count: usize) {
    let client = world.client(0, "nobody").await;
    for _ in 0..count {
        world.connections.push(client.connect().await);
    }
}

#[when(regex = r#"^([a-z]+) sends (.+) of a request to write "(.+)", then goes quiet$"#)]
async fn goes_quiet(world: &mut World, agent: String, part: String, path: String) {
    let client = world.client(0, &agent).await;
    let body = Request::parse(&agent, &format!("writes 'new' to '{path}'")).arguments;
    world.assert_own_targets(&body);
    let head = format!(
        "POST /v1/tools/write_file?wait=20 HTTP/1.1\r\nhost: {}\r\nauthorization: Bearer {}\r\n\
         content-type: application/json\r\ncontent-length: {}\r\n\r\n",
        client.address,
        world.token(&agent),
        body.len(),
    );
    let length = match part.as_str() {
        "half the headers" => head.len() / 2,
        "half the body" => head.len() + body.len() / 2,
        "the whole" => head.len() + body.len(),
        _ => panic!("{part:?} is no part of a request"),
    };
    let mut stream = client.connect().await;
    stream.write_all(&(head + &body).as_bytes()[..length]).await.unwrap();
    world.connections.push(stream);
}

#[then("the host closes the connection")]
async fn closes(world: &mut World) {
    let (mut stream, mut said) = (world.connections.pop().expect("none is open"), Vec::new());
    // A reset closes it just as well.
    drop(awaiting("the host to close the connection", stream.read_to_end(&mut said)).await);
    world.answers.push(Answer::of(String::from_utf8_lossy(&said).into_owned()));
}
