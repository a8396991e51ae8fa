//! Searches of the journal, and spending over time.

use futures_util::future::join_all;
use lictor_core::journal::Kind;
use lictor_core::store::{Edit, Ending, Event, Opening, Search, SpendingFilter, Subject};

use crate::changes::*;
use crate::world::{Host, World};

async fn found(host: &Host, mut search: Search) -> Vec<i64> {
    let mut all = Vec::new();
    loop {
        let page = host.search(search.clone()).await.unwrap();
        all.extend(page.items.iter().map(|entry| entry.seq));
        search.after = page.next;
        if search.after.is_none() {
            return all;
        }
    }
}

pub(crate) async fn a_search_finds_each_match_once_in_either_order(world: World) {
    let (host, any) = (world.host().await, Search { limit: 2, ..Search::default() });
    assert_eq!(found(&host, Search { newest_first: true, ..any.clone() }).await, [0; 0]);
    let first = host.runs(&call("a"), Ending::Completed).await;
    world.pass(HOUR);
    host.parks(parking(&Subject { agent: "tester".into(), ..call("b") })).await;
    host.opens(Opening { payload: text("Say \"100%\" _now_"), ..opening(&call("c")) }).await;

    let with_text = |text: &str| Search { text: Some(text.into()), ..any.clone() };
    for (search, expected) in [
        (any.clone(), &[1, 2, 3, 4][..]),
        (Search { newest_first: true, ..any.clone() }, &[4, 3, 2, 1]),
        (Search { agent: Some("coder".into()), ..any.clone() }, &[1, 2, 4]),
        (Search { call: Some(first), ..any.clone() }, &[1, 2]),
        (Search { kinds: vec![Kind::Parked], ..any.clone() }, &[3]),
        (Search { kinds: vec![Kind::Parked, Kind::Closed], ..any.clone() }, &[2, 3]),
        (Search { since: Some(world.now()), ..any.clone() }, &[3, 4]),
        (Search { until: Some(world.now()), ..any.clone() }, &[1, 2]),
        (with_text("say \"100%"), &[4]),
        (with_text("%"), &[4]),
        (with_text("S_y"), &[]),
    ] {
        assert_eq!(found(&host, search.clone()).await, expected, "{search:?}");
    }
}

pub(crate) async fn a_search_goes_on_across_a_long_stretch_with_no_match(world: World) {
    let host = world.host().await;
    let event = |agent: &str| Edit::Record(Event { agent: Some(agent.into()), ..Event::default() });
    let mut events = vec![event("rare")];
    events.extend((0..20_000).map(|_| event("busy")).chain([event("rare")]));
    for batch in events.chunks(1000) {
        host.edit(batch.to_vec()).await.unwrap();
    }
    let rare = |newest_first| Search {
        text: Some("rare".into()),
        newest_first,
        limit: 9,
        ..Search::default()
    };
    let both = join_all([false, true].map(|order| found(&host, rare(order)))).await;
    assert_eq!(both, [[1, 20_002], [20_002, 1]]);
}

pub(crate) async fn spending_is_summed_by_the_hour_less_credits(world: World) {
    let (host, since) = (world.host().await, world.now());
    let mut last = None;
    for (request, wait) in [("a", MINUTE), ("b", HOUR), ("c", MINUTE)] {
        let id = host.opens(costing(&call(request), 30)).await;
        host.close(charging(id, 20)).await.unwrap();
        world.pass(wait);
        last = Some(id);
    }
    host.credit(credit(last.unwrap(), 5)).await.unwrap().unwrap();
    let spending = host.spending(SpendingFilter { since, budget: None }).await.unwrap();
    let hours = spending.iter().map(|one| format!("{} {}", one.hour, one.amount));
    assert_eq!(Vec::from_iter(hours), ["2030-05-06T12:00:00Z 40", "2030-05-06T13:00:00Z 15"]);
}
