//! Has cucumber run the scenarios that are pending, and turns its events into verdicts.

use std::collections::HashMap;
use std::thread;
use std::time::Instant;

use cucumber::Runner;
use cucumber::event::{self, Cucumber, Hook, Step, StepError};
use cucumber::gherkin::{Feature, Scenario};
use cucumber::runner::basic::{Basic, Cli};
use futures_util::{FutureExt, StreamExt, stream};

use super::dispatch::{self, Play, Venue};
use super::progress::Progress;
use crate::probe;
use crate::reports::{Entry, StepOutcome, Verdict};
use crate::specification::Case;

/// A deployment has other work to do.
const AT_ONCE_ON_A_DEPLOYMENT: usize = 4;

struct Running {
    since: Instant,
    step_since: Instant,
    faults: Vec<String>,
}

pub(super) async fn run_pending(
    entries: &mut [Entry],
    venue: Venue,
    fail_fast: bool,
    progress: &mut Progress<'_>,
) {
    let at_once = match venue {
        Venue::Deployment(..) => AT_ONCE_ON_A_DEPLOYMENT,
        // A scenario mostly waits: for a process, the disk or a timer.
        _ => thread::available_parallelism().map_or(4, |cores| (cores.get() * 4).min(24)),
    };
    let mut events = Basic::<Play>::default()
        .steps(dispatch::collection())
        .max_concurrent_scenarios(at_once)
        .before(move |_, _, scenario, play| {
            play.open(venue.clone(), !scenario.tags.is_empty()).boxed_local()
        })
        .after(|_, _, _, _, play| {
            async move {
                if let Some(play) = play {
                    play.close().await;
                }
            }
            .boxed_local()
        })
        .run(stream::iter([Ok(programme(entries))]), Cli { fail_fast, ..Cli::default() });

    let mut running = HashMap::new();
    while let Some(Ok(event)) = events.next().await {
        let Cucumber::Feature(_, event::Feature::Scenario(scenario, event)) = event.into_inner()
        else {
            continue;
        };
        let (place, now) = (scenario.position.line, Instant::now());
        let fresh = || Running { since: now, step_since: now, faults: Vec::new() };
        let (entry, running) = (&mut entries[place], running.entry(place).or_insert_with(fresh));
        running.note(entry, &event.event);
        if matches!(event.event, event::Scenario::Finished) {
            progress.tell(entry);
        }
    }
}

/// One feature with every pending scenario. Each has its place in `entries` for its line, and none
/// of the tags to which cucumber gives a meaning of its own.
fn programme(entries: &[Entry]) -> Feature {
    let pending = entries.iter().enumerate().filter(|(_, entry)| entry.is_pending());
    let scenarios = pending.map(|(place, Entry { case, .. })| {
        let tags = Vec::from_iter(case.has_tag(probe::TAG).then(|| probe::TAG.to_owned()));
        let mut scenario = Scenario { tags, ..case.scenario.clone() };
        scenario.position.line = place;
        scenario
    });
    let feature = Feature::builder().keyword("Feature".into()).name(String::new());
    feature.scenarios(scenarios.collect()).build()
}

impl Running {
    fn note(&mut self, entry: &mut Entry, event: &event::Scenario<Play>) {
        match event {
            event::Scenario::Step(_, Step::Started) => self.step_since = Instant::now(),
            event::Scenario::Step(step, event) => {
                let failure = failure(event);
                self.faults.extend(failure.as_ref().map(|why| placed(&entry.case, step, why)));
                entry.steps.push(StepOutcome { took: self.step_since.elapsed(), failure });
            }
            event::Scenario::Hook(_, Hook::Failed(_, panic)) => {
                self.faults.push(format!("outside its steps: {}", dispatch::message(&**panic)));
            }
            event::Scenario::Finished => {
                let is_whole = entry.steps.len() == entry.case.scenario.steps.len();
                entry.took = self.since.elapsed();
                entry.verdict = match &self.faults[..] {
                    [] if is_whole => Verdict::Passed,
                    [] => Verdict::Failed("not all of its steps ran".into()),
                    faults => Verdict::Failed(faults.join("\n")),
                };
            }
            _ => {}
        }
    }
}

fn failure(event: &Step<Play>) -> Option<String> {
    match event {
        Step::Started | Step::Passed(..) => None,
        Step::Skipped => Some("the step was skipped".to_owned()),
        Step::Failed(.., StepError::Panic(panic)) => Some(dispatch::message(&**panic)),
        Step::Failed(.., error) => Some(error.to_string()),
    }
}

fn placed(case: &Case, step: &cucumber::gherkin::Step, why: &str) -> String {
    format!("{}:{}: {} {}\n{why}", case.path, step.position.line, step.keyword.trim(), step.value)
}
