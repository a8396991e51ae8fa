//! The chain, erasure, order, and wake-ups.

use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::join_all;
use lictor_core::store::{
    Admission, CallFilter, Edit, Ending, Expected, Item, ItemFilter, Note, Opening, Parking,
    RecordFilter, Search, Shelf, Subject,
};
use lictor_core::{CallState, Digest, RefusalCode};
use serde_json::Value;
use tokio::time::timeout;

use crate::changes::*;
use crate::world::World;

pub(crate) async fn handles_share_an_identity_and_one_chain(world: World) {
    let (one, other) = (world.host().await, world.visitor().await);
    let [first, second] = [&one, &other].map(|host| host.digest_key().digester("test").finish());
    assert_eq!((one.id(), first, one.now()), (other.id(), second, world.now()));

    one.note(Note::PolicyLoaded(Digest::of("policy"), text("rules"))).await.unwrap();
    other.note(Note::RefusalsCounted("coder".into(), RefusalCode::TooLarge, 7)).await.unwrap();
    other.probe().await.unwrap();
    let (verified, entries) = (one.verified().await, one.entries(RecordFilter::default()).await);
    assert_eq!((verified.records, verified.store.as_deref()), (2, Some(one.id())));
    let [loaded, counted] = [0, 1].map(|at| entries[at].body.parse::<Value>().unwrap());
    assert_eq!([&loaded["kind"], &loaded["time"]], ["policy_loaded", "2030-05-06T12:00:00Z"]);
    assert_eq!(loaded["instance"], one.instance);
    assert_eq!([&counted["kind"], &counted["code"]], ["refusals_counted", "too_large"]);
    assert_eq!(counted["count"], 7);
}

pub(crate) async fn erasure_keeps_the_chain_the_keys_and_all_that_is_unsettled(world: World) {
    let host = world.host().await;
    host.note(Note::PolicyLoaded(Digest::of("policy"), text("rules"))).await.unwrap();
    let old = host.runs(&keyed("old", "k"), Ending::Completed).await;
    let mut kept = vec![
        host.parks(parking(&call("parked"))).await,
        host.approved(&call("approved")).await.id,
        host.opens(opening(&call("running"))).await,
        host.runs(&call("unknown"), Ending::Unknown).await,
    ];
    world.pass(MINUTE);
    kept.push(host.runs(&call("recent"), Ending::Completed).await);

    assert_eq!(host.erase(world.now()).await, Ok(2));
    assert_eq!(host.erase(world.now()).await, Ok(0));
    assert_eq!(host.verified().await.erased, 2);
    let seen = host.sees(opening(&keyed("old", "k"))).await;
    assert_eq!((seen.id, seen.state, seen.outcome), (old, CallState::Completed, None));
    assert_eq!(host.stored(old).await.request, None);
    for id in kept {
        assert!(host.stored(id).await.request.is_some());
    }
    let last = host.entries(RecordFilter::default()).await.pop().unwrap();
    let last: Value = last.body.parse().unwrap();
    assert_eq!((last["kind"].as_str(), last["count"].as_u64()), (Some("erased"), Some(2)));
}

pub(crate) async fn changes_apply_in_the_order_queued_though_nobody_polls_them(world: World) {
    let host = world.host().await;
    let subjects: Vec<_> = (0..20).map(|_| call("a")).collect();
    // Each fits only if the one before it has been closed.
    let queue = |subject| {
        drop(host.open(costing(subject, 100)));
        host.close(charging(subject.id, 0))
    };
    let last = subjects.iter().map(queue).collect::<Vec<_>>().pop().unwrap();
    last.await.unwrap();
    assert_eq!(host.verified().await.records, 40);
}

pub(crate) async fn a_read_sees_the_changes_queued_before_it(world: World) {
    let (host, subject) = (world.host().await, call("a"));
    drop(host.open(opening(&subject)));
    assert_eq!(host.stored(subject.id).await.state, CallState::Running);
}

pub(crate) async fn a_record_wakes_every_handle(world: World) {
    let (host, other) = (world.host().await, world.visitor().await);
    let (mut here, mut there) = (host.changed(host.head()), other.changed(other.head()));
    host.probe().await.unwrap();
    assert!((&mut here).now_or_never().is_none() && (&mut there).now_or_never().is_none());

    host.opens(opening(&call("a"))).await;
    let woken = timeout(Duration::from_secs(30), join_all([here, there, other.changed(0)])).await;
    assert_eq!(woken.unwrap(), [Ok(()), Ok(()), Ok(())]);
    assert_eq!((host.head(), other.head(), world.visitor().await.head()), (1, 1, 1));
}

