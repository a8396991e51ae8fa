//! Rejects every way of writing a feature that would let it pass without proving anything.

use std::collections::HashMap;

use cucumber::gherkin::{Feature, Scenario, StepType};

use super::{is_id, scenarios};

/// What a line of a step starts with.
const STEP_WORDS: [&str; 5] = ["Given ", "When ", "Then ", "And ", "But "];

#[derive(Default)]
pub(super) struct Checker {
    pub(super) faults: Vec<String>,
    /// Where each id was first seen.
    ids: HashMap<String, String>,
}

impl Checker {
    /// Takes a feature whose outlines are not expanded yet, since an empty one expands to nothing.
    pub(super) fn check(&mut self, path: &str, text: &str, feature: &Feature) {
        let mut lists = feature.rules.iter().map(|rule| &rule.scenarios);
        if scenarios(feature).next().is_none() || lists.any(Vec::is_empty) {
            self.faults.push(format!("{path}: a feature or a rule has no scenario"));
        }
        if let Some(line) = unread_step(text, feature) {
            self.faults.push(format!("{path}:{line}: this step belongs to no scenario"));
        }
        for scenario in scenarios(feature) {
            let place = format!("{path}:{}", scenario.position.line);
            let faults = self.id_fault(scenario, &place).into_iter().chain(faults_of(scenario));
            self.faults.extend(faults.map(|fault| format!("{place}: {fault}")));
        }
    }

    fn id_fault(&mut self, scenario: &Scenario, place: &str) -> Option<String> {
        let [id] = Vec::from_iter(scenario.tags.iter().filter(|tag| is_id(tag)))[..] else {
            return Some("a scenario needs exactly one id, such as @APR-3".into());
        };
        let first = self.ids.insert(id.clone(), place.to_owned())?;
        Some(format!("the id {id} is also used at {first}"))
    }
}

fn faults_of(scenario: &Scenario) -> Vec<String> {
    let of_examples = scenario.examples.iter().flat_map(|examples| &examples.tags);
    let mut tags = scenario.tags.iter().chain(of_examples);
    let rows = |table: Option<&cucumber::gherkin::Table>| table.map_or(0, |table| table.rows.len());
    let count = |kind| scenario.steps.iter().filter(|step| step.ty == kind).count();
    let faults = [
        (
            tags.any(|tag| tag == "allow.skipped" || tag.starts_with("retry")),
            "@allow.skipped and @retry would hide a failure",
        ),
        (
            scenario.examples.iter().any(|examples| rows(examples.table.as_ref()) < 2)
                || (scenario.examples.is_empty() && scenario.keyword.contains("Outline")),
            "an outline needs Examples with at least one row",
        ),
        (count(StepType::When) != 1, "a scenario needs exactly one When"),
        (count(StepType::Then) == 0, "a scenario with no Then checks nothing"),
    ];
    faults.into_iter().filter(|(applies, _)| *applies).map(|(_, fault)| fault.into()).collect()
}

/// Gherkin takes a misspelt heading, and the steps under it, for description.
fn unread_step(text: &str, feature: &Feature) -> Option<usize> {
    let backgrounds =
        feature.rules.iter().map(|rule| &rule.background).chain([&feature.background]);
    let steps = backgrounds.flatten().flat_map(|background| &background.steps);
    let steps = steps.chain(scenarios(feature).flat_map(|scenario| &scenario.steps));
    let read = Vec::from_iter(steps.map(|step| step.position.line));
    let is_step = |line: &str| STEP_WORDS.iter().any(|word| line.trim_start().starts_with(word));
    (1..).zip(text.lines()).find(|(at, line)| is_step(line) && !read.contains(at)).map(|(at, _)| at)
}
