//! Records as CSV in which a spreadsheet runs nothing and converts nothing.

use std::io::{self, Write};

use csv::{QuoteStyle, Terminator, WriterBuilder};
use serde_json::{Map, Value};

use crate::text::{is_hidden, visible};

/// A last column, `other`, takes any field that is not here.
const COLUMNS: &str = "seq time kind call_id parent_id agent run mandate tool action effect rule \
    person authentication decision approved_by grants outcome code happened amounts estimate \
    overrun count channel verified instance payload policy digest payload_hash prev hash store v";
/// Excel holds 32,767 UTF-16 units a cell. This leaves room for the mark.
const LONGEST_CELL: usize = 32_000;
const FORMULA_STARTS: [char; 12] =
    ['=', '+', '-', '@', '＝', '＋', '－', '＠', '﹦', '﹢', '﹣', '−'];
/// Words that can be part of a number, a time or a date, and their abbreviations.
const NUMERIC_WORDS: &str = "e t am pm january february march april may june july august \
    september october november december";

/// Writes a heading, then one row a record.
#[derive(Debug)]
pub struct Spreadsheet<W: Write>(csv::Writer<W>);

impl<W: Write> Spreadsheet<W> {
    /// Starts with a byte order mark, without which Excel does not read UTF-8.
    pub fn new(mut out: W) -> io::Result<Self> {
        out.write_all("\u{feff}".as_bytes())?;
        let mut builder = WriterBuilder::new();
        builder.quote_style(QuoteStyle::Always).terminator(Terminator::CRLF);
        let mut writer = builder.from_writer(out);
        writer.write_record(COLUMNS.split(' ').chain(["other"])).map_err(cause)?;
        Ok(Self(writer))
    }

    /// Adds a line of an export. One that is damaged goes whole into the last column.
    pub fn add(&mut self, line: &str) -> io::Result<()> {
        let parsed = serde_json::from_str::<Map<String, Value>>(line);
        let damaged = parsed.is_err().then(|| as_text(line));
        let mut record = parsed.unwrap_or_default();
        let mut row = Vec::from_iter(COLUMNS.split(' ').map(|name| cell(record.remove(name))));
        row.push(damaged.unwrap_or_else(|| cell((!record.is_empty()).then(|| record.into()))));
        self.0.write_record(row).map_err(cause)
    }

    /// Writes what is still buffered.
    pub fn finish(mut self) -> io::Result<()> {
        self.0.flush()
    }
}

/// The crate's own conversion would hide a closed pipe.
fn cause(error: csv::Error) -> io::Error {
    match error.into_kind() {
        csv::ErrorKind::Io(error) => error,
        other => io::Error::other(format!("{other:?}")),
    }
}

fn cell(value: Option<Value>) -> String {
    match value {
        None => String::new(),
        Some(Value::Bool(truth)) => if truth { "yes" } else { "no" }.into(),
        Some(Value::Number(count)) if count.is_u64() => count.to_string(),
        Some(Value::String(text)) => as_text(&text),
        Some(Value::Array(items)) if items.iter().all(Value::is_string) => {
            as_text(&Vec::from_iter(items.iter().filter_map(Value::as_str)).join(", "))
        }
        Some(other) => as_text(&other.to_string()),
    }
}

fn as_text(text: &str) -> String {
    let is_risky = starts_a_formula(text) || text.starts_with(['\t', '\r', '\'', '#']);
    let mut cell = String::from(if is_risky || would_be_converted(text) { "'" } else { "" });
    let mut length = 0;
    for (at, character) in text.char_indices() {
        if length >= LONGEST_CELL {
            return format!("{cell}[… cut: {} more bytes]", text.len() - at);
        }
        let before = cell.len();
        match is_hidden(character) {
            true => cell.push_str(&visible(character.encode_utf8(&mut [0; 4]))),
            false => cell.push(character),
        }
        // Where the list separator is a semicolon, Excel starts a cell there, quoted or not.
        if character == ';' && starts_a_formula(&text[at + 1..]) {
            cell.push('\'');
        }
        length += cell[before..].encode_utf16().count();
    }
    cell
}

fn starts_a_formula(text: &str) -> bool {
    let is_skipped = |one: char| one.is_whitespace() || one == '"' || is_hidden(one);
    text.trim_start_matches(is_skipped).starts_with(FORMULA_STARTS)
}

/// Such as `007`, `12e45`, `3-4`, `MARCH1`, `$5` and `true`.
fn would_be_converted(text: &str) -> bool {
    let mut words = text.split(|one: char| !one.is_alphabetic()).filter(|word| !word.is_empty());
    let is_numeric = |word: &str| {
        let begins = |known: &str| {
            known.get(..word.len()).is_some_and(|start| start.eq_ignore_ascii_case(word))
        };
        NUMERIC_WORDS.split(' ').any(begins)
    };
    ["true", "false"].iter().any(|truth| text.trim().eq_ignore_ascii_case(truth))
        || (words.all(is_numeric) && text.contains(char::is_numeric))
}
