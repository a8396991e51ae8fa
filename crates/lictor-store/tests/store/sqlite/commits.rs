//! Group commit, and a database that will not take a change.

use std::sync::Arc;
use std::sync::atomic::{AtomicI64, Ordering};

use futures_util::future::join_all;
use lictor_core::store::{self, Admission, RecordFilter, Subject};
use lictor_core::{CallState, Clock, Timestamp};
use serde_json::Value;

use super::Folder;
use crate::changes::*;
use crate::world::{Site, World};

/// Never gives the same time twice, so records with one time came from one transaction.
struct Ticking(AtomicI64);

impl Clock for Ticking {
    fn now(&self) -> Timestamp {
        Timestamp::from_second(self.0.fetch_add(1, Ordering::Relaxed)).unwrap()
    }
}

#[tokio::test]
async fn changes_that_queue_together_share_a_commit() {
    let folder = Folder::new();
    let store = store::backend(&folder.connect(Arc::new(Ticking(0.into()))).await);
    let neighbour = folder.sql();
    neighbour.execute_batch("BEGIN IMMEDIATE").unwrap();
    let queued: Vec<_> = (0..100).map(|_| store.refuse(refused(&call("a")))).collect();
    drop(neighbour);
    assert!(join_all(queued).await.iter().all(Result::is_ok));

    let entries = store.records(RecordFilter::default()).await.unwrap();
    let time = |body: &str| body.parse::<Value>().unwrap()["time"].take();
    let mut commits: Vec<_> = entries.iter().map(|entry| time(&entry.body)).collect();
    commits.dedup();
    assert_eq!(entries.len(), 100);
    assert!(commits.len() <= 2, "{commits:?}");
}

#[tokio::test]
async fn a_locked_database_fails_changes_serves_reads_and_recovers() {
    let folder = Folder::new();
    let host = World::new(folder.clone()).host().await;
    let earlier = host.opens(costing(&call("a"), 10)).await;
    let neighbour = folder.sql();
    neighbour.execute_batch("BEGIN IMMEDIATE").unwrap();

    let blocked = host.open(costing(&keyed("b", "k"), 10));
    assert_eq!(host.stored(earlier).await.state, CallState::Running);
    assert!(blocked.await.unwrap_err().to_string().contains("locked"));
    drop(neighbour);
    host.opens(costing(&keyed("b", "k"), 10)).await;
    assert_eq!(host.balance("spend").await, (0, 20));
}

#[tokio::test]
async fn a_change_that_fails_halfway_harms_no_neighbour() {
    let folder = Folder::new();
    let host = World::new(folder.clone()).host().await;
    let taken = host.opens(costing(&call("a"), 1)).await;
    // The clash of ids shows only after the hold and the record have been written.
    let subjects = [call("b"), call("c"), Subject { id: taken, ..call("d") }, call("e")];
    let neighbour = folder.sql();
    neighbour.execute_batch("BEGIN IMMEDIATE").unwrap();
    let queued = subjects.map(|subject| host.open(costing(&subject, 10)));
    drop(neighbour);

    let answers = join_all(queued).await;
    let admitted: Vec<_> =
        answers.iter().map(|answer| *answer == Ok(Admission::Admitted)).collect();
    assert_eq!(admitted, [true, true, false, true]);
    assert_eq!(host.balance("spend").await, (0, 31));
    assert_eq!(host.verified().await.records, 4);
}
