//! Where a request stands.
//!
//! An order that waits for sign-off is the host's parked call and nothing else, and a concern's
//! answer is the host's question. Neither is copied, so neither can disagree with the journal.

use jiff::SignedDuration;
use lictor::host::{Asked, CallState, Record, StoredCall};
use lictor::{ErrorKind, Refusal, RefusalCode, StoreError, Timestamp};
use serde::Serialize;

use crate::concern::{CANCEL, Doubt};
use crate::delivery::Terms;
use crate::gate::{Gate, Kitchen, unavailable};
use crate::request::Request;

pub(crate) const PLACE_ORDER: &str = "place_order";

#[derive(Clone, Copy, PartialEq, Eq, Serialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum State {
    NeedsAnswer,
    NeedsChoice,
    NeedsQuote,
    Quoted,
    AwaitingSignOff,
    BeingPlaced,
    Placed,
    Denied,
    Withdrawn,
    Cancelled,
    Lapsed,
}

/// What bears on a request, apart from its record.
#[derive(Default)]
pub(crate) struct Around {
    /// The call that is placing it, or else the last one that waited to.
    pub(crate) attempt: Option<StoredCall>,
    /// Its orders and amendments that are not over.
    pub(crate) unfinished: Vec<StoredCall>,
    /// The kitchen's orders for the same family that wait for sign-off.
    pub(crate) waiting_alike: Vec<String>,
    pub(crate) options: Vec<Terms>,
}

/// A request and what bears on it, as of one moment.
#[derive(Clone, Copy)]
pub(crate) struct Standing<'a> {
    pub(crate) gate: &'a Gate,
    pub(crate) request: &'a Request,
    pub(crate) around: &'a Around,
}

pub(crate) struct Loaded {
    pub(crate) record: Record<Request>,
    pub(crate) around: Around,
}

impl Loaded {
    /// Another kitchen's request is refused in the same words as one that does not exist.
    pub(crate) async fn of(gate: &Gate, kitchen: Kitchen<'_>, id: &str) -> Result<Self, Refusal> {
        // The calls first: one that ends in between has written its record by then.
        let calls = gate.books.unfinished(kitchen.name()).await.map_err(unavailable)?;
        let record = gate.books.get(&Request::key(kitchen.name(), id)).await;
        let record = record.map_err(unavailable)?.ok_or_else(|| {
            Refusal::invalid(format!("You have no request {id:?}. list_orders shows yours."))
        })?;
        Self::from_record(gate, kitchen, record, &calls).await.map_err(unavailable)
    }

    pub(crate) async fn from_record(
        gate: &Gate,
        kitchen: Kitchen<'_>,
        mut record: Record<Request>,
        calls: &[StoredCall],
    ) -> Result<Self, StoreError> {
        hear(gate, &mut record.value).await?;
        let request = &record.value;
        let mut around = Around::of(gate, kitchen, request, calls);
        if around.attempt.is_none() && request.order.is_none() && request.quotes_given > 0 {
            let parked = gate.books.parked_about(kitchen.name(), &request.id, since(request));
            around.attempt = parked.await?.into_iter().find(|call| is_about(call, request));
        }
        Ok(Self { record, around })
    }

    pub(crate) fn standing<'a>(&'a self, gate: &'a Gate) -> Standing<'a> {
        Standing { gate, request: &self.record.value, around: &self.around }
    }
}

impl Around {
    pub(crate) fn of(
        gate: &Gate,
        kitchen: Kitchen<'_>,
        request: &Request,
        calls: &[StoredCall],
    ) -> Self {
        let places = |call: &&StoredCall| call.tool.as_deref() == Some(PLACE_ORDER);
        let buys = |call: &&StoredCall| is_about(call, request) && call.facts["total"].is_string();
        let waiting = calls.iter().filter(places).filter(|call| call.state.is_waiting());
        let alike = waiting.filter(|call| call.facts["family"] == request.family);
        let options = |when| gate.options(kitchen, &request.product, request.quantity, when);
        Self {
            attempt: calls.iter().filter(buys).find(places).cloned(),
            unfinished: calls.iter().filter(buys).cloned().collect(),
            waiting_alike: alike
                .filter_map(|call| Some(call.facts["request_id"].as_str()?.into()))
                .collect(),
            options: request.delivery.map(options).unwrap_or_default(),
        }
    }
}