pub(crate) async fn changes_queued_together_see_each_other(world: World) {
    let (host, first, second) = (world.host().await, keyed("a", "k"), keyed("a", "k"));
    host.opens(opening(&first)).await;
    let (waiter, limited) = (call("b"), |subject| Parking { most_waiting: 1, ..parking(&subject) });
    drop(host.close(closing(first.id, Ending::NotRun)));
    let mut queued = vec![host.open(opening(&second)), host.open(opening(&keyed("a", "k")))];
    queued.extend([waiter.clone(), call("b"), call("c")].map(|one| host.park(limited(one))));
    drop(host.withdraw(waiter.id));
    queued.push(host.park(limited(call("d"))));

    let gist = |answer: Result<Admission, _>| match answer.unwrap() {
        Admission::Admitted => "admitted".to_owned(),
        Admission::Seen(call) => call.id.to_string(),
        other => refusal(other).code.as_str().to_owned(),
    };
    let (second, waiter) = (second.id.to_string(), waiter.id.to_string());
    let expected = ["admitted", &second, "admitted", &waiter, "rate_limited", "admitted"];
    assert_eq!(Vec::from_iter(join_all(queued).await.into_iter().map(gist)), expected);
}

pub(crate) async fn any_text_is_kept_as_it_is(world: World) {
    let (host, shelf) = (world.host().await, Shelf("notes"));
    let names =
        ["", "\0", "\0\0", "\0\u{1}", "\u{1}", "\u{1}\u{1}", "\u{1}\u{2}", "Z", "a'; --", "é"];
    for name in names {
        let (agent, mandates) = (name.into(), vec![name.into()]);
        let subject = Subject { agent, mandates, tool: Some(name.into()), ..call(name) };
        let id = host.opens(Opening { payload: text(name), ..opening(&subject) }).await;
        let (agent, mandate) = (Some(name.into()), Some(name.into()));
        let found = host.calls(CallFilter { agent, mandate, ..CallFilter::default() }).await;
        let found = found.unwrap().items.pop().unwrap();
        assert_eq!((found.id, found.tool.as_deref()), (id, Some(name)));
        let put = Edit::Put(shelf, Item::new(name, name.into()), Expected::Nothing);
        assert_eq!(host.edit(vec![put]).await, Ok(true));
    }
    let items = host.items(ItemFilter::on(shelf)).await.unwrap().items;
    assert_eq!(Vec::from_iter(items.iter().map(|item| item.key.as_str())), names);
    assert_eq!(host.verified().await.records, 10);
}

/// A store may index its records in batches, so this crosses several, and stops inside one.
pub(crate) async fn old_and_new_records_are_found_and_erased_alike(world: World) {
    let host = world.host().await;
    let of = |agent: &str, name: String| Subject { agent: agent.into(), ..call(&name) };
    let long = host.opens(opening(&of("rare", "long".into()))).await;
    let mut rare = vec![1];
    for round in 0..7 {
        let calls = Vec::from_iter((0..190).map(|place| of("busy", format!("{round} {place}"))));
        let queue = |one: &Subject| {
            drop(host.open(opening(one)));
            host.close(closing(one.id, Ending::Completed))
        };
        assert!(join_all(calls.iter().map(queue)).await.iter().all(Result::is_ok));
        host.runs(&of("rare", round.to_string()), Ending::Completed).await;
        rare.extend([host.head() - 1, host.head()]);
        for one in &calls {
            assert_eq!(host.records_of(one.id).await.len(), 2);
        }
    }
    let found = async |agent: &str, after| {
        let filter = RecordFilter { agent: Some(agent.into()), after, ..RecordFilter::default() };
        Vec::from_iter(host.entries(filter).await.iter().map(|entry| entry.seq))
    };
    assert_eq!(found("rare", 0).await, rare);
    assert_eq!(found("rare", rare[4]).await, rare[5..]);
    let search = Search { agent: Some("rare".into()), limit: 100, ..Search::default() };
    let searched = host.search(search).await.unwrap().items;
    assert_eq!(Vec::from_iter(searched.iter().map(|entry| entry.seq)), rare);
    let busy = Vec::from_iter((1..=host.head()).filter(|seq| !rare.contains(seq)));
    assert_eq!(found("busy", 0).await, busy);

    world.pass(MINUTE);
    assert_eq!(host.erase(world.now()).await, Ok(7 * 191 * 2));
    assert_eq!(host.erase(world.now()).await, Ok(0));
    host.ends(long, Ending::Completed).await;
    assert_eq!(host.records_of(long).await.len(), 2);
    assert_eq!(host.erase(world.now()).await, Ok(1));
    assert_eq!(host.verified().await.erased, 7 * 191 * 2 + 1);
}
