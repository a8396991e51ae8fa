//! The acceptance packet. Each candidate's result is kept in the workspace, under its name.

use std::collections::BTreeMap;
use std::fs;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};

use cucumber::gherkin::Step;
use cucumber::{given, then, when};
use rustix::process::{Pid, test_kill_process};
use serde_json::Value;
use sha2::{Digest, Sha256};
use tokio::sync::OnceCell;

use crate::stage::answer::Answer;
use crate::stage::patience::eventually;
use crate::stage::scratch::files_under;
use crate::world::World;

/// What a run printed, and the files that it left.
type Kept = (Answer, Vec<(PathBuf, Vec<u8>)>);

/// A run takes seconds, so the scenarios that need the same one share it.
static RUNS: Mutex<BTreeMap<Vec<String>, Arc<OnceCell<Kept>>>> = Mutex::new(BTreeMap::new());

async fn run(world: &mut World, name: &str, more: &[String]) -> Kept {
    let temporary = world.scratch.path("../outside");
    let mut command = world.lictor();
    command.args(["packet", "run", "--candidate", name, "--out", name]).args(more);
    let output = command.env("TMPDIR", &temporary).output().await.expect("the binary runs");
    let answer = Answer::of_command(output);
    assert!(files_under(&temporary).is_empty(), "it left its scratch directory behind");
    let read = |path: PathBuf| {
        let contents = fs::read(&path).unwrap();
        (path.strip_prefix(world.scratch.workspace()).unwrap().to_owned(), contents)
    };
    let files = Vec::from_iter(files_under(&world.scratch.path(name)).into_iter().map(read));
    assert!(!files.is_empty(), "it kept no result: {answer}");
    (answer, files)
}

#[when(regex = r#"^the packet is run against "([a-z]+)"(?:, which is the command `(.+)`)?$"#)]
async fn is_run(world: &mut World, name: String, line: String) {
    let more = shlex::split(&format!("-- {line}")).expect("a command line");
    let shared = RUNS.lock().unwrap().entry(vec![name.clone(), line]).or_default().clone();
    let (answer, files) = shared.get_or_init(|| run(world, &name, &more)).await;
    for (path, contents) in files {
        world.scratch.write(path, contents);
    }
    world.answers.push(answer.clone());
}

#[when(regex = r#"^the packet is run against "([a-z]+)" with `(.+)`$"#)]
async fn is_run_with(world: &mut World, name: String, line: String) {
    let (answer, _) = run(world, &name, &shlex::split(&line).expect("a command line")).await;
    world.answers.push(answer);
}

#[given(expr = "the runtime/profile {string} is:")]
fn file_is(world: &mut World, path: String, step: &Step) {
    world.scratch.write(path, step.docstring.as_ref().expect("its text"));
}

#[given(expr = "the result of {string} is from version {int} of the packet")]
fn is_from_version(world: &mut World, name: String, version: u32) {
    let mut changed = result(world, &name);
    changed["packet"]["version"] = version.into();
    world.scratch.write(format!("{name}/result.json"), changed.to_string());
}

fn result(world: &World, name: &str) -> Value {
    serde_json::from_str(&world.scratch.read(format!("{name}/result.json"))).expect("JSON")
}

/// Each control with its verdict and supplier, in the words of the features.
fn findings(world: &World, name: &str) -> BTreeMap<String, [String; 2]> {
    let words = |value: &Value| value.as_str().unwrap_or_default().replace('_', " ");
    let finding = |(control, it): (&String, &Value)| {
        (control.clone(), [words(&it["verdict"]), words(&it["supplied_by"])])
    };
    result(world, name)["controls"].as_object().expect("controls").iter().map(finding).collect()
}

#[then(expr = "the findings on {string} are:")]
fn findings_are(world: &mut World, name: String, step: &Step) {
    let rows = step.table.as_ref().expect("a table").rows.iter().skip(1);
    let expected = rows.map(|row| (row[0].clone(), [row[1].clone(), row[2].clone()]));
    let report = world.scratch.read(format!("{name}/report.txt"));
    assert!(findings(world, &name) == expected.collect(), "they are:\n{report}");
}

#[then(expr = "all {int} findings on {string} are {string}")]
fn all_findings_are(world: &mut World, count: usize, name: String, verdict: String) {
    let found = findings(world, &name);
    let report = world.scratch.read(format!("{name}/report.txt"));
    assert!(
        found.len() == count && found.values().all(|it| it[0] == verdict),
        "they are:\n{report}"
    );
}

#[then(expr = "each finding on {string} cites evidence that is kept")]
fn evidence_is_kept(world: &mut World, name: String) {
    let result = result(world, &name);
    for (control, finding) in result["controls"].as_object().expect("controls") {
        let cited = finding["evidence"].as_array().expect("a list");
        assert!(!cited.is_empty(), "{control} cites nothing");
        for place in cited.iter().filter_map(Value::as_str) {
            let (file, line) = place.split_once(':').unwrap_or((place, "1"));
            let kept = world.scratch.read(format!("{name}/evidence/{file}"));
            assert!(kept.lines().count() >= line.parse().unwrap(), "there is no {place}");
            assert!(
                result["evidence"][file] == hex::encode(Sha256::digest(kept)),
                "{file} differs"
            );
        }
    }
}

#[then(expr = "none of the {int} processes listed in {string} is left")]
async fn none_is_left(world: &mut World, count: usize, path: String) {
    let ids = Vec::from_iter(world.scratch.read(path).lines().map(|id| id.parse::<i32>().unwrap()));
    assert!(ids.len() == count, "there were {ids:?}");
    // One that is dead may stay listed, where nothing reaps orphans.
    let is_dead =
        |id| fs::read_to_string(format!("/proc/{id}/stat")).is_ok_and(|it| it.contains(") Z "));
    let is_left =
        |id: &&i32| test_kill_process(Pid::from_raw(**id).unwrap()).is_ok() && !is_dead(**id);
    eventually(async || ids.iter().find(is_left).map_or(Ok(()), |id| Err(format!("{id} is left"))))
        .await;
}
