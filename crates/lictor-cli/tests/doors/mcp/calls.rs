//! Built-in tools, in both generations.

use rustix::process::Signal;
use serde_json::{Value, json};

use super::client::{request, tool_call};
use super::site::{Site, WEB, signal};

#[tokio::test]
async fn the_list_is_small_and_says_what_each_tool_does() {
    let site = Site::new(WEB);
    let host = site.serve().await;
    for client in host.clients("coder").await {
        let list = client.ask(request("tools/list", json!({}))).await;
        assert!(list.to_string().len() < 12_000, "{} bytes", list.to_string().len());
        let tools = list["result"]["tools"].as_array().unwrap();
        let tool = |name: &str| tools.iter().find(|tool| tool["name"] == name).unwrap();
        assert_eq!(tool("read_file")["annotations"]["readOnlyHint"], true);
        assert_eq!(tool("http_request")["annotations"]["readOnlyHint"], false);
        assert_eq!(tool("relay_answer")["_meta"]["lictor/humanInput"], true);
        assert!(tool("write_file")["_meta"].is_null());
    }
}

#[tokio::test]
async fn every_outcome_is_a_tool_result_that_fits_the_schema() {
    let site = Site::new("");
    let host = site.serve().await;
    let write = |path| ("write_file", json!({"path": path, "content": "x"}));
    for (agent, marks_errors) in [("coder", true), ("other", false)] {
        for client in host.clients(agent).await {
            let list = client.ask(request("tools/list", json!({}))).await;
            let schema = &list["result"]["tools"][0]["outputSchema"];
            for ((tool, arguments), status, is_error) in [
                (write("a"), "completed", false),
                (write("reviewed/a"), "pending_approval", false),
                (("ask_person", json!({"question": "Well?"})), "needs_input", false),
                (write("closed/a"), "refused", true),
                (("read_file", json!({"path": "missing"})), "failed", true),
                (("read_file", json!({})), "refused", true),
                (("no_such_tool", json!({})), "refused", true),
            ] {
                let result = client.call(tool, arguments).await;
                let (reply, text) = (&result["structuredContent"], &result["content"][0]["text"]);
                assert_eq!(reply["status"], status, "{result}");
                assert_eq!(result["isError"], is_error && marks_errors, "{result}");
                assert_eq!(serde_json::from_str::<Value>(text.as_str().unwrap()).unwrap(), *reply);
                assert!(jsonschema::is_valid(schema, reply), "{reply}");
            }
        }
    }
}

#[tokio::test]
async fn the_key_and_the_wait_come_from_meta() {
    let site = Site::new("");
    let host = site.serve().await;
    let [new, old] = host.clients("coder").await;
    let write = |meta: Value| {
        let mut call = tool_call("write_file", json!({"path": "a", "content": "x"}));
        call["params"]["_meta"] = meta;
        call
    };
    let keyed = json!({"lictor/idempotencyKey": "k", "lictor/wait": 25});
    let first = new.ask(write(keyed.clone())).await["result"]["structuredContent"].take();
    let again = old.ask(write(keyed)).await["result"]["structuredContent"].take();
    assert_eq!((&again["call_id"], &again["replayed"]), (&first["call_id"], &json!(true)));
    for wrong in [json!({"lictor/idempotencyKey": 7}), json!({"lictor/wait": -1})] {
        let answer = new.ask(write(wrong)).await;
        assert_eq!(answer["result"]["structuredContent"]["code"], "invalid_arguments");
    }
}

#[tokio::test]
async fn a_malformed_message_gets_an_error_and_harms_no_other() {
    let site = Site::new("[limits]\nbody = \"4KiB\"\njson_depth = 4");
    let host = site.serve().await;
    let deep = tool_call("read_file", json!({"path": [[[["a"]]]]}));
    for client in host.clients("coder").await {
        for (body, status, code, id) in [
            ("{".to_owned(), 400, -32700, Value::Null),
            ("[".repeat(1000), 400, -32700, Value::Null),
            ("[]".to_owned(), 400, -32600, Value::Null),
            (r#"{"id": 5, "method": "ping"}"#.to_owned(), 400, -32600, json!(5)),
            (
                r#"{"jsonrpc": "2.0", "id": {}, "method": "ping"}"#.to_owned(),
                400,
                -32600,
                Value::Null,
            ),
            (deep.to_string(), 400, -32600, deep["id"].clone()),
            (" ".repeat(5000), 413, -32600, Value::Null),
        ] {
            let mut response = client.http("POST", body).await;
            let answer = response.next().await.unwrap();
            assert_eq!((response.status, &answer["id"]), (status, &id), "{answer}");
            assert_eq!(answer["error"]["code"], code, "{answer}");
        }
        for (method, code) in [("tools/call", -32602), ("prompts/get", -32602), ("a/b", -32601)] {
            let client = client.clone().with("mcp-name", "x");
            let answer = client.ask(request(method, json!({"name": "x", "requestState": 1}))).await;
            assert_eq!(answer["error"]["code"], code, "{answer}");
        }
        assert_eq!(client.call("list_dir", json!({"path": "."})).await["isError"], false);
    }
}

#[tokio::test]
async fn a_reload_is_announced_and_a_drain_ends_the_streams() {
    let site = Site::new("");
    let host = site.serve().await;
    let [new, old] = host.clients("coder").await;
    let mut streams = [new.listen().await, old.listen().await];
    site.configure(WEB);
    signal(&host.process, Signal::HUP);
    for stream in &mut streams {
        assert_eq!(stream.next().await.unwrap()["method"], "notifications/tools/list_changed");
    }
    signal(&host.process, Signal::TERM);
    assert!(streams[0].next().await.unwrap()["result"].is_object());
    for stream in &mut streams {
        assert_eq!(stream.next().await, None);
    }
}
