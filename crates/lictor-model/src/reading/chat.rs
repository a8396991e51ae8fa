//! OpenAI Chat Completions. A whole reply reads as one chunk, with `message` in place of `delta`.

use serde_json::Value;

use super::{Reading, Step};
use crate::document::{items, text};

pub(super) fn read(reading: &mut Reading, reply: &Value) {
    chunk(reading, reply, "message");
}

pub(super) fn take_in(reading: &mut Reading, data: &Value) -> Step {
    chunk(reading, data, "delta");
    let is_only_usage = data["usage"].is_object() && items(&data["choices"]).is_empty();
    if is_only_usage { Step::OnlyUsage } else { Step::More }
}

fn chunk(reading: &mut Reading, chunk: &Value, field: &str) {
    reading.identify(chunk);
    let choices = items(&chunk["choices"]);
    let of_choice = choices.first().map(|choice| &choice["usage"]);
    let places = [&chunk["usage"], &chunk["x_groq"]["usage"]].into_iter().chain(of_choice);
    match places.into_iter().find(|report| report.is_object()) {
        Some(report) => (reading.report, reading.is_report_partial) = (report.clone(), false),
        // A running count that more output has overtaken.
        None => {
            reading.is_report_partial |= choices.iter().any(|choice| has_output(&choice[field]))
        }
    }
    for (place, choice) in choices.iter().enumerate() {
        let stop = text(&choice["finish_reason"]);
        let is_first = choice["index"].as_u64().unwrap_or(place as u64) == 0;
        let is_repeat = is_first && !reading.stop.is_empty();
        reading.finished_choices += u64::from(!stop.is_empty() && !is_repeat);
        if is_first {
            message(reading, &choice[field]);
            if !stop.is_empty() {
                stop.clone_into(&mut reading.stop);
            }
        }
    }
}

fn has_output(message: &Value) -> bool {
    !text(&message["content"]).is_empty() || !items(&message["tool_calls"]).is_empty()
}

fn message(reading: &mut Reading, message: &Value) {
    reading.say(&message["content"]);
    items(&message["content"]).iter().for_each(|part| reading.say(&part["text"]));
    reading.decline(&message["refusal"]);
    for call in items(&message["tool_calls"]) {
        let (place, id) = (place_of(reading, call), &call["id"]);
        if call["custom"].is_object() {
            free_text(reading, place, id, &call["custom"]);
        } else {
            function(reading, place, id, &call["function"]);
        }
    }
    if message["function_call"].is_object() {
        function(reading, 0, &Value::Null, &message["function_call"]);
    }
}

/// Without an index, a new id or a new name begins the next call.
fn place_of(reading: &Reading, call: &Value) -> u64 {
    let after_last = || {
        let (place, last) = reading.calls.last_key_value()?;
        let is_new = match text(&call["id"]) {
            "" => !text(&call["function"]["name"]).is_empty(),
            id => id != last.id,
        };
        Some(place.saturating_add(is_new.into()))
    };
    call["index"].as_u64().or_else(after_last).unwrap_or_default()
}

fn function(reading: &mut Reading, place: u64, id: &Value, function: &Value) {
    let arguments = &function["arguments"];
    reading.draft(place, id, &function["name"], text(arguments));
    if arguments.is_object() {
        reading.give(place, arguments);
    }
}

fn free_text(reading: &mut Reading, place: u64, id: &Value, custom: &Value) {
    let piece = text(&custom["input"]);
    reading.kept += piece.len();
    let given =
        reading.draft(place, id, &custom["name"], "").given.get_or_insert_with(|| "".into());
    if let Value::String(so_far) = given {
        so_far.push_str(piece);
    }
}
