//! What the model door answered, and what the books made of it.

use cucumber::then;
use serde_json::Value;

use super::prompts::hear_the_rest;
use crate::stage::answer::Answer;
use crate::stage::patience::eventually;
use crate::stage::provider::Dialect;
use crate::world::World;

async fn latest(world: &mut World) -> (Dialect, &Answer) {
    hear_the_rest(world).await;
    (world.models.last_prompt.as_ref().expect("no prompt was sent").dialect, world.answer())
}

/// The data of each event.
fn events(answer: &Answer) -> Vec<Value> {
    let data = |event: &str| {
        String::from_iter(event.lines().filter_map(|line| line.strip_prefix("data:")))
    };
    answer.text.split("\n\n").filter_map(|event| serde_json::from_str(&data(event)).ok()).collect()
}

#[then("the model's reply arrives whole")]
async fn arrives_whole(world: &mut World) {
    let expected = world.models.provider.script.lock().unwrap().usual.text.clone();
    let (dialect, answer) = latest(world).await;
    let (whole, piece) = match dialect {
        Dialect::Chat => ("/choices/0/message/content", "/choices/0/delta/content"),
        Dialect::Responses => ("/output/0/content/0/text", "/delta"),
        Dialect::Messages => ("/content/0/text", "/delta/text"),
    };
    let said = if answer.content_type == "text/event-stream" {
        let last = answer.text.trim_end().rsplit("\n\n").next().unwrap_or_default();
        assert!(last.starts_with(dialect.last_event()), "it ends with {last}");
        events(answer).iter().filter_map(|event| event.pointer(piece)?.as_str()).collect()
    } else {
        answer.json.pointer(whole).and_then(Value::as_str).unwrap_or_default().to_owned()
    };
    assert!(answer.http_status == Some(200) && said == expected, "it is {answer}");
}

#[then(expr = "the model's stream ends in the error {string}, and never looks complete")]
async fn ends_in_error(world: &mut World, code: String) {
    let (dialect, answer) = latest(world).await;
    let error = events(answer).pop().expect("the stream has events")["error"].take();
    assert!(error["code"] == code || error["type"] == code, "its last event has the error {error}");
    assert!(!answer.text.contains(dialect.last_event()), "it is {answer}");
}

#[then(expr = "the prompt is refused with {int} {string}, in a form that its SDK does not retry")]
async fn is_refused(world: &mut World, status: u16, code: String) {
    let (dialect, answer) = latest(world).await;
    let error = &answer.json["error"];
    assert!(answer.http_status == Some(status) && error["code"] == code, "it is {answer}");
    assert!(error["type"].is_string() && error["message"].is_string(), "it is {answer}");
    assert!((answer.json["type"] == "error") == (dialect == Dialect::Messages), "it is {answer}");
    assert_eq!(world.models.headers["x-should-retry"], "false");
}

#[then(expr = "the prompt fails with {int} {string}")]
async fn fails(world: &mut World, status: u16, code: String) {
    let (_, answer) = latest(world).await;
    let is_named = ["code", "type"].iter().any(|field| answer.json["error"][field] == code);
    assert!(answer.http_status == Some(status) && is_named, "it is {answer}");
}

#[then(expr = "{int} prompts are answered and {int} are refused as over budget")]
fn are_answered(world: &mut World, answered: usize, refused: usize) {
    let count = |is_it: fn(&Answer) -> bool| world.batch.iter().filter(|one| is_it(one)).count();
    let over_budget = count(|answer| answer.json["error"]["code"] == "budget_exceeded");
    assert_eq!((count(|answer| answer.http_status == Some(200)), over_budget), (answered, refused));
}

#[then(expr = "the model's reply has the header {string} with {string}")]
fn has_header(world: &mut World, name: String, expected: String) {
    let headers = &world.models.headers;
    assert!(headers.get(name).is_some_and(|value| *value == expected), "it has {headers:?}");
}

#[then("the model call is charged its whole hold, as an estimate")]
async fn charged_its_hold(world: &mut World) {
    let id = world.call("call").id.clone();
    let (opened, ended) = eventually(async || {
        let mut records = world.journal().await;
        records.retain(|record| record["call_id"] == id);
        <[Value; 2]>::try_from(records)
            .map(Into::into)
            .map_err(|all| format!("its records are {all:?}"))
    })
    .await;
    assert!(opened["amounts"][0]["amount"].as_str().is_some_and(|held| held != "0"), "{opened}");
    assert!(ended["amounts"] == opened["amounts"] && ended["estimate"] == true, "{ended}");
}
