//! One turn, as each API writes it.

use serde_json::{Value, json};

use super::{Dialect, Tokens, Turn};

impl Dialect {
    pub(super) fn error(self, code: &str, message: &str) -> Value {
        match self {
            Self::Messages => json!({"type": "error", "error": {"type": code, "message": message}}),
            _ => json!({"error": {"type": code, "code": code, "message": message, "param": null}}),
        }
    }

    pub(super) fn whole(self, turn: &Turn) -> Value {
        let (usage, text) = (self.usage(turn), &turn.text);
        match self {
            Self::Chat => {
                let calls =
                    turn.tool.as_ref().map(|(name, arguments)| [chat_call(name, arguments)]);
                let message = json!({"role": "assistant", "content": text, "tool_calls": calls});
                let choice =
                    json!({"index": 0, "message": message, "finish_reason": self.stop(turn)});
                json!({"id": "chatcmpl-1", "object": "chat.completion", "created": 1,
                    "model": "provider-model", "choices": [choice], "usage": usage})
            }
            Self::Responses => {
                let part = json!({"type": "output_text", "text": text, "annotations": []});
                let mut output =
                    vec![json!({"type": "message", "id": "msg_1", "role": "assistant",
                    "status": "completed", "content": [part]})];
                output.extend(turn.tool.iter().map(|(name, arguments)| {
                    json!({"type": "function_call", "call_id": "call_1", "name": name, "arguments": arguments})
                }));
                json!({"id": "resp_1", "object": "response", "created_at": 1, "model": "provider-model",
                    "status": self.stop(turn), "error": null, "output": output, "usage": usage})
            }
            Self::Messages => {
                let mut content = vec![json!({"type": "text", "text": text})];
                content.extend(turn.tool.iter().map(|(name, arguments)| {
                    tool_use(name, serde_json::from_str(arguments).unwrap_or_default())
                }));
                json!({"id": "msg_1", "type": "message", "role": "assistant", "model": "provider-model",
                    "content": content, "stop_reason": self.stop(turn), "usage": usage})
            }
        }
    }

    /// The text of each event. A chat completion reports its usage only if that was asked for.
    pub(super) fn events(self, turn: &Turn, wants_usage: bool) -> Vec<String> {
        let events = match self {
            Self::Chat => self.chat_chunks(turn, wants_usage),
            Self::Responses => self.response_events(turn),
            Self::Messages => self.message_events(turn),
        };
        let done = (self == Self::Chat).then(|| "data: [DONE]\n\n".to_owned());
        events.iter().map(event).chain(done).collect()
    }

    /// What only a whole stream ends with.
    pub(crate) fn last_event(self) -> &'static str {
        match self {
            Self::Chat => "data: [DONE]",
            Self::Responses => "event: response.completed",
            Self::Messages => "event: message_stop",
        }
    }

    fn chat_chunks(self, turn: &Turn, wants_usage: bool) -> Vec<Value> {
        let chunk = |choices: Value| {
            json!({"id": "chatcmpl-1", "object": "chat.completion.chunk", "created": 1,
                "model": "provider-model", "choices": choices})
        };
        let delta =
            |delta: Value| chunk(json!([{"index": 0, "delta": delta, "finish_reason": null}]));
        let mut chunks = Vec::from_iter(words(turn).map(|word| delta(json!({"content": word}))));
        let calls = turn.tool.iter().map(|(name, arguments)| chat_call(name, arguments));
        chunks.extend(calls.map(|call| delta(json!({"tool_calls": [call]}))));
        chunks.push(chunk(json!([{"index": 0, "delta": {}, "finish_reason": self.stop(turn)}])));
        if wants_usage && turn.tokens.is_some() {
            let mut last = chunk(json!([]));
            last["usage"] = self.usage(turn);
            chunks.push(last);
        }
        chunks
    }

    fn response_events(self, turn: &Turn) -> Vec<Value> {
        let begun = json!({"id": "resp_1", "status": "in_progress", "output": [], "usage": null});
        let mut events = vec![json!({"type": "response.created", "response": begun})];
        events.extend(words(turn).map(|word| {
            json!({"type": "response.output_text.delta", "item_id": "msg_1", "output_index": 0,
                "content_index": 0, "delta": word})
        }));
        events.push(json!({"type": "response.completed", "response": self.whole(turn)}));
        events
    }

    fn message_events(self, turn: &Turn) -> Vec<Value> {
        let mut begun = self.whole(turn);
        (begun["content"], begun["stop_reason"]) = (json!([]), Value::Null);
        begun["usage"].get_mut("output_tokens").into_iter().for_each(|count| *count = 1.into());
        let start = |index: u8, block| json!({"type": "content_block_start", "index": index, "content_block": block});
        let delta = |index: u8, delta| json!({"type": "content_block_delta", "index": index, "delta": delta});
        let stop = |index: u8| json!({"type": "content_block_stop", "index": index});
        let mut events = vec![json!({"type": "message_start", "message": begun})];
        events.push(start(0, json!({"type": "text", "text": ""})));
        events
            .extend(words(turn).map(|word| delta(0, json!({"type": "text_delta", "text": word}))));
        events.push(stop(0));
        if let Some((name, arguments)) = &turn.tool {
            let piece = json!({"type": "input_json_delta", "partial_json": arguments});
            events.extend([start(1, tool_use(name, json!({}))), delta(1, piece), stop(1)]);
        }
        let reason = json!({"stop_reason": self.stop(turn)});
        events.push(json!({"type": "message_delta", "delta": reason, "usage": self.usage(turn)}));
        events.push(json!({"type": "message_stop"}));
        events
    }

    fn stop(self, turn: &Turn) -> &'static str {
        if let Some(reason) = turn.finish_reason {
            return reason;
        }
        match (self, turn.tool.is_some()) {
            (Self::Chat, false) => "stop",
            (Self::Chat, true) => "tool_calls",
            (Self::Responses, _) => "completed",
            (Self::Messages, false) => "end_turn",
            (Self::Messages, true) => "tool_use",
        }
    }

    fn usage(self, turn: &Turn) -> Value {
        let Some(Tokens { input, cache_write, cache_read, output }) = turn.tokens else {
            return Value::Null;
        };
        let all = input + cache_write + cache_read;
        let details = json!({"cached_tokens": cache_read, "cache_write_tokens": cache_write});
        match self {
            Self::Chat => json!({"prompt_tokens": all, "prompt_tokens_details": details,
                "completion_tokens": output, "total_tokens": all + output}),
            Self::Responses => json!({"input_tokens": all, "input_tokens_details": details,
                "output_tokens": output, "total_tokens": all + output}),
            Self::Messages => {
                json!({"input_tokens": input, "cache_creation_input_tokens": cache_write,
                "cache_read_input_tokens": cache_read, "output_tokens": output})
            }
        }
    }
}

pub(super) fn event(data: &Value) -> String {
    let name = data["type"].as_str().map(|name| format!("event: {name}\n"));
    format!("{}data: {data}\n\n", name.unwrap_or_default())
}

fn words(turn: &Turn) -> impl Iterator<Item = &str> {
    turn.text.split_inclusive(' ')
}

fn chat_call(name: &str, arguments: &str) -> Value {
    json!({"index": 0, "id": "call_1", "type": "function", "function": {"name": name, "arguments": arguments}})
}

fn tool_use(name: &str, input: Value) -> Value {
    json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": input})
}
