//! The `lictor` command, run in the workspace.

use cucumber::{then, when};

use crate::world::World;

#[when(regex = "^someone runs `((?:LICTOR_[A-Z_]+=[^ ]+ )?)lictor (.+)`$")]
async fn runs(world: &mut World, assignment: String, line: String) {
    let words = shlex::split(&line).expect("a command line");
    for pair in words.windows(2).filter(|pair| pair[0] == "--url") {
        world.assert_own_url(&format!("{}/", pair[1]));
    }
    let mut command = world.lictor();
    command.envs(assignment.trim().split_once('=')).args(words);
    world.answers.push(World::output_of(&mut command).await);
}

#[then(expr = "the command exits with status {int}")]
fn exits_with(world: &mut World, expected: i32) {
    assert!(world.answer().exit_status == Some(expected), "it gave {}", world.answer());
}

#[then(expr = "the output's first word is {string}")]
fn first_word(world: &mut World, expected: String) {
    let word = world.answer().text.split_whitespace().next();
    assert!(word == Some(&expected), "it gave {}", world.answer());
}
