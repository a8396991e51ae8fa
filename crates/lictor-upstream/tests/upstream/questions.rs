//! Upstreams that ask for input in the middle of a call.

use std::time::Duration;

use lictor_tools::Observer;
use serde_json::json;

use crate::support::{HTTP_2026, Host, KINDS, STDIO_2025, told, until};

#[tokio::test]
async fn a_question_outlasts_the_timeout_and_its_answer_reaches_the_upstream() {
    let ask = async |kind| {
        let host = Host::with(kind, |host| host.settings.timeout = Duration::from_secs(3)).await;
        let asked = host.call("shop_ask", json!({})).await;
        assert_eq!(told(&asked), "needs_input");
        tokio::time::sleep(host.settings.timeout * 3 / 2).await;

        let answer = json!({"call_id": asked.call_id, "answer": "large"});
        told(&host.call("relay_answer", answer).await);
        let result = host.follow(asked.call_id, None).await.result.unwrap();
        assert_eq!(result["structuredContent"]["content"], json!({"size": "large"}));
    };
    futures_util::future::join_all(KINDS.map(ask)).await;
}

#[tokio::test]
async fn sampling_is_relayed_only_to_a_client_that_offers_it() {
    for kind in KINDS {
        let host = Host::new(kind).await;
        let reply = host.call("shop_sample", json!({})).await;
        match kind.is_modern {
            true => assert_eq!(told(&reply), "input_unavailable"),
            false => assert_eq!(reply.result.unwrap()["isError"], true),
        }
        let able = Observer { client: json!({"sampling": {}}), ..Observer::default() };
        assert_eq!(
            told(&host.call_as("coder", "shop_sample", json!({}), able).await),
            "needs_input"
        );
    }
}

#[tokio::test]
async fn a_question_that_may_be_another_agents_is_turned_down() {
    let host = Host::new(STDIO_2025).await;
    let asking = async {
        until(|| host.count("wait") == 1).await;
        let reply = host.call("shop_ask", json!({})).await;
        host.files.add("over", "");
        reply
    };
    let waiting =
        host.call_as("tester", "shop_wait", json!({"until": "over"}), Observer::default());
    let (asked, waited) = tokio::join!(asking, waiting);
    assert_eq!(asked.result.unwrap()["isError"], true);
    assert_eq!(told(&waited), "completed");
}

#[tokio::test]
async fn rounds_are_bounded() {
    let host = Host::new(HTTP_2026).await;
    assert_eq!(told(&host.call("shop_nag", json!({})).await), "too_many_rounds");
    assert_eq!(host.count("nag"), 10);
}
