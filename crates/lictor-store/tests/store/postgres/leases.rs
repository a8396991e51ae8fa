//! Hosts that are paused or cut off, and a database that restarts.

use lictor_core::store::Ending;
use lictor_core::{CallState, RefusalCode};

use super::relay::Relay;
use super::server::Server;
use super::{Schema, eventually};
use crate::changes::*;
use crate::world::World;

#[tokio::test(flavor = "multi_thread")]
async fn an_opening_does_not_start_once_its_lease_has_lapsed() {
    let Some(schema) = Schema::new().await else { return };
    let world = World::new(schema);
    let (paused, successor, subject) = (world.host().await, world.host().await, keyed("a", "k"));
    let unheard = paused.open(costing(&subject, 10));
    eventually(async || successor.verified().await.records == 1).await;
    world.end_lease(&paused).await;
    successor.sweep().await.unwrap();
    successor.resolve(resolution(subject.id, false)).await.unwrap().unwrap();
    let second = successor.runs(&keyed("a", "k"), Ending::Completed).await;
    eventually(async || paused.instance() != Some(paused.instance.cast_signed())).await;

    assert_eq!(refusal(unheard.await.unwrap()).code, RefusalCode::StoreUnavailable);
    assert_eq!(successor.last_record(subject.id).await["outcome"], "not_run");
    assert_eq!(paused.sees(opening(&keyed("a", "k"))).await.id, second);
    assert_eq!(successor.balance("spend").await, (0, 0));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_silent_host_loses_its_lease_and_goes_on_under_a_new_one() {
    let Some(schema) = Schema::new().await else { return };
    let (relay, relayed) = Relay::to(&schema).await;
    let (silent, other) = (World::new(relayed).host().await, World::new(schema).host().await);
    let (lost, kept) =
        (silent.opens(opening(&call("a"))).await, other.opens(opening(&call("b"))).await);
    relay.is_frozen.send_replace(true);
    eventually(async || other.sweep().await.is_ok() && other.history(lost).await != "opened").await;
    relay.is_frozen.send_replace(false);

    eventually(async || silent.probe().await.is_ok()).await;
    let later = silent.opens(opening(&call("c"))).await;
    assert!(other.last_record(later).await["instance"].as_u64().unwrap() > other.instance);
    assert_eq!(other.is_alive(silent.instance.cast_signed()).await, Ok(false));
    silent.ends(lost, Ending::Completed).await;
    assert_eq!(other.history(lost).await, "opened unknown closed");
    assert_eq!(other.history(kept).await, "opened");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_database_that_crashes_fails_changes_and_then_takes_nobody_for_dead() {
    let Some(mut server) = Server::own(&[]) else { return };
    let world = World::new(Schema { url: server.url.clone() });
    let (host, other) = (world.host().await, world.host().await);
    let running = host.opens(costing(&keyed("a", "k"), 10)).await;
    server.order("crash");
    assert!(host.open(opening(&call("b"))).await.is_err());
    assert!(host.keyed(keyed("a", "k").key.unwrap()).await.is_err());
    // Past the time for which a lease outlasts its connection.
    tokio::time::sleep(std::time::Duration::from_millis(2100)).await;
    server.order("start");

    world.visitor().await.sweep().await.unwrap();
    other.sweep().await.unwrap();
    assert_eq!(other.stored(running).await.state, CallState::Running);
    host.close(charging(running, 7)).await.unwrap();
    host.opens(opening(&call("b"))).await;
    assert_eq!(other.balance("spend").await, (7, 0));
    assert_eq!(other.verified().await.records, 3);
}
