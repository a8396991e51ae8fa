//! From the embedded store to PostgreSQL.

use lictor_core::store::{
    CallFilter, Detail, Edit, Ending, Expected, Item, ItemFilter, RecordFilter, Shelf,
    SpendingFilter,
};
use lictor_core::{Digest, Timestamp};
use lictor_store::postgres::Postgres;
use lictor_store::{copy, sqlite};
use serde_json::json;

use super::Schema;
use crate::changes::*;
use crate::sqlite::Folder;
use crate::world::{Host, World};

const NOTES: Shelf = Shelf("notes");

async fn everything(host: &Host) -> String {
    let calls = CallFilter { limit: 100, detail: Detail::Whole, ..CallFilter::default() };
    let spending = SpendingFilter { since: Timestamp::UNIX_EPOCH, budget: None };
    let parts = (
        (host.id(), host.digest_key().digester("test").finish()),
        host.entries(RecordFilter::default()).await,
        host.calls(calls).await.unwrap(),
        (host.accounts().await.unwrap(), host.spending(spending).await.unwrap()),
        (host.grants(None).await.unwrap(), host.connectors(None).await.unwrap()),
        host.items(ItemFilter::on(NOTES)).await.unwrap(),
    );
    format!("{parts:#?}")
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_has_everything_and_its_source_takes_no_more() {
    let Some(schema) = Schema::new().await else { return };
    let (folder, target) = (Folder::new(), Postgres::new(&schema.url));
    let source = World::new(folder.clone());
    let (host, visitor) = (source.host().await, source.visitor().await);
    let done = host.opens(costing(&keyed("a", "k"), 30)).await;
    host.close(charging(done, 20)).await.unwrap();
    let (running, parked) = (host.opens(costing(&call("b"), 5)).await, call("c"));
    host.parks(parking_with(&parked, 7)).await;
    crate::contract::grants::granted(&host, Some(3), None).await;
    host.connect("coder".into(), Digest::of("secret"), "ops".into()).await.unwrap();
    let note = Item::new("a\0b", json!("\0")).due_at(source.now());
    host.edit(vec![Edit::Put(NOTES, note, Expected::Nothing)]).await.unwrap();
    let (before, last) = (everything(&host).await, host.instance);
    let error = copy(&folder.dir(), target.clone()).await.unwrap_err().to_string();
    assert!(error.contains("a host is running"), "{error}");
    drop(host);

    let verified = copy(&folder.dir(), target).await.unwrap();
    let replica = World::new(schema).host().await;
    assert_eq!(everything(&replica).await, before);
    assert_eq!(verified, replica.verified().await);
    assert!(replica.instance > last);
    replica.sweep().await.unwrap();
    assert_eq!(replica.history(running).await, "opened unknown");
    assert_eq!(replica.sees(opening(&keyed("a", "k"))).await.id, done);
    replica.runs(&call("d"), Ending::Completed).await;
    assert_eq!(replica.verified().await.records, verified.records + 3);

    assert!(visitor.decide(yes(&parked)).await.is_err());
    assert!(sqlite::open(folder.dir()).unwrap_err().to_string().contains("copied to PostgreSQL"));
    assert!(!sqlite::is_in_use(&folder.dir()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_cannot_be_trusted_changes_neither_store() {
    let Some(schema) = Schema::new().await else { return };
    let (folder, target) = (Folder::new(), Postgres::new(&schema.url));
    World::new(folder.clone()).host().await.runs(&call("a"), Ending::Completed).await;
    folder
        .sql()
        .execute_batch("UPDATE journal SET body = replace(body, 'coder', 'other')")
        .unwrap();
    let error = copy(&folder.dir(), target.clone()).await.unwrap_err().to_string();
    assert!(error.contains("broken at seq 1"), "{error}");
    assert!(target.clone().existing().open().await.is_err());

    drop(target.clone().open().await.unwrap());
    let error = copy(&folder.dir(), target).await.unwrap_err().to_string();
    assert!(error.contains("already holds"), "{error}");
    assert!(sqlite::is_in_use(&folder.dir()));
}

#[tokio::test(flavor = "multi_thread")]
async fn a_copy_that_stopped_after_its_commit_can_be_finished() {
    let Some(schema) = Schema::new().await else { return };
    let ([folder, unretired], target) =
        ([(); 2].map(|()| Folder::new()), Postgres::new(&schema.url));
    World::new(folder.clone()).host().await.runs(&call("a"), Ending::Completed).await;
    let backup = folder.dir().join("backup");
    sqlite::back_up(&folder.dir(), &backup).unwrap();
    sqlite::restore(&backup, &unretired.dir()).unwrap();
    let first = copy(&folder.dir(), target.clone()).await;
    assert_eq!(copy(&unretired.dir(), target).await, first);
    assert!(!sqlite::is_in_use(&unretired.dir()));
}
