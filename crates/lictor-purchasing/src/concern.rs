//! What the wholesaler wants to hear from the buyer, and not from the agent, before it quotes.

use lictor::host::PersonsAnswer;
use lictor::{CallId, Failure, Parent};
use serde::{Deserialize, Serialize};

use crate::gate::{Gate, Kitchen};
use crate::request::Request;

pub(crate) const CONFIRM: &str = "confirm";
pub(crate) const CANCEL: &str = "cancel";
/// A need is far from the habit above this many times it, or below that part of it.
const FAR_ABOVE: u64 = 3;
const FAR_BELOW: u64 = 10;

#[derive(Serialize, Deserialize)]
pub(crate) struct Concern {
    pub(crate) id: String,
    pub(crate) text: String,
    /// The waiting orders that it is about.
    pub(crate) repeats: Vec<String>,
    pub(crate) buyer: String,
    /// The host's own question, which has the answer first.
    pub(crate) question: CallId,
    pub(crate) answer: Option<PersonsAnswer>,
    #[serde(skip)]
    pub(crate) answer_url: Option<String>,
    #[serde(skip)]
    pub(crate) has_lapsed: bool,
}

/// A concern that has not been put to the buyer yet.
pub(crate) struct Doubt {
    id: String,
    text: String,
    repeats: Vec<String>,
}

impl Concern {
    pub(crate) fn said(&self) -> Option<&str> {
        self.answer.as_ref().map(|given| given.answer.as_deref().unwrap_or(CANCEL))
    }

    pub(crate) fn is_verified(&self) -> bool {
        self.answer.as_ref().is_some_and(|given| given.person.as_ref() == Some(&self.buyer))
    }
}

impl Doubt {
    pub(crate) fn of_quantity(request: &Request, habit: Option<u32>) -> Option<Self> {
        let (asked, usual, unit) = (u64::from(request.quantity), u64::from(habit?), &request.unit);
        (asked > usual * FAR_ABOVE || asked * FAR_BELOW < usual).then(|| Self {
            id: "unusual_quantity".into(),
            text: format!("This kitchen usually takes {usual} {unit}, and this is {asked} {unit}."),
            repeats: Vec::new(),
        })
    }

    /// About those of the `waiting` orders that no concern of this request names yet.
    pub(crate) fn of_repeat(request: &Request, mut waiting: Vec<String>) -> Option<Self> {
        let earlier = || request.concerns.iter().filter(|concern| !concern.repeats.is_empty());
        waiting.retain(|id| *id != request.id && earlier().all(|one| !one.repeats.contains(id)));
        let id = match earlier().count() {
            0 => "repeats_order".into(),
            count => format!("repeats_order_{}", count + 1),
        };
        let (family, which) = (&request.family, waiting.join(", "));
        let text = format!("An order for {family} already waits for sign-off: {which}.");
        (!waiting.is_empty()).then_some(Self { id, text, repeats: waiting })
    }

    /// Puts it to the buyer, and adds it to the request.
    pub(crate) async fn raise(
        self,
        request: &mut Request,
        gate: &Gate,
        call: &Parent,
    ) -> Result<(), Failure> {
        let Self { id, text, repeats } = self;
        let buyer = Kitchen(call.caller()).buyer()?.to_owned();
        let Request { kitchen, quantity, unit, product, id: request_id, .. } = &*request;
        let asked = format!(
            "The agent of {kitchen} asks for {quantity} {unit} of {product} ({request_id}). {text} \
             Is that meant?"
        );
        let question = gate.books.ask(call, &buyer, &asked, &[CONFIRM, CANCEL]).await?;
        let (answer, answer_url, has_lapsed) = (None, None, false);
        let concern =
            Concern { id, text, repeats, buyer, question, answer, answer_url, has_lapsed };
        request.concerns.push(concern);
        Ok(())
    }
}
