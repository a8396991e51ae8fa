//! A response that is still going on when its caller gets it.

use std::convert::Infallible;

use lictor_core::{Capability, EffectKind, Error, ErrorKind, Refusal, Unit};
use lictor_layers::{Context, Description, Guardable, Outcome, Settlement};
use serde_json::{Value, json};

use crate::support::*;

/// Its response is the settlement itself, where a real stream would keep that in its body.
struct Meter;

impl Guardable for Meter {
    type Request = ();
    type Response = Option<Settlement>;
    const NAME: &'static str = "meter";

    async fn describe(&self, (): &mut (), _: Context<'_>) -> Result<Description, Refusal> {
        Ok(Description::new(EffectKind::Irreversible, Value::Null)
            .needs(Capability::new("bank:pay", "friends/meter"))
            .costs_at_most(Unit::USD, 50.into()))
    }

    async fn settle(&self, _: Self::Response, open: Settlement) -> Result<Self::Response, Error> {
        Ok(Some(open))
    }

    fn store(&self, _: &Self::Response) -> Outcome {
        Outcome::summary(Value::Null)
    }

    fn restore(&self, _: Value) -> Option<Self::Response> {
        None
    }
}

async fn streaming() -> (Rig, Settlement) {
    let rig = Rig::new().await;
    let raw = tower::service_fn(|()| async { Ok::<_, Infallible>(None) });
    let meter = rig.kernel.guard(Meter).service(raw).bind(coder());
    let settlement = meter.send((), at_once()).await.unwrap().response.unwrap();
    assert_eq!(rig.balance().await, (0, 50));
    (rig, settlement)
}

fn used(amount: i64) -> Outcome {
    Outcome::summary(json!({"size": 3})).cost(Unit::USD, amount.into())
}

/// The call's one record after its opening.
async fn closing(rig: &Rig) -> Value {
    let [_policy, _opened, closing] = rig.journal().await.try_into().unwrap();
    closing
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_ends_is_charged_what_it_used() {
    let (rig, settlement) = streaming().await;
    settlement.complete(used(20)).await.unwrap();
    assert_eq!(
        (rig.balance().await, &closing(&rig).await["outcome"]),
        ((20, 0), &json!("completed"))
    );
}

#[tokio::test(start_paused = true)]
async fn an_abandoned_stream_is_charged_what_is_known() {
    let (rig, settlement) = streaming().await;
    settlement.abandon(used(7));
    rest().await;
    assert_eq!(
        (rig.balance().await, &closing(&rig).await["outcome"]),
        ((7, 0), &json!("abandoned"))
    );
}

#[tokio::test(start_paused = true)]
async fn a_dropped_stream_is_charged_its_hold_and_a_drain_waits_for_that() {
    let (rig, settlement) = streaming().await;
    assert!(!rig.kernel.drain(SECOND).await);
    drop(settlement);
    assert!(rig.kernel.drain(SECOND).await);
    let record = closing(&rig).await;
    assert_eq!((&record["outcome"], &record["estimate"]), (&json!("abandoned"), &json!(true)));
    assert_eq!(rig.balance().await, (50, 0));
}

#[tokio::test(start_paused = true)]
async fn a_stream_that_breaks_is_unknown() {
    let (rig, settlement) = streaming().await;
    assert!(matches!(settlement.fail("reset").await.kind(), ErrorKind::OutcomeUnknown(_)));
    assert_eq!((rig.balance().await, &closing(&rig).await["kind"]), ((50, 0), &json!("unknown")));
}
