//! Changing a placed order. The facts hold the order as it is and as it would be, so an approval
//! is for that exact proposal, and lapses if the order changes first.

use lictor::{BoxError, Context, Decimal, Description, EffectKind, Parent, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::about;
use super::orders::changeable;
use crate::catalogue::{euros, money};
use crate::delivery::{self, Terms};
use crate::gate::{Gate, Kitchen};
use crate::request::Order;
use crate::standing::Loaded;
use crate::step::{AMEND, Planned, Step};
use crate::view::joined;

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AmendOrder {
    request_id: String,
    /// The new quantity, and not the difference.
    quantity: Option<u32>,
    /// The new exact day, as YYYY-MM-DD.
    deliver_on: Option<String>,
}

impl Step for AmendOrder {
    const NAME: &'static str = "amend_order";
    const ABOUT: &'static str = "Propose another quantity or day for a placed order. Nothing \
        changes until the buyer approves this exact proposal.";
    const ACTION: &'static str = AMEND;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = (Loaded, Terms);

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Self::Plan>, Refusal> {
        let kitchen = Kitchen(call.caller());
        let loaded = Loaded::of(gate, kitchen, &self.request_id).await?;
        let key = |revision| kitchen.key(format_args!("amendment {revision} {}", json!(self)));
        let proposed = changeable(loaded.standing(gate))
            .and_then(|order| Ok((order, self.applied_to(&order.terms, gate)?)));
        Ok(match proposed {
            // If the last amendment was this one, this is its retry.
            Ok((order, terms)) if terms == order.terms => {
                let why = "The order already is so. Give another quantity or deliver_on.";
                (about(self, &loaded).key(key(order.revision)), Err(Refusal::invalid(why)))
            }
            Ok((order, terms)) => {
                let description = proposal(self, &self.request_id, order, &terms);
                (description.key(key(order.revision + 1)), Ok((loaded, terms)))
            }
            Err(refusal) => (about(self, &loaded), Err(refusal)),
        })
    }

    async fn run(self, plan: Self::Plan, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        amend(plan, gate, call).await
    }
}

impl AmendOrder {
    /// The price stays as it was quoted.
    fn applied_to(&self, old: &Terms, gate: &Gate) -> Result<Terms, Refusal> {
        let quantity = self.quantity.map_or(Ok(old.quantity), delivery::quantity)?;
        let read = |text| delivery::day("deliver_on", text, gate.today());
        let deliver_on = self.deliver_on.as_deref().map_or(Ok(old.deliver_on), read)?;
        if deliver_on < old.deliver_on {
            let product = gate.catalogue.product(&old.product)?;
            let earliest = delivery::earliest(product, old.express, gate.today());
            if deliver_on < earliest {
                return Err(Refusal::invalid(format!("It cannot come before {earliest}.")));
            }
        }
        Ok(Terms { quantity, deliver_on, ..old.clone() }.totalled())
    }
}

/// Only what it adds to the order's total is held.
pub(super) fn proposal(step: &impl Step, id: &str, order: &Order, new: &Terms) -> Description {
    let facts = json!({
        "request_id": id,
        "revision": order.revision,
        "before": order.terms,
        "after": new,
        "total": new.total,
        "total_cents": new.total_cents(),
    });
    let added = (new.total - order.terms.total).max(Decimal::ZERO);
    step.on(&new.product).facts(facts).costs_at_most(euros(), added).holds_while_parked()
}

pub(super) async fn amend(
    (mut loaded, terms): (Loaded, Terms),
    gate: &Gate,
    call: &Parent,
) -> Result<Value, BoxError> {
    let order = loaded.record.value.order.as_mut().ok_or("the order has gone")?;
    let (mut changes, added) = (gate.books.transaction(call), terms.total - order.terms.total);
    if added > Decimal::ZERO {
        order.charges.push((call.call_id(), added));
    } else {
        for (charged, amount) in order.refund(-added) {
            changes = changes.credit(charged, euros(), amount, "the order was made smaller");
        }
    }
    (order.terms, order.revision) = (terms, order.revision + 1);
    let charged = money(added.max(Decimal::ZERO));
    let view = joined(loaded.standing(gate).view(), json!({"charged": charged}));
    changes.update(&loaded.record).commit(&view).await?;
    Ok(view)
}
