//! Configurations that are being written, and are not in force.

use cucumber::gherkin::Step;
use cucumber::{given, then};

use crate::stage::setup::rows;
use crate::world::World;

#[given(expr = "the draft {string} is the configuration with these rules in place of its own:")]
fn drafted(world: &mut World, path: String, step: &Step) {
    world.write_configuration();
    let in_force = std::mem::replace(&mut world.setup.rules, rows(step));
    world.scratch.write(path, world.setup.to_toml());
    world.setup.rules = in_force;
}

#[then(expr = "the draft {string} is the configuration with the output added")]
fn adopted(world: &mut World, path: String) {
    assert!(world.answer().exit_status == Some(0), "it gave {}", world.answer());
    world.scratch.write(path, world.setup.to_toml() + &world.answer().text);
}

#[then(regex = r#"^the draft "(.+)" says (allow|ask|deny) to ([a-z]+) for ([a-z:]+) on "(.+)"$"#)]
async fn decides(
    world: &mut World,
    path: String,
    word: String,
    agent: String,
    action: String,
    on: String,
) {
    let mut command = world.lictor();
    command.args(["explain", "--config", &path, "--agent", &agent, &action, &on]);
    let answer = World::output_of(&mut command).await;
    assert!(answer.text.split(' ').next() == Some(&word), "it gave {answer}");
}

#[then("the suggestions have nothing in them that acts on a terminal")]
fn is_inert(world: &mut World) {
    let text = &world.answer().text;
    let is_plain = |letter: char| letter == '\n' || letter == ' ' || letter.is_ascii_graphic();
    assert!(text.chars().all(is_plain), "it is {text:?}");
}
