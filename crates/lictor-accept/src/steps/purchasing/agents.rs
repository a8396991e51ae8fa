//! What a kitchen's agent does.

use cucumber::when;
use futures_util::future::join_all;
use futures_util::stream::{FuturesUnordered, StreamExt};
use serde_json::{Value, json};
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::{client, day, file, start};
use crate::stage::answer::Answer;
use crate::stage::mcp::wire::Wire;
use crate::stage::mcp::{Mcp, STATELESS};
use crate::stage::request::Request;
use crate::steps::answers::assert_gist;
use crate::world::World;

pub(super) fn request(kitchen: &str, tool: &str, arguments: Value) -> Request {
    let (agent, tool, arguments) = (kitchen.into(), tool.into(), arguments.to_string());
    Request { agent, tool, arguments, ..Request::default() }
}

/// Makes a call and sees it through `running`, without making it the scenario's latest answer.
pub(super) async fn exchange(world: &World, request: &Request) -> Answer {
    if let Some(mcp) = world.purchasing.mcp.get(&request.agent) {
        return mcp.clone().call(request.clone()).await;
    }
    let client = client(world, &request.agent);
    let (keyed, path) = (
        client.clone().with("idempotency-key", request.key.clone()),
        format!("/v1/tools/{}", request.tool),
    );
    let mut answer = keyed.send("POST", &path, request.arguments.clone()).await.checked_as_reply();
    while answer.gist() == "running" {
        answer = client.get(&format!("/v1/calls/{}?wait=5", answer.call_id().unwrap())).await;
    }
    answer
}

async fn send(world: &mut World, request: Request) {
    let (answer, scene) = (exchange(world, &request).await, &mut world.purchasing);
    if request.tool == "submit_need" {
        scene.requests.extend(answer.json["result"]["request_id"].as_str().map(Into::into));
    }
    if answer.gist() == "pending_approval" {
        scene.parked.extend(answer.call_id().map(Into::into));
    }
    scene.last_call = Some(request);
    world.answers.push(answer);
}

/// Calls a tool about one of the scenario's requests.
async fn about(world: &mut World, kitchen: &str, which: &str, tool: &str, mut arguments: Value) {
    arguments["request_id"] = world.purchasing.request(which).into();
    send(world, request(kitchen, tool, arguments)).await;
}

#[when(regex = "^([a-z]+)'s agent comes in over (REST|MCP)$")]
async fn comes_in(world: &mut World, kitchen: String, door: String) {
    if door == "MCP" {
        let wire = Wire::Http { client: client(world, &kitchen), path: "/mcp".into() };
        world.purchasing.mcp.insert(kitchen, Mcp::connect(wire, STATELESS, None).await);
    }
}

#[when(regex = "^([a-z]+)'s agent presents its own token, and no mandate$")]
fn has_no_mandate(world: &mut World, kitchen: String) {
    let token = world.scratch.read(file(world, &format!("state/tokens/agent-{kitchen}.token")));
    world.purchasing.tokens.insert(kitchen, token);
}

#[when(regex = r#"^([a-z]+)'s agent uses "([a-z_]+)" with '(.+)'$"#)]
async fn uses(world: &mut World, kitchen: String, tool: String, arguments: String) {
    let arguments = world.purchasing.fill_in(&arguments).parse().expect("JSON");
    send(world, request(&kitchen, &tool, arguments)).await;
}

#[when(
    regex = r#"^([a-z]+)'s agent needs ([0-9]+) (?:L|kg|g) of "(.+)"(?: (on|by) day ([0-9]+))?$"#
)]
async fn needs(
    world: &mut World,
    kitchen: String,
    quantity: u32,
    product: String,
    how: String,
    ahead: String,
) {
    let mut need = json!({"product": product, "quantity": quantity});
    if !how.is_empty() {
        need[format!("deliver_{how}")] = day(&ahead).into();
    }
    send(world, request(&kitchen, "submit_need", need)).await;
}

#[when(regex = r#"^([a-z]+)'s agent relays "(.+)" for the concern "(.+)"$"#)]
async fn relays(world: &mut World, kitchen: String, answer: String, concern: String) {
    let arguments = json!({"concern": concern, "answer": answer});
    about(world, &kitchen, "the order", "answer_concern", arguments).await;
}

#[when(regex = r#"^([a-z]+)'s agent chooses "([a-z-]+)"( and gets a quote)?$"#)]
async fn chooses(world: &mut World, kitchen: String, option: String, and_quotes: String) {
    about(world, &kitchen, "the order", "choose_option", json!({"option": option})).await;
    if !and_quotes.is_empty() {
        assert_gist(world.answer(), "completed");
        about(world, &kitchen, "the order", "get_quote", json!({})).await;
        assert_gist(world.answer(), "completed");
    }
}

