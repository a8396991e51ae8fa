//! What becomes of an approved call when its upstream has moved on.

use std::time::Duration;

use serde_json::json;

use crate::support::{HTTP_2026, Host, STDIO_2025, told};

#[tokio::test]
async fn an_approval_lapses_with_a_change_that_was_never_announced() {
    for (file, outcome, runs) in [
        ("unrelated", "completed", 1),
        ("description", "resource_changed", 0),
        ("dropped", "resource_changed", 0),
    ] {
        let host = Host::new(STDIO_2025).await;
        let parked = host.call("shop_act", json!({})).await;
        host.files.add(file, "act");
        host.approve(parked.call_id).await;
        assert_eq!(told(&host.follow(parked.call_id, None).await), outcome);
        assert_eq!(host.count("act"), runs);
    }
}

#[tokio::test]
async fn an_approved_call_waits_for_an_upstream_that_is_down() {
    let outage = async |kind| {
        let host = Host::new(kind).await;
        let parked = host.call("shop_act", json!({})).await;
        host.files.add("down", "");
        host.approve(parked.call_id).await;
        assert!(!host.follow(parked.call_id, Some(Duration::from_secs(4))).await.is_over());
        host.files.remove("down");
        assert_eq!(told(&host.follow(parked.call_id, None).await), "completed");
        assert_eq!(host.count("act"), 1);
    };
    tokio::join!(outage(STDIO_2025), outage(HTTP_2026));
}