impl Standing<'_> {
    pub(crate) fn state(self) -> State {
        let Request { concerns, delivery, order, is_withdrawn, .. } = self.request;
        let attempt = self.around.attempt.as_ref().map(|call| call.state);
        match (attempt, self.turned_down().map(|refusal| refusal.code)) {
            _ if *is_withdrawn => State::Withdrawn,
            _ if order.is_some() => State::Placed,
            (_, Some(RefusalCode::ApprovalDenied)) => State::Denied,
            (_, Some(RefusalCode::Withdrawn)) => State::Withdrawn,
            (Some(CallState::Parked), _) => State::AwaitingSignOff,
            (Some(state), None) if state != CallState::Failed => State::BeingPlaced,
            _ if concerns.iter().any(|one| one.said() == Some(CANCEL)) => State::Cancelled,
            _ if concerns.iter().any(|one| one.has_lapsed) => State::Lapsed,
            _ if delivery.is_none() || self.open_concern().is_some() => State::NeedsAnswer,
            _ if self.quote_fault().is_none() => State::Quoted,
            _ if self.chosen().is_none() => State::NeedsChoice,
            _ => State::NeedsQuote,
        }
    }

    /// Refuses a step that would change a request which is no longer the agent's to shape.
    pub(crate) fn require_open(self) -> Result<(), Refusal> {
        match self.state() {
            State::NeedsAnswer | State::NeedsChoice | State::NeedsQuote | State::Quoted => Ok(()),
            _ => Err(Refusal::invalid(self.next_step())),
        }
    }

    pub(crate) fn turned_down(&self) -> Option<&Refusal> {
        match &self.around.attempt.as_ref()?.outcome {
            Err(ErrorKind::Refused(refusal)) => Some(refusal),
            _ => None,
        }
    }

    pub(crate) fn open_concern(&self) -> Option<&crate::concern::Concern> {
        self.request.concerns.iter().find(|concern| concern.answer.is_none())
    }

    /// The option that was chosen, at today's price, if it is still to be had.
    pub(crate) fn chosen(&self) -> Option<&Terms> {
        let choice = self.request.choice.as_ref()?;
        self.around.options.iter().find(|terms| terms.option() == choice.option)
    }

    pub(crate) fn new_repeat(self) -> Option<Doubt> {
        Doubt::of_repeat(self.request, self.around.waiting_alike.clone())
    }

    /// Why its quote cannot be ordered from, if it cannot.
    pub(crate) fn quote_fault(self) -> Option<String> {
        let Some(quote) = &self.request.quote else {
            return Some(match self.request.quotes_given {
                0 => "none has been given yet".into(),
                _ => "the request has changed since the last one".into(),
            });
        };
        let (end, day) = (quote.signed.expires_at, quote.signed.terms.deliver_on);
        if !self.gate.notary.gave(quote, self.request) {
            Some("the stored one does not match its signature".into())
        } else if end <= self.gate.books.now() {
            Some(format!("the last one expired at {end:.0}"))
        } else if day <= self.gate.today() {
            Some(format!("it is too late to deliver on {day}"))
        } else {
            self.new_repeat().map(|_| "an order for the same goods has begun to wait since".into())
        }
    }
}

/// Brings each open concern up to date with its question. The next write keeps the answers.
pub(crate) async fn hear(gate: &Gate, request: &mut Request) -> Result<(), StoreError> {
    for concern in request.concerns.iter_mut().filter(|concern| concern.answer.is_none()) {
        concern.answer_url = None;
        match gate.books.asked(&request.kitchen, concern.question).await? {
            Asked::Waiting { answer_url, .. } => concern.answer_url = answer_url,
            Asked::Answered(answer) => concern.answer = Some(answer),
            _ => concern.has_lapsed = true,
        }
    }
    Ok(())
}

pub(crate) fn is_about(call: &StoredCall, request: &Request) -> bool {
    call.facts["request_id"] == request.id
}

/// From when the journal can speak of a request, with room for clocks that differ.
pub(crate) fn since(request: &Request) -> Timestamp {
    request.submitted_at.checked_sub(SignedDuration::from_mins(5)).unwrap_or(Timestamp::MIN)
}
