//! Bounded tables, and the one way in which a journal's text reaches the page.

use std::collections::BTreeMap;

use lictor_core::Timestamp;
use maud::{Markup, html};
use serde_json::Value;

use crate::text::{is_hidden, visible};

pub(super) const MOST_ROWS: usize = 300;
const LONGEST_CELL: usize = 300;

/// The first rows of a list, and how many came after.
#[derive(Debug, Default)]
pub(super) struct Rows {
    kept: Vec<Vec<String>>,
    pub(super) left_out: u64,
}

impl Rows {
    pub(super) fn push(&mut self, row: impl FnOnce() -> Vec<String>) {
        if self.kept.len() < MOST_ROWS { self.kept.push(row()) } else { self.left_out += 1 }
    }

    /// In `headings`, a leading `#` marks a column of numbers, and `=` one that is not wrapped.
    pub(super) fn table(&self, headings: &[&str], empty: &str) -> Markup {
        let class = |heading: &str| match heading.chars().next() {
            Some('#') => Some("number"),
            Some('=') => Some("whole"),
            _ => None,
        };
        html! {
            @if self.kept.is_empty() { p.quiet { (empty) } } @else {
                div.table { table {
                    thead { tr { @for heading in headings {
                        th class=[class(heading)] { (heading.trim_start_matches(['#', '='])) }
                    } } }
                    tbody { @for row in &self.kept { tr { @for (cell, heading) in row.iter().zip(headings) {
                        td class=[class(heading)] { (shown(cell)) }
                    } } "\n" } }
                } }
            }
            @if self.left_out > 0 {
                p.omitted { "Left out: " (grouped(self.left_out)) " more. " code { "lictor audit export" } " has them all." }
            }
        }
    }
}

impl FromIterator<Vec<String>> for Rows {
    fn from_iter<All: IntoIterator<Item = Vec<String>>>(all: All) -> Self {
        let mut rows = Self::default();
        all.into_iter().for_each(|row| rows.push(|| row));
        rows
    }
}

/// The sums under `key`, unless that would be one key more than `most`.
pub(super) fn slot<K: Ord, V: Default>(
    sums: &mut BTreeMap<K, V>,
    key: K,
    most: usize,
) -> Option<&mut V> {
    (sums.len() < most || sums.contains_key(&key)).then(|| sums.entry(key).or_default())
}

/// Text that cannot be markup, hide, or reorder what stands next to it.
pub(super) fn shown(text: &str) -> Markup {
    html! {
        @for part in text.split_inclusive(is_hidden) {
            @let ordinary = part.trim_end_matches(is_hidden);
            (ordinary)
            @if ordinary.len() < part.len() { mark { (visible(&part[ordinary.len()..])) } }
        }
    }
}

/// `text`, cut with a mark if it is long. What is invisible takes more room, and counts for more.
pub(super) fn short(text: &str) -> String {
    let mut room = LONGEST_CELL;
    for (at, character) in text.char_indices() {
        if room == 0 {
            return format!("{}[… cut: {} more bytes]", &text[..at], text.len() - at);
        }
        room = room.saturating_sub(if is_hidden(character) { 10 } else { 1 });
    }
    text.into()
}

pub(super) fn plain(value: &Value) -> String {
    match value {
        Value::Null => String::new(),
        Value::String(text) => text.parse().map_or_else(|_| text.clone(), moment),
        Value::Array(items) => Vec::from_iter(items.iter().map(plain)).join(", "),
        other => other.to_string(),
    }
}

/// Each field that has a value and is not in `skipped`, as `name: value`.
pub(super) fn terms(object: &Value, skipped: &[&str]) -> String {
    let fields = object.as_object().into_iter().flatten();
    let terms =
        fields.filter(|(name, _)| !skipped.contains(&name.as_str())).filter_map(|(name, value)| {
            let value = plain(value);
            (!value.is_empty() && value != "{}").then(|| format!("{name}: {}", short(&value)))
        });
    Vec::from_iter(terms.take(12)).join("; ")
}

pub(super) fn moment(time: Timestamp) -> String {
    format!("{time:.0}").replace('T', " ").replace('Z', "")
}

pub(super) fn grouped(count: u64) -> String {
    match count {
        ..1000 => count.to_string(),
        _ => format!("{},{:03}", grouped(count / 1000), count % 1000),
    }
}
