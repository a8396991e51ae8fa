//! The host runs a tool call once it is approved.

use lictor_layers::Decision;
use lictor_policy::{Caller, Ceiling, Rule};
use lictor_tools::{Tools, run_approved};
use serde_json::json;

use crate::support::*;

#[tokio::test]
async fn an_approved_call_runs_after_a_restart_without_its_agent() {
    let first = Host::new().await;
    let call = first.park("press/a").await;
    assert!(first.kernel.drain(PATIENCE).await);
    let host = first.sibling().await;
    drop(first);
    host.run_approved();
    host.decide(call, Decision::approve()).await;
    assert_eq!(host.over(call).await.result, Some(json!(1)));
    assert_eq!(host.history(call).await, "parked decided opened closed");

    assert_eq!(told(&host.call(letter("press/a")).await), "replayed");
    assert_ne!(host.park("press/a").await, call);
}

#[tokio::test]
async fn a_caller_that_asks_to_wait_gets_the_outcome() {
    let host = Host::new().await;
    host.run_approved();
    let person = async { host.decide(host.park("press/a").await, Decision::approve()).await };
    let (reply, ()) = tokio::join!(host.call(waiting(PATIENCE, letter("press/a"))), person);
    assert_eq!(reply.result, Some(json!(1)));
}

#[tokio::test]
async fn two_hosts_run_each_approved_call_once() {
    let one = Host::new().await;
    let other = one.sibling().await;
    let mut calls = Vec::new();
    for n in 0..20 {
        calls.push(one.park(&format!("press/{n}")).await);
        other.decide(calls[n], Decision::approve()).await;
    }
    one.run_approved();
    other.run_approved();
    for call in calls {
        assert_eq!(told(&one.over(call).await), "completed");
        assert_eq!(other.history(call).await, "parked decided opened closed");
    }
    assert!(one.kernel.drain(PATIENCE).await && other.kernel.drain(PATIENCE).await);
    assert_eq!(one.bag.sent().len(), 20);
}

#[tokio::test]
async fn the_host_that_loses_the_race_delivers_nothing() {
    let winner = Host::new().await;
    let (loser, call) = (winner.sibling().await, winner.park("press/a").await);
    let stopped = loser.before_opening.stop_next();
    loser.run_approved();
    winner.decide(call, Decision::approve()).await;
    winner.let_first_claims_lapse();
    let stopped = stopped.await;
    winner.run_approved();
    winner.over(call).await;

    drop(stopped);
    // This is queued behind the loser's attempt, and the drain waits for what follows from that.
    loser.call(letter("friends/b")).await;
    assert!(loser.kernel.drain(PATIENCE).await);
    assert_eq!(told(&winner.call(letter("press/a")).await), "replayed");
}

#[tokio::test]
async fn a_host_without_the_tool_leaves_the_call_to_one_that_has_it() {
    let host = Host::new().await;
    let (bare, call) = (host.sibling().await, host.park("press/a").await);
    host.decide(call, Decision::approve()).await;
    host.let_first_claims_lapse();
    let none = Tools::new(&bare.kernel, []);
    let (looked, mut looks) = tokio::sync::mpsc::unbounded_channel();
    tokio::spawn(run_approved(bare.kernel.clone(), move |_| {
        let _ = looked.send(());
        (none.clone(), None)
    }));
    looks.recv().await;
    assert!(bare.kernel.drain(PATIENCE).await);
    assert_eq!(host.history(call).await, "parked decided");

    host.run_approved();
    assert_eq!(told(&host.over(call).await), "completed");
}

#[tokio::test]
async fn the_agent_its_ceiling_and_the_rules_are_checked_again() {
    let (coder, nothing) = (Caller::new("coder"), Ceiling::exactly([]));
    let embargo = policy().rule(letters(Rule::deny("embargo"), "press/*"));
    for (agent, policy, code) in [
        (None, policy(), "permission_denied"),
        (Some(coder.clone().narrow(&nothing)), policy(), "outside_ceiling"),
        (Some(coder), embargo, "permission_denied"),
    ] {
        let host = Host::new().await;
        let call = host.park("press/a").await;
        host.decide(call, Decision::approve()).await;
        *host.agent.lock().unwrap() = agent;
        host.kernel.set_policy(policy.build().unwrap()).await.unwrap();
        host.run_approved();

        assert_eq!(told(&host.over(call).await), code);
        assert_eq!(host.history(call).await, "parked decided refused");
        assert!(host.bag.sent().is_empty());
    }
}

#[tokio::test]
async fn a_resend_hears_of_a_denial_once() {
    let host = Host::new().await;
    let call = host.park("press/a").await;
    host.decide(call, Decision::deny().reason("not yet")).await;
    let denied = host.call(letter("press/a")).await;
    assert_eq!((denied.call_id, &*told(&denied)), (call, "approval_denied"));
    assert_ne!(host.park("press/a").await, call);
}
