//! Rules that need several people, or a passkey.

use lictor_layers::{Decision, DeskError, Remember};
use lictor_policy::Rule;
use serde_json::json;

use crate::support::*;

async fn asking(rule: Rule) -> Rig {
    let rig = Rig::new().await;
    rig.enforce(without_rules().rule(payments(rule, "shops/*"))).await;
    rig
}

#[tokio::test(start_paused = true)]
async fn a_quorum_takes_a_grant_from_each_of_as_many_people() {
    let rig = asking(Rule::ask("shops").quorum(2).remember(true)).await;
    let remembered = || Decision::approve().remember(Remember::pattern("shops/*").uses(5));
    for (name, to) in [("ann", "shops/a"), ("ann", "shops/b"), ("bob", "shops/c")] {
        let call = rig.park(pay(to, 1)).await;
        rig.decide(name, call, remembered()).await.unwrap();
    }
    rig.send(pay("shops/d", 1)).await.unwrap();
    assert_eq!(rig.bank.paid(), "shops/d");
}

#[tokio::test(start_paused = true)]
async fn a_quorum_that_is_raised_meanwhile_parks_the_call_again() {
    let rig = asking(Rule::ask("shops")).await;
    let call = rig.park(pay("shops/a", 1)).await;
    rig.approve("ann", call).await;
    rig.enforce(without_rules().rule(payments(Rule::ask("shops").quorum(2), "shops/*"))).await;
    assert_eq!(rig.park(pay("shops/a", 1)).await, call);
    for name in ["ann", "bob"] {
        rig.approve(name, call).await;
    }
    assert_eq!(rig.send(pay("shops/a", 1)).await.unwrap().call_id, call);
}

#[tokio::test(start_paused = true)]
async fn a_passkey_is_needed_to_approve_and_not_to_deny() {
    let rig = asking(Rule::ask("shops").passkey(true)).await;
    let (call, other) = (rig.park(pay("shops/a", 1)).await, rig.park(pay("shops/b", 1)).await);
    let unsigned = rig.decide("ann", call, Decision::approve()).await;
    assert!(matches!(unsigned, Err(DeskError::Forbidden(_))));
    rig.decide("ann", other, Decision::deny()).await.unwrap();

    rig.decide("ann", call, Decision::approve().signed_with_passkey(json!("signature")))
        .await
        .unwrap();
    rig.send(pay("shops/a", 1)).await.unwrap();
    let decided = &rig.records_of(call).await[1];
    assert_eq!(
        (&decided["authentication"], &decided["payload"]["proof"]),
        (&json!("passkey"), &json!("signature"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_yes_from_before_a_passkey_was_required_does_not_count() {
    let rig = asking(Rule::ask("shops")).await;
    let call = rig.park(pay("shops/a", 1)).await;
    rig.approve("ann", call).await;
    rig.enforce(without_rules().rule(payments(Rule::ask("shops").passkey(true), "shops/*"))).await;
    assert_eq!((rig.park(pay("shops/a", 1)).await, rig.bank.paid()), (call, String::new()));
}
