//! A reply in OpenAI's Responses API.

use serde_json::{Value, json};

use super::halves;
use super::reply::{Ending, NativeCall, Reply};
use crate::client::text;

pub(super) fn whole(reply: &Reply) -> Value {
    let (status, details) = match reply.ending {
        Ending::Whole => ("completed", Value::Null),
        Ending::Refused => ("incomplete", json!({"reason": "content_filter"})),
        Ending::Cut => ("incomplete", json!({"reason": "max_output_tokens"})),
    };
    let call = |NativeCall { id, name, arguments }: &NativeCall| {
        let status = if reply.ending == Ending::Cut { "incomplete" } else { "completed" };
        json!({"type": "function_call", "id": format!("fc_{id}"), "call_id": id, "name": name,
            "arguments": arguments, "status": status})
    };
    let part = json!({"type": "output_text", "text": reply.text, "annotations": []});
    let message = json!({"type": "message", "id": format!("msg_{}", reply.serial),
        "role": "assistant", "status": "completed", "content": [part]});
    json!({
        "id": format!("resp_{}", reply.serial),
        "object": "response",
        "created_at": 1,
        "model": "scripted",
        "status": status,
        "incomplete_details": details,
        "error": null,
        "output": Value::from_iter([message].into_iter().chain(reply.calls.iter().map(call))),
        "parallel_tool_calls": true,
        "tool_choice": "auto",
        "tools": [],
        "usage": {"input_tokens": 1, "input_tokens_details": {"cached_tokens": 0},
            "output_tokens": 1, "output_tokens_details": {"reasoning_tokens": 0}, "total_tokens": 2},
    })
}

pub(super) fn events(whole: &Value) -> Vec<Value> {
    let begun =
        json!({"status": "in_progress", "incomplete_details": null, "output": [], "usage": null});
    let mut events = vec![json!({"type": "response.created", "response": with(whole, &begun)})];
    for (index, item) in whole["output"].as_array().into_iter().flatten().enumerate() {
        let place = json!({"output_index": index, "item_id": item["id"]});
        events.extend(item_events(item).iter().map(|event| with(event, &place)));
    }
    events.push(json!({"type": format!("response.{}", text(&whole["status"])), "response": whole}));
    let numbered =
        |(number, event): (usize, &Value)| with(event, &json!({"sequence_number": number}));
    events.iter().enumerate().map(numbered).collect()
}

fn item_events(item: &Value) -> Vec<Value> {
    let (empty, middle) = match item["arguments"].as_str() {
        Some(arguments) => {
            let delta = |it| json!({"type": "response.function_call_arguments.delta", "delta": it});
            let done = json!({"type": "response.function_call_arguments.done",
                "name": item["name"], "arguments": arguments});
            (
                json!({"arguments": ""}),
                Vec::from_iter(halves(arguments).map(delta).into_iter().chain([done])),
            )
        }
        None => {
            let part = &item["content"][0];
            let middle = [
                json!({"type": "response.content_part.added", "part": with(part, &json!({"text": ""}))}),
                json!({"type": "response.output_text.delta", "delta": part["text"], "logprobs": []}),
                json!({"type": "response.output_text.done", "text": part["text"], "logprobs": []}),
                json!({"type": "response.content_part.done", "part": part}),
            ];
            (
                json!({"content": []}),
                middle.map(|it| with(&it, &json!({"content_index": 0}))).into(),
            )
        }
    };
    let begun = with(&with(item, &empty), &json!({"status": "in_progress"}));
    let added = json!({"type": "response.output_item.added", "item": begun});
    let done = json!({"type": "response.output_item.done", "item": item});
    [added].into_iter().chain(middle).chain([done]).collect()
}

/// An object with some of its fields added or replaced.
fn with(object: &Value, changes: &Value) -> Value {
    let fields = [object, changes].into_iter().filter_map(Value::as_object).flatten();
    fields.map(|(name, value)| (name.clone(), value.clone())).collect()
}
