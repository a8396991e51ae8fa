//! The seller's offers. To accept one is to amend the order, so it needs the buyer's approval too.

use jiff::SignedDuration;
use lictor::{BoxError, Context, Decimal, EffectKind, Parent, Refusal, RefusalCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::amendments::{amend, proposal};
use super::{about, lookups};
use crate::catalogue::money;
use crate::delivery::{Delivery, Terms};
use crate::gate::{Gate, Kitchen};
use crate::request::{Offer, Order, Request};
use crate::standing::Loaded;
use crate::step::{AMEND, Planned, READ, REQUEST, Step};

const LASTS: SignedDuration = SignedDuration::from_hours(48);
const OPEN: &str = "open";

/// Where a cheaper alternative can come on the same day, the seller offers it at 5% off.
pub(super) fn for_order(gate: &Gate, kitchen: Kitchen<'_>, ordered: &Terms) -> Option<Offer> {
    let when = Delivery::On(ordered.deliver_on);
    let options = gate.options(kitchen, &ordered.product, ordered.quantity, when).into_iter();
    let cheaper = options.filter(|one| one.product != ordered.product && one.total < ordered.total);
    let best = cheaper.min_by_key(|terms| terms.total)?;
    let terms = Terms { price: money(best.price * Decimal::new(95, 2)), ..best }.totalled();
    Some(Offer { terms, expires_at: gate.books.now().checked_add(LASTS).ok()?, is_accepted: None })
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ListOffers {
    /// The `next` of the page before.
    after: Option<String>,
}

impl Step for ListOffers {
    const NAME: &'static str = "list_offers";
    const ABOUT: &'static str = "List the seller's offers to change your orders, newest first.";
    const ACTION: &'static str = READ;
    const EFFECT: EffectKind = EffectKind::Read;
    type Plan = ();

    async fn plan(&self, _: &Gate, _: Context<'_>) -> Result<Planned<()>, Refusal> {
        Ok((self.on("offers"), Ok(())))
    }

    async fn run(self, (): (), gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let (records, next) = lookups::page(gate, Kitchen(call.caller()), self.after).await?;
        let offers = Vec::from_iter(records.iter().filter_map(|record| view(&record.value, gate)));
        Ok(json!({"offers": offers, "next": next}))
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct AcceptOffer {
    offer_id: String,
}

impl Step for AcceptOffer {
    const NAME: &'static str = "accept_offer";
    const ABOUT: &'static str =
        "Accept one of the seller's offers. The order changes once the buyer approves.";
    const ACTION: &'static str = AMEND;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = (Loaded, Terms);

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Self::Plan>, Refusal> {
        let kitchen = Kitchen(call.caller());
        let loaded = load(gate, kitchen, &self.offer_id).await?;
        let (key, request) = (kitchen.key(format_args!("{}", self.offer_id)), &loaded.record.value);
        Ok(match open(request, gate) {
            Ok((order, Offer { terms, .. })) => {
                let (description, terms) =
                    (proposal(self, &request.id, order, terms), terms.clone());
                (description.key(key), Ok((loaded, terms)))
            }
            Err(refusal) if request.is_withdrawn => (about(self, &loaded), Err(refusal)),
            Err(refusal) => (about(self, &loaded).key(key), Err(refusal)),
        })
    }

    async fn run(
        self,
        mut plan: Self::Plan,
        gate: &Gate,
        call: &Parent,
    ) -> Result<Value, BoxError> {
        answer(&mut plan.0, true);
        amend(plan, gate, call).await
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct DeclineOffer {
    offer_id: String,
}

impl Step for DeclineOffer {
    const NAME: &'static str = "decline_offer";
    const ABOUT: &'static str = "Decline one of the seller's offers. The order stays as it is.";
    const ACTION: &'static str = REQUEST;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = Loaded;

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Loaded>, Refusal> {
        let kitchen = Kitchen(call.caller());
        let loaded = load(gate, kitchen, &self.offer_id).await?;
        let key = kitchen.key(format_args!("declining {}", self.offer_id));
        let is_open = open(&loaded.record.value, gate).map(drop);
        Ok((about(self, &loaded).key(key), is_open.map(|()| loaded)))
    }

    async fn run(self, mut loaded: Loaded, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        answer(&mut loaded, false);
        let view = json!(view(&loaded.record.value, gate));
        let changes = gate.books.transaction(call).update(&loaded.record);
        let waiting = loaded.around.unfinished.iter();
        let accepting = waiting.filter(|call| call.tool.as_deref() == Some(AcceptOffer::NAME));
        accepting
            .fold(changes, |changes, call| changes.withdraw(call.call_id))
            .commit(&view)
            .await?;
        Ok(view)
    }
}

/// An order has one offer at most, so their ids differ only in the first letter.
async fn load(gate: &Gate, kitchen: Kitchen<'_>, id: &str) -> Result<Loaded, Refusal> {
    let none = || Refusal::invalid(format!("You have no offer {id:?}. list_offers shows yours."));
    let request = format!("r_{}", id.strip_prefix("o_").ok_or_else(none)?);
    match Loaded::of(gate, kitchen, &request).await {
        Ok(loaded) if offered(&loaded.record.value, gate).is_some() => Ok(loaded),
        Err(refusal) if refusal.code == RefusalCode::StoreUnavailable => Err(refusal),
        _ => Err(none()),
    }
}

fn offered<'a>(request: &'a Request, gate: &Gate) -> Option<(&'a Order, &'a Offer, &'static str)> {
    let order = request.order.as_ref()?;
    let offer = order.offer.as_ref()?;
    let is_late = offer.expires_at <= gate.books.now() || order.terms.deliver_on <= gate.today();
    let state = match offer.is_accepted {
        Some(true) => "accepted",
        Some(false) => "declined",
        None if is_late || request.is_withdrawn || order.revision > 1 => "lapsed",
        None => OPEN,
    };
    Some((order, offer, state))
}

fn open<'a>(request: &'a Request, gate: &Gate) -> Result<(&'a Order, &'a Offer), Refusal> {
    match offered(request, gate) {
        Some((order, offer, OPEN)) => Ok((order, offer)),
        other => {
            let state = other.map_or("gone", |(.., state)| state);
            Err(Refusal::invalid(format!("That offer is no longer open: it is {state}.")))
        }
    }
}

fn answer(loaded: &mut Loaded, is_accepted: bool) {
    let offers = loaded.record.value.order.iter_mut().flat_map(|order| &mut order.offer);
    offers.for_each(|offer| offer.is_accepted = Some(is_accepted));
}

fn view(request: &Request, gate: &Gate) -> Option<Value> {
    let (order, offer, state) = offered(request, gate)?;
    Some(json!({
        "offer_id": request.id.replacen("r_", "o_", 1),
        "request_id": request.id,
        "state": state,
        "ordered": order.terms,
        "offered": offer.terms,
        "expires_at": offer.expires_at,
    }))
}
