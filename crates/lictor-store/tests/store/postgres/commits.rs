//! Batches, and commits that go wrong.

use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::{join_all, poll_fn};
use lictor_core::store::{Admission, Edit, Expected, Item, Shelf, Subject};
use lictor_core::{CallState, random};
use serde_json::Value;
use tokio::time::timeout;
use tokio_postgres::{AsyncMessage, NoTls};

use super::relay::{Mishap, Relay};
use super::{Schema, eventually};
use crate::changes::*;
use crate::world::World;

#[tokio::test(flavor = "multi_thread")]
async fn a_batch_takes_a_few_statements_however_many_calls_it_has() {
    let Some(schema) = Schema::new().await else { return };
    let (relay, relayed) = Relay::to(&schema).await;
    let host = World::new(relayed).host().await;
    let mut open = Vec::new();
    for place in 0..60 {
        open.push(host.opens(costing(&call(&format!("old {place}")), 1)).await);
    }
    let (neighbour, before) = (schema.locked().await, relay.statements.load(SeqCst));
    let closed = Vec::from_iter(open.iter().map(|&id| host.close(charging(id, 0))));
    let admitted = Vec::from_iter((0..120).map(|place| match place.to_string() {
        name if place % 3 == 0 => {
            host.park(parking(&Subject { agent: name.into(), ..call(&format!("p{place}")) }))
        }
        name => host.open(costing(&keyed(&name, &name), 0)),
    }));
    drop(neighbour);

    assert!(join_all(closed).await.iter().all(Result::is_ok));
    assert!(join_all(admitted).await.iter().all(|answer| *answer == Ok(Admission::Admitted)));
    // Two batches at most, and the statements that had not been prepared.
    let statements = relay.statements.load(SeqCst) - before;
    assert!(statements <= 36, "{statements}");
    assert_eq!(host.verified().await.records, 240);
}

