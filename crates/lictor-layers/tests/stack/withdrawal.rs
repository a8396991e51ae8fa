//! An open call whose permission ends.

use std::convert::Infallible;

use lictor_core::store::Ruling;
use lictor_core::{Capability, EffectKind, Refusal, RefusalCode};
use lictor_layers::{
    Context, Decision, Description, Guardable, MandateTerms, Outcome, Remember, Settlement,
};
use lictor_policy::{Caller, Ceiling, Rule};
use serde_json::Value;
use tokio::task::JoinHandle;

use crate::support::*;

/// A call that stays open.
struct Tap;

impl Guardable for Tap {
    type Request = &'static str;
    type Response = Option<Settlement>;
    const NAME: &'static str = "tap";

    async fn describe(
        &self,
        to: &mut &'static str,
        _: Context<'_>,
    ) -> Result<Description, Refusal> {
        let description = Description::new(EffectKind::Irreversible, (*to).into());
        Ok(description
            .needs(Capability::new("bank:pay", *to))
            .costs_at_most(lictor_core::Unit::USD, 1.into()))
    }

    async fn settle(
        &self,
        _: Self::Response,
        open: Settlement,
    ) -> Result<Self::Response, lictor_core::Error> {
        Ok(Some(open))
    }

    fn store(&self, _: &Self::Response) -> Outcome {
        Outcome::summary(Value::Null)
    }

    fn restore(&self, _: Value) -> Option<Self::Response> {
        None
    }
}

async fn open(rig: &Rig, caller: Caller, to: &'static str) -> JoinHandle<Refusal> {
    let raw = tower::service_fn(|_| async { Ok::<_, Infallible>(None) });
    let tap = rig.kernel.guard(Tap).service(raw).bind(caller);
    let settlement = tap.send(to, at_once()).await.unwrap().response.unwrap();
    let ending = tokio::spawn(async move { settlement.withdrawn().await });
    assert!(goes_on(&ending).await);
    ending
}

async fn goes_on(ending: &JoinHandle<Refusal>) -> bool {
    rest().await;
    !ending.is_finished()
}

#[tokio::test(start_paused = true)]
async fn only_a_policy_that_would_not_permit_it_ends_it() {
    let nothing = Ceiling::parse(["bank:pay shops/*"]).unwrap();
    for (stricter, code) in [
        (policy().rule(payments(Rule::deny("no"), "friends/*")), RefusalCode::PermissionDenied),
        (policy().rule(payments(Rule::ask("ask"), "friends/*")), RefusalCode::PermissionRequired),
        (without_rules(), RefusalCode::PermissionRequired),
        (policy().ceiling("coder", nothing), RefusalCode::OutsideCeiling),
        (policy().agents(["tester"]), RefusalCode::PermissionDenied),
    ] {
        let rig = Rig::new().await;
        rig.enforce(policy().agents(["coder"])).await;
        let ending = open(&rig, coder(), "friends/ann").await;
        rig.enforce(policy().rule(payments(Rule::deny("other"), "friends/bob"))).await;
        assert!(goes_on(&ending).await);
        rig.enforce(stricter).await;
        assert_eq!(ending.await.unwrap().code, code);
    }
}

#[tokio::test(start_paused = true)]
async fn a_grant_ends_it_by_being_revoked_and_not_by_being_used_up() {
    let rig = Rig::new().await;
    let mut endings = Vec::new();
    for (to, uses) in [("shops/a", 1), ("shops/b", 2)] {
        let call = rig.park(pay(to, 1)).await;
        let remembered = Decision::approve().remember(Remember::pattern(to).uses(uses));
        rig.decide("ann", call, remembered).await.unwrap();
        endings.push(open(&rig, coder(), to).await);
    }
    let [left] = rig.desk.grants(None).await.unwrap().items.try_into().unwrap();
    rig.desk.revoke_grant(&person("ann"), left.id).await.unwrap();
    assert_eq!((goes_on(&endings[0]).await, goes_on(&endings[1]).await), (true, false));
}

#[tokio::test(start_paused = true)]
async fn a_suspension_ends_only_that_agents() {
    let rig = Rig::new().await;
    let own = open(&rig, coder(), "friends/ann").await;
    let others = open(&rig, Caller::new("tester"), "friends/ann").await;
    rig.desk.suspend(&person("ann"), "coder", Some("it loops")).await.unwrap();
    assert_eq!(own.await.unwrap().message, "ann has suspended the agent coder: it loops");
    assert!(goes_on(&others).await);
}

#[tokio::test(start_paused = true)]
async fn a_mandate_ends_it_by_expiring_or_being_revoked_elsewhere() {
    let rig = Rig::new().await;
    let mut held = Vec::new();
    for seconds in [60, 600] {
        let terms = MandateTerms::allowing(["bank:pay **"]).lasting(seconds * SECOND);
        let id = rig.desk.issue_mandate(None, "coder", terms).await.unwrap().id;
        held.push((open(&rig, rig.desk.holder_of(&id).await.unwrap(), "friends/ann").await, id));
    }
    let [(short, _), (long, id)] = held.try_into().unwrap();
    rig.calendar.pass(60 * SECOND);
    assert!(short.await.unwrap().message.contains("expired"));
    assert!(goes_on(&long).await);
    rig.store.rule(Ruling::Revoke(id), None).await.unwrap().unwrap();
    assert!(!goes_on(&long).await);
}
