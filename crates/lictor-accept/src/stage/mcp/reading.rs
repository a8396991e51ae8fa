//! A JSON-RPC response in the shape of a REST reply, so that the same steps read both.

use serde_json::{Value, json};

use crate::stage::answer::Answer;

pub(super) fn answer(message: Value, head: Answer) -> Answer {
    let result = &message["result"];
    let json = if result["structuredContent"]["call_id"].is_string() {
        checked_reply(result)
    } else if message["error"]["data"]["call_id"].is_string() {
        message["error"]["data"].clone()
    } else if result.is_object() {
        json!({"status": "completed", "result": result})
    } else {
        Value::Null
    };
    Answer { text: message.to_string(), json, rpc: message, ..head }
}

/// Some clients show a model only the text, and others only the structure.
fn checked_reply(result: &Value) -> Value {
    let reply = &result["structuredContent"];
    let text = result["content"][0]["text"].as_str().and_then(|text| text.parse::<Value>().ok());
    assert!(text.as_ref() == Some(reply), "the text is not the same reply: {result}");
    let is_guided = reply["status"] == "completed" || reply["next_step"].is_string();
    assert!(is_guided, "no next_step: {reply}");
    reply.clone()
}
