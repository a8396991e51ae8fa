//! Calls that are allowed: keys, faults, deadlines, hang-ups, retention and drains.

use std::time::Duration;

use futures_util::future::join_all;
use lictor_core::{EffectKind, Person, Role, Unit};
use lictor_layers::{DeskError, Options};
use lictor_policy::{Caller, Ceiling, Rule};
use serde_json::json;
use tokio::time::sleep;
use tower::ServiceExt;

use crate::support::*;

#[tokio::test(start_paused = true)]
async fn what_is_judged_is_what_runs_and_what_is_journaled() {
    let rig = Rig::new().await;
    let receipt = rig.guarded.bind(coder()).oneshot(pay("Friends/AMY", 30)).await.unwrap();
    assert_eq!((&*receipt, &*rig.bank.paid()), ("friends/amy", "friends/amy"));
    assert_eq!(rig.bank.outside().unjournaled, 0);

    let [loaded, opened, closed] = &rig.journal().await[..] else { panic!("not three records") };
    assert_eq!(
        [&opened["kind"], &opened["agent"], &opened["rule"]],
        ["opened", "coder", "friends"]
    );
    assert_eq!(opened["policy"], loaded["policy"]);
    let needs = json!([{"action": "bank:pay", "resource": "friends/amy"}]);
    assert_eq!(opened["payload"]["capabilities"], needs);
    assert_eq!([&closed["outcome"], &closed["payload"]["result"]], ["completed", "friends/amy"]);
    assert_eq!(rig.balance().await, (30, 0));
}

#[tokio::test(start_paused = true)]
async fn a_key_runs_once_for_one_agent_and_one_request() {
    let rig = Rig::new().await;
    let burst = join_all((0..10).map(|_| rig.send_keyed(pay("friends/a", 60), "k"))).await;
    assert_eq!(burst.iter().filter(|sent| told(sent) == "completed").count(), 1);
    assert!(burst.iter().all(|sent| id_of(sent) == id_of(&burst[0])));
    assert_eq!(told(&rig.send_keyed(pay("friends/a", 60), "k").await), "replayed");
    assert_eq!(told(&rig.send_keyed(pay("friends/b", 1), "k").await), "idempotency_conflict");

    let tester = rig.guarded.bind(Caller::new("tester"));
    assert_eq!(told(&tester.send(pay("friends/b", 1), at_once().key("k")).await), "completed");
    assert_eq!(rig.bank.paid(), "friends/a friends/b");
}

#[tokio::test(start_paused = true)]
async fn a_replay_needs_no_rule_but_a_deny_or_the_ceiling_stops_it() {
    let rig = Rig::new().await;
    let again = async || told(&rig.send_keyed(pay("friends/a", 5), "k").await);
    assert_eq!(again().await, "completed");
    let narrowed = rig.guarded.bind(coder().narrow(&Ceiling::exactly([])));
    assert_eq!(
        told(&narrowed.send(pay("friends/a", 5), at_once().key("k")).await),
        "outside_ceiling"
    );

    rig.enforce(without_rules()).await;
    assert_eq!(again().await, "replayed");
    rig.enforce(without_rules().ask_by_default(true)).await;
    assert_eq!(again().await, "replayed");
    rig.enforce(policy().rule(payments(Rule::deny("freeze"), "**"))).await;
    assert_eq!(again().await, "permission_denied");
    assert_eq!(rig.balance().await, (5, 0));
}

#[tokio::test(start_paused = true)]
async fn a_fault_is_a_failure_only_if_it_is_known_to_have_changed_nothing() {
    let forever = Conduct::AnswerAfter(Duration::from_hours(1));
    for (conduct, effect, first, retry, spent) in [
        (Conduct::Decline, EffectKind::Irreversible, "failed", "failed", 0),
        (Conduct::BreakOff, EffectKind::Irreversible, "outcome_unknown", "outcome_unknown", 5),
        (Conduct::Panic, EffectKind::Irreversible, "outcome_unknown", "outcome_unknown", 5),
        (forever, EffectKind::Irreversible, "outcome_unknown", "outcome_unknown", 5),
        (Conduct::BreakOff, EffectKind::Idempotent, "outcome_unknown", "completed", 10),
        (Conduct::BreakOff, EffectKind::Read, "failed", "failed", 0),
    ] {
        let rig = Rig::with(|stack| stack.deadline(SECOND)).await;
        let send =
            async || told(&rig.send_keyed(Payment { effect, ..pay("friends/a", 5) }, "k").await);
        rig.bank.outside().conduct = conduct;
        assert_eq!(send().await, first);
        rig.bank.outside().conduct = Conduct::Answer;
        assert_eq!((send().await, rig.balance().await), (retry, (spent, 0)));
    }
}

async fn with_an_unknown_call() -> (Rig, lictor_core::CallId) {
    let rig = Rig::new().await;
    rig.bank.outside().conduct = Conduct::BreakOff;
    let unknown = id_of(&rig.send_keyed(pay("friends/a", 5), "k").await);
    rig.bank.outside().conduct = Conduct::Answer;
    (rig, unknown)
}

#[tokio::test(start_paused = true)]
async fn a_service_can_say_what_became_of_an_unknown_call() {
    for (happened, answer, receipt) in
        [(true, "replayed", "found on the statement"), (false, "completed", "friends/a")]
    {
        let (rig, unknown) = with_an_unknown_call().await;
        rig.bank.outside().happened = Some(happened);
        let retry = rig.send_keyed(pay("friends/a", 5), "k").await;
        assert_eq!((told(&retry), &*retry.unwrap().response), (answer, receipt));
        assert_eq!(rig.history(unknown).await, "opened unknown resolved");
        assert_eq!(rig.balance().await, (5, 0));
    }
}

