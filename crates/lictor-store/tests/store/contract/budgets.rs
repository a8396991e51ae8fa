//! Holds, charges and credits.

use futures_util::future::join_all;
use lictor_core::store::{Admission, Closing, Conflict, Detail, Ending, Opening, Subject};
use lictor_core::{Cost, Decimal, Digest, Hold, RefusalCode, Unit, Window, later};
use serde_json::json;

use crate::changes::*;
use crate::world::World;

pub(crate) async fn a_hold_must_fit_beside_what_is_spent_and_held(world: World) {
    let host = world.host().await;
    let first = host.opens(costing(&call("a"), 50)).await;
    host.close(charging(first, 30)).await.unwrap();
    host.opens(costing(&call("b"), 40)).await;

    let refusal = refusal(host.open(costing(&call("c"), 31)).await.unwrap());
    assert_eq!((refusal.code, refusal.resets_at), (RefusalCode::BudgetExceeded, None));
    assert_eq!(refusal.rule.as_deref(), Some("spend"));
    host.opens(costing(&call("c"), 30)).await;
    assert_eq!(world.visitor().await.balance("spend").await, (30, 70));
}

pub(crate) async fn an_opening_is_all_or_nothing(world: World) {
    let (host, subject) = (world.host().await, keyed("a", "k"));
    let grant = super::grants::granted(&host, Some(1), None).await;
    let holds = vec![hold("roomy", 1), hold("tight", 101)];
    let opening = Opening { holds, grants: vec![grant.id], ..opening(&subject) };

    assert_eq!(refusal(host.open(opening).await.unwrap()).rule.unwrap(), "tight");
    assert_eq!(host.balance("roomy").await, (0, 0));
    assert_eq!(host.grants(None).await.unwrap(), [grant]);
    assert_eq!(host.keyed(Digest::of("k")).await, Ok(None));
    assert_eq!(host.call(subject.id, Detail::Bare).await, Ok(None));
    assert_eq!(host.history(subject.id).await, "");
}

pub(crate) async fn each_scope_has_its_own_allowance(world: World) {
    let host = world.host().await;
    for scope in ["agent:coder", "agent:tester"] {
        let holds = vec![Hold { scope: scope.into(), ..hold("spend", 100) }];
        host.opens(Opening { holds, ..opening(&call("a")) }).await;
    }
    assert_eq!(host.accounts().await.unwrap().len(), 2);
}

pub(crate) async fn a_charge_belongs_to_the_window_that_held_it(world: World) {
    let (host, noon) = (world.host().await, world.now());
    let hourly = || {
        let holds = vec![Hold { window: Some(Window::Hour), ..hold("spend", 80) }];
        Opening { holds, ..opening(&call("a")) }
    };
    let early = host.opens(hourly()).await;
    world.pass(59 * MINUTE);
    assert_eq!(refusal(host.open(hourly()).await.unwrap()).resets_at, Some(later(noon, HOUR)));

    world.pass(MINUTE);
    host.opens(hourly()).await;
    host.close(charging(early, 70)).await.unwrap();
    host.credit(credit(early, 20)).await.unwrap().unwrap();
    assert_eq!(host.balance("spend").await, (0, 80));
    let window = host.accounts().await.unwrap()[0].window;
    assert_eq!(window, Some((later(noon, HOUR), later(noon, 2 * HOUR))));
}

pub(crate) async fn each_ending_has_its_charge(world: World) {
    let host = world.host().await;
    let cases = [
        (Ending::Completed, Some(4), "4", "1", None),
        (Ending::Completed, Some(14), "14", "1", Some("overrun")),
        (Ending::Completed, None, "10", "1", Some("estimate")),
        (Ending::Completed, Some(-4), "10", "1", Some("estimate")),
        (Ending::Abandoned, None, "10", "1", Some("estimate")),
        (Ending::Unknown, None, "10", "1", Some("estimate")),
        // A stream that broke after its final usage: the outcome is unknown, and the cost is not.
        (Ending::Unknown, Some(4), "4", "1", None),
        (Ending::Failed("no".into()), None, "0", "1", None),
        (Ending::NotRun, None, "0", "0", None),
    ];
    for (place, (ending, cost, money, calls, mark)) in cases.into_iter().enumerate() {
        let one_call = Cost { unit: Unit::CALLS, amount: Decimal::ONE };
        let holds = vec![hold("spend", 10), Hold { cost: one_call, ..hold("calls", 0) }];
        let id = host.opens(Opening { holds, ..opening(&call(&place.to_string())) }).await;
        let costs = cost.map(usd).into_iter().collect();
        host.close(Closing { costs, ..closing(id, ending) }).await.unwrap();

        let record = host.last_record(id).await;
        let amounts = [&record["amounts"][0]["amount"], &record["amounts"][1]["amount"]];
        assert_eq!(amounts, [money, calls], "{record}");
        assert_eq!(["estimate", "overrun"].into_iter().find(|name| record[name] == true), mark);
    }
    assert_eq!((host.balance("spend").await, host.balance("calls").await), ((62, 0), (8, 0)));
}

