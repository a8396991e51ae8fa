//! A scenario in its own words. An outline is shown once, with a result beside each row.

use cucumber::gherkin::Step;
use maud::{Markup, html};

use crate::reports::{Entry, Verdict, legible};

pub(super) fn anchor(entry: &Entry) -> String {
    let plain = |byte: u8| byte.is_ascii_alphanumeric() || byte == b'-';
    let spell = |byte| if plain(byte) { char::from(byte).into() } else { format!("_{byte:02x}") };
    entry.case.family.bytes().map(spell).collect()
}

pub(super) fn article(rows: &[&Entry]) -> Markup {
    let (first, written) = (rows[0], rows[0].case.written());
    let is_outline = !written.examples.is_empty();
    html! {
        "\n" article.failed[rows.iter().any(|row| row.has_failed())] id=(anchor(first)) {
            h4 {
                span.id { (legible(&first.case.family)) } " " (legible(&written.name))
                @if !is_outline { " " (result(first)) }
            }
            @if let Some(text) = &written.description { p.quiet { (legible(text)) } }
            ol { @for one in first.case.background().chain(&written.steps) { (step(one)) } }
            @if is_outline { (examples(rows)) }
            @for row in rows { @if let Verdict::Failed(why) = &row.verdict {
                pre.why { @if is_outline { (legible(&row.case.id)) "\n" } (legible(why)) }
            } }
        }
    }
}

fn result(entry: &Entry) -> Markup {
    let (class, word) = match entry.verdict {
        Verdict::Passed => ("passed", "Passed"),
        Verdict::Failed(_) => ("failed", "FAILED"),
        _ => ("partly", "Not run"),
    };
    html! { span class={ "result " (class) } { (word) } }
}

fn step(step: &Step) -> Markup {
    html! { li {
        b { (legible(step.keyword.trim())) } " " (legible(&step.value))
        @if let Some(text) = &step.docstring { pre { (legible(text.trim_matches('\n'))) } }
        @if let Some(table) = &step.table {
            table.data { @for row in &table.rows { tr { (cells(row)) } } }
        }
    } }
}

fn cells(row: &[String]) -> Markup {
    html! { @for cell in row { td { (legible(cell)) } } }
}

fn examples(rows: &[&Entry]) -> Markup {
    // Once it is expanded, a row's table has the heading and that row alone.
    fn line<'a>(entry: &&'a Entry, at: usize) -> &'a [String] {
        let table = entry.case.scenario.examples.first().and_then(|it| it.table.as_ref());
        table.and_then(|table| table.rows.get(at)).map_or(&[], Vec::as_slice)
    }
    html! { @for alike in rows.chunk_by(|one, next| line(one, 0) == line(next, 0)) {
        table.data.examples {
            tr { (cells(line(&alike[0], 0))) td { "Result" } }
            @for row in alike { tr { (cells(line(row, 1))) td.whole { (result(row)) } } }
        }
    } }
}
