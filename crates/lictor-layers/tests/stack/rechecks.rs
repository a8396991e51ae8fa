//! What changes between a person's yes and the call's running.

use lictor_core::CallId;
use lictor_layers::Options;
use lictor_policy::{Ceiling, PolicyBuilder, Rule};

use crate::support::*;

async fn approved() -> (Rig, CallId) {
    let rig = Rig::new().await;
    let call = rig.park(pay("shops/a", 5)).await;
    rig.approve("ann", call).await;
    (rig, call)
}

#[tokio::test(start_paused = true)]
async fn a_waiting_call_is_judged_by_the_rules_of_the_moment_it_runs() {
    let frozen = policy().rule(payments(Rule::deny("freeze"), "**"));
    for (policy, code) in [(frozen, "permission_denied"), (without_rules(), "permission_required")]
    {
        let rig = Rig::new().await;
        let waiting = rig.start(pay("shops/a", 5), Options::new()).await;
        let call = rig.pending().await[0];
        rig.enforce(policy).await;
        rig.approve("ann", call).await;

        assert_eq!(told(&waiting.await.unwrap()), code);
        assert_eq!(rig.history(call).await, "parked decided refused");
        assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 0), ""));
    }
}

#[tokio::test(start_paused = true)]
async fn an_approval_does_not_lift_a_ceiling() {
    let (rig, _) = approved().await;
    let narrowed = rig.guarded.bind(coder().narrow(&Ceiling::exactly([])));
    assert_eq!(told(&narrowed.send(pay("shops/a", 5), at_once()).await), "outside_ceiling");
    assert_eq!(rig.bank.paid(), "");
}

#[tokio::test(start_paused = true)]
async fn changed_facts_void_the_approval_and_the_next_send_asks_afresh() {
    let (rig, call) = approved().await;
    rig.bank.outside().rate = 2;
    assert_eq!(told(&rig.send(pay("shops/a", 5)).await), "resource_changed");
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 0), ""));
    assert_ne!(rig.park(pay("shops/a", 5)).await, call);
}

async fn assert_waits_for_bob_under(policy: PolicyBuilder) {
    let (rig, call) = approved().await;
    rig.enforce(policy).await;
    assert_eq!(rig.park(pay("shops/a", 5)).await, call);
    assert_eq!(rig.desk.pending_call(call).await.unwrap().waiting_for, ["bob"]);
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 5), ""));

    rig.approve("bob", call).await;
    assert_eq!(told(&rig.send(pay("shops/a", 5)).await), "completed");
    assert_eq!(rig.history(call).await, "parked decided parked decided opened closed");
}

#[tokio::test(start_paused = true)]
async fn the_yes_of_an_approver_who_was_removed_no_longer_counts() {
    assert_waits_for_bob_under(policy().approvers(["bob"])).await;
}

#[tokio::test(start_paused = true)]
async fn a_new_rule_that_asks_someone_else_parks_the_call_again() {
    let legal = payments(Rule::ask("legal"), "**").approvers(["bob"]);
    assert_waits_for_bob_under(policy().rule(legal)).await;
}
