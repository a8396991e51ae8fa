//! What the gate has to show: results, orders, budgets, the journal and the event stream.

use cucumber::gherkin::Step;
use cucumber::{given, then};
use http_body_util::BodyExt;
use lictor::Decimal;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::{Value, json};

use super::agents::{exchange, request};
use super::{client, command, journal};
use crate::stage::answer::field;
use crate::stage::patience::{awaiting, eventually};
use crate::steps::answers::assert_gist;
use crate::world::World;

fn assert_fields(world: &World, json: &Value, step: &Step) {
    for row in &step.table.as_ref().expect("a table of fields and values").rows {
        let found = field(json, &row[0]).unwrap_or("(absent)".into());
        assert!(found == world.purchasing.fill_in(&row[1]), "{} is {found} in {json}", row[0]);
    }
}

#[then("the gate's result has:")]
fn result_has(world: &mut World, step: &Step) {
    assert_gist(world.answer(), "completed");
    assert_fields(world, &world.answer().json["result"], step);
}

#[then("the buyer is shown:")]
fn buyer_is_shown(world: &mut World, step: &Step) {
    assert_fields(world, &world.answer().json["approvals"][0], step);
}

#[then(regex = r#"^the gate's "(.+)" are "(.*)"$"#)]
fn listed(world: &mut World, list: String, expected: String) {
    let (result, name) = (&world.answer().json["result"], list.trim_end_matches('s'));
    let all = result[&list].as_array().into_iter().flatten().filter_map(|one| one[name].as_str());
    assert_gist(world.answer(), "completed");
    assert!(Vec::from_iter(all).join(", ") == expected, "it is {result}");
}

async fn orders(world: &World, kitchen: &str) -> Vec<Value> {
    let (mut all, mut page) = (Vec::new(), json!({}));
    loop {
        let listed = exchange(world, &request(kitchen, "list_orders", page)).await;
        all.extend(listed.json["result"]["orders"].as_array().expect("a list").iter().cloned());
        match &listed.json["result"]["next"] {
            Value::Null => return all,
            next => page = json!({"after": next}),
        }
    }
}

/// Each as `placed 100 L oat-milk`, in no order.
#[given(regex = r#"^([a-z]+)'s orders are "(.+)"$"#)]
#[then(regex = r#"^([a-z]+)'s orders are "(.+)"$"#)]
async fn orders_are(world: &mut World, kitchen: String, expected: String) {
    let told = |one: &Value| {
        let goods = one.get("order").unwrap_or(&one["need"]);
        let words = [&one["state"], &goods["quantity"], &goods["unit"], &goods["product"]];
        words.map(|word| word.to_string().replace('"', "")).join(" ")
    };
    let mut found = Vec::from_iter(orders(world, &kitchen).await.iter().map(told));
    let mut expected = Vec::from_iter(expected.split(", ").filter(|one| *one != "none"));
    found.sort();
    expected.sort_unstable();
    assert_eq!(found, expected);
}

/// What is spent, and what is held.
async fn weekly(world: &World, kitchen: &str) -> [Decimal; 2] {
    let budgets = client(world, kitchen).get("/v1/budgets").await;
    let mut all = budgets.json["budgets"].as_array().unwrap().iter();
    let weekly = all.find(|one| one["id"] == "weekly").expect("there is no weekly budget");
    ["spent", "held"].map(|name| amount(&weekly[name]))
}

fn amount(text: &Value) -> Decimal {
    text.as_str().expect("an amount").parse().unwrap()
}

#[given(regex = "^([a-z]+)'s week shows ([0-9.]+) eur spent and ([0-9.]+) held$")]
#[then(regex = "^([a-z]+)'s week shows ([0-9.]+) eur spent and ([0-9.]+) held$")]
async fn week_shows(world: &mut World, kitchen: String, spent: Decimal, held: Decimal) {
    assert_eq!(weekly(world, &kitchen).await, [spent, held]);
}

#[given(regex = "^([a-z]+)'s week shows just what its placed orders cost$")]
#[then(regex = "^([a-z]+)'s week shows just what its placed orders cost$")]
async fn week_agrees(world: &mut World, kitchen: String) {
    eventually(async || {
        let placed =
            orders(world, &kitchen).await.into_iter().filter(|one| one["state"] == "placed");
        let cost = placed.map(|one| amount(&one["order"]["total"])).sum();
        let shown = weekly(world, &kitchen).await;
        let complaint = format!("the orders cost {cost}, and the week shows {shown:?}");
        (shown == [cost, Decimal::ZERO]).then_some(()).ok_or(complaint)
    })
    .await;
}

