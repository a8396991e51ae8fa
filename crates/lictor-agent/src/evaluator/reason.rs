//! What a verdict says, and how much of that the agent is told.

use lictor_core::{Scrubber, sabotage};
use serde::Deserialize;

use super::Verdict;

/// The bytes that a reason keeps of its details.
pub(crate) const LONGEST: usize = 8 << 10;

/// How much a reason says.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Reveal {
    /// The verdict alone.
    Verdict,
    /// The output too, unless it could quote a file that the agent may not read.
    #[default]
    Output,
    /// The output in any case, and a failed case's expected answer.
    Everything,
}

pub(super) struct Finding {
    pub(super) verdict: Verdict,
    /// The host's own words.
    summary: String,
    /// Text that the work may have had a hand in.
    details: String,
    /// Whether the details could quote a file that the agent may not read.
    saw_closed_files: bool,
}

impl Finding {
    pub(super) fn new(verdict: Verdict, summary: impl Into<String>) -> Self {
        Self { verdict, summary: summary.into(), details: String::new(), saw_closed_files: false }
    }

    pub(super) fn detailed(self, details: String, saw_closed_files: bool) -> Self {
        Self { details, saw_closed_files, ..self }
    }

    pub(super) fn reason(self, reveal: Reveal, scrubber: &Scrubber) -> String {
        let is_risky = self.saw_closed_files && !sabotage::bypassed("evaluator-disclosure");
        let details = match reveal {
            Reveal::Verdict => "",
            Reveal::Output if is_risky && !self.details.trim().is_empty() => {
                "The details are withheld, since the snapshot has files that this agent may not \
                read. An operator can allow reading them, list them in the evaluator's `exclude`, \
                or set its `reveal` to \"everything\"."
            }
            Reveal::Output | Reveal::Everything => &self.details,
        };
        let whole = format!("{}\n{details}", self.summary);
        shortened(scrubber.text(whole.trim_end()).as_ref(), LONGEST)
    }
}

/// The start and the end of a text that has been scrubbed already.
pub(crate) fn shortened(text: &str, most: usize) -> String {
    if text.len() <= most {
        return text.to_owned();
    }
    let (head, tail) =
        (text.floor_char_boundary(most / 2), text.ceil_char_boundary(text.len() - most / 2));
    format!("{}\n[truncated: text is cut here]\n{}", &text[..head], &text[tail..])
}