/// Every step from the need on. It relays a yes to each concern.
#[when(regex = r#"^([a-z]+)'s agent (orders|has a quote for) ([0-9]+) (?:L|kg) of "(.+)"$"#)]
async fn orders(world: &mut World, kitchen: String, verb: String, quantity: u32, product: String) {
    needs(world, kitchen.clone(), quantity, product.clone(), "on".into(), "7".into()).await;
    assert_gist(world.answer(), "completed");
    for concern in world.answer().json["result"]["concerns"].as_array().cloned().unwrap_or_default()
    {
        let concern = concern["concern"].as_str().unwrap().into();
        relays(world, kitchen.clone(), "confirm".into(), concern).await;
    }
    chooses(world, kitchen.clone(), product, "and gets a quote".into()).await;
    if verb == "orders" {
        about(world, &kitchen, "the order", "place_order", json!({})).await;
    }
}

#[when(
    regex = "^([a-z]+)'s agent (gets a quote for|places|looks at|withdraws|asks to have explained) (the order|the first order)$"
)]
async fn acts(world: &mut World, kitchen: String, verb: String, which: String) {
    let tool = match verb.as_str() {
        "gets a quote for" => "get_quote",
        "places" => "place_order",
        "looks at" => "get_order",
        "withdraws" => "withdraw_order",
        _ => "explain_decision",
    };
    about(world, &kitchen, &which, tool, json!({})).await;
}

#[when(regex = "^([a-z]+)'s agent amends the order to (day )?([0-9]+)(?: L)?$")]
async fn amends(world: &mut World, kitchen: String, is_day: String, number: String) {
    let change = match is_day.is_empty() {
        true => json!({"quantity": number.parse::<u32>().unwrap()}),
        false => json!({"deliver_on": day(&number)}),
    };
    about(world, &kitchen, "the order", "amend_order", change).await;
}

#[when(regex = "^([a-z]+)'s agent (accepts|declines) the offer that ([a-z]+) was made$")]
async fn answers_offer(world: &mut World, kitchen: String, verb: String, owner: String) {
    let offers = exchange(world, &request(&owner, "list_offers", json!({}))).await;
    let id = offers.json["result"]["offers"][0]["offer_id"].as_str().expect("there is no offer");
    let tool = format!("{}_offer", verb.trim_end_matches('s'));
    send(world, request(&kitchen, &tool, json!({"offer_id": id}))).await;
}

#[when(regex = r#"^[a-z]+'s agent repeats its last call(?:, with the key "(.+)")?$"#)]
async fn repeats(world: &mut World, key: String) {
    let last = world.purchasing.last_call.clone().expect("no call has been made");
    send(world, Request { key: Some(key).filter(|key| !key.is_empty()), ..last }).await;
}

#[when(regex = "^([a-z]+)'s agent places the order ([0-9]+) times at once, each with its own key$")]
async fn places_at_once(world: &mut World, kitchen: String, times: usize) {
    let id = world.purchasing.request("the order");
    let place = request(&kitchen, "place_order", json!({"request_id": id}));
    let all =
        Vec::from_iter((0..times).map(|n| Request { key: Some(format!("k{n}")), ..place.clone() }));
    world.batch = join_all(all.iter().map(|one| exchange(world, one))).await;
}

#[when(regex = r#"^([a-z]+)'s agent has ([0-9]+) quotes, each for ([0-9]+) L of "(.+)"$"#)]
async fn has_quotes(
    world: &mut World,
    kitchen: String,
    count: u32,
    quantity: u32,
    product: String,
) {
    for _ in 0..count {
        orders(world, kitchen.clone(), "has a quote for".into(), quantity, product.clone()).await;
    }
}

fn for_each_request(world: &World, kitchen: &str, verb: &str) -> Vec<Request> {
    let tool = if verb.starts_with("plac") { "place_order" } else { "withdraw_order" };
    let ids = world.purchasing.requests.iter();
    ids.map(|id| request(kitchen, tool, json!({"request_id": id}))).collect()
}

#[when(regex = "^([a-z]+)'s agent (places|withdraws) them all at once$")]
async fn all_at_once(world: &mut World, kitchen: String, verb: String) {
    let all = for_each_request(world, &kitchen, &verb);
    world.batch = join_all(all.iter().map(|one| exchange(world, one))).await;
}

/// The kill comes with the first reply, so it finds the other calls at all stages.
#[when(
    regex = "^the purchasing gate is killed while ([a-z]+)'s agent is (placing|withdrawing) them all, and starts again$"
)]
async fn killed_amid(world: &mut World, kitchen: String, verb: String) {
    let (client, mut replies) = (client(world, &kitchen), FuturesUnordered::new());
    let (host, (_, bearer)) = (client.address, &client.headers[0]);
    for Request { tool, arguments, .. } in for_each_request(world, &kitchen, &verb) {
        let (mut line, length) = (client.connect().await, arguments.len());
        let text = format!(
            "POST /v1/tools/{tool} HTTP/1.1\r\nhost: {host}\r\nauthorization: {bearer}\r\n\
             content-length: {length}\r\n\r\n{arguments}"
        );
        line.write_all(text.as_bytes()).await.unwrap();
        replies.push(async move { line.read_u8().await });
        tokio::time::sleep(std::time::Duration::from_millis(1)).await;
    }
    crate::stage::patience::awaiting("the first reply", replies.next()).await.unwrap().unwrap();
    world.hosts[0].kill().await;
    start(world).await;
}
