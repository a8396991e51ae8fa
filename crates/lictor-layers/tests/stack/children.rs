//! A call that makes calls.

use std::sync::{Arc, Mutex};

use lictor_core::{BoxError, Capability, EffectKind, Refusal};
use lictor_layers::parts::following;
use lictor_layers::{
    Answer, Context, Description, Guardable, Guarded, Opened, Options, Outcome, Parent,
};
use lictor_policy::{Ceiling, Rule};
use serde_json::{Value, json};

use crate::support::*;

/// Tries each of `pays`, having declared `delegates` and `reach`, and reports what each was told.
#[derive(Clone)]
struct Batch {
    effect: EffectKind,
    delegates: &'static [&'static str],
    reach: Option<&'static str>,
    pays: &'static [&'static str],
    breaks_off: bool,
}

const BATCH: Batch = Batch {
    effect: EffectKind::Idempotent,
    delegates: &[],
    reach: None,
    pays: &[],
    breaks_off: false,
};

struct Batches;

impl Guardable for Batches {
    type Request = Batch;
    type Response = String;
    const NAME: &'static str = "batch";

    async fn describe(&self, batch: &mut Batch, _: Context<'_>) -> Result<Description, Refusal> {
        let own = Description::new(batch.effect, json!(batch.pays));
        let delegate = |own: Description, to: &&str| {
            own.delegates(Capability::new("bank:pay", *to), Value::Null)
        };
        let own =
            batch.delegates.iter().fold(own.needs(Capability::new("bank:batch", "x")), delegate);
        Ok(own.children_within(Ceiling::parse(batch.reach).unwrap()))
    }

    fn store(&self, report: &String) -> Outcome {
        Outcome::of(report)
    }

    fn restore(&self, result: Value) -> Option<String> {
        serde_json::from_value(result).ok()
    }
}

struct Office {
    rig: Rig,
    batches: Guarded<Batches>,
    /// The last batch's proof of opening, which a careless service has kept.
    kept: Arc<Mutex<Option<Parent>>>,
}

impl Office {
    async fn new() -> Self {
        let (rig, kept) = (Rig::new().await, Arc::<Mutex<_>>::default());
        rig.enforce(
            policy().rule(Rule::allow("batches").actions(["bank:batch"]).resources(["**"])),
        )
        .await;
        let (bank, keep) = (rig.guarded.clone(), kept.clone());
        let raw = tower::service_fn(move |opened: Opened<Batches>| {
            let (batch, parent) = opened.into_parts();
            let bank = bank.bind_child(&parent);
            *keep.lock().unwrap() = Some(parent);
            async move {
                let mut report = Vec::new();
                for to in batch.pays {
                    report.push(told(&bank.send(pay(to, 1), Options::new()).await));
                }
                if batch.breaks_off { Err(BoxError::from("cut off")) } else { Ok(report.join(" ")) }
            }
        });
        Self { batches: rig.kernel.guard(Batches).parent_service(raw), rig, kept }
    }

    async fn send(&self, batch: Batch) -> Result<Answer<String>, lictor_core::Error> {
        self.batches.bind(coder()).send(batch, at_once().key("k")).await
    }
}

#[tokio::test(start_paused = true)]
async fn a_child_gets_only_what_its_parent_declared() {
    let office = Office::new().await;
    let batch = Batch { delegates: &["friends/a"], pays: &["friends/a", "friends/b"], ..BATCH };
    let answer = office.send(batch).await.unwrap();
    assert_eq!(answer.response, "completed outside_ceiling");
    assert_eq!(office.rig.balance().await, (1, 0));
    let journal = office.rig.journal().await;
    let children =
        journal.iter().filter(|record| record["parent_id"] == answer.call_id.to_string());
    assert_eq!(
        Vec::from_iter(children.map(|record| &record["kind"])),
        ["opened", "closed", "refused"]
    );
}

#[tokio::test(start_paused = true)]
async fn children_are_judged_by_the_rules_and_never_park() {
    let office = Office::new().await;
    let pays = &["friends/a", "thieves/a", "shops/a"];
    let answer = office.send(Batch { reach: Some("bank:pay **"), pays, ..BATCH }).await.unwrap();
    assert_eq!(answer.response, "completed permission_denied permission_required");
    assert_eq!(office.rig.pending().await, []);
}

#[tokio::test(start_paused = true)]
async fn the_child_of_a_read_changes_nothing() {
    let office = Office::new().await;
    let friend = &["friends/a"];
    let read = Batch { effect: EffectKind::Read, delegates: friend, pays: friend, ..BATCH };
    assert_eq!(office.send(read).await.unwrap().response, "outside_ceiling");
}

#[tokio::test(start_paused = true)]
async fn a_denied_need_stops_the_whole_before_any_of_it_runs() {
    let office = Office::new().await;
    let both = &["friends/a", "thieves/a"];
    let sent = office.send(Batch { delegates: both, pays: both, ..BATCH }).await;
    assert_eq!((told(&sent), &*office.rig.bank.paid()), ("permission_denied", ""));
}

#[tokio::test(start_paused = true)]
async fn an_approval_covers_what_was_delegated_and_ends_with_the_parent() {
    let office = Office::new().await;
    let (reach, pays) = (Some("bank:pay **"), &["shops/a", "shops/b"]);
    let batch = Batch { delegates: &["shops/a"], reach, pays, ..BATCH };
    office.rig.approve("ann", id_of(&office.send(batch.clone()).await)).await;
    assert_eq!(office.send(batch).await.unwrap().response, "completed permission_required");

    let parent = office.kept.lock().unwrap().take().unwrap();
    let late = office.rig.guarded.bind_child(&parent).send(pay("shops/a", 1), at_once()).await;
    assert_eq!((told(&late), &*office.rig.bank.paid()), ("permission_required", "shops/a"));
}

#[tokio::test(start_paused = true)]
async fn a_parent_that_runs_again_does_not_repeat_its_children() {
    let office = Office::new().await;
    let batch = Batch { delegates: &["friends/a"], pays: &["friends/a", "friends/a"], ..BATCH };
    let broken = office.send(Batch { breaks_off: true, ..batch.clone() }).await;
    assert_eq!(told(&broken), "outcome_unknown");
    assert_eq!(office.send(batch).await.unwrap().response, "replayed replayed");
    assert_eq!(office.rig.bank.paid(), "friends/a friends/a");
}

#[tokio::test(start_paused = true)]
async fn the_hops_after_a_call_take_their_keys_from_it_and_never_park() {
    let rig = Rig::new().await;
    let (handle, options) = (rig.guarded.bind(coder()), at_once().key("k"));
    for answer in ["completed", "replayed"] {
        let first = id_of(&handle.send(pay("friends/a", 1), options.clone()).await);
        let hops = following(&handle, first, &options);
        assert_eq!(told(&hops.send(pay("friends/b", 1), at_once()).await), answer);
        assert_eq!(told(&hops.send(pay("shops/c", 1), at_once()).await), "permission_required");
    }
}
