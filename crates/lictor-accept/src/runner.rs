//! Selects scenarios, has cucumber run them, and turns its events into verdicts.

mod dispatch;
mod junit;
mod needs;
mod report;
#[cfg(test)]
mod tests;

use std::collections::{BTreeSet, HashMap};
use std::io::Write;
use std::path::{Path, PathBuf};
use std::time::Instant;
use std::{env, fs, mem, thread};

use cucumber::event::{self, Cucumber, Hook, Step, StepError};
use cucumber::gherkin::tagexpr::TagOperation;
use cucumber::gherkin::{Feature, Scenario};
use cucumber::runner::basic::{Basic, Cli};
use cucumber::tag::Ext;
use cucumber::{Event, Runner, parser};
use futures_util::stream::{self, LocalBoxStream};
use futures_util::{FutureExt, StreamExt};

use self::report::{Report, Verdict};
use crate::specification::{self, Source};
use crate::world::World;
use crate::{AcceptError, Settings, Summary};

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

    /// The verdict on a scenario that cannot run here.
    fn turns_away(self, scenario: &Scenario, unmet: &BTreeSet<String>) -> Option<Verdict> {
        let need = needs::of(scenario).find(|need| unmet.contains(*need))?;
        let verdict = if self.is_ci { Verdict::Failed } else { Verdict::Skipped };
        Some(verdict(format!("it cannot run on this machine: it needs {need}")))
    }
}

pub(crate) async fn run(
    sources: &[Source<'_>],
    settings: &Settings,
    machine: Machine,
    output: &mut dyn Write,
) -> Result<Summary, AcceptError> {
    let unusable = |path: &Path, cause| AcceptError::File { path: path.into(), cause };
    let mut features = specification::load(sources)?;
    let parse = |tags: &String| tags.parse().map_err(|_| AcceptError::Tags(tags.clone()));
    let tags: Option<TagOperation> = settings.tags.as_ref().map(parse).transpose()?;
    // Scenarios start it from directories of their own.
    let binary =
        fs::canonicalize(&settings.binary).map_err(|why| unusable(&settings.binary, why))?;
    // Emptied now, so that a run which is cut short leaves no older report to be believed.
    let junit = settings.junit.as_deref().map(|path| (path, fs::File::create(path)));
    let junit = junit.map(|(path, file)| Ok((path, file.map_err(|why| unusable(path, why))?)));
    let junit = junit.transpose()?;

    let mut report = Report::new(output);
    let selected = select(&mut features, tags.as_ref(), machine, &binary, &mut report).await;
    let expected = report.entries().len() + selected;
    follow(start(features, binary, settings.fail_fast), &mut report).await;

    let summary = report.summary();
    if summary.failed.is_empty() && report.entries().len() != expected {
        return Err(AcceptError::Unsound(vec!["a selected scenario did not run".into()]));
    }
    if summary.passed == 0 && summary.failed.is_empty() {
        return Err(AcceptError::NoScenarios);
    }
    if let Some((path, file)) = junit {
        junit::write(report.entries(), file).map_err(|why| unusable(path, why))?;
    }
    report.conclude();
    Ok(summary)
}

/// Leaves only the scenarios to run, and counts them.
async fn select(
    features: &mut [Feature],
    tags: Option<&TagOperation>,
    machine: Machine,
    binary: &Path,
    report: &mut Report<'_>,
) -> usize {
    for list in features.iter_mut().flat_map(specification::lists) {
        list.retain(|scenario| tags.is_none_or(|tags| tags.eval(&scenario.tags)));
    }
    let needed = features.iter().flat_map(specification::scenarios).flat_map(needs::of).collect();
    let unmet = needs::unmet(needed, machine.is_linux, binary).await;
    for feature in features.iter_mut() {
        let title = feature.name.clone();
        for list in specification::lists(feature) {
            for scenario in mem::take(list) {
                match machine.turns_away(&scenario, &unmet) {
                    Some(verdict) => report.add(&title, &scenario, verdict, Instant::now()),
                    None => list.push(scenario),
                }
            }
        }
    }
    features.iter().flat_map(specification::scenarios).count()
}

type Events = LocalBoxStream<'static, parser::Result<Event<Cucumber<World>>>>;

fn start(features: Vec<Feature>, binary: PathBuf, fail_fast: bool) -> Events {
    // A scenario mostly waits: for a process, the disk or a timer.
    let at_once = thread::available_parallelism().map_or(4, |cores| (cores.get() * 4).min(24));
    Basic::<World>::default()
        .steps(dispatch::collection())
        .max_concurrent_scenarios(at_once)
        .before(move |_, _, _, world| {
            world.binary.clone_from(&binary);
            async {}.boxed_local()
        })
        .after(|_, _, _, _, world| {
            async move {
                if let Some(world) = world {
                    world.clear_away().await;
                }
            }
            .boxed_local()
        })
        .run(stream::iter(features).map(Ok), Cli { fail_fast, ..Cli::default() })
}

async fn follow(mut events: Events, report: &mut Report<'_>) {
    let mut running = HashMap::new();
    while let Some(Ok(event)) = events.next().await {
        let Cucumber::Feature(feature, event) = event.into_inner() else { continue };
        let (event::Feature::Scenario(scenario, event)
        | event::Feature::Rule(_, event::Rule::Scenario(scenario, event))) = event
        else {
            continue;
        };
        let (started, faults) =
            running.entry(scenario.clone()).or_insert_with(|| (Instant::now(), Vec::new()));
        faults.extend(fault(&feature, &event.event));
        if matches!(event.event, event::Scenario::Finished) {
            let verdict = if faults.is_empty() {
                Verdict::Passed
            } else {
                Verdict::Failed(faults.join("\n"))
            };
            report.add(&feature.name, &scenario, verdict, *started);
        }
    }
}

fn fault(feature: &Feature, event: &event::Scenario<World>) -> Option<String> {
    let (step, event) = match event {
        event::Scenario::Step(step, event) | event::Scenario::Background(step, event) => {
            (step, event)
        }
        event::Scenario::Hook(_, Hook::Failed(_, panic)) => {
            return Some(format!("setting up or clearing away: {}", dispatch::message(&**panic)));
        }
        _ => return None,
    };
    let why = match event {
        Step::Started | Step::Passed(..) => return None,
        Step::Skipped => "the step was skipped".to_owned(),
        Step::Failed(.., StepError::Panic(panic)) => dispatch::message(&**panic),
        Step::Failed(.., error) => error.to_string(),
    };
    let path = feature.path.as_deref().unwrap_or(Path::new("")).display();
    Some(format!("{path}:{}: {} {}\n{why}", step.position.line, step.keyword.trim(), step.value))
}