#[then(regex = r#"^the gate's journal has "([a-z_]+)" as "(.+)"$"#)]
async fn journal_has(world: &mut World, tool: String, expected: String) {
    let records = journal(world).await.into_iter().filter(|one| one["tool"] == tool);
    let kinds = Vec::from_iter(records.filter_map(|one| field(&one, "kind")));
    assert_eq!(kinds.join(", "), expected);
    let verified = command(world, &["audit", "verify"]).await;
    assert!(verified.exit_status == Some(0), "it gave {verified}");
}

#[then(regex = r#"^the gate's last "([a-z_]+)" record of "([a-z_]+)" has:$"#)]
async fn record_has(world: &mut World, step: &Step, kind: String, tool: String) {
    let mut records = journal(world).await.into_iter();
    let mut record = records.rfind(|one| one["kind"] == kind && one["tool"] == tool).expect("none");
    record["payload"] = record["payload"].as_str().unwrap().parse().unwrap();
    assert_fields(world, &record, step);
}

#[then("each record that the explanation cites is in the gate's journal")]
async fn explanation_is_true(world: &mut World) {
    let journal = journal(world).await;
    let calls = world.answer().json["result"]["calls"].as_array().unwrap();
    let cited = Vec::from_iter(calls.iter().flat_map(|call| call["records"].as_array().unwrap()));
    assert!(!cited.is_empty(), "it cites none");
    for record in cited {
        let stored = &journal[record["seq"].as_u64().unwrap() as usize - 1];
        let mut fields = record.as_object().unwrap().iter();
        assert!(fields.all(|(name, value)| stored[name] == *value), "{record} is not {stored}");
    }
}

/// Checked with none of the gate's own code.
#[then("the quote's signature fits its fields, and would not fit another total")]
fn quote_is_signed(world: &mut World) {
    let mut quote = world.answer().json["result"]["quote"].as_object().expect("a quote").clone();
    let bytes = |text: &Value| hex::decode(text.as_str().unwrap()).unwrap();
    let (signature, key) =
        (bytes(&quote.remove("signature").unwrap()), bytes(&quote["public_key"]));
    quote.sort_keys();
    let fits = |quote: &Value| {
        UnparsedPublicKey::new(&ED25519, &key)
            .verify(quote.to_string().as_bytes(), &signature)
            .is_ok()
    };
    let mut quote = Value::from(quote);
    assert!(fits(&quote), "it does not fit {quote}");
    quote["total"] = "0.01".into();
    assert!(!fits(&quote));
}

/// The stream is read up to a call that is made for the purpose, so that what is absent shows.
#[then(regex = r#"^([a-z]+)'s event stream has "([a-z_]+)" as "(.+)"$"#)]
async fn stream_has(world: &mut World, kitchen: String, tool: String, expected: String) {
    let last = exchange(world, &request(&kitchen, "find_products", json!({}))).await;
    let client = client(world, &kitchen);
    let mut events = client.open(client.connect().await, "GET", "/v1/events", String::new()).await;
    let mut text = String::new();
    while !text.contains(last.call_id().unwrap()) {
        let frame = awaiting("the next event", events.response.body_mut().frame()).await;
        text += &String::from_utf8_lossy(&frame.expect("it ended").unwrap().into_data().unwrap());
    }
    let records = text.lines().filter_map(|line| line.strip_prefix("data:")?.parse::<Value>().ok());
    let told = |one: Value| {
        Vec::from_iter(["kind", "decision"].iter().filter_map(|name| field(&one, name))).join(" ")
    };
    let kinds = Vec::from_iter(records.filter(|one| one["tool"] == tool).map(told)).join(", ");
    assert_eq!(if kinds.is_empty() { "nothing" } else { &kinds }, expected);
}

#[then(regex = "^both doors show ([a-z]+)'s agent just these tools, in the same words:$")]
async fn tools_are(world: &mut World, step: &Step, kitchen: String) {
    let shown = |tools: &Value, schema: &str| {
        let all = tools["tools"].as_array().unwrap().iter();
        Vec::from_iter(
            all.map(|one| [&one["name"], &one["description"], &one[schema]].map(Value::clone)),
        )
    };
    let rest = shown(&client(world, &kitchen).get("/v1/tools").await.json, "input_schema");
    let mcp = world.purchasing.mcp[&kitchen].request("tools/list", json!({})).await;
    assert_eq!(rest, shown(&mcp.json["result"], "inputSchema"));
    let expected = step.table.as_ref().unwrap().rows.iter().flat_map(|row| row[0].split(", "));
    assert_eq!(
        Vec::from_iter(rest.iter().map(|[name, ..]| name.as_str().unwrap())),
        Vec::from_iter(expected)
    );
}
