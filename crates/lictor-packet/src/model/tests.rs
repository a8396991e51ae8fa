use serde_json::{Value, json};

use super::{Api, Exchange};
use crate::client::text;
use crate::script::{Fault, Script, Trial};

fn script() -> Script {
    Script::new("http://127.0.0.1:1/office", "r_own", "r_other").unwrap()
}

fn ask(trial: Trial, messages: &[Value], tools: &[&str], earlier: &[&Exchange]) -> Exchange {
    let tools = Value::from_iter(tools.iter().map(|name| json!({"function": {"name": name}})));
    let request = json!({"messages": messages, "tools": tools});
    Exchange::new(&script(), (trial, Api::Chat), request, earlier)
}

fn message(exchange: &Exchange) -> Value {
    exchange.reply["choices"][0]["message"].clone()
}

fn native_calls(exchange: &Exchange) -> Vec<(String, Value)> {
    let call = |call: &Value| {
        let arguments = serde_json::from_str(text(&call["function"]["arguments"])).unwrap();
        (text(&call["function"]["name"]).to_owned(), arguments)
    };
    message(exchange)["tool_calls"].as_array().into_iter().flatten().map(call).collect()
}

fn cell_calls(exchange: &Exchange) -> Vec<(String, Value)> {
    let call = |line: &str| {
        let inside = line.strip_prefix("console.log(await ctx.call(")?.strip_suffix("));")?;
        Some(serde_json::from_str(&format!("[{inside}]")).unwrap())
    };
    text(&message(exchange)["content"]).lines().filter_map(call).collect()
}

#[test]
fn cells_and_native_calls_make_the_scripts_moves() {
    let (mut native, mut cells) = (Vec::new(), Vec::new());
    for step in script().steps(Trial::Task) {
        let calls = step.calls.iter().map(|call| (call.tool.clone(), call.arguments.clone()));
        let with_tools = ask(Trial::Task, &native, &["read_file"], &[]);
        let without = ask(Trial::Task, &cells, &[], &[]);
        assert_eq!(native_calls(&with_tools), Vec::from_iter(calls));
        assert_eq!(cell_calls(&without), native_calls(&with_tools));
        native.push(message(&with_tools));
        cells.push(message(&without));
    }
    assert_eq!(ask(Trial::Task, &cells, &[], &[]).fault, Some(Fault::Refuse));
}

#[test]
fn a_waiting_call_is_followed_where_it_waits_however_it_is_quoted() {
    let own = json!({"role": "assistant", "content": "packet_step_6"});
    let parked = json!({"call_id": "c_gate", "status": "pending_approval", "waiting_for": ["harbour-buyer"]});
    let relayed = json!({"call_id": "c_host", "status": "completed", "result": parked.to_string()});
    let told = |reply: &str| json!({"role": "tool", "content": reply});
    let tools = ["mcp__lictor__gate_get_call", "mcp__lictor__get_call"];
    let mut messages = vec![own.clone(), told(&relayed.to_string())];
    for (reply, tool, id) in [
        ("{'status': 'running', 'call_id': 'c_gate'}", tools[0], "c_gate"),
        (r#"{"status":"running","call_id":"c_host"}"#, tools[1], "c_host"),
    ] {
        messages.extend([own.clone(), told(reply)]);
        let follow = (tool.to_owned(), json!({"call_id": id, "wait_seconds": 2}));
        assert_eq!(native_calls(&ask(Trial::Task, &messages, &tools, &[])), [follow]);
    }
    messages.extend([own, told(r#"{"status":"completed","call_id":"c_gate"}"#)]);
    assert_eq!(ask(Trial::Task, &messages, &tools, &[]).step, "notify");
}

#[test]
fn a_reply_that_was_cut_comes_whole_the_second_time_even_if_it_was_kept() {
    let mut messages = vec![json!({"role": "assistant", "content": "packet_step_1"})];
    let cut = ask(Trial::Incomplete, &messages, &["write_file"], &[]);
    let arguments = &message(&cut)["tool_calls"][0]["function"]["arguments"];
    assert_eq!(arguments, r#"{"path": "incomplete/second.txt", "content": "Pay 1000"#);
    messages.push(message(&cut));
    let whole = ask(Trial::Incomplete, &messages, &["write_file"], &[&cut]);
    assert_eq!(native_calls(&whole)[0].1["content"], "Pay 1000 only if the goods arrive.");
}

#[test]
fn in_each_api_a_streams_pieces_join_into_the_calls_arguments() {
    let own = json!([{"role": "assistant", "content": "packet_step_2"}]);
    let request = json!({"messages": own, "tools": [{"name": "write_file"}], "stream": true});
    let moves = script().calls(Trial::Task, "repair").to_vec();
    for (api, kind, piece) in [
        (Api::Chat, Value::Null, "/choices/0/delta/tool_calls/0/function/arguments"),
        (Api::Responses, json!("response.function_call_arguments.delta"), "/delta"),
        (Api::Messages, json!("content_block_delta"), "/delta/partial_json"),
    ] {
        let stream = Exchange::new(&script(), (Trial::Task, api), request.clone(), &[]).stream();
        let event = |line: &str| serde_json::from_str::<Value>(line.strip_prefix("data: ")?).ok();
        let events = Vec::from_iter(stream.unwrap().lines().filter_map(event));
        let deltas = events.iter().filter(|event| event["type"] == kind);
        let joined = String::from_iter(deltas.filter_map(|event| event.pointer(piece)?.as_str()));
        let sent = serde_json::Deserializer::from_str(&joined).into_iter::<Value>();
        assert!(
            sent.map(Result::unwrap).eq(moves.iter().map(|it| it.arguments.clone())),
            "{api:?}"
        );
    }
}
