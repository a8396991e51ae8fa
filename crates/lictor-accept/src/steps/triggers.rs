//! Triggers, their schedules, and the runs that they start.

mod webhooks;

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use serde_json::{Value, json};

use crate::stage::answer::field;
use crate::stage::host::Log;
use crate::stage::patience::eventually;
use crate::stage::setup::rows;
use crate::world::World;

/// What the host logs once a schedule that names its year has run out.
const SPENT: &str = "has no further time to fire";

/// The columns are a trigger's keys, and "none" leaves one out. Each is coder's, on the seat "fast",
/// judged by an evaluator that accepts anything. One with no `cron` has the sender's secret.
#[given(regex = "^the triggers(?: become)?:$")]
fn triggers(world: &mut World, step: &Step) {
    let setup = &mut world.setup;
    setup.settings.retain(|key, _| !key.starts_with("triggers."));
    setup.set("evaluators.check.command", json!(["true"]));
    setup.variables.entry("HOOK_SECRET".into()).or_insert_with(webhooks::secret);
    let usual =
        [("agent", "coder"), ("seat", "fast"), ("evaluator", "check"), ("task", "Tidy the notes.")];
    for mut row in rows(step) {
        let table = format!("triggers.{}", row.remove("name").expect("a trigger has a name"));
        if !row.contains_key("cron") {
            setup.settings.insert(format!("{table}.secret"), "{ env = \"HOOK_SECRET\" }".into());
        }
        for (key, value) in usual {
            row.entry(key.into()).or_insert(value.into());
        }
        for (key, cell) in row.into_iter().filter(|(_, cell)| cell != "none") {
            let value = cell.parse::<u32>().map_or(Value::from(cell), Value::from);
            setup.set(&format!("{table}.{key}"), value);
        }
    }
}

#[given(regex = "^each triggered run's model writes the cell `(.+)`$")]
fn model_writes(world: &mut World, cell: String) {
    world.models.provider.script.lock().unwrap().usual.text = format!("```js\n{cell}\n```");
}

/// The binary's clock cannot be set, so this moves the mark that it keeps in the store.
#[given(regex = r#"^a host last kept the trigger "(.+)" at ([0-9TZ:-]+), and was killed$"#)]
async fn last_kept(world: &mut World, name: String, time: String) {
    world.host().await;
    let change =
        |to| format!("UPDATE items SET value = {to} WHERE shelf = 'triggers' AND key = '{name}'");
    let is_known = async || match world.in_store(change("value".into())).await {
        Ok(1) => Ok(()),
        other => Err(format!("the store does not know the trigger: {other:?}")),
    };
    eventually(is_known).await;
    world.host().await.kill().await;
    world.log = Log::default();
    let moved = match world.database() {
        Some(_) => format!("jsonb_set(value::jsonb, '{{reached}}', '\"{time}\"')::text"),
        None => format!("json_set(value, '$.reached', '{time}')"),
    };
    assert_eq!(world.in_store(change(moved)).await, Ok(1));
}

/// The records of this kind, each with its payload opened up.
async fn records(world: &mut World, kind: &str) -> Vec<Value> {
    let mut journal = world.journal().await;
    journal.retain(|record| record["kind"] == kind);
    for payload in journal.iter_mut().filter_map(|record| record.get_mut("payload")) {
        *payload = payload.as_str().unwrap().parse().unwrap();
    }
    journal
}

async fn fires(world: &mut World) -> Vec<String> {
    let fired = records(world, "trigger_fired").await;
    fired.iter().filter_map(|record| field(record, "payload.scheduled_for")).collect()
}

#[then(regex = r#"^the trigger's schedule runs out, having fired for "(.*)"$"#)]
async fn has_fired_for(world: &mut World, expected: String) {
    let complaint = || "the schedule has not run out".to_owned();
    eventually(async || world.log.text().contains(SPENT).then_some(()).ok_or_else(complaint)).await;
    assert_eq!(fires(world).await.join(", "), expected);
}

#[given(expr = "the trigger fires {int} more times, and never twice for one time")]
#[then(expr = "the trigger fires {int} more times, and never twice for one time")]
async fn keeps_firing(world: &mut World, more: usize) {
    let wanted = fires(world).await.len() + more;
    let times = eventually(async || match fires(world).await {
        times if times.len() >= wanted => Ok(times),
        times => Err(format!("it has fired only for {times:?}")),
    });
    let times = times.await;
    assert!(times.is_sorted_by(|one, next| one < next), "it fired for {times:?}");
}

#[then(
    regex = r#"^the trigger's first skip is journaled as "([a-z_]+)"(?:, from (.+) through (.+))?$"#
)]
async fn skipped(world: &mut World, code: String, from: String, through: String) {
    let first = async || {
        let first = records(world, "trigger_skipped").await.into_iter().next();
        first.ok_or("nothing was skipped".to_owned())
    };
    let record = eventually(first).await;
    let stretch = (&record["payload"]["scheduled_for"], &record["payload"]["through"]);
    let is_so = from.is_empty() || stretch == (&json!(from), &json!(through));
    assert!(record["code"] == code && is_so, "the record is {record}");
}

/// Oldest first.
async fn runs(world: &mut World) -> Vec<Value> {
    let client = world.client(world.live_host(), "olga").await;
    let answer = client.get("/v1/runs").await;
    let runs = answer.json["runs"].as_array().unwrap_or_else(|| panic!("it gave {answer}"));
    runs.iter().rev().cloned().collect()
}

#[given(regex = r#"^the triggered runs are "(.*)"$"#)]
#[then(regex = r#"^the triggered runs are "(.*)"$"#)]
async fn runs_are(world: &mut World, expected: String) {
    eventually(async || {
        let runs = runs(world).await;
        let states = Vec::from_iter(runs.iter().filter_map(|run| run["state"].as_str())).join(", ");
        (states == expected).then_some(()).ok_or(format!("they are {}", json!(runs)))
    })
    .await;
}

#[when("alice approves what the triggered run waits for")]
async fn approves(world: &mut World) {
    let client = world.client(world.live_host(), "alice").await;
    let parked = client.get("/v1/approvals").await;
    let call = &parked.json["approvals"][0];
    let id = call["call_id"].as_str().unwrap_or_else(|| panic!("nothing waits: {parked}"));
    let decision = json!({"decision": "approve", "digest": call["digest"]}).to_string();
    let answer = client.send("POST", &format!("/v1/approvals/{id}"), decision).await;
    assert!(answer.http_status == Some(200), "it gave {answer}");
}

#[when(regex = "^([a-z]+) follows the console's link to the first (run|call)$")]
async fn follows_link(world: &mut World, name: String, what: String) {
    let start = format!("/console/{what}s/");
    let (_, rest) = world.answer().text.split_once(&start).expect("the page has no such link");
    let path = start + rest.split('"').next().unwrap();
    super::console::opens(world, name, path).await;
}

#[then("the console names the snapshot that the triggered run's verdict is about")]
async fn names_snapshot(world: &mut World) {
    let hash = field(&runs(world).await[0], "judgement.snapshot").expect("there is no verdict");
    assert!(hash.len() == 64 && world.answer().mentions(&hash), "{hash}: {}", world.answer());
}
