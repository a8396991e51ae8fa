//! A sample capability: ordering an item from a supplier, at the price in the host's own list.

use std::collections::HashMap;
use std::sync::{Arc, Mutex, MutexGuard};
use std::time::Duration;

use lictor::{
    BoxError, Capability, Context, Decimal, Description, EffectKind, Failure, Finding, Guardable,
    Outcome, Refusal, Unit,
};
use serde_json::{Value, json};
use tokio::time::sleep;

pub(super) const ACTION: &str = "shop:order";

/// The outside world of a team's own host.
#[derive(Clone, Default)]
pub(crate) struct Supplier(Arc<Mutex<Terms>>);

#[derive(Default)]
pub(crate) struct Terms {
    pub(crate) prices: HashMap<String, Decimal>,
    /// The orders that it has taken.
    pub(crate) taken: Vec<String>,
    /// What it does with the next order. Later ones are simply taken.
    pub(crate) next: Conduct,
    pub(crate) can_be_asked: bool,
    pub(crate) is_safe_to_repeat: bool,
    pub(crate) holds_while_parked: bool,
    /// While this is set, permitted orders are counted here and go no further.
    pub(crate) detained: Option<usize>,
}

#[derive(Clone, Copy, Default)]
pub(crate) enum Conduct {
    #[default]
    Takes,
    TakesAfter(Duration),
    Bills(Option<Decimal>),
    Rejects,
    BreaksBeforeTaking,
    BreaksAfterTaking,
}

impl Supplier {
    pub(crate) fn terms(&self) -> MutexGuard<'_, Terms> {
        self.0.lock().unwrap()
    }

    /// A veto is the last place at which a call can be stopped before it is sent.
    pub(super) async fn detain(self) -> Result<(), Refusal> {
        let is_detained = self.terms().detained.as_mut().map(|count| *count += 1).is_some();
        if is_detained { std::future::pending().await } else { Ok(()) }
    }

    /// The raw service.
    pub(super) async fn take(self, item: String) -> Result<Value, BoxError> {
        let conduct = std::mem::take(&mut self.terms().next);
        match conduct {
            Conduct::Rejects => return Err(Failure::new("out_of_stock", "None is left.").into()),
            Conduct::BreaksBeforeTaking => return Err("the line went dead".into()),
            _ => self.terms().taken.push(item.clone()),
        }
        match conduct {
            Conduct::BreaksAfterTaking => return Err("the line went dead".into()),
            Conduct::Bills(amount) => return Ok(json!({"item": item, "billed": amount})),
            Conduct::TakesAfter(delay) => sleep(delay).await,
            _ => {}
        }
        Ok(self.receipt(&item))
    }

    fn receipt(&self, item: &str) -> Value {
        json!({"item": item, "billed": self.terms().prices[item]})
    }
}

pub(super) struct Orders(pub(super) Supplier);

impl Guardable for Orders {
    type Request = String;
    type Response = Value;
    const NAME: &'static str = "orders";

    async fn describe(&self, item: &mut String, _: Context<'_>) -> Result<Description, Refusal> {
        let terms = self.0.terms();
        let effect =
            if terms.is_safe_to_repeat { EffectKind::Idempotent } else { EffectKind::Irreversible };
        let mut order =
            Description::new(effect, json!({"item": item})).needs(Capability::new(ACTION, &*item));
        if let Some(&price) = terms.prices.get(item) {
            let total: Value = price.to_string().parse().unwrap();
            order = order.facts(json!({"total": total})).costs_at_most(Unit::USD, price);
        }
        Ok(if terms.holds_while_parked { order.holds_while_parked() } else { order })
    }

    fn store(&self, receipt: &Value) -> Outcome {
        let billed = receipt["billed"].as_str().map(|amount| amount.parse().unwrap());
        billed.into_iter().fold(Outcome::of(receipt), |outcome, cost| outcome.cost(Unit::USD, cost))
    }

    fn restore(&self, receipt: Value) -> Option<Value> {
        Some(receipt)
    }

    async fn reconcile(&self, item: &String) -> Finding<Value> {
        if !self.0.terms().can_be_asked {
            return Finding::Unknown;
        }
        let was_taken = self.0.terms().taken.contains(item);
        if was_taken { Finding::Happened(self.0.receipt(item)) } else { Finding::DidNotHappen }
    }
}
