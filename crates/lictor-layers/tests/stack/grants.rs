//! Approvals that are remembered.

use futures_util::future::join_all;
use lictor_layers::{Decision, DeskError, Remember};
use lictor_policy::{Caller, Rule};

use crate::support::*;

/// A rig in which one payment has been approved on these terms, and made.
async fn remembering(terms: Remember) -> Rig {
    let rig = Rig::new().await;
    let call = rig.park(pay("shops/a0", 1)).await;
    rig.decide("ann", call, Decision::approve().remember(terms)).await.unwrap();
    assert_eq!(rig.send(pay("shops/a0", 1)).await.unwrap().call_id, call);
    rig
}

#[tokio::test(start_paused = true)]
async fn a_grant_serves_its_agent_within_its_pattern_and_its_uses() {
    let rig = remembering(Remember::pattern("shops/a*").uses(2)).await;
    rig.park(pay("shops/b", 1)).await;
    let others = rig.guarded.bind(Caller::new("tester")).send(pay("shops/a1", 1), at_once()).await;
    assert_eq!(told(&others), "pending_approval");
    for to in ["shops/a1", "shops/a2"] {
        rig.send(pay(to, 1)).await.unwrap();
    }
    rig.park(pay("shops/a3", 1)).await;
    assert_eq!(rig.bank.paid(), "shops/a0 shops/a1 shops/a2");
}

#[tokio::test(start_paused = true)]
async fn one_of_many_calls_gets_the_last_use_and_the_rest_park() {
    let rig = remembering(Remember::pattern("shops/*").uses(1)).await;
    let race = join_all((1..=10).map(|n| rig.send(pay(&format!("shops/{n}"), 1)))).await;
    let count = |answer| race.iter().filter(|sent| told(sent) == answer).count();
    assert_eq!((count("completed"), count("pending_approval")), (1, 9));
}

#[tokio::test(start_paused = true)]
async fn a_grant_lifts_neither_a_deny_nor_a_budget() {
    let rig = remembering(Remember::pattern("**").uses(1)).await;
    assert_eq!(told(&rig.send(pay("thieves/a", 1)).await), "permission_denied");
    assert_eq!(told(&rig.send(pay("shops/b", 100)).await), "budget_exceeded");
    assert_eq!(told(&rig.send(pay("shops/b", 99)).await), "completed");
}

#[tokio::test(start_paused = true)]
async fn a_grant_ends_with_its_time_its_rule_its_giver_or_a_revocation() {
    for ending in ["time", "rule", "giver", "revocation"] {
        let rig = remembering(Remember::pattern("shops/*").lasting(60 * SECOND)).await;
        rig.send(pay("shops/b", 1)).await.unwrap();
        match ending {
            "time" => rig.calendar.pass(60 * SECOND),
            "rule" => rig.enforce(without_rules().rule(payments(Rule::ask("shops"), "**"))).await,
            "giver" => rig.enforce(policy().approvers(["bob"])).await,
            _ => {
                let grant = rig.desk.grants(None).await.unwrap().items[0].id;
                rig.desk.revoke_grant(&person("bob"), grant).await.unwrap();
            }
        }
        assert_eq!(told(&rig.send(pay("shops/b", 1)).await), "pending_approval", "{ending}");
    }
}

#[tokio::test(start_paused = true)]
async fn bad_terms_approve_nothing() {
    let rig = Rig::new().await;
    rig.enforce(policy().rule(payments(Rule::ask("large"), "friends/*").when("args.amount > 1")))
        .await;
    let (plain, conditional) =
        (rig.park(pay("shops/a", 1)).await, rig.park(pay("friends/a", 2)).await);
    for (call, decision, terms) in [
        (plain, Decision::approve(), Remember::pattern("shops/*")),
        (plain, Decision::approve(), Remember::pattern("shops/*").uses(0)),
        (plain, Decision::approve(), Remember::pattern("shops/b").uses(1)),
        (plain, Decision::deny(), Remember::pattern("shops/*").uses(1)),
        (conditional, Decision::approve(), Remember::pattern("friends/*").uses(1)),
    ] {
        let decided = rig.decide("ann", call, decision.remember(terms)).await;
        assert!(matches!(decided, Err(DeskError::Invalid(_))), "{decided:?}");
    }
    assert_eq!(
        (rig.pending().await.len(), rig.desk.grants(None).await.unwrap().items.len()),
        (2, 0)
    );
}
