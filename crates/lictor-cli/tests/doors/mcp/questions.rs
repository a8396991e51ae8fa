//! Questions for a person, put through a client that can elicit.

use serde_json::{Value, json};

use super::client::tool_call;
use super::site::Site;

fn question() -> Value {
    tool_call("ask_person", json!({"question": "Which colour?"}))
}

fn accepted() -> Value {
    json!({"action": "accept", "content": {"answer": "teal"}})
}

/// The request again, with a response to what `asked` requires.
fn answering(asked: &Value, response: Value) -> Value {
    let key = asked["inputRequests"].as_object().unwrap().keys().next().unwrap();
    let mut again = question();
    again["params"]["requestState"] = asked["requestState"].clone();
    again["params"]["inputResponses"] = json!({key: response});
    again
}

#[tokio::test]
async fn a_round_may_be_repeated_and_outlives_the_host_but_its_state_cannot_be_forged() {
    let site = Site::new("");
    let host = site.serve().await;
    let client = host.client("coder").eliciting();
    let asked = client.ask(question()).await["result"].take();
    assert_eq!(asked["resultType"], "input_required");
    assert_eq!(client.ask(question()).await["result"], asked);

    let answer = answering(&asked, accepted());
    let mut forged = answer.clone();
    forged["params"]["requestState"] =
        format!("{}0", asked["requestState"].as_str().unwrap()).into();
    assert_eq!(client.ask(forged).await["error"]["code"], -32602);
    assert_eq!(host.client("other").ask(answer.clone()).await["error"]["code"], -32602);

    host.stop().await;
    let host = site.serve().await;
    for _ in 0..2 {
        let result = host.client("coder").eliciting().ask(answer.clone()).await["result"].take();
        assert_eq!(result["structuredContent"]["status"], "completed", "{result}");
        assert!(result.to_string().contains("teal"));
    }
}

#[tokio::test]
async fn a_client_that_declines_or_keeps_missing_the_form_gets_the_link() {
    let site = Site::new("");
    let host = site.serve().await;
    let client = host.client("coder").eliciting();
    for (response, rounds) in [(json!({"action": "decline"}), 1), (json!({"action": "accept"}), 3)]
    {
        let mut result = client.ask(question()).await["result"].take();
        for _ in 0..rounds {
            result = client.ask(answering(&result, response.clone())).await["result"].take();
        }
        assert_eq!(result["isError"], false, "{result}");
        assert!(
            result["structuredContent"]["answer_url"].as_str().unwrap().starts_with(&host.base)
        );
    }
}

#[tokio::test]
async fn in_a_session_the_host_asks_on_the_requests_own_stream() {
    let site = Site::new("");
    let host = site.serve().await;
    let client = host.client("coder").eliciting().in_session().await;
    for (outcome, response, status) in [
        ("result", json!({"action": "decline"}), "needs_input"),
        ("error", json!({"code": -32601, "message": "No handler."}), "needs_input"),
        ("result", accepted(), "completed"),
    ] {
        let mut stream = client.send(question()).await;
        let asked = stream.next().await.unwrap();
        assert_eq!(asked["method"], "elicitation/create");
        assert_eq!(asked["params"]["message"], "Which colour?");
        client.send(json!({"jsonrpc": "2.0", "id": asked["id"], outcome: response})).await;
        assert_eq!(stream.next().await.unwrap()["result"]["structuredContent"]["status"], status);
    }
}
