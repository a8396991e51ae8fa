//! A team's own service behind the whole stack: rules, approval, a budget and the journal.

use lictor::{BoxError, Budget, Caller, Capability, Context, Decision, Description, EffectKind};
use lictor::{Guardable, Kernel, Options, Outcome, Person, Policy, Refusal, Role, Rule, Unit};
use serde_json::{Value, json};

struct Refunds;

impl Guardable for Refunds {
    type Request = u32;
    type Response = String;
    const NAME: &'static str = "refunds";

    async fn describe(&self, dollars: &mut u32, _: Context<'_>) -> Result<Description, Refusal> {
        Ok(Description::new(EffectKind::Irreversible, json!({"dollars": dollars}))
            .needs(Capability::new("shop:refund", "web"))
            .costs_at_most(Unit::USD, (*dollars).into()))
    }

    fn store(&self, receipt: &String) -> Outcome {
        Outcome::of(receipt)
    }

    fn restore(&self, stored: Value) -> Option<String> {
        serde_json::from_value(stored).ok()
    }
}

#[tokio::main]
async fn main() -> Result<(), BoxError> {
    let refunds = |rule: Rule| rule.actions(["shop:refund"]).resources(["**"]);
    let policy = Policy::builder().action("shop:refund").rule(refunds(Rule::allow("refunds")));
    let policy = policy.rule(refunds(Rule::ask("large")).when("args.dollars > 20"));
    let policy = policy.budget(Budget::new("cap", Unit::USD, 60.into()).actions(["shop:refund"]));
    let state = tempfile::tempdir()?;
    let store = lictor::sqlite::open(state.path())?;
    let kernel = Kernel::builder(store, policy.build()?).start().await?;

    let raw = tower::service_fn(async |dollars| Ok::<_, BoxError>(format!("refunded {dollars}")));
    let shop = kernel.guard(Refunds).service(raw).bind(Caller::new("support"));
    let refund = |dollars, key| shop.send(dollars, Options::new().key(key).approval_wait(ZERO));

    assert_eq!(refund(5, "a").await?.response, "refunded 5");
    assert!(refund(5, "a").await?.replayed, "the same key runs once");
    assert!(refund(50, "b").await.is_err(), "a large refund waits for a person");
    let (desk, ops) = (kernel.desk(), Person::new("ops", [Role::Approver]));
    let parked = desk.pending(None).await?.items.remove(0);
    desk.decide(&ops, parked.call_id, parked.digest, Decision::approve()).await?;
    assert_eq!(refund(50, "b").await?.response, "refunded 50");
    println!("{}", refund(10, "c").await.err().ok_or("the budget should be spent")?);
    println!("the journal verifies: {} records", desk.verify().await??.records);
    Ok(())
}

const ZERO: std::time::Duration = std::time::Duration::ZERO;
