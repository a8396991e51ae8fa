//! Listing, schemas, and calls that cannot be read.

use lictor_core::{Refusal, RefusalCode};
use lictor_policy::{Caller, Ceiling, Policy};
use lictor_tools::Invocation;
use serde_json::json;

use crate::support::*;

fn listed(host: &Host, caller: &Caller) -> String {
    host.tools.list(caller).into_iter().map(|tool| tool.name).collect::<Vec<_>>().join(" ")
}

#[tokio::test]
async fn a_tool_that_nothing_could_allow_is_not_listed_but_is_still_judged() {
    let (host, coder) = (Host::new().await, Caller::new("coder"));
    let own = "get_call list_calls withdraw_call read_mandate ask_person relay_answer";
    assert_eq!(listed(&host, &coder), format!("send_letter {own}"));
    assert_eq!(listed(&host, &coder.clone().narrow(&Ceiling::exactly([]))), own);

    host.kernel.set_policy(Policy::builder().build().unwrap()).await.unwrap();
    assert_eq!(listed(&host, &coder), own);
    assert_eq!(told(&host.call(letter("friends/a")).await), "permission_required");
}

#[tokio::test]
async fn schemas_are_flat_with_one_type_a_field() {
    let tools = Host::new().await.tools.list(&Caller::new("coder"));
    let properties = json!({
        "to": {"type": "string", "description": "Who gets it."},
        "text": {"type": "string"},
        "pages": {"type": "integer", "minimum": 0},
    });
    let schema = json!({
        "type": "object", "properties": properties, "required": ["to"], "additionalProperties": false,
    });
    assert_eq!(tools[0].input_schema, schema);
    for tool in tools {
        let fields = tool.input_schema["properties"].as_object().unwrap();
        assert!(fields.values().all(|field| field["type"].is_string()), "{}", tool.name);
    }
}

#[tokio::test]
async fn wrong_arguments_are_named_and_journaled() {
    let host = Host::new().await;
    for (tool, arguments, words) in [
        ("send_letter", json!(["friends/a"]), "one JSON object"),
        ("send_letter", json!({}), "missing field `to`"),
        ("send_letter", json!({"to": "friends/a", "txet": ""}), "unknown field `txet`, expected"),
        ("send_letter", json!({"to": 7}), "The argument `to`"),
        ("send_letter", json!({"to": "friends/a", "pages": -1}), "a whole number from 0"),
        ("get_call", json!({"call_id": "c_1"}), "copy the whole id"),
        ("list_calls", json!({"status": "done"}), "pending_approval"),
    ] {
        let reply = host.call(invoke(tool, arguments)).await;
        assert_eq!(told(&reply), "invalid_arguments");
        assert_eq!(host.history(reply.call_id).await, "refused");
        assert!(reply.message.as_ref().unwrap().contains(words), "{reply:?}");
    }
    assert!(host.bag.sent().is_empty());
}

#[tokio::test]
async fn an_unknown_tool_gets_the_list_however_long_its_name() {
    let host = Host::new().await;
    let reply = host.call(invoke(&"é".repeat(100_000), json!({}))).await;
    assert_eq!((&*told(&reply), &*host.history(reply.call_id).await), ("unknown_tool", "refused"));
    let message = reply.message.unwrap();
    assert!(message.contains("send_letter") && message.len() < 4096);
}

#[tokio::test]
async fn a_doors_own_refusal_is_journaled_and_passed_on() {
    let host = Host::new().await;
    let arguments = Err(Refusal::new(RefusalCode::TooLarge, "The body is too large."));
    let reply = host.call(Invocation { arguments, ..letter("friends/a") }).await;
    assert_eq!((&*told(&reply), &*host.history(reply.call_id).await), ("too_large", "refused"));
}
