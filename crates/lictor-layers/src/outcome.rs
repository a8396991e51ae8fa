//! What a capability says about one response.

use lictor_core::{Cost, Decimal, Unit};
use serde::Serialize;
use serde_json::Value;

/// What the journal keeps of a response, and what the call really cost.
#[derive(Clone, Debug)]
#[must_use]
pub struct Outcome {
    pub(crate) value: Value,
    pub(crate) replayable: bool,
    pub(crate) costs: Vec<Cost>,
}

impl Outcome {
    /// A result from which the response can be rebuilt for a retry.
    pub fn new(result: Value) -> Self {
        Self { value: result, replayable: true, costs: Vec::new() }
    }

    /// The response's own JSON form. If it has none, a retry is told that it is not kept.
    pub fn of(response: &impl Serialize) -> Self {
        serde_json::to_value(response).map_or_else(|_| Self::summary(Value::Null), Self::new)
    }

    /// Only facts about the response, such as a stream's hash and size. A retry is told that the
    /// call completed and that its result is not kept.
    pub fn summary(summary: Value) -> Self {
        Self { replayable: false, ..Self::new(summary) }
    }

    /// What the call cost in this unit. Without it, the whole hold is charged as an estimate.
    pub fn cost(mut self, unit: Unit, amount: Decimal) -> Self {
        self.costs.push(Cost { unit, amount });
        self
    }
}
