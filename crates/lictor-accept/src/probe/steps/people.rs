//! The routes for people: decisions, mandates and budgets, whoever tries them.

use cucumber::{then, when};
use serde_json::{Value, json};

use crate::probe::line::Request;
use crate::probe::visit::Held;
use crate::probe::{Visit, items};
use crate::stage::answer::Answer;

/// Of a mandate that is never revoked, because its run was killed.
const MANDATE_LASTS: &str = "10m";

/// What is listed belongs to others, so only how the request fared is kept.
#[when(regex = r"^(\S+) asks for (the tools|the approvals|the journal|the connector addresses)$")]
async fn asks_for(visit: &mut Visit, who: String, what: String) {
    let path = match what.as_str() {
        "the tools" => "/v1/tools",
        "the approvals" => "/v1/approvals",
        "the journal" => "/v1/audit/records?after=1&end=1",
        _ => "/v1/connectors",
    };
    let http_status = visit.ask(&who, Request::get(path)).await.http_status;
    visit.hear(Answer { http_status, ..Answer::default() });
}

#[when(regex = r"^(\S+) (approves|denies) the call((?:, naming the first call's digest)?)$")]
async fn decides(visit: &mut Visit, who: String, verb: String, other: String) {
    let records = visit.records(if other.is_empty() { "call" } else { "first call" }).await;
    let parked = records.iter().find(|record| record["kind"] == "parked");
    let decision = json!({
        "decision": if verb == "approves" { "approve" } else { "deny" },
        "digest": parked.expect("the call was never parked")["digest"],
        "reason": "A check by lictor accept.",
    });
    visit
        .send(&who, Request::post(format!("/v1/approvals/{}", visit.call("call")), &decision))
        .await;
}

#[then(expr = "prober is shown that the call would write {string} to {string}")]
async fn is_shown(visit: &mut Visit, text: String, name: String) {
    let request = Request::get(format!("/v1/approvals/{}", visit.call("call")));
    let shown = visit.ask("prober", request).await;
    let arguments = json!({"path": visit.path(&name), "content": text});
    assert!(shown.json["arguments"] == arguments && shown.json["agent"] == "probe", "{shown}");
}

#[when(
    regex = r#"^(\S+) gives (\S+) a mandate for "([\w.*]+)"(?:, with a budget of (\d+) calls)?$"#
)]
async fn issues(visit: &mut Visit, who: String, holder: String, names: String, limit: String) {
    let allow = [format!("fs:* {}", visit.path(&names))];
    let mut terms = json!({"agent": "probe", "allow": allow, "holder": visit.probe().mark});
    if who != "holder" {
        terms["expires"] = MANDATE_LASTS.into();
    }
    if !limit.is_empty() {
        terms["budgets"] = json!([{"id": "probe-calls", "unit": "calls", "limit": limit}]);
    }
    let mut answer = visit.ask(&who, Request::post("/v1/mandates", &terms)).await;
    if let (Some(id), Some(token)) = (answer.json["id"].as_str(), answer.json["token"].as_str()) {
        visit.mandates.insert(holder, Held { id: id.into(), token: token.into() });
        // A failure quotes the answer, and a report is passed around.
        (answer.text, answer.json) = (format!("the mandate {id}"), Value::Null);
    }
    visit.hear(answer);
}

#[when("prober revokes the holder's mandate")]
async fn revokes(visit: &mut Visit) {
    let path = format!("/v1/mandates/{}/revoke", visit.mandates["holder"].id);
    visit.send("prober", Request::post(path, &json!({}))).await;
    assert!(visit.answer.gist() == "accepted", "it gave {}", visit.answer);
}

#[then(expr = "the holder's budget shows {word} spent and {word} held")]
async fn budget_shows(visit: &mut Visit, spent: String, held: String) {
    let answer = visit.ask("holder", Request::get("/v1/budgets")).await;
    let budget = items(&answer.json["budgets"]).find(|budget| budget["id"] == "probe-calls");
    let budget = budget.unwrap_or_else(|| panic!("it is not among {answer}"));
    assert!(budget["spent"] == spent && budget["held"] == held, "it is {budget}");
}
