//! `lictor accept` itself: a team's own features, and the reports.

mod balancer;
mod deployments;

use cucumber::gherkin::Step;
use cucumber::{given, then};

use crate::probe::CONFIGURATION;
use crate::world::World;

const EXAMPLE: [(&str, &str); 2] = [
    ("coding-agent.toml", include_str!("../../config/examples/coding-agent.toml")),
    ("coding-agent.feature", include_str!("../../config/acceptance/coding-agent.feature")),
];

#[given("the shipped example of a team's policy and features")]
fn example(world: &mut World) {
    EXAMPLE.into_iter().for_each(|(name, text)| world.scratch.write(name, text));
}

#[given(regex = "^the team's scenario is: (.+)$")]
fn one_scenario(world: &mut World, steps: String) {
    let steps = String::from_iter(steps.split("; ").map(|step| format!("    * {step}\n")));
    world.scratch.write("team.feature", format!("Feature: Ours\n  Scenario: One\n{steps}"));
}

/// Each line is behind a bar, or the text would be taken for a part of the feature that it is in.
#[given("the team's feature file is:")]
fn feature_file(world: &mut World, step: &Step) {
    let lines = step.docstring().expect("this step takes a text").lines();
    let lines = lines.filter_map(|line| line.strip_prefix('¦'));
    let text = String::from_iter(lines.flat_map(|line| [line, "\n"]));
    world.scratch.write("team.feature", text.replace('‹', "<").replace('›', ">"));
}

#[then(regex = "^the report (.+?) (has|lacks) '(.+)'$")]
fn report_has(world: &mut World, path: String, claim: String, text: String) {
    let report = world.scratch.read(path);
    assert!(report.contains(&text) == (claim == "has"), "it is {report:.4000}");
}

#[then(regex = "^the report (.+) names the version, and the policy that the journal names$")]
async fn report_names_policy(world: &mut World, path: String) {
    world.host().await;
    let (journal, report) = (world.journal().await, world.scratch.read(path));
    let loaded = journal.iter().rfind(|record| record["kind"] == "policy_loaded");
    let hash = loaded.and_then(|record| record["policy"].as_str()).expect("a policy was loaded");
    let version = concat!("lictor ", env!("CARGO_PKG_VERSION"));
    assert!(report.contains(hash) && report.contains(version), "it is {report:.6000}");
}

#[then("the output has the probe's configuration")]
fn has_snippet(world: &mut World) {
    assert!(world.answer().mentions(CONFIGURATION.trim_end()), "it is {}", world.answer());
}
