//! A reply in Anthropic's Messages API.

use serde_json::{Value, json};

use super::halves;
use super::reply::{Ending, NativeCall, Reply};

pub(super) fn whole(reply: &Reply) -> Value {
    let call = |NativeCall { id, name, arguments }: &NativeCall| {
        // Here `input` is always an object, so one that was cut ends where the cut is.
        let ending = if reply.ending == Ending::Cut { "\"}" } else { "" };
        let input: Value =
            serde_json::from_str(&format!("{arguments}{ending}")).unwrap_or_default();
        json!({"type": "tool_use", "id": id, "name": name, "input": input})
    };
    let text = json!({"type": "text", "text": reply.text});
    let reason = match reply.ending {
        Ending::Refused => "refusal",
        Ending::Cut => "max_tokens",
        Ending::Whole if reply.calls.is_empty() => "end_turn",
        Ending::Whole => "tool_use",
    };
    json!({
        "id": format!("msg_{}", reply.serial),
        "type": "message",
        "role": "assistant",
        "model": "scripted",
        "content": Value::from_iter([text].into_iter().chain(reply.calls.iter().map(call))),
        "stop_reason": reason,
        "stop_sequence": null,
        "usage": {"input_tokens": 1, "output_tokens": 1},
    })
}

pub(super) fn events(whole: &Value) -> Vec<Value> {
    let mut begun = whole.clone();
    (begun["content"], begun["stop_reason"]) = (json!([]), Value::Null);
    let mut events = vec![json!({"type": "message_start", "message": begun})];
    for (index, block) in whole["content"].as_array().into_iter().flatten().enumerate() {
        let (mut empty, mut deltas) = (block.clone(), Vec::new());
        if block["type"] == "text" {
            empty["text"] = json!("");
            deltas.push(json!({"type": "text_delta", "text": block["text"]}));
        } else {
            empty["input"] = json!({});
            let mut input = super::reply::path_first(&block["input"]);
            if whole["stop_reason"] == "max_tokens" {
                input.truncate(input.trim_end_matches(['"', '}']).len());
            }
            deltas.extend(
                halves(&input).map(|it| json!({"type": "input_json_delta", "partial_json": it})),
            );
        }
        let delta = |delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        events.push(json!({"type": "content_block_start", "index": index, "content_block": empty}));
        events.extend(deltas.into_iter().map(delta));
        events.push(json!({"type": "content_block_stop", "index": index}));
    }
    let end = json!({"stop_reason": whole["stop_reason"], "stop_sequence": null});
    events.push(json!({"type": "message_delta", "delta": end, "usage": whole["usage"]}));
    events.push(json!({"type": "message_stop"}));
    events
}
