//! Calls that never run, and what the journal keeps of them.

use std::future::{pending, ready};

use lictor_core::{Refusal, RefusalCode, Unit};
use lictor_layers::Permitted;
use lictor_policy::{Budget, Ceiling, Rule};

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn each_refusal_is_journaled_and_reaches_nothing() {
    let rig = Rig::new().await;
    let ceiling = Ceiling::parse(["bank:pay */a"]).unwrap();
    let handle = rig.guarded.bind(coder().narrow(&ceiling));
    for (payment, code, rule) in [
        (pay("thieves/a", 1), "permission_denied", Some("thieves")),
        (pay("strangers/a", 1), "permission_required", None),
        (pay("friends/b", 1), "outside_ceiling", None),
        (pay("friends/a", 0), "invalid_arguments", None),
        (pay("shops/a", 101), "budget_exceeded", Some("spend")),
    ] {
        let sent = handle.send(payment, at_once().key("k")).await;
        assert_eq!(told(&sent), code);
        let [record] = &rig.records_of(id_of(&sent)).await[..] else { panic!("not one record") };
        assert_eq!([&record["kind"], &record["code"]], ["refused", code]);
        assert_eq!(record["rule"].as_str(), rule);
    }
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 0), ""));
    assert_eq!(rig.bank.outside().lookups, 0);
    assert_eq!(told(&handle.send(pay("friends/a", 1), at_once().key("k")).await), "completed");
}

#[tokio::test(start_paused = true)]
async fn a_private_destination_needs_a_rule_that_opens_it() {
    let rig = Rig::new().await;
    rig.bank.outside().is_private = true;
    assert_eq!(told(&rig.send(pay("friends/a", 1)).await), "permission_required");
    assert_eq!(rig.bank.paid(), "");
}

#[tokio::test(start_paused = true)]
async fn a_budget_in_a_unit_with_no_price_refuses_all_but_a_replay() {
    let rig = Rig::new().await;
    rig.send_keyed(pay("friends/a", 1), "k").await.unwrap();
    let tokens = Budget::new("tokens", Unit::TOKENS, 9.into()).actions(["bank:pay"]);
    rig.enforce(policy().budget(tokens)).await;
    assert_eq!(told(&rig.send(pay("friends/a", 1)).await), "price_unknown");
    assert_eq!(told(&rig.send_keyed(pay("friends/a", 1), "k").await), "replayed");
}

#[tokio::test(start_paused = true)]
async fn conditions_read_arguments_and_facts() {
    let rig = Rig::new().await;
    let small = payments(Rule::allow("small"), "**").when("args.amount * facts.rate <= 20");
    rig.enforce(without_rules().rule(small)).await;
    rig.bank.outside().rate = 2;
    assert_eq!(told(&rig.send(pay("a", 10)).await), "completed");
    assert_eq!(told(&rig.send(pay("b", 11)).await), "permission_required");
}

#[tokio::test(start_paused = true)]
async fn a_veto_sees_only_permitted_calls_and_can_refuse_them() {
    let no_odd_amounts = |call: &Permitted<Bank>| {
        assert_eq!((call.rule(), call.caller().agent()), ("friends", "coder"));
        let refusal = Refusal::new(RefusalCode::PermissionDenied, "It is odd.").by_rule("even");
        ready(if call.request().amount % 2 == 0 { Ok(()) } else { Err(refusal) })
    };
    let rig = Rig::with(|stack| stack.veto(|_| ready(Ok(()))).veto(no_odd_amounts)).await;
    assert_eq!(told(&rig.send(pay("thieves/a", 2)).await), "permission_denied");
    let vetoed = rig.send(pay("friends/odd", 1)).await;
    assert_eq!(rig.records_of(id_of(&vetoed)).await[0]["rule"], "even");
    rig.send(pay("friends/even", 2)).await.unwrap();
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((2, 0), "friends/even"));
}

#[tokio::test(start_paused = true)]
async fn a_veto_that_never_answers_refuses() {
    let rig = Rig::with(|stack| stack.veto(|_| pending())).await;
    assert!(rig.send(pay("friends/a", 1)).await.unwrap_err().refusal().is_some());
    assert_eq!(rig.bank.paid(), "");
}

#[tokio::test(start_paused = true)]
async fn refusals_past_the_limit_are_counted_until_the_next_minute() {
    let rig = Rig::new().await;
    rig.limit(|limits| limits.refusals_per_minute = 2);
    for _ in 0..7 {
        assert_eq!(told(&rig.send(pay("thieves/a", 1)).await), "permission_denied");
    }
    rig.calendar.pass(60 * SECOND);
    rig.send(pay("thieves/a", 1)).await.unwrap_err();
    tokio::time::sleep(2 * SECOND).await;

    let journal = rig.journal().await;
    assert_eq!(journal.iter().filter(|record| record["kind"] == "refused").count(), 3);
    assert_eq!(journal.iter().filter_map(|record| record["count"].as_u64()).sum::<u64>(), 5);
}

#[tokio::test(start_paused = true)]
async fn an_agent_cannot_park_calls_without_end() {
    let rig = Rig::new().await;
    rig.limit(|limits| limits.parked_per_agent = 1);
    let parked = rig.park(pay("shops/a", 1)).await;
    assert_eq!(told(&rig.send(pay("shops/b", 1)).await), "rate_limited");
    assert_eq!(rig.park(pay("shops/a", 1)).await, parked);
}
