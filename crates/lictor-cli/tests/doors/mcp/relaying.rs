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
