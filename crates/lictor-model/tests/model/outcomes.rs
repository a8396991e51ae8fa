//! The four outcomes, from each API, streamed and not.

use lictor_model::Endpoint::{ChatCompletions, Messages, Responses};
use lictor_model::{Completion, ModelOutcome};
use serde_json::{Value, json};

use crate::rig::{KEY, Rig};

fn gist(completion: &Completion) -> String {
    match &completion.outcome {
        ModelOutcome::Completed { text, tool_calls, .. } => {
            let calls = tool_calls
                .iter()
                .map(|call| format!(" {}:{}{}", call.id, call.name, call.arguments));
            format!("completed {text}{}", String::from_iter(calls))
        }
        ModelOutcome::Refused { reason, .. } => format!("refused {reason}"),
        ModelOutcome::Incomplete { reason, .. } => format!("incomplete {reason}"),
        _ => "transport failure".into(),
    }
}

fn chat(message: Value, stop: &str) -> Value {
    json!({"choices": [{"message": message, "finish_reason": stop}]})
}

fn chunk(delta: Value, stop: Option<&str>) -> Value {
    json!({"choices": [{"index": 0, "delta": delta, "finish_reason": stop}]})
}

#[tokio::test]
async fn whole_replies() {
    let rig = Rig::new().await;
    let calling = |json: &str| json!({"tool_calls": [{"id": "c", "function": {"name": "f", "arguments": json}}]});
    let response =
        |status: &str, item: Value| json!({"status": status, "error": null, "output": [item]});
    let saying = |part: Value| json!({"type": "message", "content": [part]});
    let call = |json: &str| json!({"type": "function_call", "call_id": "c", "name": "f", "arguments": json});
    let cut = |why: &str| json!({"status": "incomplete", "incomplete_details": {"reason": why}, "output": [call("{}")]});
    let blocks = json!([{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "hi"},
        {"type": "tool_use", "id": "c", "name": "f", "input": {"a": 1}}]);
    let message = |stop: &str| json!({"content": blocks, "stop_reason": stop});
    for (endpoint, reply, expected) in [
        (ChatCompletions, chat(json!({"content": "hi"}), "stop"), "completed hi"),
        (ChatCompletions, chat(calling("{\"a\":1}"), "tool_calls"), "completed  c:f{\"a\":1}"),
        (ChatCompletions, chat(calling("{\"a\":"), "tool_calls"), "incomplete malformed_tool_call"),
        (ChatCompletions, chat(json!({}), "tool_calls"), "incomplete malformed_tool_call"),
        (ChatCompletions, chat(calling("{}"), "length"), "incomplete length"),
        (ChatCompletions, chat(json!({"refusal": "no"}), "stop"), "refused no"),
        (
            ChatCompletions,
            chat(json!({"content": "h"}), "content_filter"),
            "refused content_filter",
        ),
        (ChatCompletions, json!({}), "incomplete no_stop_reason"),
        (ChatCompletions, json!({"error": {"message": "down"}}), "transport failure"),
        (ChatCompletions, json!("<html>"), "transport failure"),
        (Responses, response("completed", saying(json!({"text": "hi"}))), "completed hi"),
        (Responses, response("completed", call("{}")), "completed  c:f{}"),
        (Responses, response("completed", call("{")), "incomplete malformed_tool_call"),
        (Responses, response("completed", saying(json!({"refusal": "no"}))), "refused no"),
        (Responses, cut("max_output_tokens"), "incomplete max_output_tokens"),
        (Responses, cut("content_filter"), "refused content_filter"),
        (Responses, response("failed", call("{}")), "transport failure"),
        (Messages, message("tool_use"), "completed hi c:f{\"a\":1}"),
        (Messages, message("max_tokens"), "incomplete max_tokens"),
        (Messages, message("pause_turn"), "incomplete pause_turn"),
        (Messages, message("refusal"), "refused refusal"),
    ] {
        let completion = rig.whole(endpoint, reply.clone()).await;
        assert_eq!((gist(&completion).as_str(), completion.usage), (expected, None), "{reply}");
    }
}