#[tokio::test(start_paused = true)]
async fn an_operator_can_say_what_became_of_an_unknown_call() {
    for (happened, answer) in [(true, "erased"), (false, "completed")] {
        let (rig, unknown) = with_an_unknown_call().await;
        let approver = Person::new("bob", [Role::Approver]);
        let forbidden = rig.desk.resolve(&approver, unknown, happened, None).await;
        assert!(matches!(forbidden, Err(DeskError::Forbidden(_))));
        rig.desk.resolve(&person("ann"), unknown, happened, Some("I rang them.")).await.unwrap();
        assert_eq!(told(&rig.send_keyed(pay("friends/a", 5), "k").await), answer);
    }
}

#[tokio::test(start_paused = true)]
async fn a_caller_that_hangs_up_changes_nothing_in_the_books() {
    let rig = Rig::new().await;
    rig.bank.outside().conduct = Conduct::AnswerAfter(5 * SECOND);
    rig.start(pay("friends/a", 5), Options::new().key("k")).await.abort();
    assert_eq!(told(&rig.send_keyed(pay("friends/a", 5), "k").await), "running");
    assert_eq!(rig.balance().await, (0, 5));

    sleep(5 * SECOND).await;
    assert_eq!(told(&rig.send_keyed(pay("friends/a", 5), "k").await), "replayed");
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((5, 0), "friends/a"));
}

#[tokio::test(start_paused = true)]
async fn a_call_that_is_dropped_before_it_opens_holds_nothing() {
    let slow = |_: &_| async {
        sleep(5 * SECOND).await;
        Ok(())
    };
    let rig = Rig::with(|stack| stack.veto(slow)).await;
    drop(rig.guarded.bind(coder()).send(pay("friends/a", 5), at_once()));
    rig.start(pay("friends/b", 5), at_once()).await.abort();
    sleep(10 * SECOND).await;
    assert_eq!((rig.balance().await, &*rig.bank.paid()), ((0, 0), ""));
}

#[tokio::test(start_paused = true)]
async fn a_credit_makes_room_in_the_budget() {
    let rig = Rig::new().await;
    let call = id_of(&rig.send(pay("friends/a", 100)).await);
    assert_eq!(told(&rig.send_keyed(pay("friends/b", 10), "k").await), "budget_exceeded");
    let negative = rig.desk.credit(call, Unit::USD, (-10).into(), "a mistake").await;
    assert!(matches!(negative, Err(DeskError::Invalid(_))));
    rig.desk.credit(call, Unit::USD, 10.into(), "a refund").await.unwrap();
    assert_eq!(told(&rig.send_keyed(pay("friends/b", 10), "k").await), "completed");
}

#[tokio::test(start_paused = true)]
async fn an_unkeyed_read_and_a_long_argument_are_kept_as_hashes() {
    let rig = Rig::new().await;
    let read =
        Payment { effect: EffectKind::Read, memo: "m".repeat(70_000), ..pay("friends/a", 1) };
    let records = rig.records_of(id_of(&rig.send(read).await)).await;
    let arguments = &records[0]["payload"]["arguments"];
    assert_eq!(
        (&arguments["to"], &arguments["memo"]["size"]),
        (&json!("friends/a"), &json!(70_000))
    );
    assert_eq!(records[1]["payload"]["summary"]["omitted"], true);
    assert_eq!(records[1]["payload"].get("result"), None);
}

#[tokio::test(start_paused = true)]
async fn a_key_outlives_its_payloads() {
    let rig = Rig::new().await;
    rig.send_keyed(pay("friends/a", 5), "k").await.unwrap();
    rig.calendar.pass(Duration::from_hours(91 * 24));
    sleep(61 * SECOND).await;
    assert_eq!(told(&rig.send_keyed(pay("friends/a", 5), "k").await), "erased");
    assert_eq!(rig.desk.verify().await.unwrap().unwrap().erased, 2);
}

#[tokio::test(start_paused = true)]
async fn a_drain_waits_for_open_calls_releases_waiters_and_refuses_new_ones() {
    let rig = Rig::new().await;
    let waiting = rig.start(pay("shops/a", 1), Options::new()).await;
    rig.bank.outside().conduct = Conduct::AnswerAfter(5 * SECOND);
    let running = rig.start(pay("friends/a", 5), at_once()).await;

    assert!(!rig.kernel.drain(SECOND).await);
    assert!(waiting.is_finished());
    assert_eq!(told(&waiting.await.unwrap()), "pending_approval");
    assert_eq!(told(&rig.send(pay("friends/b", 5)).await), "store_unavailable");
    assert!(rig.kernel.drain(10 * SECOND).await);
    assert_eq!(rig.balance().await, (5, 1));
    assert_eq!(told(&running.await.unwrap()), "completed");
}

#[tokio::test(start_paused = true)]
async fn nothing_opens_after_a_drain_has_finished() {
    let slow = |_: &_| async {
        sleep(5 * SECOND).await;
        Ok(())
    };
    let rig = Rig::with(|stack| stack.veto(slow)).await;
    let in_the_veto = rig.start(pay("friends/a", 5), at_once()).await;
    assert!(rig.kernel.drain(SECOND).await);
    assert_eq!((told(&in_the_veto.await.unwrap()), &*rig.bank.paid()), ("store_unavailable", ""));
}
