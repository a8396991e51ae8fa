//! An upstream, as a client of the host sees it.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::client::{Client, Messages, notification, request, tool_call};
use super::shop::{self, Shop};
use super::site::{Site, soon};

#[tokio::test]
async fn definitions_and_results_come_through_less_what_is_the_hosts_to_say() {
    let site = Site::new(&Shop::open().await.1);
    let host = site.serve().await;
    let mut expected = shop::definition();
    expected.as_object_mut().unwrap().remove("outputSchema");
    (expected["name"], expected["_meta"]) = (json!("shop_quote"), json!({"shop/aisle": 1}));
    for client in host.clients("coder").await {
        let list = client.ask(request("tools/list", json!({}))).await;
        assert!(list["result"]["tools"].as_array().unwrap().contains(&expected), "{list}");
        let mut result = client.call("shop_quote", json!({})).await;
        result.as_object_mut().unwrap().remove("resultType");
        assert_eq!(result, shop::quote());
    }
}

#[tokio::test]
async fn a_prompt_is_no_tool_and_its_refusal_is_an_error_with_the_reply() {
    let site = Site::new(&Shop::open().await.1);
    let host = site.serve().await;
    let get = |name: &str| request("prompts/get", json!({"name": name}));
    for client in host.clients("coder").await {
        let list = client.ask(request("prompts/list", json!({}))).await;
        assert_eq!(list["result"]["prompts"], json!([{"name": "shop_greet"}]));
        assert_eq!(client.ask(get("shop_greet")).await["result"]["description"], "Hello.");
        let refused = client.ask(get("shop_secret")).await;
        assert_eq!(refused["error"]["data"]["code"], "permission_required", "{refused}");
        let as_tool = client.call("prompts/get", json!({"name": "shop_greet"})).await;
        assert_eq!(as_tool["structuredContent"]["code"], "unknown_tool");
    }
}

pub(crate) fn shipment(wait: u32) -> Value {
    let mut call = tool_call("shop_ship", json!({}));
    call["params"]["_meta"] = json!({"progressToken": "mine", "lictor/wait": wait});
    call
}

/// Sends the call, and returns once the upstream is at work on it.
async fn under_way(client: &Client, call: &Value) -> Messages {
    let mut stream = client.send(call.clone()).await;
    assert_eq!(stream.next().await.unwrap()["params"]["progressToken"], "mine");
    stream
}

#[tokio::test]
async fn a_call_whose_client_hangs_up_goes_on_and_is_joined() {
    let (shop, config) = Shop::open().await;
    let site = Site::new(&config);
    let host = site.serve().await;
    let (client, call) = (host.client("coder").in_session().await, shipment(300));
    let stream = under_way(&client, &call).await;
    let same_id = json!({"jsonrpc": "2.0", "id": call["id"], "method": "ping"});
    assert_eq!(client.send(same_id.clone()).await.status, 400);
    drop(stream);
    // The id is free again once the host has noticed.
    soon(async { while client.send(same_id.clone()).await.status == 400 {} }).await;

    let joined = client.ask(shipment(0)).await["result"]["structuredContent"].take();
    assert_eq!(joined["status"], "running");
    shop.releases.add_permits(1);
    assert_eq!(client.follow(&joined).await["status"], "completed");
    assert_eq!(shop.shipments.load(Ordering::SeqCst), 1);
}

#[tokio::test]
async fn a_cancellation_stops_the_call() {
    let site = Site::new(&Shop::open().await.1);
    let host = site.serve().await;
    let (client, call) = (host.client("coder").in_session().await, shipment(300));
    let _stream = under_way(&client, &call).await;
    client.send(notification("cancelled", json!({"requestId": call["id"]}))).await;
    let calls = client.call("list_calls", json!({})).await;
    let reply = client.follow(&calls["structuredContent"]["result"]["calls"][0]).await;
    assert_eq!(reply["status"], "outcome_unknown", "{reply}");
}

#[tokio::test]
async fn a_sloppy_tool_loses_only_what_is_malformed() {
    let site = Site::new(&Shop::open().await.1);
    let host = site.serve().await;
    let schema = json!({"type": "object", "properties": {}});
    let expected = json!({"name": "shop_sloppy", "title": "Kept", "description": "Kept", "inputSchema": schema});
    for client in host.clients("coder").await {
        let list = client.ask(request("tools/list", json!({}))).await;
        assert!(list["result"]["tools"].as_array().unwrap().contains(&expected), "{list}");
        let result = client.call("shop_sloppy", json!({})).await;
        assert_eq!(result["content"], json!([{"type": "text", "text": r#"{"type":"smell"}"#}]));
        assert_eq!(result["isError"], true);
    }
}

#[tokio::test]
async fn arguments_that_cannot_be_passed_on_exactly_get_a_reply() {
    let site = Site::new(&Shop::open().await.1);
    let host = site.serve().await;
    for client in host.clients("coder").await {
        for arguments in [json!("{}"), json!([1])] {
            let result = client.call("shop_quote", arguments).await;
            assert_eq!(result["structuredContent"]["code"], "invalid_arguments");
        }
        assert_eq!(client.call("shop_quote", Value::Null).await["structuredContent"]["price"], 3);
    }
    let in_session = host.client("coder").in_session().await;
    let call = tool_call("shop_quote", json!({"id": "LONG"})).to_string();
    let call = call.replace(r#""LONG""#, "100000000000000000001");
    let answer = in_session.http("POST", call).await.next().await.unwrap();
    let message = answer["result"]["structuredContent"]["message"].as_str().unwrap();
    assert!(message.contains("100000000000000000001 has more digits"), "{message}");
}

#[tokio::test]
async fn a_known_key_is_answered_though_the_upstream_has_not_come_back() {
    let config = Shop::open().await.1;
    let site = Site::new(&config);
    let keyed = |key| {
        let mut call = tool_call("shop_quote", json!({}));
        call["params"]["_meta"] = json!({"lictor/idempotencyKey": key});
        call
    };
    let host = site.serve().await;
    host.client("coder").ask(keyed("seen")).await;
    host.stop().await;

    // The mock answers at no other path.
    site.configure(&config.replacen("/\"", "/gone\"", 1));
    let host = site.serve().await;
    let retry = host.client("coder").ask(keyed("seen")).await["result"]["structuredContent"].take();
    assert_eq!(
        (&retry["replayed"], &retry["result"]["_meta"]),
        (&json!(true), &shop::quote()["_meta"])
    );
    let fresh = host.client("coder").ask(keyed("new")).await;
    assert_eq!(fresh["result"]["structuredContent"]["code"], "unknown_tool");
}
