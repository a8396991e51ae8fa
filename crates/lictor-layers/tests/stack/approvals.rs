//! Callers in this process, and the people whom they wait for.

use std::time::Duration;

use lictor_core::{Digest, ErrorKind, Person, Role};
use lictor_layers::{Decision, DeskError, Options};
use lictor_policy::Rule;
use serde_json::json;
use tokio::time::sleep;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn a_waiting_caller_runs_once_approved_with_its_whole_deadline() {
    let rig = Rig::with(|stack| stack.deadline(3 * SECOND)).await;
    rig.bank.outside().conduct = Conduct::AnswerAfter(2 * SECOND);
    let waiting = rig.start(pay("shops/a", 5), Options::new()).await;
    sleep(10 * SECOND).await;
    let shown = rig.desk.pending(None).await.unwrap().items.remove(0);
    assert_eq!(shown.arguments, json!({"to": "shops/a", "amount": 5, "memo": ""}));
    assert_eq!((&shown.facts, &*shown.rule), (&json!({"rate": 0}), "shops"));
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 5), ""));

    rig.approve("ann", shown.call_id).await;
    assert_eq!(waiting.await.unwrap().unwrap().call_id, shown.call_id);
    assert_eq!(rig.history(shown.call_id).await, "parked decided opened closed");
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((5, 0), "shops/a"));
}

#[tokio::test(start_paused = true)]
async fn an_approval_serves_the_identical_request_once_and_never_runs_by_itself() {
    let rig = Rig::new().await;
    let gave_up = rig.guarded.bind(coder()).send(pay("shops/a", 5), Options::new()).await;
    assert_eq!(told(&gave_up), "pending_approval");
    let call = id_of(&gave_up);
    assert_eq!(rig.park(pay("shops/a", 5)).await, call);
    rig.approve("ann", call).await;
    rest().await;
    assert_ne!(rig.park(pay("shops/a", 6)).await, call);
    assert_eq!(rig.bank.paid(), "");

    assert_eq!(rig.send(pay("shops/a", 5)).await.unwrap().call_id, call);
    assert_ne!(rig.park(pay("shops/a", 5)).await, call);
    assert_eq!(rig.bank.paid(), "shops/a");
}

#[tokio::test(start_paused = true)]
async fn identical_waiters_share_one_prompt_and_one_run() {
    for key in [None, Some("k")] {
        let rig = Rig::new().await;
        let options = key.map_or_else(Options::new, |key| Options::new().key(key));
        let mut waiters = Vec::new();
        for _ in 0..4 {
            waiters.push(rig.start(pay("shops/a", 5), options.clone()).await);
        }
        let [call] = rig.pending().await[..] else { panic!("not one prompt") };
        rig.approve("ann", call).await;
        let answers = futures_util::future::try_join_all(waiters).await.unwrap();

        assert_eq!(answers.iter().filter(|sent| told(sent) == "completed").count(), 1);
        assert_eq!(rig.bank.paid(), "shops/a");
        // Without a key the others are calls of their own, which ask afresh.
        assert_eq!(rig.pending().await.len(), usize::from(key.is_none()));
    }
}

#[tokio::test(start_paused = true)]
async fn a_denial_is_told_once_with_its_reason() {
    let rig = Rig::new().await;
    let call = rig.park(pay("shops/a", 5)).await;
    rig.decide("ann", call, Decision::deny().reason("too dear")).await.unwrap();
    let denied = rig.send(pay("shops/a", 5)).await;
    assert_eq!((told(&denied), rig.balance().await), ("approval_denied", (0, 0)));
    assert!(denied.unwrap_err().to_string().contains("too dear"));
    assert_ne!(rig.park(pay("shops/a", 5)).await, call);
}

#[tokio::test(start_paused = true)]
async fn a_waiting_caller_hears_of_expiry() {
    let rig = Rig::new().await;
    let waiting = rig.start(pay("shops/a", 5), Options::new()).await;
    rig.calendar.pass(Duration::from_hours(24));
    let expired = waiting.await.unwrap();
    assert_eq!((told(&expired), rig.balance().await), ("approval_expired", (0, 0)));
    let late = rig.decide("ann", id_of(&expired), Decision::approve()).await;
    assert!(matches!(late, Err(DeskError::Conflict(why)) if why.contains("expired")));
}

#[tokio::test(start_paused = true)]
async fn a_request_whose_last_outcome_is_unknown_can_be_asked_about_again() {
    let rig = Rig::new().await;
    let first = rig.park(pay("shops/a", 5)).await;
    rig.approve("ann", first).await;
    rig.bank.outside().conduct = Conduct::BreakOff;
    assert_eq!(told(&rig.send(pay("shops/a", 5)).await), "outcome_unknown");
    assert_ne!(rig.park(pay("shops/a", 5)).await, first);
    assert_eq!(rig.bank.paid(), "shops/a");
}

#[tokio::test(start_paused = true)]
async fn only_an_admitted_approver_who_names_the_digest_decides() {
    let rig = Rig::new().await;
    rig.enforce(without_rules().rule(payments(Rule::ask("any"), "**").approvers(["ann"]))).await;
    let call = rig.park(pay("shops/a", 5)).await;
    let digest = rig.desk.pending_call(call).await.unwrap().digest;
    let decide =
        async |person, digest| rig.desk.decide(&person, call, digest, Decision::approve()).await;

    let auditor = Person::new("ann", [Role::Auditor]);
    assert!(matches!(decide(auditor, digest).await, Err(DeskError::Forbidden(_))));
    assert!(matches!(decide(person("bob"), digest).await, Err(DeskError::Forbidden(_))));
    assert!(matches!(decide(person("ann"), Digest::of("")).await, Err(DeskError::Conflict(_))));
    assert_eq!(rig.history(call).await, "parked");
    for _ in 0..2 {
        decide(person("ann"), digest).await.unwrap();
    }
    assert_eq!(rig.history(call).await, "parked decided");
}

#[tokio::test(start_paused = true)]
async fn every_rule_that_asks_must_be_answered() {
    let rig = Rig::new().await;
    let asks = |rule, name| payments(Rule::ask(rule), "**").approvers([name]);
    rig.enforce(without_rules().rule(asks("finance", "ann")).rule(asks("legal", "bob"))).await;
    let waits_for = async || match rig.send(pay("shops/a", 5)).await.unwrap_err().kind() {
        ErrorKind::PendingApproval { waiting_for, .. } => waiting_for.join(" "),
        other => panic!("it does not wait: {other:?}"),
    };
    assert_eq!(waits_for().await, "ann bob");
    let call = rig.pending().await[0];
    rig.approve("ann", call).await;
    assert_eq!(waits_for().await, "bob");

    rig.approve("bob", call).await;
    rig.send(pay("shops/a", 5)).await.unwrap();
    assert_eq!(rig.records_of(call).await[3]["approved_by"], json!(["ann", "bob"]));
}
