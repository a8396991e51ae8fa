//! From a call to its reply, whether or not its caller stays.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::Duration;

use futures_util::FutureExt;
use lictor_layers::parts::Presence;
use lictor_tools::{Invocation, Reply};
use serde_json::json;

use crate::post::{Gate, Stopped};
use crate::support::*;

fn keyed(key: &str, invocation: Invocation) -> Invocation {
    Invocation { key: Some(key.into()), ..invocation }
}

#[tokio::test]
async fn each_status_has_its_fields() {
    let host = Host::new().await;
    for (to, mut expected) in [
        ("friends/a", json!({"status": "completed", "result": 1})),
        ("press/a", json!({"status": "pending_approval", "rule": "press", "waiting_for": ["ann"]})),
        (
            "friends/moved",
            json!({"status": "failed", "code": "not_found", "message": "Nobody lives there."}),
        ),
        ("friends/lost", json!({"status": "outcome_unknown", "message": "the line went dead"})),
    ] {
        let reply = host.call(letter(to)).await;
        assert_eq!(reply.next_step.is_none(), to == "friends/a");
        expected["call_id"] = json!(reply.call_id);
        assert_eq!(json!(Reply { next_step: None, ..reply }), expected);
    }
}

#[tokio::test]
async fn a_delivered_call_is_repeated_unless_it_has_a_key() {
    let host = Host::new().await;
    for (invocation, answer) in [
        (letter("friends/a"), "completed"),
        (letter("friends/a"), "completed"),
        (keyed("k", letter("friends/a")), "completed"),
        (keyed("k", letter("friends/a")), "replayed"),
        (keyed("k", letter("friends/b")), "idempotency_conflict"),
    ] {
        assert_eq!(told(&host.call(invocation).await), answer);
    }
    assert_eq!(host.bag.sent().len(), 3);
}

#[tokio::test]
async fn a_call_answered_as_running_is_joined_until_it_is_delivered_once() {
    let host = Host::new().await;
    let (other, stopped) = (host.sibling().await, host.bag.after_sending.stop_next());
    let first = host.call(letter("friends/a")).await;
    let joined = other.call(waiting(Duration::ZERO, letter("friends/a"))).await;
    assert_eq!((&*told(&first), &first), ("running", &joined));

    drop(stopped.await);
    let delivered = other.call(waiting(PATIENCE, letter("friends/a"))).await;
    assert_eq!((delivered.call_id, &*told(&delivered)), (first.call_id, "replayed"));
    assert_eq!(delivered.result, Some(json!(1)));
    assert_eq!(host.call(letter("friends/a")).await.result, Some(json!(2)));
}

async fn hang_up_at(gate: &Gate, host: &Host) -> Stopped {
    let stopped = gate.stop_next();
    tokio::select! {
        reply = host.call(waiting(PATIENCE, letter("friends/a"))) => panic!("answered: {reply:?}"),
        stopped = stopped => stopped,
    }
}

#[tokio::test]
async fn a_retry_joins_a_call_that_was_hung_up_on_while_it_ran() {
    let host = Host::new().await;
    drop(hang_up_at(&host.bag.after_sending, &host).await);
    assert_eq!(told(&host.call(waiting(PATIENCE, letter("friends/a"))).await), "replayed");
    assert_eq!(host.bag.sent(), ["friends/a"]);
}

#[tokio::test]
async fn a_retry_does_not_overtake_a_call_that_was_hung_up_on_before_it_opened() {
    let host = Host::new().await;
    let stopped = hang_up_at(&host.before_opening, &host).await;
    let meanwhile = async {
        assert_eq!(told(&host.call(waiting(PATIENCE, letter("friends/b"))).await), "completed");
        drop(stopped);
    };
    let (retry, ()) = tokio::join!(host.call(waiting(PATIENCE, letter("friends/a"))), meanwhile);
    assert_eq!(told(&retry), "replayed");
    assert_eq!(host.bag.sent(), ["friends/b", "friends/a"]);
}

#[tokio::test]
async fn a_reply_that_was_ready_and_never_read_is_not_delivered() {
    let host = Host::new().await;
    let mut unread = host.call(waiting(PATIENCE, letter("friends/a"))).boxed();
    assert!((&mut unread).now_or_never().is_none());
    let stopped = host.bag.after_sending.stop_next().await;
    drop(stopped);
    assert!(host.kernel.drain(PATIENCE).await);
    drop(unread);
    assert!(host.kernel.drain(PATIENCE).await);
    assert_eq!(told(&host.sibling().await.call(letter("friends/a")).await), "replayed");
}

#[tokio::test]
async fn an_unknown_call_is_joined_for_ten_minutes() {
    for to in ["friends/lost", "friends/cursed"] {
        let host = Host::new().await;
        let first = host.call(letter(to)).await;
        assert_eq!(told(&host.over(first.call_id).await), "outcome_unknown");
        for (second, sent) in [(0, 1), (599, 1), (600, 2)] {
            host.calendar.0.store(second, Ordering::Relaxed);
            let retry = host.call(letter(to)).await;
            assert_eq!((&*told(&retry), host.bag.sent().len()), ("outcome_unknown", sent));
            assert_eq!(retry.call_id == first.call_id, sent == 1);
        }
    }
}

#[tokio::test]
async fn another_agents_identical_call_is_its_own() {
    let host = Host::new().await;
    let parked = host.park("press/a").await;
    assert_eq!(host.park("press/a").await, parked);
    let caller = lictor_policy::Caller::new("tester");
    assert_ne!(host.call(Invocation { caller, ..letter("press/a") }).await.call_id, parked);
}

#[tokio::test]
async fn a_call_that_holds_a_secret_is_not_parked() {
    let host = Host::new().await;
    host.kernel.secrets().hide("test", b"made-up-secret");
    let quoting = invoke("send_letter", json!({"to": "press/a", "text": "made-up-secret"}));
    assert_eq!(told(&host.call(quoting).await), "invalid_arguments");
    assert!(!host.kernel.desk().journal(0).await.unwrap().concat().contains("made-up-secret"));
}

/// A letter from a caller whose connection is open for as long as the flag is set.
fn connected(is_open: &Arc<AtomicBool>) -> Invocation {
    let (is_open, mut invocation) = (Arc::clone(is_open), waiting(PATIENCE, letter("friends/a")));
    invocation.observer.presence = Presence::new(move || is_open.load(Ordering::Relaxed));
    invocation
}

#[tokio::test]
async fn a_retry_joins_a_call_whose_hang_up_the_door_has_not_noticed() {
    let (host, is_open) = (Host::new().await, Arc::new(AtomicBool::new(true)));
    let stopped = host.bag.after_sending.stop_next();
    let retry = async {
        let stopped = stopped.await;
        is_open.store(false, Ordering::Relaxed);
        let early = host.call(waiting(Duration::ZERO, letter("friends/a"))).await;
        drop(stopped);
        early
    };
    let (first, retry) = tokio::join!(host.call(connected(&is_open)), retry);
    assert_eq!((retry.call_id, host.bag.sent().len()), (first.call_id, 1));
}

#[tokio::test]
async fn a_call_whose_caller_left_before_it_began_does_not_run() {
    let host = Host::new().await;
    assert_eq!(told(&host.call(connected(&Arc::new(false.into()))).await), "withdrawn");
    assert_eq!(told(&host.call(connected(&Arc::new(true.into()))).await), "completed");
    assert_eq!(host.bag.sent().len(), 1);
}
