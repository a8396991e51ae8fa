//! Which earlier call stands for a new one.

use std::time::Duration;

use lictor_core::store::{Admission, Detail, Ending, Subject, UNKNOWN_JOINS_FOR};
use lictor_core::{CallState, Digest, EffectKind, RefusalCode};

use crate::changes::*;
use crate::world::World;

pub(crate) async fn a_key_gives_the_first_call_and_holds_nothing_more(world: World) {
    let (host, other) = (world.host().await, world.host().await);
    let first = host.opens(costing(&keyed("a", "k"), 60)).await;
    assert_eq!(other.sees(costing(&keyed("a", "k"), 60)).await.state, CallState::Running);

    host.ends(first, Ending::Completed).await;
    let retry = keyed("a", "k");
    let seen = other.sees(costing(&retry, 60)).await;
    assert_eq!((seen.id, seen.state), (first, CallState::Completed));
    assert_eq!(seen.outcome.as_ref().unwrap()["text"], "outcome");
    assert_eq!(other.keyed(Digest::of("k")).await, Ok(Some(seen)));
    assert_eq!(other.call(retry.id, Detail::Bare).await, Ok(None));
    assert_eq!(other.balance("spend").await, (60, 0));
}

pub(crate) async fn a_key_serves_no_other_request(world: World) {
    let host = world.host().await;
    let first = host.runs(&keyed("a", "k"), Ending::Completed).await;
    for answer in [host.open(opening(&keyed("b", "k"))), host.park(parking(&keyed("b", "k")))] {
        let refusal = refusal(answer.await.unwrap());
        assert_eq!(refusal.code, RefusalCode::IdempotencyConflict);
        assert!(refusal.message.contains(&first.to_string()));
    }
    host.opens(opening(&keyed("a", "another key"))).await;
}

pub(crate) async fn a_refusal_uses_up_no_key_and_frees_none(world: World) {
    let (host, denied) = (world.host().await, keyed("a", "k"));
    assert_eq!(host.refuse(refused(&denied)).await, Ok(None));
    assert_eq!(host.history(denied.id).await, "refused");
    assert_eq!(host.keyed(Digest::of("k")).await, Ok(None));

    let ran = host.runs(&keyed("a", "k"), Ending::Completed).await;
    host.refuse(refused(&keyed("a", "k"))).await.unwrap();
    assert_eq!(host.sees(opening(&keyed("a", "k"))).await.id, ran);
}

pub(crate) async fn a_failure_keeps_its_key_but_a_call_that_never_ran_does_not(world: World) {
    let host = world.host().await;
    host.runs(&keyed("a", "k"), Ending::NotRun).await;
    host.runs(&keyed("a", "k"), Ending::Failed("not_found".into())).await;
    let seen = host.sees(opening(&keyed("a", "k"))).await;
    assert_eq!((seen.state, seen.code.as_deref()), (CallState::Failed, Some("not_found")));
}

pub(crate) async fn an_unknown_call_runs_again_only_if_that_is_harmless(world: World) {
    let host = world.host().await;
    host.runs(&keyed("a", "once"), Ending::Unknown).await;
    world.pass(24 * HOUR);
    assert_eq!(host.sees(opening(&keyed("a", "once"))).await.state, CallState::Unknown);

    let harmless = || Subject { effect: EffectKind::Idempotent, ..keyed("b", "again") };
    host.runs(&harmless(), Ending::Unknown).await;
    let second = host.runs(&harmless(), Ending::Completed).await;
    assert_eq!(host.sees(opening(&harmless())).await.id, second);
}

pub(crate) async fn an_identical_call_joins_only_one_that_is_undelivered(world: World) {
    let host = world.host().await;
    host.opens(opening(&call("a"))).await;
    let left = host.opens(opening(&call("a"))).await;
    host.set_undelivered(left, true).await.unwrap();
    host.ends(left, Ending::Completed).await;

    assert_eq!(host.sees(opening(&call("a"))).await.id, left);
    host.opens(opening(&call("b"))).await;
    host.opens(opening(&keyed("a", "a key of its own"))).await;
    host.set_undelivered(left, false).await.unwrap();
    host.opens(opening(&call("a"))).await;
}

pub(crate) async fn an_unknown_effect_is_joined_for_ten_minutes(world: World) {
    let host = world.host().await;
    let unknown = host.runs(&call("a"), Ending::Unknown).await;
    world.pass(UNKNOWN_JOINS_FOR - Duration::from_secs(1));
    assert_eq!(host.sees(opening(&call("a"))).await.id, unknown);
    world.pass(Duration::from_secs(1));
    host.opens(opening(&call("a"))).await;
}

pub(crate) async fn an_identical_call_joins_a_parked_one(world: World) {
    let host = world.host().await;
    let parked = host.parks(parking(&call("a"))).await;
    let again = host.park(parking(&call("a"))).await.unwrap();
    assert!(matches!(again, Admission::Seen(seen) if seen.id == parked));
    assert_eq!(host.sees(opening(&call("a"))).await.id, parked);
    assert_eq!(host.verified().await.records, 1);
}

pub(crate) async fn an_id_is_never_given_to_a_second_call(world: World) {
    let host = world.host().await;
    let id = host.opens(costing(&call("a"), 10)).await;
    assert!(host.open(costing(&Subject { id, ..call("b") }, 10)).await.is_err());
    assert_eq!(host.history(id).await, "opened");
    assert_eq!(host.balance("spend").await, (0, 10));
}

pub(crate) async fn a_failure_that_passes_costs_nothing_and_gives_up_its_key(world: World) {
    let host = world.host().await;
    let first = host.opens(costing(&keyed("a", "key"), 60)).await;
    host.ends(first, Ending::Retryable("busy".into())).await;
    host.opens(costing(&keyed("a", "key"), 60)).await;
    assert_eq!(
        (host.stored(first).await.state, host.balance("spend").await),
        (CallState::Failed, (0, 60))
    );
}
