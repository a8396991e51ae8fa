//! Filters and pages.

use futures_util::future::join_all;
use lictor_core::store::{CallFilter, Detail, Ending, Parking, RecordFilter, Subject};
use lictor_core::{CallId, CallState};

use crate::changes::*;
use crate::world::{Host, World};

async fn pages(host: &Host, mut filter: CallFilter) -> Vec<Vec<CallId>> {
    let mut pages = Vec::new();
    loop {
        let page = host.calls(filter.clone()).await.unwrap();
        pages.push(page.items.iter().map(|call| call.id).collect());
        filter.after = page.next;
        if filter.after.is_none() {
            return pages;
        }
    }
}

pub(crate) async fn calls_are_filtered_and_paged_in_either_order(world: World) {
    let host = world.host().await;
    let testers = |request| Subject { agent: "tester".into(), ..call(request) };
    let a = host.runs(&call("a"), Ending::Completed).await;
    let b = host.parks(parking(&testers("b"))).await;
    let c = host.parks(parking(&call("c"))).await;
    let d = host.runs(&testers("d"), Ending::Completed).await;
    let filter = |agent: Option<&str>, state| CallFilter {
        agent: agent.map(Into::into),
        state,
        limit: 2,
        ..CallFilter::default()
    };

    assert_eq!(pages(&host, filter(None, None)).await, [[a, b], [c, d]]);
    let backwards = CallFilter { newest_first: true, ..filter(None, None) };
    assert_eq!(pages(&host, backwards).await, [[d, c], [b, a]]);
    assert_eq!(pages(&host, filter(Some("tester"), None)).await, [[b, d]]);
    assert_eq!(pages(&host, filter(None, Some(CallState::Parked))).await, [[b, c]]);
    assert_eq!(pages(&host, filter(Some("coder"), Some(CallState::Parked))).await, [[c]]);
    assert_eq!(pages(&host, filter(Some("coder"), Some(CallState::Completed))).await, [[a]]);
}

pub(crate) async fn only_the_payloads_asked_for_are_read(world: World) {
    let host = world.host().await;
    let id = host.runs(&call("a"), Ending::Completed).await;
    for (detail, expected) in [
        (Detail::Bare, (false, false)),
        (Detail::Outcome, (false, true)),
        (Detail::Whole, (true, true)),
    ] {
        let call = host.call(id, detail).await.unwrap().unwrap();
        assert_eq!((call.request.is_some(), call.outcome.is_some()), expected);
    }
}

pub(crate) async fn large_payloads_cut_a_page_short_and_lose_nothing(world: World) {
    let (host, payload) = (world.host().await, text(&"x".repeat(3 << 20)));
    for request in ["a", "b", "c", "d"] {
        host.parks(Parking { payload: payload.clone(), ..parking(&call(request)) }).await;
    }
    let whole = CallFilter { limit: 100, detail: Detail::Whole, ..CallFilter::default() };
    let pages = pages(&host, whole).await;
    assert!(pages.len() > 1);
    assert_eq!(pages.concat().len(), 4);
    assert!(host.records(RecordFilter::default()).await.unwrap().len() < 4);
    assert_eq!(host.entries(RecordFilter::default()).await.len(), 4);
}

pub(crate) async fn records_are_filtered_and_paged(world: World) {
    let host = world.host().await;
    let rare = Subject { agent: "tester".into(), ..call("a") };
    for _ in 0..6 {
        let written = join_all((0..200).map(|_| host.refuse(refused(&call("a"))))).await;
        assert!(written.iter().all(Result::is_ok));
    }
    host.runs(&rare, Ending::Completed).await;
    let seqs = async |after, agent: Option<&str>, call| {
        let entries =
            host.entries(RecordFilter { after, agent: agent.map(Into::into), call }).await;
        entries.iter().map(|entry| entry.seq).collect::<Vec<_>>()
    };

    assert_eq!(seqs(0, None, None).await, Vec::from_iter(1..=1202));
    assert_eq!(seqs(0, Some("tester"), None).await, [1201, 1202]);
    assert_eq!(seqs(1201, Some("tester"), Some(rare.id)).await, [1202]);
    assert!(seqs(0, Some("coder"), Some(rare.id)).await.is_empty());
}
