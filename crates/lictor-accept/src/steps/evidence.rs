//! What an auditor is handed: checkpoints, exports for a spreadsheet, and the report.

use cucumber::{given, then, when};
use regex::Regex;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::Value;

use crate::stage::patience::eventually;
use crate::world::World;

#[given(regex = r#"^the auditor keeps what `lictor audit (.+)` prints as "(.+)"$"#)]
async fn keeps(world: &mut World, line: String, path: String) {
    let mut command = world.lictor();
    let answer = World::output_of(command.arg("audit").args(line.split(' '))).await;
    assert!(answer.exit_status == Some(0), "it gave {answer}");
    world.scratch.write(path, answer.text);
}

#[when(regex = "^the auditor runs `lictor audit (.+)` with no configuration or store$")]
async fn runs_elsewhere(world: &mut World, line: String) {
    let mut command = world.lictor();
    command.env_remove("LICTOR_CONFIG").arg("audit").args(line.split(' '));
    world.answers.push(World::output_of(&mut command).await);
    assert!(!world.scratch.state_home().exists(), "the command made a state directory");
}

/// The published format, checked with none of Lictor's own code.
#[then(
    expr = "the output is a checkpoint of the last record, which Ed25519 and {string} can check"
)]
async fn is_a_checkpoint(world: &mut World, key_file: String) {
    let (checkpoint, journal) = (world.answer().json.clone(), world.journal().await);
    for name in ["store", "seq", "hash"] {
        assert_eq!(checkpoint[name], journal.last().unwrap()[name], "{name}");
    }
    let key = hex::decode(world.scratch.read(key_file).trim()).unwrap();
    let signature = hex::decode(checkpoint["signature"].as_str().unwrap()).unwrap();
    UnparsedPublicKey::new(&ED25519, key)
        .verify(message(&checkpoint).as_bytes(), &signature)
        .unwrap();
}

pub(super) fn message(checkpoint: &Value) -> String {
    let line = |name| format!("{}\n", checkpoint[name].to_string().trim_matches('"'));
    ["format", "store", "seq", "hash", "time", "key"].map(line).concat()
}

#[given(regex = r#"^the checkpoints in "(.+)" (end with|are for) the records? ([0-9, ]+)$"#)]
#[then(regex = r#"^the checkpoints in "(.+)" (end with|are for) the records? ([0-9, ]+)$"#)]
async fn checkpoints_are(world: &mut World, path: String, claim: String, expected: String) {
    eventually(async || {
        let text = std::fs::read_to_string(world.scratch.path(&path)).unwrap_or_default();
        let lines = text.lines().map(|line| line.parse::<Value>().unwrap_or_default());
        let found = Vec::from_iter(lines.map(|checkpoint| checkpoint["seq"].to_string()));
        let is_so = match claim.as_str() {
            "end with" => found.last() == Some(&expected),
            _ => found.join(", ") == expected,
        };
        is_so.then_some(()).ok_or(format!("they are for {found:?}"))
    })
    .await;
}

#[then(regex = "^the export holds (?:the records ([0-9, ]+)|no records)$")]
fn export_holds(world: &mut World, expected: String) {
    let answer = world.answer();
    let seq = |line: &str| line.parse::<Value>().unwrap()["seq"].to_string();
    assert!(answer.exit_status == Some(0), "it gave {answer}");
    assert_eq!(Vec::from_iter(answer.text.lines().map(seq)).join(", "), expected);
}

#[then(regex = r#"^in the spreadsheet, record ([0-9]+) gives "(.+)" as "(.+)"$"#)]
fn spreadsheet_gives(world: &mut World, seq: usize, column: String, expected: String) {
    let text = world.answer().text.strip_prefix('\u{feff}').expect("a byte order mark");
    let mut reader = csv::Reader::from_reader(text.as_bytes());
    let at = reader.headers().unwrap().iter().position(|name| name == column).expect("that column");
    assert_eq!(reader.records().nth(seq - 1).expect("that row").unwrap()[at], expected);
}

#[then(regex = r#"^the audit report "(.+)" reads "(.+)"$"#)]
fn report_reads(world: &mut World, path: String, expected: String) {
    let page = world.scratch.read(path).replace("</td><td", "</td> | <td");
    let text = Regex::new("<[^>]*>").unwrap().replace_all(&page, "").into_owned();
    let text = text.replace("&lt;", "<").replace("&gt;", ">").replace("&amp;", "&");
    let pattern = Vec::from_iter(expected.split('…').map(regex::escape)).join("[^|\n]*");
    assert!(Regex::new(&pattern).unwrap().is_match(&text), "it reads {text}");
}

#[then(expr = "the audit report {string} runs nothing, loads nothing and hides nothing")]
fn report_is_inert(world: &mut World, path: String) {
    let page = world.scratch.read(path);
    let active =
        Regex::new(r#"<(script|img|link|iframe)|href="[^#]|url\(|@import|\p{Cf}"#).unwrap();
    assert_eq!(active.find(&page).map(|found| found.as_str()), None);
}
