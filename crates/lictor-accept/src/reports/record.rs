//! All that the reports say of a run.

use std::time::Duration;

use lictor::Timestamp;

use crate::specification::Case;
use crate::{Settings, Summary};

pub(crate) struct Record {
    pub(crate) started: Timestamp,
    /// The configuration that a team's own features were judged by.
    pub(crate) configuration: Option<String>,
    pub(crate) url: Option<String>,
    pub(crate) host_version: Option<String>,
    /// The hash of each policy that decided something. A deployment's can change during a run.
    pub(crate) policies: Vec<String>,
    pub(crate) tags: Option<String>,
    /// In the order of their files.
    pub(crate) entries: Vec<Entry>,
    pub(crate) notes: Vec<String>,
    /// Why there is no verdict.
    pub(crate) fault: Option<String>,
}

pub(crate) struct Entry {
    pub(crate) case: Case,
    pub(crate) verdict: Verdict,
    pub(crate) took: Duration,
    /// Of the steps that ran, which are the first.
    pub(crate) steps: Vec<StepOutcome>,
}

pub(crate) struct StepOutcome {
    pub(crate) took: Duration,
    pub(crate) failure: Option<String>,
}

pub(crate) enum Verdict {
    /// It stays so only in a run that has no verdict.
    Pending,
    Passed,
    Failed(String),
    Skipped(String),
    LeftOut(&'static str),
    Unselected,
}

impl Record {
    pub(crate) fn new(settings: &Settings) -> Self {
        let (team, deployment) = (settings.team.as_deref(), settings.deployment.as_ref());
        let at_rest = team.filter(|_| deployment.is_none());
        Self {
            started: Timestamp::now(),
            configuration: team.map(|team| team.configuration.clone()),
            url: deployment.map(|deployment| deployment.url.clone()),
            host_version: None,
            policies: Vec::from_iter(at_rest.map(|team| team.policy_hash.clone())),
            tags: settings.tags.clone(),
            entries: Vec::new(),
            notes: Vec::new(),
            fault: None,
        }
    }

    pub(crate) fn selected(&self) -> impl Iterator<Item = &Entry> {
        self.entries.iter().filter(|entry| !matches!(entry.verdict, Verdict::Unselected))
    }

    pub(crate) fn summary(&self) -> Summary {
        summary(&self.entries)
    }
}

pub(super) fn summary<'a>(entries: impl IntoIterator<Item = &'a Entry>) -> Summary {
    let mut summary = Summary::default();
    for Entry { case, verdict, .. } in entries {
        match verdict {
            Verdict::Passed => summary.passed += 1,
            Verdict::Failed(_) => summary.failed.push(case.id.clone()),
            Verdict::Skipped(_) => summary.skipped.push(case.id.clone()),
            Verdict::LeftOut(_) | Verdict::Pending => summary.left_out += 1,
            Verdict::Unselected => {}
        }
    }
    summary
}

impl Entry {
    pub(crate) fn new(case: Case, verdict: Verdict) -> Self {
        Self { case, verdict, took: Duration::ZERO, steps: Vec::new() }
    }

    pub(crate) fn is_pending(&self) -> bool {
        matches!(self.verdict, Verdict::Pending)
    }

    pub(crate) fn has_failed(&self) -> bool {
        matches!(self.verdict, Verdict::Failed(_))
    }

    pub(crate) fn has_a_result(&self) -> bool {
        matches!(self.verdict, Verdict::Passed | Verdict::Failed(_))
    }

    /// Why a scenario that was selected has no result.
    pub(crate) fn excuse(&self) -> Option<&str> {
        match &self.verdict {
            Verdict::Skipped(why) => Some(why),
            Verdict::LeftOut(why) => Some(why),
            Verdict::Pending => Some("the run ended before it did"),
            Verdict::Passed | Verdict::Failed(_) | Verdict::Unselected => None,
        }
    }
}
