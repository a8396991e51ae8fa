//! Rejects every way of writing a feature that would let it pass without proving anything.

use std::collections::HashMap;
use std::sync::LazyLock;

use cucumber::gherkin::{Feature, Scenario, Step, StepType};
use regex::Regex;

use super::{Author, is_id, scenarios};
use crate::team;

/// What a line of a step starts with.
const STEP_WORDS: [&str; 5] = ["Given ", "When ", "Then ", "And ", "But "];

pub(super) struct Checker {
    author: Author,
    pub(super) faults: Vec<String>,
    /// Where each id was first seen.
    ids: HashMap<String, String>,
}

impl Checker {
    pub(super) fn new(author: Author) -> Self {
        Self { author, faults: Vec::new(), ids: HashMap::new() }
    }

    /// Takes a feature whose outlines are not expanded yet, since an empty one expands to nothing.
    pub(super) fn check(&mut self, path: &str, text: &str, feature: &Feature) {
        let mut lists = feature.rules.iter().map(|rule| &rule.scenarios);
        if scenarios(feature).next().is_none() || lists.any(Vec::is_empty) {
            self.faults.push(format!("{path}: a feature or a rule has no scenario"));
        }
        if let Some(line) = self.unread_step(text, feature) {
            self.faults.push(format!(
                "{path}:{line}: this step belongs to no scenario; check its first word, and the \
                 heading above it"
            ));
        }
        if self.author == Author::Team {
            let faults = [
                (uneven_row(text), "this row has more cells than the one above; write | as \\|"),
                (unfilled(feature), "no Examples fill in the <name> in this step"),
            ];
            let placed = |(line, fault): (Option<_>, _)| Some(format!("{path}:{}: {fault}", line?));
            self.faults.extend(faults.into_iter().filter_map(placed));
        }
        for scenario in scenarios(feature) {
            let place = format!("{path}:{}", scenario.position.line);
            let faults = self.id_fault(scenario, &place).into_iter();
            let faults = faults.chain(faults_of(scenario, self.author));
            self.faults.extend(faults.map(|fault| format!("{place}: {fault}")));
        }
    }

    fn id_fault(&mut self, scenario: &Scenario, place: &str) -> Option<String> {
        if self.author == Author::Team {
            return None;
        }
        let [id] = Vec::from_iter(scenario.tags.iter().filter(|tag| is_id(tag)))[..] else {
            return Some("a scenario needs exactly one id, such as @APR-3".into());
        };
        let first = self.ids.insert(id.clone(), place.to_owned())?;
        Some(format!("the id {id} is also used at {first}"))
    }

    /// Gherkin takes a misspelt heading or keyword, and the steps under it, for description.
    fn unread_step(&self, text: &str, feature: &Feature) -> Option<usize> {
        let steps = backgrounds(feature).chain(scenarios(feature).flat_map(|it| &it.steps));
        let read = Vec::from_iter(steps.map(|step| step.position.line));
        let is_step = |line: &str| match self.author {
            Author::Lictor => STEP_WORDS.iter().any(|word| line.starts_with(word)),
            Author::Team => team::looks_like_a_step(line),
        };
        let mut lines = (1..).zip(text.lines());
        lines.find(|(at, line)| !read.contains(at) && is_step(line.trim())).map(|(at, _)| at)
    }
}

fn faults_of(scenario: &Scenario, author: Author) -> Vec<String> {
    let of_examples = scenario.examples.iter().flat_map(|examples| &examples.tags);
    let mut tags = scenario.tags.iter().chain(of_examples);
    let rows = |table: Option<&cucumber::gherkin::Table>| table.map_or(0, |table| table.rows.len());
    let count = |kind| scenario.steps.iter().filter(|step| step.ty == kind).count();
    let is_own = author == Author::Lictor;
    let faults = [
        (
            is_own && tags.any(|tag| tag == "allow.skipped" || tag.starts_with("retry")),
            "@allow.skipped and @retry would hide a failure",
        ),
        (
            scenario.examples.iter().any(|examples| rows(examples.table.as_ref()) < 2)
                || (scenario.examples.is_empty() && scenario.keyword.contains("Outline")),
            "an outline needs Examples with at least one row",
        ),
        (is_own && count(StepType::When) != 1, "a scenario needs exactly one When"),
        (is_own && count(StepType::Then) == 0, "a scenario with no Then checks nothing"),
        (!is_own && scenario.steps.is_empty(), "a scenario with no step checks nothing"),
    ];
    faults.into_iter().filter(|(applies, _)| *applies).map(|(_, fault)| fault.into()).collect()
}

fn backgrounds(feature: &Feature) -> impl Iterator<Item = &Step> {
    let all = feature.rules.iter().map(|rule| &rule.background).chain([&feature.background]);
    all.flatten().flat_map(|background| &background.steps)
}

/// Gherkin drops the cells past the heading's, which would cut `ls | sh` down to `ls`.
fn uneven_row(text: &str) -> Option<usize> {
    let bars = |line: &str| line.replace("\\\\", "").replace("\\|", "").matches('|').count();
    let lines = (1..).zip(text.lines().map(str::trim));
    let lines = Vec::from_iter(lines.filter(|(_, it)| !it.is_empty() && !it.starts_with('#')));
    lines.array_windows().find_map(|[(_, above), (at, line)]| {
        let is_table = above.starts_with('|') && line.starts_with('|');
        (is_table && bars(line) > bars(above)).then_some(*at)
    })
}

/// No rule allows a file that is really called `<path>`, so a claim that it is refused would hold.
fn unfilled(feature: &Feature) -> Option<usize> {
    static NAME: LazyLock<Regex> = LazyLock::new(|| Regex::new(r"<\w+([ -]\w+)*>").unwrap());
    let plain = scenarios(feature).filter(|scenario| scenario.examples.is_empty());
    let mut steps = backgrounds(feature).chain(plain.flat_map(|scenario| &scenario.steps));
    // Markup in the JSON of arguments is no slip.
    let is_unfilled = |step: &&Step| NAME.is_match(step.value.split("'{").next().unwrap_or(""));
    steps.find(is_unfilled).map(|step| step.position.line)
}
