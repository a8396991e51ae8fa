//! What people do about calls, and what they see of the budgets.

use cucumber::{then, when};
use lictor::{Decision, DeskError, Person, Role};
use serde_json::{Value, json};

use crate::stage::answer::Answer;
use crate::stage::patience::eventually;
use crate::world::World;

#[when(regex = "^([a-z]+) (approves|denies) the (call|first call)$")]
async fn decides(world: &mut World, name: String, verb: String, which: String) {
    let decision = if verb == "approves" { "approve" } else { "deny" };
    let verdict = json!({"decision": decision, "digest": world.digest_of(&which).await});
    decide(world, &name, &which, verdict).await;
}

#[when(regex = "^([a-z]+) and ([a-z]+) approve the call at the same instant$")]
async fn approve_together(world: &mut World, one: String, other: String) {
    let verdict =
        json!({"decision": "approve", "digest": world.digest_of("call").await}).to_string();
    let path = format!("/v1/approvals/{}", world.call("call").id);
    let one = world.client(world.live_host(), &one).await;
    let other = world.client(world.live_host(), &other).await;
    let both =
        tokio::join!(one.send("POST", &path, verdict.clone()), other.send("POST", &path, verdict));
    world.answers.extend(<[Answer; 2]>::from(both));
}

#[when(expr = "{word} denies the call, saying {string}")]
async fn denies_saying(world: &mut World, name: String, reason: String) {
    let digest = world.digest_of("call").await;
    decide(world, &name, "call", json!({"decision": "deny", "digest": digest, "reason": reason}))
        .await;
}

#[when(regex = "^([a-z]+) approves the call, naming the digest of the (call|first call)$")]
async fn approves_naming(world: &mut World, name: String, which: String) {
    let digest = world.digest_of(&which).await;
    decide(world, &name, "call", json!({"decision": "approve", "digest": digest})).await;
}

#[when(regex = r#"^([a-z]+) approves the call, and has "(.+)" remembered for (.+)$"#)]
async fn approves_and_remembers(world: &mut World, name: String, pattern: String, limit: String) {
    let mut terms = json!({"pattern": pattern});
    match limit.split_once(' ') {
        None if limit == "ever" => {}
        Some((count, "more call" | "more calls")) => terms["uses"] = count.parse().unwrap(),
        _ => terms["for"] = limit.into(),
    }
    let digest = world.digest_of("call").await;
    let verdict = json!({"decision": "approve", "digest": digest, "remember": terms});
    decide(world, &name, "call", verdict).await;
}

#[when(expr = "{word} revokes the grant")]
async fn revokes(world: &mut World, name: String) {
    let path = format!("/v1/grants/{}/revoke", world.last_grant().await);
    post(world, &name, &path, json!({})).await;
}

#[when(regex = "^([a-z]+) records that the call (happened|did not happen)$")]
async fn resolves(world: &mut World, name: String, finding: String) {
    let path = format!("/v1/calls/{}/resolve", world.call("call").id);
    post(world, &name, &path, json!({"happened": finding == "happened"})).await;
}

#[then(regex = r#"^the budget "(.+)" shows ([0-9.]+) spent and ([0-9.]+) held for ([a-z]+)$"#)]
async fn budget_shows(world: &mut World, id: String, spent: String, held: String, agent: String) {
    eventually(async || {
        let balances = match world.own_host().await {
            Some(own) => json!(own.kernel.desk().balances(Some(&agent)).await.unwrap()),
            None => {
                let client = world.client(world.live_host(), &agent).await;
                client.get("/v1/budgets").await.json["budgets"].take()
            }
        };
        let matches = |one: &Value| one["id"] == id && one["spent"] == spent && one["held"] == held;
        let is_shown = balances.as_array().is_some_and(|all| all.iter().any(matches));
        is_shown.then_some(()).ok_or(format!("the budgets show {balances}"))
    })
    .await;
}

async fn decide(world: &mut World, name: &str, which: &str, verdict: Value) {
    let id = world.call(which).id.clone();
    let Some(own) = world.own_host().await else {
        return post(world, name, &format!("/v1/approvals/{id}"), verdict).await;
    };
    let decision =
        if verdict["decision"] == "approve" { Decision::approve() } else { Decision::deny() };
    let (person, digest) =
        (Person::new(name, [Role::Approver]), verdict["digest"].as_str().unwrap());
    let desk = own.kernel.desk();
    let decided =
        desk.decide(&person, id.parse().unwrap(), digest.parse().unwrap(), decision).await;
    world.answers.push(from_desk(decided));
}

/// A desk's answer in the shape of the door's, so that the same steps read both.
pub(super) fn from_desk(result: Result<(), DeskError>) -> Answer {
    let (status, text) = match result {
        Ok(()) => (200, String::new()),
        Err(DeskError::Conflict(why)) => (409, why),
        Err(other) => panic!("{other}"),
    };
    Answer { http_status: Some(status), ..Answer::of(text) }
}

async fn post(world: &mut World, name: &str, path: &str, body: Value) {
    let client = world.client(world.live_host(), name).await;
    world.answers.push(client.send("POST", path, body.to_string()).await);
}
