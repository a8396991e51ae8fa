//! The rules, budgets and settings that a host starts with.

use cucumber::gherkin::Step;
use cucumber::given;

use crate::stage::setup::{Placement, Setup, rows};
use crate::world::World;

pub(super) fn setup(world: &mut World) -> &mut Setup {
    let has_started =
        !world.hosts.is_empty() || world.embedded.as_ref().is_some_and(|own| own.is_running());
    assert!(!has_started, "the host has started; say this earlier");
    &mut world.setup
}

#[given("the rules:")]
fn rules(world: &mut World, step: &Step) {
    setup(world).rules = rows(step);
}

#[given("the budgets:")]
fn budgets(world: &mut World, step: &Step) {
    setup(world).budgets = rows(step);
}

#[given(regex = "^the setting ([a-z_.]+) = (.+)$")]
fn setting(world: &mut World, key: String, value: String) {
    setup(world).settings.insert(key, value);
}

#[given("no configuration is named")]
fn unnamed(world: &mut World) {
    setup(world).placement = Placement::Unnamed;
}

#[given("the host keeps its own files inside the workspace")]
fn in_workspace(world: &mut World) {
    setup(world).placement = Placement::InWorkspace;
}
