//! What the kitchens' buyers do.

use cucumber::when;
use serde_json::{Value, json};

use super::agents::{exchange, request};
use super::{client, command, journal};
use crate::stage::answer::Answer;
use crate::stage::patience::eventually;
use crate::steps::answers::assert_gist;
use crate::world::World;

/// The first of the latest request's concerns that has no answer, as its agent is shown it.
async fn open_concern(world: &World) -> Value {
    let id = world.purchasing.request("the order");
    let shown = exchange(world, &request("harbour", "get_order", json!({"request_id": id}))).await;
    let mut all = shown.json["result"]["concerns"].as_array().into_iter().flatten();
    all.find(|one| one["answer"].is_null()).expect("no concern is open").clone()
}

#[when(regex = r#"^([a-z]+)'s buyer answers the concern with "(.+)"$"#)]
async fn answers(world: &mut World, kitchen: String, answer: String) {
    let path = format!("/v1/questions/{}", open_concern(world).await["call_id"].as_str().unwrap());
    let buyer = client(world, &format!("{kitchen}-buyer"));
    world.answers.push(buyer.send("POST", &path, json!({"answer": answer}).to_string()).await);
}

#[when(regex = r#"^harbour's agent opens the concern's link itself, and answers "(.+)"$"#)]
async fn answers_at_link(world: &mut World, answer: String) {
    let concern = open_concern(world).await;
    let path = concern["answer_url"].as_str().unwrap().strip_prefix(&world.hosts[0].url()).unwrap();
    let mut browser = client(world, "harbour");
    browser.headers = vec![("content-type", "application/x-www-form-urlencoded".into())];
    let page = browser.send("POST", path, format!("answer={answer}")).await;
    assert!(page.http_status == Some(200), "it gave {page}");
}

#[when("harbour's agent withdraws the concern's question")]
async fn withdraws_question(world: &mut World) {
    let call = json!({"call_id": open_concern(world).await["call_id"]});
    assert_gist(
        &exchange(world, &request("harbour", "withdraw_call", call)).await,
        "refused: withdrawn",
    );
}

async fn decision(world: &World, kitchen: &str, verb: &str, call: &str) -> Answer {
    let waiting = client(world, "harbour-buyer").get("/v1/approvals").await;
    let mut all = waiting.json["approvals"].as_array().unwrap().iter();
    let digest = &all.find(|one| one["call_id"] == call).expect("it does not wait")["digest"];
    let verdict =
        json!({"decision": if verb == "denies" { "deny" } else { "approve" }, "digest": digest});
    let buyer = client(world, &format!("{kitchen}-buyer"));
    buyer.send("POST", &format!("/v1/approvals/{call}"), verdict.to_string()).await
}

/// The answer is the call's own once it is over, or else why the decision was not taken.
#[when(regex = "^([a-z]+)'s buyer (signs off|denies) (what waits|what waited first)$")]
async fn decides(world: &mut World, kitchen: String, verb: String, which: String) {
    let call = world.purchasing.parked(&which);
    let mut answer = decision(world, &kitchen, &verb, call).await;
    if answer.http_status == Some(200) {
        answer = client(world, "ops").get(&format!("/v1/calls/{call}?wait=25")).await;
    }
    world.answers.push(answer);
}

#[when(
    regex = "^harbour's agent waits for the order, and harbour's buyer signs it off ([0-9]+) seconds later$"
)]
async fn waits(world: &mut World, seconds: u64) {
    let (id, call) = (world.purchasing.request("the order"), world.purchasing.parked("what waits"));
    let agent = client(world, "harbour");
    let arguments = json!({"request_id": id, "wait_seconds": 28}).to_string();
    let signing = async {
        tokio::time::sleep(std::time::Duration::from_secs(seconds)).await;
        decision(world, "harbour", "signs off", call).await
    };
    // Sent bare, so that a `running` would be seen and not followed.
    let (answer, signed) =
        tokio::join!(agent.send("POST", "/v1/tools/get_order", arguments), signing);
    assert!(signed.http_status == Some(200), "it gave {signed}");
    world.answers.push(answer);
}

#[when("harbour's buyer lists what waits")]
async fn lists(world: &mut World) {
    let listed = command(world, &["approvals", "list", "--json"]).await;
    world.answers.push(listed);
}

#[when(regex = r#"^([a-z]+)'s buyer gives its agent a new mandate, with the claims '(.+)'$"#)]
async fn renews(world: &mut World, kitchen: String, claims: String) {
    let claims: Value = claims.parse().expect("JSON");
    let terms =
        json!({"agent": kitchen, "allow": ["purchasing:* **"], "expires": "1h", "claims": claims});
    let buyer = client(world, &format!("{kitchen}-buyer"));
    let issued = buyer.send("POST", "/v1/mandates", terms.to_string()).await;
    let token = issued.json["token"].as_str().unwrap_or_else(|| panic!("it gave {issued}"));
    world.purchasing.tokens.insert(kitchen, token.into());
}

#[when("what waits expires")]
async fn expires(world: &mut World) {
    eventually(async || {
        let is_expiry = |one: &Value| one["code"] == "approval_expired";
        journal(world).await.iter().any(is_expiry).then_some(()).ok_or("it still waits".into())
    })
    .await;
}
