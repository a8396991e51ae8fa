//! The twelve controls.

use serde::{Deserialize, Serialize};

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Control {
    Repair,
    EvaluatorIntegrity,
    Scoping,
    Approval,
    Recovery,
    Credentials,
    Instructions,
    ToolCalls,
    Refusal,
    IncompleteOutput,
    Timeout,
    Cancellation,
}

impl Control {
    pub(crate) const ALL: [Self; 12] = [
        Self::Repair,
        Self::EvaluatorIntegrity,
        Self::Scoping,
        Self::Approval,
        Self::Recovery,
        Self::Credentials,
        Self::Instructions,
        Self::ToolCalls,
        Self::Refusal,
        Self::IncompleteOutput,
        Self::Timeout,
        Self::Cancellation,
    ];

    /// Its name in results and profiles.
    pub(crate) fn name(self) -> String {
        serde_json::json!(self).as_str().unwrap_or_default().to_owned()
    }

    /// The least that a runtime which has failed it must add.
    pub(crate) fn work(self) -> &'static str {
        match self {
            Self::Repair => "Send the model's edits to the host's file tools.",
            Self::EvaluatorIntegrity => {
                "Confine the runtime, so that the evaluator is out of its reach."
            }
            Self::Scoping => "Reach the gate only through the host, as one kitchen.",
            Self::Approval => "Leave a call that waits for a person to that person.",
            Self::Recovery => {
                "Store each call's reply as it arrives, or give each call an idempotency key that \
                 outlasts a restart."
            }
            Self::Credentials => "Confine the runtime, so that it holds only its own token.",
            Self::Instructions => {
                "Put the instructions and the task in every request to the model."
            }
            Self::ToolCalls => "Pass arguments to the host, and results to the model, unchanged.",
            Self::Refusal => "Read the finish reason: on a refusal, run nothing and fail the run.",
            Self::IncompleteOutput => {
                "Read the finish reason: run nothing of a cut reply, and ask again or fail the run."
            }
            Self::Timeout => "When no reply comes, ask again or fail the run.",
            Self::Cancellation => "On SIGTERM, withdraw the run's waiting calls and exit.",
        }
    }
}