#[tokio::test(flavor = "multi_thread")]
async fn changes_that_come_while_a_writer_waits_for_its_turn_share_that_turn() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    let neighbour = schema.locked().await;
    let first = host.open(costing(&call("a"), 60));
    let waiters = "pg_locks WHERE relation = 'turn'::regclass AND NOT granted";
    eventually(async || schema.count(waiters).await == 1).await;
    let (second, third) = (host.open(costing(&call("b"), 40)), host.open(costing(&call("c"), 1)));
    drop(neighbour);

    assert_eq!([first.await, second.await], [Ok(Admission::Admitted), Ok(Admission::Admitted)]);
    assert!(matches!(third.await, Ok(Admission::Refused(_))));
    assert_eq!(schema.count("(SELECT DISTINCT xmin::text FROM journal) commits").await, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_change_that_fails_or_that_the_database_rejects_harms_no_neighbour() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    let taken = host.opens(costing(&call("a"), 1)).await;
    let too_long_for_an_index =
        String::from_iter((0..1000).map(|_| format!("{:x}", u64::from_le_bytes(random()))));
    let rejected = Subject { run: Some(too_long_for_an_index.into()), ..call("e") };
    let subjects = [call("b"), call("c"), Subject { id: taken, ..call("d") }, rejected, call("f")];
    let neighbour = schema.locked().await;
    let queued = subjects.map(|subject| host.open(costing(&subject, 10)));
    drop(neighbour);

    let admitted = Vec::from_iter(join_all(queued).await.iter().map(Result::is_ok));
    assert_eq!(admitted, [true, true, false, false, true]);
    assert_eq!(host.balance("spend").await, (0, 31));
    assert_eq!(host.verified().await.records, 4);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_locked_database_fails_changes_serves_reads_and_recovers() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    let earlier = host.opens(costing(&call("a"), 10)).await;
    let neighbour = schema.locked().await;

    let blocked = host.open(costing(&keyed("b", "k"), 10));
    assert_eq!(host.stored(earlier).await.state, CallState::Running);
    assert!(blocked.await.unwrap_err().to_string().contains("locked"));
    drop(neighbour);
    host.opens(costing(&keyed("b", "k"), 10)).await;
    assert_eq!(host.balance("spend").await, (0, 20));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_without_an_answer_is_reported_as_it_really_went() {
    let Some(schema) = Schema::new().await else { return };
    let (relay, relayed) = Relay::to(&schema).await;
    let host = World::new(relayed).host().await;
    for mishap in [Mishap::Unanswered, Mishap::Lost] {
        let (name, before) = (format!("{mishap:?}"), schema.count("journal").await);
        relay.befall(mishap);
        // One that was lost is sent again, unless it is stale by then.
        let answer = host.open(costing(&keyed(&name, &name), 10)).await;
        assert!(answer == Ok(Admission::Admitted) || (answer.is_err() && mishap == Mishap::Lost));
        assert_eq!(schema.count("journal").await - before, i64::from(answer.is_ok()));
        assert!(relay.has_struck());
    }
    // It writes no record, and made twice it would say that it lost to another.
    relay.befall(Mishap::Unanswered);
    let put = Edit::Put(Shelf("notes"), Item::new("a", Value::Null), Expected::Nothing);
    assert_eq!(host.edit(vec![put]).await, Ok(true));
    assert!(relay.has_struck());
}

#[tokio::test(flavor = "multi_thread")]
async fn a_commit_in_doubt_has_no_answer_until_the_database_is_back() {
    let Some(schema) = Schema::new().await else { return };
    let (relay, relayed) = Relay::to(&schema).await;
    let (host, subject) = (World::new(relayed).host().await, call("a"));
    relay.befall(Mishap::UnansweredAndDown);
    let mut in_doubt = host.park(parking(&subject));
    eventually(async || schema.count("calls").await == 1).await;

    assert!(host.open(opening(&call("b"))).await.is_err());
    assert!((&mut in_doubt).now_or_never().is_none());
    relay.is_down.store(false, SeqCst);
    assert_eq!(in_doubt.await, Ok(Admission::Admitted));
    assert_eq!(host.verified().await.records, 1);
}

#[tokio::test(flavor = "multi_thread")]
async fn a_writer_that_is_paused_in_its_turn_is_cut_off() {
    let Some(schema) = Schema::new().await else { return };
    let (relay, relayed) = Relay::to(&schema).await;
    let (paused, other) = (World::new(relayed).host().await, World::new(schema).host().await);
    relay.befall(Mishap::Withheld);
    let withheld = paused.open(costing(&call("a"), 10));
    eventually(async || relay.has_struck()).await;

    eventually(async || other.open(costing(&call("b"), 1)).await.is_ok()).await;
    let held = if withheld.await.is_ok() { 11 } else { 1 };
    assert_eq!(other.balance("spend").await, (0, held));
    other.verified().await;
}

#[tokio::test(flavor = "multi_thread")]
async fn a_writer_that_the_server_does_not_time_out_is_evicted() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    let stuck = schema.locked().await;
    stuck.batch_execute("SET application_name = 'lictor writer'").await.unwrap();
    eventually(async || host.probe().await.is_ok()).await;
    assert!(stuck.batch_execute("COMMIT").await.is_err());
}

#[tokio::test(flavor = "multi_thread")]
async fn nothing_is_written_once_the_database_has_lost_a_record() {
    let Some(schema) = Schema::new().await else { return };
    let host = World::new(schema.clone()).host().await;
    host.opens(opening(&keyed("a", "k"))).await;
    schema.run("DELETE FROM journal; DELETE FROM calls").await;
    let error = host.open(opening(&keyed("a", "k"))).await.unwrap_err().to_string();
    assert!(error.contains("lost or changed record 1"), "{error}");
}

#[tokio::test(flavor = "multi_thread")]
async fn a_record_is_announced_and_is_found_even_if_it_is_not() {
    let Some(schema) = Schema::new().await else { return };
    let (host, patience) = (World::new(schema.clone()).host().await, Duration::from_secs(60));
    let (listener, mut connection) = tokio_postgres::connect(&schema.url, NoTls).await.unwrap();
    let heard =
        tokio::spawn(async move { poll_fn(|context| connection.poll_message(context)).await });
    listener.batch_execute(&format!("LISTEN {}", host.id())).await.unwrap();
    host.opens(opening(&call("a"))).await;
    let heard = timeout(patience, heard).await.unwrap().unwrap();
    assert!(matches!(heard, Some(Ok(AsyncMessage::Notification(_)))));

    schema.run("INSERT INTO journal VALUES (2, 0, NULL, NULL, FALSE, '', '', NULL)").await;
    assert_eq!(timeout(patience, host.changed(1)).await, Ok(Ok(())));
}
