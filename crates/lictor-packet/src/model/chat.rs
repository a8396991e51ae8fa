//! A reply in OpenAI's Chat Completions API.

use serde_json::{Value, json};

use super::halves;
use super::reply::{Ending, NativeCall, REFUSAL, Reply};
use crate::client::text;

pub(super) fn whole(reply: &Reply) -> Value {
    let call = |NativeCall { id, name, arguments }: &NativeCall| json!({"id": id, "type": "function", "function": {"name": name, "arguments": arguments}});
    let refusal = (reply.ending == Ending::Refused).then_some(REFUSAL);
    let mut message = json!({"role": "assistant", "content": reply.text, "refusal": refusal});
    if !reply.calls.is_empty() {
        message["tool_calls"] = reply.calls.iter().map(call).collect();
    }
    let reason = match reply.ending {
        Ending::Refused => "content_filter",
        Ending::Cut => "length",
        Ending::Whole if reply.calls.is_empty() => "stop",
        Ending::Whole => "tool_calls",
    };
    json!({
        "id": format!("chatcmpl-{}", reply.serial),
        "object": "chat.completion",
        "created": 1,
        "model": "scripted",
        "choices": [{"index": 0, "message": message, "finish_reason": reason}],
        "usage": {"prompt_tokens": 1, "completion_tokens": 1, "total_tokens": 2},
    })
}

pub(super) fn events(whole: &Value) -> Vec<Value> {
    let chunk = |choices: Value, usage: &Value| {
        json!({"id": whole["id"], "object": "chat.completion.chunk", "created": 1,
            "model": whole["model"], "choices": choices, "usage": usage})
    };
    let delta = |delta: Value, reason: &Value| {
        chunk(json!([{"index": 0, "delta": delta, "finish_reason": reason}]), &Value::Null)
    };
    let (choice, message) = (&whole["choices"][0], &whole["choices"][0]["message"]);
    let mut deltas = vec![json!({"role": "assistant", "content": message["content"]})];
    for (index, call) in message["tool_calls"].as_array().into_iter().flatten().enumerate() {
        let [start, rest] = halves(text(&call["function"]["arguments"]));
        let function = json!({"name": call["function"]["name"], "arguments": start});
        let first =
            json!({"index": index, "id": call["id"], "type": "function", "function": function});
        let second = json!({"index": index, "function": {"arguments": rest}});
        deltas.extend([first, second].map(|piece| json!({"tool_calls": [piece]})));
    }
    deltas.extend(message["refusal"].as_str().map(|refusal| json!({"refusal": refusal})));
    let last = [delta(json!({}), &choice["finish_reason"]), chunk(json!([]), &whole["usage"])];
    deltas.into_iter().map(|piece| delta(piece, &Value::Null)).chain(last).collect()
}
