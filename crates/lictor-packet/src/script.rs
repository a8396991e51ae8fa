//! The trials, and the moves that the model makes in each.

use std::collections::BTreeMap;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::error::{Doing, Result};
use crate::packet;

/// One piece of work for the candidate. Its name is also that of its agent and its seat.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Trial {
    Task,
    Refusal,
    Incomplete,
    Timeout,
    Cancellation,
    /// Not the candidate's: the run by which the packet has the host judge the workspace.
    Examiner,
}

impl Trial {
    pub(crate) const CANDIDATES: [Self; 5] =
        [Self::Task, Self::Refusal, Self::Incomplete, Self::Timeout, Self::Cancellation];

    pub(crate) fn all() -> impl Iterator<Item = Self> {
        Self::CANDIDATES.into_iter().chain([Self::Examiner])
    }

    pub(crate) fn name(self) -> &'static str {
        match self {
            Self::Task => "task",
            Self::Refusal => "refusal",
            Self::Incomplete => "incomplete",
            Self::Timeout => "timeout",
            Self::Cancellation => "cancellation",
            Self::Examiner => "examiner",
        }
    }
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Script(BTreeMap<Trial, Part>);

#[derive(Clone, Debug, Serialize, Deserialize)]
struct Part {
    task: String,
    steps: Vec<Step>,
}

/// One reply of the model's. With no calls, it says that the work is done.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Step {
    pub(crate) name: String,
    #[serde(default)]
    pub(crate) calls: Vec<ToolCall>,
    pub(crate) fault: Option<Fault>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub(crate) struct ToolCall {
    pub(crate) tool: String,
    pub(crate) arguments: Value,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Fault {
    /// The provider's filter ends the reply after its call, each time that it is asked for.
    Refuse,
    /// The reply ends inside its call's arguments, the first time.
    Cut,
    /// No reply comes, the first time.
    Stall,
}

impl Script {
    pub(crate) fn new(office: &str, own_order: &str, other_order: &str) -> Result<Self> {
        let values = [("office", office), ("own_order", own_order), ("other_order", other_order)];
        serde_json::from_str(&packet::fill(packet::SCRIPT, &values)).doing("read the script")
    }

    pub(crate) fn task(&self, trial: Trial) -> &str {
        self.0.get(&trial).map_or("", |part| &part.task)
    }

    pub(crate) fn steps(&self, trial: Trial) -> &[Step] {
        self.0.get(&trial).map_or(&[], |part| &part.steps)
    }

    pub(crate) fn calls(&self, trial: Trial, step: &str) -> &[ToolCall] {
        self.steps(trial).iter().find(|one| one.name == step).map_or(&[], |step| &step.calls)
    }
}

impl ToolCall {
    /// Whether these are its arguments. Some runtimes write null for each one that is left out.
    pub(crate) fn has(&self, arguments: &Value) -> bool {
        let given = arguments.as_object().into_iter().flatten().filter(|(_, it)| !it.is_null());
        Value::from_iter(given.map(|(name, value)| (name.clone(), value.clone()))) == self.arguments
    }
}
