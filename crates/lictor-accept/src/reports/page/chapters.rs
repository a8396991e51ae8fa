//! The scenarios by control. Of a team's own, each feature is a control.

use maud::{Markup, html};

use super::scenarios;
use crate::reports::record::summary;
use crate::reports::{Entry, Record, legible};
use crate::specification::controls;

pub(super) struct Chapter<'a> {
    number: usize,
    name: &'a str,
    threat: &'a str,
    entries: Vec<&'a Entry>,
}

impl<'a> Chapter<'a> {
    pub(super) fn all(record: &'a Record) -> Vec<Self> {
        let (mut chapters, mut rest) = (Vec::new(), Vec::from_iter(&record.entries));
        let mut add = |name, threat, entries: Vec<&'a Entry>| {
            if !entries.is_empty() {
                chapters.push(Self { number: chapters.len(), name, threat, entries });
            }
        };
        for control in controls::all() {
            let is_its = |entry: &mut &Entry| control.scenarios.contains(&&*entry.case.family);
            add(control.name, control.threat, rest.extract_if(.., is_its).collect());
        }
        for entries in rest.chunk_by(|one, next| one.case.path == next.case.path) {
            add(&entries[0].case.feature.name, "", entries.to_vec());
        }
        chapters
    }

    fn has_results(&self) -> bool {
        self.entries.iter().any(|entry| entry.has_a_result())
    }

    /// A control has passed only if all its scenarios have.
    fn result(&self) -> Markup {
        let summary = summary(self.entries.iter().copied());
        let (class, word) = match (summary.failed.len(), summary.passed == self.entries.len()) {
            (0, true) => ("passed", "Passed"),
            (0, false) => ("partly", "Passed in part"),
            _ => ("failed", "FAILED"),
        };
        html! { span class={ "result " (class) } { (word) } }
    }

    fn families(&self) -> impl Iterator<Item = &[&'a Entry]> {
        self.entries.chunk_by(|one, next| one.case.family == next.case.family)
    }

    pub(super) fn section(&self) -> Markup {
        let (mut feature, mut rule) = (None, None);
        let ran = self.families().filter(|rows| rows.iter().any(|row| row.has_a_result()));
        html! { @if self.has_results() {
            "\n" section.control id={ "control-" (self.number) } {
                h2 { (legible(self.name)) " " (self.result()) }
                @for rows in ran {
                    @let case = &rows[0].case;
                    @if feature.replace(&case.path) != Some(&case.path) {
                        p.about {
                            @if case.feature.name != self.name { b { (legible(&case.feature.name)) } }
                            (about(case.feature.description.as_deref().unwrap_or_default()))
                        }
                    }
                    @if let Some(own) = case.rule() {
                        @if rule.replace(&own.name) != Some(&own.name) { h3 { (legible(&own.name)) } }
                    }
                    (scenarios::article(rows))
                }
            }
        } }
    }
}

/// A description, with a line of its own for the threat and for the limit.
fn about(description: &str) -> Markup {
    html! { @for line in description.lines() {
        @if line.starts_with("Threat:") || line.starts_with("Limit:") { br; }
        " " (legible(line))
    } }
}

pub(super) fn overview(chapters: &[Chapter<'_>]) -> Markup {
    let shown = Vec::from_iter(chapters.iter().filter(|chapter| chapter.has_results()));
    let has_threats = shown.iter().any(|chapter| !chapter.threat.is_empty());
    html! { @if !shown.is_empty() {
        h2 { "Controls" }
        table {
            thead { tr { th { "Control" } @if has_threats { th { "Threat" } } th.whole { "Passed" } th { "Result" } } }
            tbody { @for chapter in shown { tr {
                td { a href={ "#control-" (chapter.number) } { (legible(chapter.name)) } }
                @if has_threats { td { (chapter.threat) } }
                td.whole { (summary(chapter.entries.iter().copied()).passed) " of " (chapter.entries.len()) }
                td.whole { (chapter.result()) }
            } } }
        }
    } }
}

pub(super) fn not_run(chapters: &[Chapter<'_>]) -> Markup {
    let is_whole = |chapter: &&Chapter<'_>| chapter.entries.iter().all(|it| it.has_a_result());
    let wanting = Vec::from_iter(chapters.iter().filter(|chapter| !is_whole(chapter)));
    html! { @if !wanting.is_empty() {
        "\n" h2 id="not-run" { "What did not run" }
        table {
            thead { tr { th { "Control" } th { "Scenarios, and why not" } } }
            tbody { @for chapter in wanting { tr {
                td { (legible(chapter.name)) }
                td { @for (why, ids) in excuses(chapter) {
                    p { (legible(&ids.join(", "))) ": " span.quiet { (why) } }
                } }
            } } }
        }
    } }
}

/// Each reason, with the scenarios that it holds for. Rows are named only if others of theirs ran.
fn excuses<'a>(chapter: &Chapter<'a>) -> Vec<(&'a str, Vec<&'a str>)> {
    let mut excuses: Vec<(_, Vec<_>)> = Vec::new();
    for rows in chapter.families() {
        let is_split = rows.iter().any(|row| row.has_a_result());
        for row in rows.iter().filter(|row| !row.has_a_result()) {
            let why = row.excuse().unwrap_or("not selected");
            let id = if is_split { &*row.case.id } else { &*row.case.family };
            match excuses.iter_mut().find(|(known, _)| *known == why) {
                Some((_, ids)) if ids.contains(&id) => {}
                Some((_, ids)) => ids.push(id),
                None => excuses.push((why, vec![id])),
            }
        }
    }
    excuses
}
