//! A diff, line by line.

use std::time::Duration;

use lictor_core::REDACTED;
use maud::{Markup, html};
use similar::{Change, ChangeTag, TextDiff};

use super::files::Current;
use super::preview::panel;
use crate::console::show::Room;

const CONTEXT_LINES: usize = 3;
/// Past this the diff is still right, but may be longer than it need be.
const THINKING_TIME: Duration = Duration::from_millis(30);
/// A text with more lines than this is shown as it is, since each takes memory and time.
const MOST_LINES: usize = 100_000;

pub(super) fn between(now: &Current, after: &str, caption: &str, room: &mut Room) -> Markup {
    let revealed = |text: &str| text.replace(&now.stand_in, REDACTED);
    let is_vast = |text: &str| text.matches(['\n', '\r']).nth(MOST_LINES).is_some();
    if is_vast(&now.text) || is_vast(after) {
        return panel(
            "It has too many lines to compare. It will read",
            room.block(&revealed(after)),
        );
    }
    let diff = TextDiff::configure().timeout(THINKING_TIME).diff_lines(now.text.as_str(), after);
    let hunks = diff.grouped_ops(CONTEXT_LINES);
    let mut rows = Vec::new();
    for (place, hunk) in hunks.iter().enumerate() {
        rows.extend((place > 0).then_some(None));
        rows.extend(hunk.iter().flat_map(|op| diff.iter_changes(op)).map(Some));
    }
    let count = |tag| rows.iter().flatten().filter(|change| change.tag() == tag).count();
    let caption = html! {
        (caption)
        span.tally { ins { "+" (count(ChangeTag::Insert)) } " " del { "−" (count(ChangeTag::Delete)) } }
    };
    // Worth a remark only where it is a part of the change.
    let ends_differ = !now.text.is_empty() && now.text.ends_with('\n') != after.ends_with('\n');
    let mut rows = rows.iter();
    let body = html! {
        @if hunks.is_empty() { p.omitted { @if after.is_empty() { "It is empty." } @else { "Nothing changes." } } }
        div.diff {
            @while let Some(row) = (!room.is_full()).then(|| rows.next()).flatten() {
                @match row {
                    Some(change) => {
                        (line(change, &revealed(change.value()), room))
                        @if ends_differ && change.missing_newline() { div.gap { "no line end" } }
                    },
                    None => div.gap { "⋯" },
                }
            }
        }
        (room.omit(rows.len(), "more line"))
    };
    panel(caption, body)
}

fn line(change: &Change<&str>, text: &str, room: &mut Room) -> Markup {
    let number = change.new_index().or(change.old_index()).map_or(0, |index| index + 1);
    let text = html! { code { (room.text(text.strip_suffix('\n').unwrap_or(text))) } };
    let cells = |sign| html! { i aria-hidden="true" { (number) } span { (sign) } (text) };
    html! {
        @match change.tag() {
            ChangeTag::Insert => ins { (cells("+")) },
            ChangeTag::Delete => del { (cells("−")) },
            ChangeTag::Equal => div { (cells("")) },
        }
    }
}
