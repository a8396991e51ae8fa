//! Choosing among a request's options, and getting a price for the choice.

use lictor::{BoxError, Context, EffectKind, Parent, Refusal};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use super::{about, save};
use crate::delivery::Terms;
use crate::gate::{Gate, Kitchen};
use crate::request::Choice;
use crate::standing::{Loaded, State, hear};
use crate::step::{Planned, REQUEST, Step};

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct ChooseOption {
    request_id: String,
    /// The `option` of one of the request's options.
    option: String,
}

impl Step for ChooseOption {
    const NAME: &'static str = "choose_option";
    const ABOUT: &'static str =
        "Pick one of a request's options. The choice is yours, and is recorded as the agent's.";
    const ACTION: &'static str = REQUEST;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = Loaded;

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Loaded>, Refusal> {
        let loaded = Loaded::of(gate, Kitchen(call.caller()), &self.request_id).await?;
        let (standing, options) = (loaded.standing(gate), &loaded.around.options);
        let chosen = standing.require_open().and_then(|()| {
            options.iter().find(|terms| terms.option() == self.option).ok_or_else(|| {
                Refusal::invalid(
                    match Vec::from_iter(options.iter().map(Terms::option)).join(", ") {
                        known if known.is_empty() => {
                            format!("It has no options. {}", standing.next_step())
                        }
                        known => format!("That is not one of its options, which are {known}."),
                    },
                )
            })
        });
        Ok(match chosen {
            Ok(terms) => {
                let facts = json!({"request_id": self.request_id, "chosen_by": "agent"});
                (self.on(&terms.product).facts(facts), Ok(loaded))
            }
            Err(refusal) => (about(self, &loaded), Err(refusal)),
        })
    }

    async fn run(self, mut loaded: Loaded, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let request = &mut loaded.record.value;
        request.quote.take_if(|quote| quote.signed.terms.option() != self.option);
        request.choice = Some(Choice { option: self.option, call_id: call.call_id() });
        save(loaded, gate, call).await
    }
}

#[derive(Serialize, Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub(super) struct GetQuote {
    request_id: String,
}

impl Step for GetQuote {
    const NAME: &'static str = "get_quote";
    const ABOUT: &'static str = "Get a signed price for the option that you chose. It expires. The \
        seller keeps it, so you need not pass it on.";
    const ACTION: &'static str = REQUEST;
    const EFFECT: EffectKind = EffectKind::Irreversible;
    type Plan = (Loaded, Terms);

    async fn plan(&self, gate: &Gate, call: Context<'_>) -> Result<Planned<Self::Plan>, Refusal> {
        let loaded = Loaded::of(gate, Kitchen(call.caller()), &self.request_id).await?;
        let standing = loaded.standing(gate);
        let is_due = matches!(standing.state(), State::NeedsQuote | State::Quoted);
        let terms = standing.chosen().filter(|_| is_due).cloned().ok_or_else(|| {
            Refusal::invalid(format!("It cannot be quoted now. {}", standing.next_step()))
        });
        Ok((about(self, &loaded), terms.map(|terms| (loaded, terms))))
    }

    async fn run(self, plan: Self::Plan, gate: &Gate, call: &Parent) -> Result<Value, BoxError> {
        let (mut loaded, terms) = plan;
        let repeat = loaded.standing(gate).new_repeat();
        let request = &mut loaded.record.value;
        if let Some(doubt) = repeat {
            request.quote = None;
            doubt.raise(request, gate, call).await?;
            hear(gate, request).await?;
        } else {
            request.quotes_given += 1;
            request.quote = Some(gate.notary.quote(request, terms, gate.books.now()));
        }
        save(loaded, gate, call).await
    }
}
