//! Who may open and close a call, and what becomes of one that nobody closes.

use lictor_core::CallState;
use lictor_core::store::{Conflict, Ending};

use crate::changes::*;
use crate::world::World;

pub(crate) async fn only_an_instance_opens_calls(world: World) {
    let (visitor, host) = (world.visitor().await, world.host().await);
    assert!(visitor.open(opening(&call("a"))).await.is_err());
    assert_ne!(visitor.enlist().await.unwrap(), host.instance);
    visitor.opens(opening(&call("a"))).await;
    assert!(visitor.enlist().await.is_err());
}

pub(crate) async fn only_its_opener_closes_a_call_and_only_once(world: World) {
    let (host, other) = (world.host().await, world.host().await);
    let id = host.opens(costing(&call("a"), 50)).await;
    other.ends(id, Ending::NotRun).await;
    host.close(charging(id, 20)).await.unwrap();
    host.close(charging(id, 45)).await.unwrap();
    host.ends(call("never opened").id, Ending::NotRun).await;
    assert_eq!(host.verified().await.records, 2);
    assert_eq!(host.balance("spend").await, (20, 0));
}

pub(crate) async fn only_a_dead_instances_calls_become_unknown(world: World) {
    let (dead, alive) = (world.host().await, world.host().await);
    let lost = dead.opens(costing(&call("a"), 30)).await;
    let running = alive.opens(costing(&call("b"), 20)).await;
    world.end_lease(&dead).await;
    let visitor = world.visitor().await;
    let swept = tokio::join!(alive.sweep(), visitor.sweep());
    assert_eq!(swept, (Ok(()), Ok(())));

    assert_eq!(alive.history(lost).await, "opened unknown");
    assert_eq!(alive.history(running).await, "opened");
    assert_eq!(alive.balance("spend").await, (30, 20));
    assert_eq!(alive.sees(opening(&call("a"))).await.id, lost);
}

pub(crate) async fn a_late_outcome_replaces_the_estimate(world: World) {
    let (slow, other) = (world.host().await, world.host().await);
    let id = slow.opens(costing(&keyed("a", "k"), 30)).await;
    let doubly_unknown = slow.opens(opening(&call("b"))).await;
    world.end_lease(&slow).await;
    other.sweep().await.unwrap();
    slow.close(charging(id, 12)).await.unwrap();
    slow.ends(doubly_unknown, Ending::Unknown).await;

    assert_eq!(other.sees(opening(&keyed("a", "k"))).await.state, CallState::Completed);
    assert_eq!(other.history(id).await, "opened unknown closed");
    assert_eq!(other.history(doubly_unknown).await, "opened unknown");
    assert_eq!(other.balance("spend").await, (12, 0));
}

pub(crate) async fn an_instance_that_was_taken_for_dead_leaks_no_later_hold(world: World) {
    let (lapsed, other) = (world.host().await, world.host().await);
    world.end_lease(&lapsed).await;
    other.sweep().await.unwrap();
    // A store may refuse this opening, or take it and give it up.
    drop(lapsed.open(costing(&call("a"), 30)).await);
    drop(lapsed);
    other.sweep().await.unwrap();
    assert_eq!(other.balance("spend").await.1, 0);
}

pub(crate) async fn a_call_that_happened_keeps_its_key_and_its_charge(world: World) {
    let host = world.host().await;
    let id = host.opens(costing(&keyed("a", "k"), 30)).await;
    assert!(matches!(host.resolve(resolution(id, true)).await, Ok(Err(Conflict::State(_)))));
    host.ends(id, Ending::Unknown).await;
    host.resolve(resolution(id, true)).await.unwrap().unwrap();

    assert!(matches!(host.resolve(resolution(id, false)).await, Ok(Err(Conflict::State(_)))));
    assert_eq!(host.resolve(resolution(call("b").id, true)).await, Ok(Err(Conflict::NotFound)));
    assert_eq!(host.sees(opening(&keyed("a", "k"))).await.state, CallState::Completed);
    assert_eq!(host.balance("spend").await, (30, 0));
    assert_eq!(host.history(id).await, "opened unknown resolved");
}

pub(crate) async fn a_call_that_did_not_happen_gives_both_back(world: World) {
    let host = world.host().await;
    let id = host.opens(costing(&keyed("a", "k"), 30)).await;
    host.ends(id, Ending::Unknown).await;
    let resolved = host.resolve(resolution(id, false)).await.unwrap().unwrap();
    assert_eq!((resolved.state, &*resolved.code.unwrap()), (CallState::Failed, "did_not_happen"));
    assert_eq!(host.balance("spend").await, (0, 0));
    host.opens(opening(&keyed("a", "k"))).await;
    host.opens(opening(&call("a"))).await;
}
