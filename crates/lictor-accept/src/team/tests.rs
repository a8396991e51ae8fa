//! The vocabulary, the manual and the scenarios stay in step.

use std::path::Path;

use super::deeds::DEEDS;
use super::vocabulary::{self, SENTENCES};
use super::*;

fn document(path: &str) -> String {
    fs::read_to_string(Path::new(env!("CARGO_MANIFEST_DIR")).join("../..").join(path)).unwrap()
}

/// The rows of the manual's table whose first column has this heading.
fn table(heading: &str) -> Vec<Vec<String>> {
    let manual = document("docs/acceptance.md");
    let lines = manual.lines().skip_while(|line| !line.starts_with(&format!("| {heading} |")));
    let cells =
        |line: &str| line.split('|').skip(1).map(|it| it.replace('`', "").trim().into()).collect();
    lines.skip(2).take_while(|line| line.starts_with('|')).map(cells).collect()
}

#[test]
fn the_manual_lists_exactly_the_vocabulary() {
    let sentences = Vec::from_iter(table("Sentence").into_iter().map(|row| row[0].clone()));
    assert_eq!(sentences, SENTENCES.map(|(words, _)| words));
    let deeds = table("DEED");
    assert_eq!(deeds.len(), DEEDS.len());
    for (row, deed) in deeds.iter().zip(DEEDS) {
        let fields = deed.fields.map_or("Its own arguments".into(), |fields| fields.join(", "));
        assert!(
            row[0] == deed.words && row[1].contains(deed.action) && row[2] == fields,
            "{row:?}"
        );
    }
}

#[test]
fn there_is_a_deed_for_each_built_in_action() {
    let manual = document("docs/policy.md");
    let rows = manual.lines().skip_while(|line| !line.starts_with("| Action | Resource |"));
    let cells = rows.take_while(|line| line.starts_with('|')).filter_map(|it| it.split('|').nth(1));
    let actions = Vec::from_iter(cells.flat_map(|cell| cell.split('`').skip(1).step_by(2)));
    assert!(actions.len() >= 10);
    for action in actions {
        assert!(DEEDS.iter().any(|deed| deed.action == action), "{action}");
    }
}

#[test]
fn a_scenario_tries_every_sentence_and_every_deed() {
    let feature = document("features/acceptance/own-features.feature");
    let cells = feature.lines().flat_map(|line| line.split(['|', ';'])).map(str::trim);
    let used = Vec::from_iter(cells.filter_map(vocabulary::recognise));
    for (words, meaning) in SENTENCES {
        assert!(used.iter().any(|sentence| sentence.meaning == meaning), "{words}");
    }
    for (at, deed) in DEEDS.iter().enumerate() {
        assert!(used.iter().any(|sentence| sentence.deed == Some(at)), "{}", deed.words);
    }
}

#[test]
fn an_undefined_step_is_told_the_nearest() {
    for (step, nearest) in [
        (r#""coder" may not raed ".env""#, r#""AGENT" may not read "PATH""#),
        (r#""coder" may not read "a" or "b""#, r#""AGENT" may not read "PATH""#),
        (r#""coder" may cal "a/b" with '{"c": 1}'"#, r#""AGENT" may call "TOOL" with 'JSON'"#),
        (r#"the decisive rule is "x""#, r#"the deciding rule is "RULE""#),
    ] {
        let why = vocabulary::read(step).err().unwrap();
        assert!(why.contains(nearest), "{why}");
    }
}

#[test]
fn a_step_is_told_from_prose() {
    for step in [r#"then "a" may read "b""#, r#"Thn "a" may raed "b""#, "Adn it is refused"] {
        assert!(looks_like_a_step(step), "{step}");
    }
    let headings = [r#"Scenario: "a" may read "b""#, r#"# Then "a" may read "b""#];
    for prose in ["When an agent reads, it learns.", "And so on."].into_iter().chain(headings) {
        assert!(!looks_like_a_step(prose), "{prose}");
    }
}
