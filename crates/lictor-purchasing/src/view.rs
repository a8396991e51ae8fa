//! A request as its kitchen's agent is shown it, with one next step that a small model can follow.

use lictor::ErrorKind;
use lictor::host::{CallState, StoredCall};
use serde_json::{Value, json};

use crate::concern::Concern;
use crate::delivery::Terms;
use crate::standing::{Standing, State};

impl Standing<'_> {
    pub(crate) fn view(self) -> Value {
        let (request, state) = (self.request, self.state());
        let need =
            json!({"product": request.product, "quantity": request.quantity, "unit": request.unit});
        let mut view = json!({
            "request_id": request.id,
            "state": state,
            "next_step": self.next_step(),
            "need": joined(need, json!(request.delivery)),
        });
        if !request.concerns.is_empty() {
            view["concerns"] = request.concerns.iter().map(concern).collect();
        }
        if self.require_open().is_ok() && request.delivery.is_none() {
            view["question"] = "On which day, or by which day, should it be delivered?".into();
        } else if matches!(state, State::NeedsAnswer | State::NeedsChoice | State::NeedsQuote) {
            view["options"] = self.around.options.iter().map(option).collect();
        }
        if let Some(choice) = &request.choice {
            view["choice"] = joined(json!(choice), json!({"chosen_by": "agent"}));
        }
        if let Some(order) = &request.order {
            view["order"] = joined(json!(order.terms), json!({"revision": order.revision}));
        } else if matches!(state, State::Quoted | State::AwaitingSignOff | State::BeingPlaced) {
            view["quote"] = json!(request.quote);
        }
        let parked = self.around.unfinished.iter().filter(|call| call.state == CallState::Parked);
        let waiting = Vec::from_iter(parked.map(waiting));
        if !waiting.is_empty() {
            view["waiting"] = waiting.into();
        }
        if let Some(refusal) = self.turned_down() {
            view["last_refusal"] = json!(refusal);
        }
        view
    }

    pub(crate) fn next_step(self) -> String {
        const AFRESH: &str = "Submit a new need only if it is still wanted.";
        match self.state() {
            State::NeedsAnswer => self.what_to_answer(),
            State::NeedsChoice if self.around.options.is_empty() => {
                "Nothing can be delivered in time any more. Give a later day with answer_question."
                    .into()
            }
            State::NeedsChoice => "Pick one of the options with choose_option.".into(),
            State::NeedsQuote => "Get a signed price with get_quote.".into(),
            State::Quoted => "Order it with place_order, before the quote expires.".into(),
            State::AwaitingSignOff => {
                "This order waits for sign-off. Do not place it again; wait with get_order.".into()
            }
            State::BeingPlaced => "This order is being placed. Wait with get_order.".into(),
            State::Placed => "This order is placed. There is nothing more to do for it.".into(),
            State::Denied => {
                "The buyer denied this order. Do not order it again; tell the user.".into()
            }
            State::Withdrawn => format!("This request was withdrawn. {AFRESH}"),
            State::Cancelled => {
                "The answer to a concern cancelled this request. Tell the user.".into()
            }
            State::Lapsed => format!("A concern about this request went unanswered. {AFRESH}"),
        }
    }

    fn what_to_answer(self) -> String {
        match self.open_concern().filter(|_| self.request.delivery.is_some()) {
            None => "Give deliver_on or deliver_by with answer_question.".into(),
            Some(Concern { id, buyer, .. }) => format!(
                "Only {buyer} can answer the concern {id}: give them its answer_url, and wait with \
                 get_order. If they have told you themselves, pass that on with answer_concern."
            ),
        }
    }
}

pub(crate) fn concern(concern: &Concern) -> Value {
    let rest = match &concern.answer {
        Some(given) => {
            json!({"answer": concern.said(), "channel": given.channel, "verified": concern.is_verified()})
        }
        None => json!({"answer_url": concern.answer_url, "call_id": concern.question}),
    };
    joined(json!({"concern": concern.id, "text": concern.text}), rest)
}

fn option(terms: &Terms) -> Value {
    let Terms { product, deliver_on, total, .. } = terms;
    json!({"option": terms.option(), "product": product, "deliver_on": deliver_on, "total": total})
}

fn waiting(call: &StoredCall) -> Value {
    let people = match &call.outcome {
        Err(ErrorKind::PendingApproval { waiting_for, .. }) => waiting_for.as_slice(),
        _ => &[],
    };
    json!({"call_id": call.call_id, "tool": call.tool, "total": call.facts["total"], "waiting_for": people})
}

/// The fields of both objects.
pub(crate) fn joined(mut one: Value, other: Value) -> Value {
    if let (Some(fields), Value::Object(more)) = (one.as_object_mut(), other) {
        fields.extend(more);
    }
    one
}
