//! A run from start to end: what it is about, which scenarios it takes, and what came of them.

mod dispatch;
mod execution;
mod needs;
mod progress;
mod selection;
#[cfg(test)]
mod tests;

use std::io::Write;
use std::sync::Arc;
use std::time::Duration;
use std::{env, fs};

use cucumber::gherkin::tagexpr::TagOperation;
use cucumber::tag::Ext;
use tokio::time::timeout;

pub(crate) use self::dispatch::UNDEFINED;
use self::dispatch::{Gate, Venue};
use self::progress::Progress;
use crate::probe::Probe;
use crate::reports::{Entry, Files, Record, Verdict};
use crate::specification::{self, Author, Source};
use crate::{AcceptError, Settings, Summary};

/// How long an interrupted run waits for the scenarios that are at work in a deployment.
const GRACE: Duration = Duration::from_secs(30);

/// What decides whether a scenario can run, and what it means if one cannot.
#[derive(Clone, Copy)]
pub(crate) struct Machine {
    is_linux: bool,
    is_ci: bool,
}

impl Machine {
    pub(crate) fn this() -> Self {
        let is_ci = env::var("CI").is_ok_and(|value| value == "true");
        Self { is_linux: cfg!(target_os = "linux"), is_ci }
    }
}

struct Run<'a> {
    settings: &'a Settings,
    machine: Machine,
    record: Record,
    progress: Progress<'a>,
    /// Kept here, so that what it has left can be cleared away however the run ends.
    probe: Option<Arc<Probe>>,
    gate: Gate,
}

pub(crate) async fn run(
    built_in: &[Source<'_>],
    settings: &Settings,
    machine: Machine,
    interruption: impl Future<Output = ()>,
    output: &mut dyn Write,
) -> Result<Summary, AcceptError> {
    let files = Files::create(settings)?;
    let (record, progress) = (Record::new(settings), Progress::new(output));
    let gate = Gate::default();
    let mut run = Run { settings, machine, record, progress, probe: None, gate: Arc::clone(&gate) };
    let interruption = async {
        interruption.await;
        drop(timeout(GRACE, gate.write()).await);
    };
    let ended = tokio::select! {
        biased;
        () = interruption => Err(AcceptError::Interrupted),
        ended = run.perform(built_in) => ended,
    };
    let Run { mut record, mut progress, probe, .. } = run;
    if let Some(probe) = probe {
        (record.host_version, record.policies) = (Some(probe.version.clone()), probe.policies());
        if let Err(why) = probe.sweep().await {
            let note = format!("The probe could not clear up; a run an hour from now will: {why}");
            progress.note(&note);
            record.notes.push(note);
        }
    }
    record.fault = ended.as_ref().err().map(ToString::to_string);
    let written = files.write(&record);
    ended.and(written)?;
    progress.conclude(&record);
    Ok(record.summary())
}

impl Run<'_> {
    async fn perform(&mut self, built_in: &[Source<'_>]) -> Result<(), AcceptError> {
        let parse = |tags: &String| tags.parse().map_err(|_| AcceptError::Tags(tags.clone()));
        let tags: Option<TagOperation> = self.settings.tags.as_ref().map(parse).transpose()?;
        let cases = match &self.settings.team {
            Some(team) => {
                let files = team.read()?;
                let sources = files.iter().map(|(path, text)| (path.as_str(), text.as_str()));
                specification::load(&Vec::from_iter(sources), Author::Team)?
            }
            None => specification::load(built_in, Author::Lictor)?,
        };
        self.record.entries.extend(cases.into_iter().map(|case| {
            let is_selected = tags.as_ref().is_none_or(|tags| tags.eval(&case.scenario.tags));
            Entry::new(case, if is_selected { Verdict::Pending } else { Verdict::Unselected })
        }));
        if !self.record.entries.iter().any(Entry::is_pending) {
            return Err(AcceptError::NoScenarios);
        }

        let venue = self.venue().await?;
        selection::turn_away(&mut self.record.entries, &venue, self.machine).await;
        self.progress.begin(&self.record.entries);
        let (entries, fail_fast) = (&mut self.record.entries, self.settings.fail_fast);
        execution::run_pending(entries, venue, fail_fast, &mut self.progress).await;

        let summary = self.record.summary();
        for entry in self.record.entries.iter_mut().filter(|entry| entry.is_pending()) {
            if summary.failed.is_empty() {
                return Err(AcceptError::Unsound(vec![format!("{} did not run", entry.case.id)]));
            }
            entry.verdict = Verdict::LeftOut("an earlier scenario had failed");
        }
        if summary.passed == 0 && summary.failed.is_empty() {
            return Err(AcceptError::NoScenarios);
        }
        Ok(())
    }

    async fn venue(&mut self) -> Result<Venue, AcceptError> {
        if let Some(deployment) = &self.settings.deployment {
            self.probe = Some(Arc::new(Probe::meet(deployment).await?));
        }
        match (&self.settings.team, &self.probe) {
            (Some(team), Some(probe)) => {
                probe.confirm_policy(&team.policy_hash, &team.configuration).await?;
                Ok(Venue::Policy(Arc::clone(team)))
            }
            (Some(team), None) => Ok(Venue::Policy(Arc::clone(team))),
            (None, Some(probe)) => {
                let _at_work = self.gate.read().await;
                probe.rehearse().await?;
                Ok(Venue::Deployment(Arc::clone(probe), Arc::clone(&self.gate)))
            }
            (None, None) => {
                // Scenarios start it from directories of their own.
                let path = &self.settings.binary;
                let unusable = |cause| AcceptError::File { path: path.clone(), cause };
                Ok(Venue::Binary(fs::canonicalize(path).map_err(unusable)?))
            }
        }
    }
}
