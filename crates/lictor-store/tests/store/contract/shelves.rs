//! Items on shelves.

use futures_util::future::join_all;
use lictor_core::journal::Kind;
use lictor_core::later;
use lictor_core::store::{Edit, Event, Expected, Item, ItemFilter, Shelf};
use serde_json::json;

use crate::changes::*;
use crate::world::{Host, World};

const SHELF: Shelf = Shelf("notes");

async fn keys(host: &Host, mut filter: ItemFilter) -> String {
    let mut pages = Vec::new();
    loop {
        let page = host.items(filter.clone()).await.unwrap();
        pages.push(Vec::from_iter(page.items.into_iter().map(|item| item.key)).join(" "));
        filter.after = page.next;
        if filter.after.is_none() {
            return pages.join(" | ");
        }
    }
}

pub(crate) async fn edits_and_their_records_are_all_or_nothing(world: World) {
    let (host, first) = (world.host().await, Item::new("a", json!(1)));
    assert!(host.edit(vec![Edit::Put(SHELF, first.clone(), Expected::Nothing)]).await.unwrap());
    let swap = |expected| {
        vec![
            Edit::Record(Event { kind: Kind::SignedIn, ..Event::default() }),
            Edit::Put(SHELF, Item::new("b", json!(2)), Expected::Anything),
            Edit::Remove(SHELF, "a".into(), expected),
        ]
    };
    for wrong in [Expected::Nothing, Expected::Version(!first.version)] {
        assert!(!host.edit(swap(wrong)).await.unwrap());
    }
    assert_eq!((host.head(), keys(&host, ItemFilter::on(SHELF)).await), (0, "a".into()));
    assert_eq!(host.item(SHELF, "a".into()).await.unwrap().as_ref(), Some(&first));

    assert!(host.edit(swap(Expected::Version(first.version))).await.unwrap());
    assert_eq!((host.head(), keys(&host, ItemFilter::on(SHELF)).await), (1, "b".into()));
    assert_eq!(keys(&host, ItemFilter::on(Shelf("other"))).await, "");
}

pub(crate) async fn one_of_several_hosts_takes_an_item(world: World) {
    let hosts = join_all((0..4).map(|_| world.host())).await;
    let take = |host: &Host| {
        host.edit(vec![Edit::Put(SHELF, Item::new("a", json!(1)), Expected::Nothing)])
    };
    let taken = join_all(hosts.iter().map(take)).await;
    assert_eq!(taken.into_iter().filter(|taken| *taken == Ok(true)).count(), 1);
}

pub(crate) async fn items_are_filtered_and_paged_until_they_expire(world: World) {
    let (host, soon) = (world.host().await, later(world.now(), MINUTE));
    let item = |key| Item::new(key, json!(null));
    let items = [
        item("a/1").due_at(soon),
        item("a/2").expires_at(soon),
        item("a/é"),
        item("b").due_at(world.now()),
    ];
    host.edit(items.map(|item| Edit::Put(SHELF, item, Expected::Nothing)).into()).await.unwrap();

    let all = ItemFilter { limit: 2, ..ItemFilter::on(SHELF) };
    assert_eq!(keys(&host, all.clone()).await, "a/1 a/2 | a/é b");
    let backwards = ItemFilter { prefix: "a/".into(), descending: true, ..all.clone() };
    assert_eq!(keys(&host, backwards).await, "a/é a/2 | a/1");
    assert_eq!(keys(&host, ItemFilter { due_by: Some(world.now()), ..all.clone() }).await, "b");

    world.pass(MINUTE);
    assert_eq!(keys(&host, ItemFilter { due_by: Some(soon), ..all.clone() }).await, "a/1 b");
    assert_eq!(keys(&host, all).await, "a/1 a/é | b");
    assert!(host.edit(vec![Edit::Put(SHELF, item("a/2"), Expected::Nothing)]).await.unwrap());
}
