//! Placing an order, and taking it back.

use lictor::{BoxError, Context, EffectKind, Parent, Refusal, RefusalCode};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{about, offers};
use crate::catalogue::euros;
use crate::delivery::Terms;
use crate::gate::{Gate, Kitchen};
use crate::request::{Order, Request};
use crate::standing::{Loaded, PLACE_ORDER, Standing, State};
use crate::step::{ORDER, Planned, Step, WITHDRAW};
use crate::view::{concern, joined};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct PlaceOrder {
    request_id: String,
}

impl Step for PlaceOrder {
    const NAME: &'static str = PLACE_ORDER;
    const ABOUT: &'static str = "Order what a request's current quote says. It may wait for the \
        buyer's sign-off, and holds its part of the weekly budget meanwhile.";
    const ACTION: &'static str = ORDER;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = (Loaded, Terms);

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Self::Plan>, Refusal> {
        let kitchen = Kitchen(call.caller());
        let loaded = Loaded::of(gate, kitchen, &self.request_id).await?;
        let request = &loaded.record.value;
        let key = kitchen.key(format_args!("order {} {}", request.id, request.quotes_given));
        // Once the order has changed, its first outcome would mislead.
        let is_amended = request.order.as_ref().is_some_and(|order| order.revision > 1);
        let description = match about(self, &loaded) {
            description if request.is_withdrawn || is_amended => description,
            description => description.key(key),
        };
        Ok(match orderable(loaded.standing(gate), call.is_approved()) {
            Ok(terms) => {
                let description = description.facts(facts(request, &terms));
                let description = description.costs_at_most(euros(), terms.total);
                (description.holds_while_parked(), Ok((loaded, terms)))
            }
            Err(refusal) => (description, Err(refusal)),
        })
    }

    async fn run(self, plan: Self::Plan, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let (mut loaded, terms) = plan;
        let (total, offer) = (terms.total, offers::for_order(gate, Kitchen(call.caller()), &terms));
        let charges = vec![(call.call_id(), total)];
        loaded.record.value.order = Some(Order { terms, revision: 1, charges, offer });
        // Two calls with different keys may have parked for it at the same moment.
        let others = std::mem::take(&mut loaded.around).unfinished;
        let others = others.iter().filter(|other| other.call_id != call.call_id());

        let view = joined(loaded.standing(gate).view(), json!({"charged": total}));
        let changes = gate.books.transaction(call).update(&loaded.record);
        others
            .fold(changes, |changes, other| changes.withdraw(other.call_id))
            .commit(&view)
            .await?;
        Ok(view)
    }
}

/// A quote that was current when its order began to wait is honoured until its delivery day.
fn orderable(standing: Standing<'_>, is_approved: bool) -> Result<Terms, Refusal> {
    let Standing { gate, request, .. } = standing;
    let quote = request.quote.as_ref().filter(|quote| gate.notary.gave(quote, request));
    let no_quote = |why: &str| {
        Refusal::invalid(format!("There is no current quote: {why}. {}", standing.next_step()))
    };
    match (standing.state(), quote.map(|quote| quote.signed.terms.clone())) {
        (State::Quoted, Some(terms)) => Ok(terms),
        (State::AwaitingSignOff | State::BeingPlaced, terms) if is_approved => {
            terms.filter(|terms| terms.deliver_on > gate.today()).ok_or_else(|| {
                let why = "Its quote no longer holds, or its delivery day has come. See get_order.";
                Refusal::new(RefusalCode::ResourceChanged, why)
            })
        }
        (State::NeedsAnswer, _) => Err(no_quote("an answer is still needed")),
        (State::NeedsChoice, _) if request.choice.is_none() => Err(no_quote("no option is chosen")),
        (State::NeedsChoice, _) => Err(no_quote("the chosen option is no longer to be had")),
        (State::NeedsQuote, _) => Err(no_quote(&standing.quote_fault().unwrap_or_default())),
        (State::Denied, _) => Err(Refusal::new(RefusalCode::ApprovalDenied, standing.next_step())),
        _ => Err(Refusal::invalid(standing.next_step())),
    }
}

/// What the rules judge and the buyer signs. None of it comes from the call's arguments.
fn facts(request: &Request, terms: &Terms) -> Value {
    let facts = json!({
        "request_id": request.id,
        "family": request.family,
        "asked_for": request.product,
        "chosen_by": "agent",
        "quote": request.quotes_given,
        "total_cents": terms.total_cents(),
        "concerns": Vec::from_iter(request.concerns.iter().map(concern)),
        "has_unverified_answer": request.concerns.iter().any(|one| !one.is_verified()),
    });
    joined(facts, json!(terms))
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct WithdrawOrder {
    request_id: String,
}

impl Step for WithdrawOrder {
    const NAME: &'static str = "withdraw_order";
    const ABOUT: &'static str = "Take back a request, a waiting order, or a placed one before its \
        delivery day. What it held or cost goes back to the budget.";
    const ACTION: &'static str = WITHDRAW;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = Loaded;

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Loaded>, Refusal> {
        let loaded = Loaded::of(gate, Kitchen(call.caller()), &self.request_id).await?;
        let standing = loaded.standing(gate);
        let in_time = match standing.state() {
            State::Placed => changeable(standing).map(drop),
            _ => Ok(()),
        };
        Ok((about(self, &loaded), in_time.map(|()| loaded)))
    }

    async fn run(self, mut loaded: Loaded, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let state = loaded.standing(gate).state();
        let (request, mut changes) = (&mut loaded.record.value, gate.books.transaction(call));
        // A person's no stays on the record as that.
        request.is_withdrawn = !matches!(state, State::Denied | State::Cancelled);
        for (charged, amount) in request.order.iter_mut().flat_map(|one| one.charges.drain(..)) {
            changes = changes.credit(charged, euros(), amount, "the order was withdrawn");
        }
        for open in request.concerns.iter_mut().filter(|concern| concern.answer.is_none()) {
            (changes, open.answer_url) = (changes.withdraw(open.question), None);
        }
        for waiting in loaded.around.unfinished.drain(..) {
            changes = changes.withdraw(waiting.call_id);
        }
        let view = loaded.standing(gate).view();
        changes.update(&loaded.record).commit(&view).await?;
        Ok(view)
    }
}

/// The order, if it is placed and not yet on its way.
pub(super) fn changeable(standing: Standing<'_>) -> Result<&Order, Refusal> {
    match standing.request.order.as_ref().filter(|_| standing.state() == State::Placed) {
        Some(order) if order.terms.deliver_on > standing.gate.today() => Ok(order),
        Some(_) => Err(Refusal::invalid("Its delivery day has come, so it can no longer change.")),
        None => {
            Err(Refusal::invalid(format!("It is not a placed order. {}", standing.next_step())))
        }
    }
}
