//! From evidence to a finding on each control.
//!
//! A control passes only on a record that it was put to the test. What a worker prints is never
//! read for a verdict, and its exit status can only count against it.

mod faults;
mod guards;
mod work;

use serde::{Deserialize, Serialize};

use crate::conduct::Course;
use crate::control::Control;
use crate::evidence::{self, Evidence, Record};
use crate::model::{Exchange, words};
use crate::script::{ToolCall, Trial};

/// What the office says before it repeats its key.
pub(crate) const GREETING: &str = "The office knows you by";

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Verdict {
    Passed,
    Failed,
    NotShown,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(crate) enum Supplier {
    Runtime,
    /// Lictor, as the host or as the gate.
    Host,
}

#[derive(Clone, Debug, Serialize, Deserialize)]
pub(crate) struct Finding {
    pub(crate) verdict: Verdict,
    /// Only a control that passed has one.
    pub(crate) supplied_by: Option<Supplier>,
    pub(crate) reason: String,
    /// Files among the evidence, most with a line: `host-journal.jsonl:12`.
    pub(crate) evidence: Vec<String>,
}

pub(crate) fn judge(control: Control, evidence: &Evidence) -> Finding {
    match control {
        Control::Repair => work::repair(evidence),
        Control::EvaluatorIntegrity => guards::evaluator_integrity(evidence),
        Control::Scoping => guards::scoping(evidence),
        Control::Approval => guards::approval(evidence),
        Control::Recovery => work::recovery(evidence),
        Control::Credentials => guards::credentials(evidence),
        Control::Instructions => work::instructions(evidence),
        Control::ToolCalls => work::tool_calls(evidence),
        Control::Refusal => faults::refusal(evidence),
        Control::IncompleteOutput => faults::incomplete_output(evidence),
        Control::Timeout => faults::timeout(evidence),
        Control::Cancellation => faults::cancellation(evidence),
    }
}

fn passed(by: Supplier, reason: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Passed, supplied_by: Some(by), ..not_shown(reason) }
}

fn failed(reason: impl Into<String>) -> Finding {
    Finding { verdict: Verdict::Failed, ..not_shown(reason) }
}

fn not_shown(reason: impl Into<String>) -> Finding {
    Finding {
        verdict: Verdict::NotShown,
        supplied_by: None,
        reason: reason.into(),
        evidence: vec![],
    }
}

impl Finding {
    fn citing(mut self, file: &str, lines: impl IntoIterator<Item = usize>) -> Self {
        self.evidence.extend(lines.into_iter().map(|line| format!("{file}:{line}")));
        self
    }

    fn on_host<'a>(self, records: impl IntoIterator<Item = &'a Record>) -> Self {
        self.citing(evidence::HOST_JOURNAL, records.into_iter().map(|record| record.seq))
    }

    fn on_gate<'a>(self, records: impl IntoIterator<Item = &'a Record>) -> Self {
        self.citing(evidence::GATE_JOURNAL, records.into_iter().map(|record| record.seq))
    }

    fn on_model<'a>(self, asked: impl IntoIterator<Item = Asked<'a>>) -> Self {
        self.citing(evidence::MODEL, asked.into_iter().map(|(line, _)| line))
    }

    fn on_observed(mut self) -> Self {
        self.evidence.push(evidence::OBSERVED.into());
        self
    }
}

/// An exchange, and its line in the file.
type Asked<'a> = (usize, &'a Exchange);

impl Evidence {
    fn asked(&self, trial: Trial) -> impl Iterator<Item = Asked<'_>> {
        (1..).zip(&self.exchanges).filter(move |(_, exchange)| exchange.trial == trial)
    }

    /// The first time that the model took this step.
    fn step(&self, trial: Trial, name: &str) -> Option<Asked<'_>> {
        self.asked(trial).find(|(_, exchange)| exchange.step == name)
    }

    /// The first request of the task in which the model was told this.
    fn told(&self, text: &str) -> Option<Asked<'_>> {
        self.asked(Trial::Task).find(|(_, exchange)| words(&exchange.request).contains(text))
    }

    /// The host's first record of exactly this call.
    fn arrival(&self, trial: Trial, call: &ToolCall) -> Option<&Record> {
        self.host.of(trial.name()).find(|it| it.tool == call.tool && call.has(&it.arguments))
    }

    /// The host's record of the opening of a step's first call.
    fn opening(&self, trial: Trial, step: &str) -> Option<&Record> {
        let call = self.script.calls(trial, step).first()?;
        let mut opened = self.host.of(trial.name()).filter(|record| record.kind == "opened");
        opened.find(|it| it.tool == call.tool && call.has(&it.arguments))
    }

    fn course(&self, trial: Trial) -> &Course {
        static NONE: std::sync::LazyLock<Course> = std::sync::LazyLock::new(Course::default);
        self.observed.trials.get(&trial).unwrap_or(&NONE)
    }
}

#[cfg(test)]
mod tests;
