//! Files in and around the workspace, as anyone but the host sees them.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use cucumber::gherkin::Step;
use cucumber::{given, then, when};

use crate::stage::scratch::files_under;
use crate::world::World;

#[given(expr = "the file {string} holds {string}")]
#[when(expr = "the file {string} is changed to {string}")]
fn written(world: &mut World, path: String, text: String) {
    world.scratch.write(path, text);
}

#[given(expr = "the file {string} holds:")]
fn written_at_length(world: &mut World, path: String, step: &Step) {
    let text = step.docstring().expect("this step takes a text");
    world.scratch.write(path, text.strip_prefix('\n').unwrap_or(text));
}

#[given(expr = "the file {string} holds {int} KiB of text")]
fn large(world: &mut World, path: String, size: usize) {
    world.scratch.write(path, "fifteen letters\n".repeat(size * 64));
}

#[given(expr = "the file {string} is saved with a byte order mark and Windows line ends")]
fn saved_on_windows(world: &mut World, path: String) {
    let text = world.scratch.read(&path).replace('\n', "\r\n");
    world.scratch.write(path, format!("\u{feff}{text}"));
}

#[given(expr = "the file {string} has the mode {word}")]
fn given_mode(world: &mut World, path: String, mode: String) {
    let mode = Permissions::from_mode(u32::from_str_radix(&mode, 8).unwrap());
    fs::set_permissions(world.scratch.path(path), mode).unwrap();
}

#[given(expr = "{string} is a link to {string}")]
#[when(expr = "the link {string} is pointed at {string}")]
fn linked(world: &mut World, link: String, target: String) {
    let link = world.scratch.path(link);
    fs::create_dir_all(link.parent().unwrap()).unwrap();
    if link.is_symlink() {
        fs::remove_file(&link).unwrap();
    }
    symlink(world.scratch.path(target), link).unwrap();
}

#[when(expr = "the workspace is moved to {string}, and an empty folder takes its place")]
fn workspace_replaced(world: &mut World, path: String) {
    fs::rename(world.scratch.workspace(), world.scratch.path(path)).unwrap();
    fs::create_dir(world.scratch.workspace()).unwrap();
}

#[then(expr = "the file {string} holds {string}")]
fn holds(world: &mut World, path: String, expected: String) {
    assert_eq!(world.scratch.read(path), expected);
}

#[then(regex = r#"^the file "(.+)" (exists|does not exist)$"#)]
fn exists(world: &mut World, path: String, claim: String) {
    let exists = world.scratch.path(&path).exists();
    assert!(exists == (claim == "exists"), "it {}", if exists { "exists" } else { "does not" });
}

#[then(expr = "the file {string} has the mode {word}")]
fn has_mode(world: &mut World, path: String, expected: String) {
    let mode = world.scratch.path(path).metadata().unwrap().permissions().mode();
    assert_eq!(format!("{:o}", mode & 0o7777), expected);
}

#[then(expr = "the workspace holds only {string}")]
fn workspace_holds(world: &mut World, path: String) {
    assert_eq!(files_under(&world.scratch.workspace()), [world.scratch.path(path)]);
}

#[then(expr = "{int} tokens have been generated, which only their owner can read")]
fn tokens_are_private(world: &mut World, count: usize) {
    let files = files_under(&world.state_dir()).into_iter();
    let tokens = files.filter(|path| path.extension().is_some_and(|ending| ending == "token"));
    let modes = tokens.map(|path| path.metadata().unwrap().permissions().mode() & 0o777);
    assert_eq!(Vec::from_iter(modes), vec![0o600; count]);
}

#[then("no store has been made")]
async fn no_store(world: &mut World) {
    if let Some(database) = world.database() {
        assert_eq!(database.contents().await, "");
    }
    let files = files_under(&world.scratch.root);
    assert!(!files.iter().any(|path| path.ends_with("lictor.db")), "there is one among {files:?}");
}
