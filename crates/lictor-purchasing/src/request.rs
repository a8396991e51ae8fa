//! The gate's one kind of record: a need, and all that came of it.

use lictor::{CallId, Decimal, Timestamp};
use serde::{Deserialize, Serialize};

use crate::concern::Concern;
use crate::delivery::{Delivery, Terms};
use crate::quote::Quote;

#[derive(Serialize, Deserialize)]
pub(crate) struct Request {
    pub(crate) id: String,
    pub(crate) kitchen: String,
    pub(crate) submitted_at: Timestamp,
    pub(crate) submitted_in: CallId,
    pub(crate) product: String,
    pub(crate) family: String,
    pub(crate) quantity: u32,
    pub(crate) unit: String,
    pub(crate) delivery: Option<Delivery>,
    pub(crate) concerns: Vec<Concern>,
    pub(crate) choice: Option<Choice>,
    pub(crate) quotes_given: u32,
    pub(crate) quote: Option<Quote>,
    pub(crate) order: Option<Order>,
    pub(crate) is_withdrawn: bool,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Choice {
    pub(crate) option: String,
    pub(crate) call_id: CallId,
}

#[derive(Serialize, Deserialize)]
pub(crate) struct Order {
    pub(crate) terms: Terms,
    /// 1, and one more with each amendment.
    pub(crate) revision: u32,
    /// What is left of each call's charge. Until the order is withdrawn, they add up to its total.
    pub(crate) charges: Vec<(CallId, Decimal)>,
    pub(crate) offer: Option<Offer>,
}

/// The seller's proposal to change an order, as that was first placed.
#[derive(Serialize, Deserialize)]
pub(crate) struct Offer {
    pub(crate) terms: Terms,
    pub(crate) expires_at: Timestamp,
    pub(crate) is_accepted: Option<bool>,
}

impl Request {
    /// It is as short as a call's id, and sorts by time as that does.
    pub(crate) fn id_for(call: CallId) -> String {
        call.to_string().replacen("c_", "r_", 1)
    }

    /// Every key starts with the kitchen, so no id can reach another's request.
    pub(crate) fn key(kitchen: &str, id: &str) -> String {
        format!("requests/{kitchen}/{id}")
    }

    /// The product that it is now about.
    pub(crate) fn current_product(&self) -> &str {
        let quoted = self.quote.as_ref().map(|quote| &quote.signed.terms);
        let terms = self.order.as_ref().map(|order| &order.terms).or(quoted);
        terms.map_or(&self.product, |terms| &terms.product)
    }
}

impl Order {
    /// Takes `amount` off its charges, the latest first, and says how much came off each.
    pub(crate) fn refund(&mut self, mut amount: Decimal) -> Vec<(CallId, Decimal)> {
        let take = |(call, left): &mut (CallId, Decimal)| {
            let part = amount.min(*left);
            (amount, *left) = (amount - part, *left - part);
            (*call, part)
        };
        let parts = self.charges.iter_mut().rev().map(take).collect();
        self.charges.retain(|(_, left)| !left.is_zero());
        parts
    }
}
