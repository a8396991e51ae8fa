//! Writes a limit on output into the request, so that the provider itself keeps to the hold.

use lictor_core::{Refusal, sabotage};
use serde_json::Value;

use crate::document::Document;
use crate::{Endpoint, Seat};

/// For a request with no limit, on a seat with none.
const DEFAULT_CAP: u32 = 4096;
const MOST_CHOICES: u64 = 128;
/// The smallest thinking budget that Anthropic accepts.
const LEAST_THINKING: u64 = 1024;
/// Other servers' own names for the limit, which they prefer to the API's.
const ALIASES: &[&str] = &["n_predict", "max_new_tokens"];
const CHOICES: &[&str] = &["n", "best_of", "n_cmpl"];

#[derive(Clone, Copy)]
pub(crate) struct Output {
    /// The most tokens in one choice, reasoning included.
    pub(crate) cap: u64,
    pub(crate) choices: u64,
}

impl Output {
    pub(crate) fn total(self) -> u64 {
        self.cap * self.choices
    }
}

pub(super) fn impose(
    seat: &Seat,
    endpoint: Endpoint,
    document: &mut Document<'_>,
) -> Result<Output, Refusal> {
    let (usual, names): (_, &[&str]) = match endpoint {
        Endpoint::ChatCompletions => {
            (seat.usual_cap_field().as_str(), &["max_tokens", "max_completion_tokens"])
        }
        Endpoint::Responses => ("max_output_tokens", &["max_output_tokens"]),
        Endpoint::Messages => ("max_tokens", &["max_tokens"]),
        _ => return Ok(Output { cap: 0, choices: 1 }),
    };
    let highest = seat.terms.max_output_tokens.unwrap_or(u32::MAX).into();
    // Anthropic takes 0 to mean no output. Elsewhere it may mean no limit.
    let least = u64::from(endpoint != Endpoint::Messages);
    let mut caps = Vec::new();
    for name in names {
        caps.extend(whole(&document.value, name, least)?.map(|cap| (*name, cap.min(highest))));
    }
    let fallback = seat.terms.max_output_tokens.unwrap_or(DEFAULT_CAP).into();
    let cap = caps.iter().map(|(_, cap)| *cap).max().unwrap_or(fallback);
    match seat.terms.cap_field.filter(|_| endpoint == Endpoint::ChatCompletions) {
        Some(field) => caps = vec![(field.as_str(), cap)],
        None if caps.is_empty() => caps.push((usual, cap)),
        None => {}
    }
    for name in ALIASES {
        caps.extend(whole(&document.value, name, 1)?.map(|asked| (*name, asked.min(cap))));
    }
    if !sabotage::bypassed("output-cap") {
        names.iter().chain(ALIASES).for_each(|name| document.remove(name));
        caps.into_iter().for_each(|(name, cap)| document.set(name, cap));
    }
    if endpoint == Endpoint::Messages && document.value["max_tokens"] != cap {
        fit_thinking(seat, cap, document)?;
    }
    Ok(Output { cap, choices: choices(&document.value)? })
}

fn choices(request: &Value) -> Result<u64, Refusal> {
    CHOICES.iter().try_fold(1, |most, name| match whole(request, name, 1)? {
        Some(count) if count > MOST_CHOICES => {
            Err(Refusal::invalid(format!("{name} can be {MOST_CHOICES} at most.")))
        }
        count => Ok(count.unwrap_or(1).max(most)),
    })
}

/// The provider rejects a thinking budget that is not below the limit, which the host has lowered.
fn fit_thinking(seat: &Seat, cap: u64, document: &mut Document<'_>) -> Result<(), Refusal> {
    let mut thinking = document.value["thinking"].clone();
    if whole(&thinking, "budget_tokens", 0)?.is_none_or(|budget| budget < cap) {
        return Ok(());
    }
    if cap <= LEAST_THINKING {
        return Err(Refusal::invalid(format!(
            "The seat {:?} allows {cap} tokens of output, and thinking needs over \
             {LEAST_THINKING}. Turn thinking off, or have the seat's max_output_tokens raised.",
            seat.name
        )));
    }
    // Half, so that there is room left for the answer.
    thinking["budget_tokens"] = (cap / 2).max(LEAST_THINKING).into();
    document.set("thinking", thinking);
    Ok(())
}

/// A field that is absent or null, or else must be a whole number. A huge one saturates.
fn whole(object: &Value, name: &str, least: u64) -> Result<Option<u64>, Refusal> {
    let field = &object[name];
    let is_fit = |number: &f64| number.fract() == 0.0 && *number >= least as f64;
    match field.as_f64().filter(is_fit) {
        Some(number) => Ok(Some(number as u64)),
        None if field.is_null() => Ok(None),
        None => Err(Refusal::invalid(format!("{name} must be a whole number, {least} or more."))),
    }
}
