//! Upstreams that fail, and what is then known of the call.

use std::time::Duration;

use lictor_core::EffectKind;
use lictor_tools::Observer;
use lictor_upstream::relayed_error;
use serde_json::json;

use crate::support::{Host, KINDS, STDIO_2025, says, told, until};

#[tokio::test]
async fn an_error_is_a_failure() {
    for kind in KINDS {
        let reply = Host::new(kind).await.call("shop_refuse", json!({})).await;
        assert_eq!(told(&reply), "upstream_error");
        assert_eq!(
            relayed_error(&reply.message.unwrap()),
            Some(json!({"code": -32602, "message": "No."}))
        );
    }
}

#[tokio::test]
async fn a_call_that_gets_no_answer_is_unknown_and_sent_once() {
    for kind in KINDS {
        let host = Host::new(kind).await;
        assert_eq!(told(&host.call("shop_crash", json!({})).await), "outcome_unknown");
        assert_eq!(told(&host.call("shop_echo", json!({})).await), "completed");
        assert_eq!(told(&host.call("shop_crash", json!({})).await), "outcome_unknown");
        assert_eq!(host.count("crash"), 1);
    }
}

#[tokio::test]
async fn a_spoilt_answer_harms_no_other_call() {
    for kind in KINDS {
        let as_read =
            |host: &mut Host| host.settings.effects.extend([("huge".into(), EffectKind::Read)]);
        let host = Host::with(kind, as_read).await;
        let spoiling = async {
            until(|| host.count("wait") == 1).await;
            assert_eq!(told(&host.call("shop_huge", json!({})).await), "too_large");
            let garbled = host.call("shop_garble", json!({})).await;
            assert!(told(&garbled) == "outcome_unknown" && says(&garbled, "malformed"));
            host.files.add("over", "");
        };
        let (bystander, ()) =
            tokio::join!(host.call("shop_wait", json!({"until": "over"})), spoiling);
        assert_eq!(told(&bystander), "completed");
    }
}

#[tokio::test]
async fn stray_output_is_ignored() {
    assert_eq!(told(&Host::new(STDIO_2025).await.call("shop_noise", json!({})).await), "completed");
}

#[tokio::test]
async fn a_call_that_hangs_times_out_and_is_cancelled() {
    let hang = async |kind| {
        let host = Host::with(kind, |host| host.settings.timeout = Duration::from_secs(3)).await;
        let other = async {
            until(|| host.count("hang") == 1).await;
            host.call("shop_echo", json!({})).await
        };
        let (hung, other) = tokio::join!(host.call("shop_hang", json!({})), other);
        assert!(told(&hung) == "outcome_unknown" && says(&hung, "no answer within 3s"));
        assert_eq!(told(&other), "completed");
        until(|| host.files.has("cancelled")).await;
    };
    futures_util::future::join_all(KINDS.map(hang)).await;
}

#[tokio::test]
async fn a_cancellation_is_passed_on() {
    for kind in KINDS {
        let (host, observer) = (Host::new(kind).await, Observer::default());
        let cancelling = async {
            until(|| host.count("hang") == 1).await;
            observer.cancel.cancel();
        };
        let (reply, ()) = tokio::join!(
            host.call_as("coder", "shop_hang", json!({}), observer.clone()),
            cancelling
        );
        assert_eq!(told(&reply), "outcome_unknown");
        until(|| host.files.has("cancelled")).await;
    }
}