pub(crate) async fn amounts_are_exact(world: World) {
    let host = world.host().await;
    let tenth = || {
        let cost = Cost { unit: Unit::USD, amount: Decimal::new(1, 1) };
        let holds = vec![Hold { cost, limit: Decimal::new(3, 1), ..hold("spend", 0) }];
        Opening { holds, ..opening(&call("a")) }
    };
    for _ in 0..3 {
        host.opens(tenth()).await;
    }
    assert_eq!(refusal(host.open(tenth()).await.unwrap()).code, RefusalCode::BudgetExceeded);
    assert_eq!(host.accounts().await.unwrap()[0].held, Decimal::new(3, 1));
}

pub(crate) async fn a_parked_hold_is_carried_into_the_opening(world: World) {
    let (host, subject) = (world.host().await, call("a"));
    host.parks(parking_with(&subject, 90)).await;
    let crowded = host.park(parking_with(&call("b"), 11)).await.unwrap();
    assert_eq!(refusal(crowded).code, RefusalCode::BudgetExceeded);

    host.decide(yes(&subject)).await.unwrap().unwrap();
    host.opens(costing(&Subject { resumed: true, ..subject }, 90)).await;
    assert_eq!(host.balance("spend").await, (0, 90));
}

pub(crate) async fn a_parked_hold_comes_back_however_the_call_is_turned_down(world: World) {
    let host = world.host().await;
    let subjects = ["denied", "withdrawn", "refused", "expired"].map(call);
    for subject in &subjects {
        host.parks(parking_with(subject, 25)).await;
    }
    let [denied, withdrawn, rechecked, _] = subjects;
    host.decide(no(&denied)).await.unwrap().unwrap();
    host.withdraw(withdrawn.id).await.unwrap().unwrap();
    host.decide(yes(&rechecked)).await.unwrap().unwrap();
    host.refuse(refused(&Subject { resumed: true, ..rechecked })).await.unwrap();
    assert_eq!(host.balance("spend").await, (0, 25));

    world.pass(HOUR);
    host.sweep().await.unwrap();
    assert_eq!(host.balance("spend").await, (0, 0));
}

pub(crate) async fn credits_never_exceed_the_charge(world: World) {
    let host = world.host().await;
    let id = host.opens(costing(&call("a"), 50)).await;
    assert!(matches!(host.credit(credit(id, 1)).await, Ok(Err(Conflict::State(_)))));
    host.close(charging(id, 40)).await.unwrap();

    assert_eq!(host.credit(credit(id, 30)).await, Ok(Ok(())));
    assert!(matches!(host.credit(credit(id, 11)).await, Ok(Err(Conflict::State(_)))));
    assert_eq!(host.credit(credit(call("b").id, 1)).await, Ok(Err(Conflict::NotFound)));
    assert_eq!(host.balance("spend").await, (10, 0));
    assert_eq!(host.history(id).await, "opened closed credited");
    let movement = json!({"amount": "30", "budget": "spend", "scope": "host", "unit": "usd"});
    assert_eq!(host.last_record(id).await["amounts"], json!([movement]));
}

pub(crate) async fn racing_hosts_share_one_allowance(world: World) {
    let hosts = join_all((0..4).map(|_| world.host())).await;
    let racers = hosts.iter().cycle().take(32).cloned().map(|host| {
        tokio::spawn(async move {
            let mut admitted = 0;
            for subject in [(); 5].map(|()| call("a")) {
                if host.open(costing(&subject, 3)).await.unwrap() == Admission::Admitted {
                    host.ends(subject.id, Ending::Completed).await;
                    admitted += 1;
                }
            }
            admitted
        })
    });
    assert_eq!(join_all(racers).await.into_iter().map(Result::unwrap).sum::<u32>(), 33);
    assert_eq!(hosts[0].balance("spend").await, (99, 0));
    assert_eq!(hosts[0].verified().await.records, 66);
}
