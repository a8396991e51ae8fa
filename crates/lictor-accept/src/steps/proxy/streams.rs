//! Streams and WebSockets through the proxy, and how they end.

use std::fs;

use cucumber::{then, when};
use futures_util::{SinkExt, StreamExt};
use tokio_tungstenite::tungstenite::Message;

use crate::stage::answer::Answer;
use crate::stage::patience::awaiting;
use crate::world::World;

#[when("the market goes on with its answer")]
fn goes_on(world: &mut World) {
    assert!(world.proxy.unread.is_some(), "the answer is over: {}", world.answer());
    world.proxy.market().go_on();
}

#[then(regex = "^the proxied answer (ends in good order|breaks off)$")]
async fn ends(world: &mut World, how: String) {
    let scene = &mut world.proxy;
    scene.read(None).await;
    let end = &scene.bytes[scene.bytes.len().saturating_sub(1 << 10)..];
    let end = Answer::of(String::from_utf8_lossy(end).into());
    assert!(scene.broke_off == (how == "breaks off"), "it does not; it ends with {end}");
    world.answers.push(end);
}

#[then(expr = "the proxy passed on {int} MiB, with under {int} MiB more memory")]
async fn stays_small(world: &mut World, size: usize, most: usize) {
    assert_eq!(world.proxy.bytes.len(), size << 20);
    let (before, peak) = (world.proxy.resident_kib, memory_kib(world, "VmHWM:").await);
    assert!(peak < before + (most << 10), "it went from {before} KiB to {peak} KiB");
}

#[when("the memory of the proxy's host is noted")]
async fn note_memory(world: &mut World) {
    world.proxy.resident_kib = memory_kib(world, "VmRSS:").await;
}

async fn memory_kib(world: &mut World, name: &str) -> usize {
    let pid = world.host().await.pid().as_raw_nonzero();
    let status = fs::read_to_string(format!("/proc/{pid}/status")).unwrap();
    let line = status.lines().find_map(|line| line.strip_prefix(name)).unwrap();
    line.trim_end_matches("kB").trim().parse().unwrap()
}

#[when(expr = "the proxy's client says {string} on the WebSocket")]
async fn says(world: &mut World, text: String) {
    let socket = world.proxy.socket.as_mut().expect("no WebSocket is open");
    socket.send(Message::text(text)).await.unwrap();
}

#[then(expr = "the proxied WebSocket gives {string}")]
async fn gives(world: &mut World, expected: String) {
    assert_eq!(next(world).await, Some(Message::text(expected)));
}

#[then("the proxied WebSocket can be closed in good order")]
async fn closes(world: &mut World) {
    world.proxy.socket.as_mut().unwrap().close(None).await.unwrap();
    assert_eq!(next(world).await, Some(Message::Close(None)));
}

#[then("the proxied WebSocket breaks off")]
async fn breaks_off(world: &mut World) {
    assert_eq!(next(world).await, None);
}

async fn next(world: &mut World) -> Option<Message> {
    let socket = world.proxy.socket.as_mut().expect("no WebSocket is open");
    awaiting("the WebSocket", socket.next()).await?.ok()
}
