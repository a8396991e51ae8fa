//! `get_call`, `list_calls` and `withdraw_call`.

use lictor_layers::Decision;
use lictor_policy::Caller;
use lictor_tools::Invocation;
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn get_call_follows_a_call_and_delivers_it() {
    let host = Host::new().await;
    host.run_approved();
    let parked = host.call(letter("press/a")).await;
    let get = |wait| invoke("get_call", json!({"call_id": parked.call_id, "wait_seconds": wait}));
    assert_eq!(host.call(get(-1.0)).await, parked);

    let approval = host.decide(parked.call_id, Decision::approve());
    let (over, ()) = tokio::join!(host.call(get(1e300)), approval);
    assert_eq!((over.call_id, over.result), (parked.call_id, Some(json!(1))));
    assert_ne!(host.park("press/a").await, parked.call_id);
}

#[tokio::test]
async fn another_agents_calls_do_not_exist() {
    let host = Host::new().await;
    let call = host.park("press/a").await;
    let testers =
        |tool, arguments| Invocation { caller: Caller::new("tester"), ..invoke(tool, arguments) };
    let listed = host.call(testers("list_calls", json!({}))).await;
    assert_eq!(listed.result, Some(json!({"calls": [], "next": null})));
    for tool in ["get_call", "withdraw_call"] {
        let reply = host.call(testers(tool, json!({"call_id": call}))).await;
        assert!(reply.message.unwrap().contains("You have no call"));
    }
    assert_eq!(host.history(call).await, "parked");
}

#[tokio::test]
async fn list_calls_filters_and_pages() {
    let host = Host::new().await;
    let parked = host.park("press/a").await;
    for second in 1..=21 {
        host.calendar.0.store(second, std::sync::atomic::Ordering::Relaxed);
        host.call(letter("friends/a")).await;
    }
    let list = async |arguments| host.call(invoke("list_calls", arguments)).await.result.unwrap();
    let first = list(json!({})).await;
    let rest = list(json!({"after": first["next"]})).await;
    assert_eq!([&first, &rest].map(|page| page["calls"].as_array().unwrap().len()), [20, 2]);
    assert_eq!((&rest["calls"][1]["call_id"], &rest["next"]), (&json!(parked), &json!(null)));
    assert_eq!(
        list(json!({"status": "pending_approval"})).await["calls"],
        json!([rest["calls"][1]])
    );
}

#[tokio::test]
async fn withdraw_call_takes_back_only_a_call_that_waits() {
    let host = Host::new().await;
    let withdraw = async |call| host.call(invoke("withdraw_call", json!({"call_id": call}))).await;
    let parked = host.park("press/a").await;
    let withdrawn = withdraw(parked).await;
    assert_eq!((withdrawn.call_id, &*told(&withdrawn)), (parked, "withdrawn"));
    assert_ne!(host.park("press/a").await, parked);

    let sent = host.call(letter("friends/a")).await.call_id;
    assert!(withdraw(sent).await.message.unwrap().starts_with("Too late"));
}
