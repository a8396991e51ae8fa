//! Turns a caller's request into the provider's, and works out the most that it can cost.

mod cap;
mod survey;

use std::sync::Arc;

use bytes::Bytes;
use lictor_core::{Cost, Decimal, Refusal, RefusalCode, Unit};
use serde_json::Value;

use self::cap::Output;
use self::survey::Survey;
use crate::document::Document;
use crate::{Endpoint, Seat, Usage};

/// The fields on which a hold rests. Some servers match a key in any case.
const GOVERNED: &[&str] = &[
    "max_completion_tokens",
    "max_output_tokens",
    "max_tokens",
    "messages",
    "model",
    "n",
    "stream",
    "stream_options",
    "tools",
];

/// A request as it will be sent.
pub(crate) struct Prepared {
    pub(crate) seat: Arc<Seat>,
    pub(crate) endpoint: Endpoint,
    pub(crate) body: Bytes,
    pub(crate) is_streamed: bool,
    /// The host asked for the stream's usage, and the caller did not.
    pub(crate) hides_usage: bool,
    pub(crate) output: Output,
    pub(crate) tools: Vec<String>,
    /// In each unit for which a bound is known.
    pub(crate) holds: Vec<Cost>,
}

impl Prepared {
    pub(crate) fn new(
        seat: Arc<Seat>,
        endpoint: Endpoint,
        document: &mut Document<'_>,
    ) -> Result<Self, Refusal> {
        check_spelling(&document.value)?;
        document.set("model", seat.model.as_str());
        let is_streamed = is_streamed(&document.value)? && !endpoint.only_counts();
        let hides_usage =
            is_streamed && endpoint == Endpoint::ChatCompletions && ask_for_usage(document)?;
        let output = cap::impose(&seat, endpoint, document)?;
        let survey = Survey::of(&document.value, &seat, output.cap);
        check_allowed(&survey, &seat)?;
        let body = Bytes::from(document.text());
        let holds = match endpoint.only_counts() {
            true => free(),
            false => holds(&seat, &survey, survey.input_tokens(body.len()), output.total()),
        };
        let tools = survey.tools;
        Ok(Self { seat, endpoint, body, is_streamed, hides_usage, output, tools, holds })
    }

    /// What the call cost. A unit that is left out is charged its hold.
    pub(crate) fn charge(&self, usage: Option<Usage>) -> Vec<Cost> {
        if self.endpoint.only_counts() {
            return free();
        }
        let Some(usage) = usage else { return Vec::new() };
        costs(usage.total(), self.seat.terms.price.map(|price| price.of(usage)))
    }
}

fn costs(tokens: u64, money: Option<Decimal>) -> Vec<Cost> {
    let tokens = Cost { unit: Unit::TOKENS, amount: tokens.into() };
    [tokens].into_iter().chain(money.map(|amount| Cost { unit: Unit::USD, amount })).collect()
}

fn free() -> Vec<Cost> {
    costs(0, Some(Decimal::ZERO))
}

fn holds(seat: &Seat, survey: &Survey, input: u64, output: u64) -> Vec<Cost> {
    let money = seat.terms.price.map(|price| price.at_most(input, output, survey.caches_long));
    let bound = costs(input + output, money);
    if survey.unbounded.is_empty() {
        return bound;
    }
    // In a unit for which the seat gives no hold, the cost is unknown, and a budget refuses it.
    let with_extra = |Cost { unit, amount }| {
        let extra = seat.terms.hold.iter().find(|extra| extra.unit == unit)?;
        Some(Cost { unit, amount: amount.saturating_add(extra.amount) })
    };
    bound.into_iter().filter_map(with_extra).collect()
}

fn check_allowed(survey: &Survey, seat: &Seat) -> Result<(), Refusal> {
    let mut found = survey.unbounded.iter();
    let Some((kind, what)) = found.find(|(kind, _)| !seat.terms.allowed.contains(kind)) else {
        return Ok(());
    };
    let message = format!(
        "The cost of {what} has no bound. Leave it out, or have the seat {:?} given allow = \
         [{:?}] and a hold.",
        seat.name,
        kind.as_str()
    );
    Err(Refusal::new(RefusalCode::PriceUnknown, message))
}

fn check_spelling(request: &Value) -> Result<(), Refusal> {
    for name in request.as_object().into_iter().flat_map(|fields| fields.keys()) {
        // Through upper case, since such servers also take a long s for an s.
        let folded = name.to_uppercase().to_lowercase();
        if folded != *name && GOVERNED.contains(&folded.as_str()) {
            return Err(Refusal::invalid(format!("Write the field {name:?} as {folded:?}.")));
        }
    }
    Ok(())
}

fn is_streamed(request: &Value) -> Result<bool, Refusal> {
    match request["stream"] {
        Value::Null => Ok(false),
        Value::Bool(is_streamed) => Ok(is_streamed),
        _ => Err(Refusal::invalid("stream must be true or false.")),
    }
}

/// Says whether the caller had not asked already.
fn ask_for_usage(document: &mut Document<'_>) -> Result<bool, Refusal> {
    let mut options = document.value["stream_options"].clone();
    if !options.is_null() && !options.is_object() {
        return Err(Refusal::invalid("stream_options must be an object."));
    }
    let was_asked = std::mem::replace(&mut options["include_usage"], true.into()) == true;
    if !was_asked {
        document.set("stream_options", options);
    }
    Ok(!was_asked)
}