#[tokio::test]
async fn streamed_chat_completions() {
    let rig = Rig::new().await;
    let piece = |call: Value| chunk(json!({"tool_calls": [call]}), None);
    let begin = |index: u8, id: &str| {
        piece(json!({"index": index, "id": id, "function": {"name": "f", "arguments": "{"}}))
    };
    let end = |index: u8| piece(json!({"index": index, "function": {"arguments": "}"}}));
    let unindexed =
        |id: &str| piece(json!({"id": id, "function": {"name": "f", "arguments": "{}"}}));
    let (hi, done) = (|| chunk(json!({"content": "hi"}), None), || json!("data: [DONE]\n\n"));
    let stop = |why| chunk(json!({}), Some(why));
    for (events, expected) in [
        (vec![json!("\u{feff}: hello\r\r"), hi(), hi(), stop("stop"), done()], "completed hihi"),
        (vec![hi(), stop("stop")], "completed hi"),
        (vec![hi(), stop("stop"), json!("data: [DONE]")], "completed hi"),
        (
            vec![begin(0, "a"), begin(1, "b"), end(1), end(0), stop("tool_calls"), done()],
            "completed  a:f{} b:f{}",
        ),
        (vec![unindexed("a"), unindexed("b"), stop("stop"), done()], "completed  a:f{} b:f{}"),
        (vec![begin(0, "a"), stop("tool_calls"), done()], "incomplete malformed_tool_call"),
        (vec![hi(), done()], "incomplete no_stop_reason"),
        (vec![begin(0, "a"), end(0)], "transport failure"),
        (vec![hi(), stop("stop"), json!("data: {\"usa")], "transport failure"),
        (vec![hi(), json!({"error": {"message": "down"}}), done()], "transport failure"),
        (vec![], "transport failure"),
    ] {
        let completion = rig.streamed(ChatCompletions, &events).await;
        assert_eq!(gist(&completion), expected, "{events:?}");
        assert_eq!(completion.request_id.as_deref(), Some("req-1"));
    }
}

#[tokio::test]
async fn streamed_responses_and_messages() {
    let rig = Rig::new().await;
    let call = json!({"type": "function_call", "call_id": "c", "name": "f", "arguments": "{}"});
    let item = || json!({"type": "response.output_item.done", "item": call});
    let last = |kind: &str, response: Value| json!({"type": format!("response.{kind}"), "response": response});
    let start = || json!({"type": "content_block_start", "index": 1, "content_block": {"type": "tool_use", "id": "c", "name": "f", "input": {}}});
    let piece = |json: &str| json!({"type": "content_block_delta", "index": 1, "delta": {"partial_json": json}});
    let reason = |why: &str| json!({"type": "message_delta", "delta": {"stop_reason": why}});
    let stop = || json!({"type": "message_stop"});
    for (endpoint, events, expected) in [
        (
            Responses,
            vec![item(), last("completed", json!({"status": "completed", "output": [call]}))],
            "completed  c:f{}",
        ),
        (Responses, vec![item(), last("completed", json!({}))], "completed  c:f{}"),
        (Responses, vec![item(), last("incomplete", json!({}))], "incomplete incomplete"),
        (Responses, vec![item(), last("failed", json!({}))], "transport failure"),
        (Responses, vec![item()], "transport failure"),
        (Messages, vec![start(), piece(""), reason("tool_use"), stop()], "completed  c:f{}"),
        (
            Messages,
            vec![start(), piece("{\"a\""), piece(":1}"), reason("tool_use"), stop()],
            "completed  c:f{\"a\":1}",
        ),
        (
            Messages,
            vec![start(), piece("{\"a\""), reason("tool_use"), stop()],
            "incomplete malformed_tool_call",
        ),
        (Messages, vec![start(), reason("refusal"), stop()], "refused refusal"),
        (Messages, vec![start(), reason("tool_use")], "transport failure"),
    ] {
        assert_eq!(gist(&rig.streamed(endpoint, &events).await), expected, "{events:?}");
    }
}

#[tokio::test]
async fn a_stream_of_far_more_events_than_its_limit_allows_is_cut() {
    let rig = Rig::with(|seat| seat.max_output_tokens(1)).await;
    let events = [json!(":\n\n".repeat(100_100)), chunk(json!({}), Some("stop"))];
    let outcome = rig.streamed(ChatCompletions, &events).await.outcome;
    assert!(format!("{outcome:?}").contains("far longer"), "{outcome:?}");
}

#[tokio::test]
async fn a_key_that_is_spelled_out_across_events_is_not_in_the_result() {
    let (rig, (start, end)) = (Rig::new().await, KEY.split_at(9));
    let events =
        [chunk(json!({"content": start}), None), chunk(json!({"content": end}), Some("stop"))];
    assert_eq!(gist(&rig.streamed(ChatCompletions, &events).await), "completed [redacted]");
}

#[tokio::test]
async fn a_response_that_fills_its_limit_is_incomplete_whatever_it_is_called() {
    let rig = Rig::with(|seat| seat.max_output_tokens(5)).await;
    for (output, expected) in [(4, "completed "), (5, "incomplete max_output_tokens")] {
        let reply =
            json!({"status": "completed", "usage": {"input_tokens": 9, "output_tokens": output}});
        assert_eq!(gist(&rig.whole(Responses, reply).await), expected);
    }
}

#[tokio::test]
async fn half_an_emoji_does_not_end_a_conversation() {
    let rig = Rig::new().await;
    let body = r#"{"model": "openai", "input": "\ud83d\ude00 \ud83d \\ud83d \ude00\ud83d"}"#;
    rig.models.complete(lictor_model::ModelRequest::new(Responses, body)).await.unwrap();
    assert_eq!(rig.received()[0]["input"], "😀 \u{fffd} \\ud83d \u{fffd}\u{fffd}");
}
