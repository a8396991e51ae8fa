//! Questions, whether a call is one or an open call asks one.

use std::time::Duration;

use lictor_core::journal::Payload;
use lictor_core::store::{Admission, Answering, Asker, Asking, Channel, Ending, Subject};
use lictor_core::{Call, CallState, RefusalCode};
use serde_json::json;

use crate::changes::*;
use crate::world::{Host, World};

const WAIT: Duration = Duration::from_secs(3600);

fn itself(subject: &Subject) -> Asker {
    Asker::Itself { subject: Box::new(subject.clone()), most_waiting: 2 }
}

fn asking(asker: Asker) -> Asking {
    Asking { asker, expire_after: WAIT, payload: Payload::seal(&json!({"requests": {}})) }
}

async fn asks(host: &Host, asker: Asker) -> Call {
    match host.ask(asking(asker)).await.unwrap() {
        Admission::Seen(call) => *call,
        other => panic!("the question was not kept: {other:?}"),
    }
}

fn answering(asked: &Call, person: Option<&str>) -> Answering {
    Answering {
        call: asked.id,
        round: asked.outcome_seq.unwrap(),
        channel: if person.is_some() { Channel::SignedIn } else { Channel::Link },
        person: person.map(Into::into),
        payload: Payload::seal(&json!({"result": "blue"})),
    }
}

pub(crate) async fn a_question_outlives_its_host_and_takes_one_answer(world: World) {
    let (host, other) = (world.host().await, world.visitor().await);
    let asked = asks(&host, itself(&call("a"))).await;
    world.end_lease(&host).await;
    other.sweep().await.unwrap();
    assert_eq!(asks(&other, itself(&call("a"))).await.id, asked.id);

    let both = tokio::join!(
        host.answer(answering(&asked, Some("ann"))),
        other.answer(answering(&asked, Some("bob")))
    );
    assert_ne!(both.0.unwrap().is_ok(), both.1.unwrap().is_ok());
    assert_eq!(other.history(asked.id).await, "asked answered");
    assert_eq!(other.last_record(asked.id).await["verified"], true);
    assert_eq!(other.stored(asked.id).await.into_result(|_| Vec::new()), Ok(json!("blue")));
    other.verified().await;
}

pub(crate) async fn an_open_call_goes_on_with_the_answer_to_its_latest_question(world: World) {
    let (host, other) = (world.host().await, world.host().await);
    let id = host.opens(opening(&call("a"))).await;
    assert!(other.ask(asking(Asker::Open(id))).await.is_err());
    let first = asks(&host, Asker::Open(id)).await;
    other.answer(answering(&first, None)).await.unwrap().unwrap();
    assert_eq!(host.last_record(id).await["verified"], false);
    assert_eq!(host.stored(id).await.state, CallState::Running);

    asks(&host, Asker::Open(id)).await;
    assert!(other.answer(answering(&first, None)).await.unwrap().is_err());
    host.ends(id, Ending::Unknown).await;
    assert_eq!(host.history(id).await, "opened asked answered asked unknown");
}

pub(crate) async fn an_open_call_that_asks_is_unknown_once_its_host_is_dead(world: World) {
    let (host, other) = (world.host().await, world.visitor().await);
    let id = host.opens(costing(&call("a"), 30)).await;
    let asked = asks(&host, Asker::Open(id)).await;
    world.end_lease(&host).await;
    other.sweep().await.unwrap();
    assert!(other.answer(answering(&asked, None)).await.unwrap().is_err());
    assert_eq!(other.history(id).await, "opened asked unknown");
    assert_eq!(other.balance("spend").await, (30, 0));
}

pub(crate) async fn questions_are_limited_and_end_without_refusing_a_call_that_opened(
    world: World,
) {
    let host = world.host().await;
    let open = host.opens(opening(&call("a"))).await;
    asks(&host, Asker::Open(open)).await;
    let alone = asks(&host, itself(&call("b"))).await;
    let third = host.ask(asking(itself(&call("c")))).await.unwrap();
    assert!(matches!(third, Admission::Refused(why) if why.code == RefusalCode::RateLimited));

    world.pass(WAIT);
    assert!(host.answer(answering(&alone, None)).await.unwrap().is_err());
    host.sweep().await.unwrap();
    asks(&host, Asker::Open(open)).await;
    assert_eq!(host.withdraw(open).await.unwrap().unwrap().state, CallState::Running);
    assert_eq!(host.history(alone.id).await, "asked refused");
    assert_eq!(host.history(open).await, "opened asked unanswered asked unanswered");
}
