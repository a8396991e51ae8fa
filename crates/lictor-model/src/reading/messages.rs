//! Anthropic Messages.

use serde_json::{Map, Value};

use super::{Reading, Step};
use crate::document::{items, text};

/// More than any report of usage has.
const MOST_FIELDS: usize = 64;

pub(super) fn read(reading: &mut Reading, message: &Value) {
    reading.identify(message);
    reading.report = message["usage"].clone();
    stop(reading, message);
    for (place, one) in items(&message["content"]).iter().enumerate() {
        block(reading, place as u64, one);
    }
}

pub(super) fn take_in(reading: &mut Reading, kind: &str, data: &Value) -> Step {
    let (place, delta) = (data["index"].as_u64().unwrap_or_default(), &data["delta"]);
    match kind {
        "message_start" => {
            read(reading, &data["message"]);
            // It counts the first token or so of the output.
            reading.is_report_partial = true;
        }
        "content_block_start" => block(reading, place, &data["content_block"]),
        "content_block_delta" if reading.calls.contains_key(&place) => {
            reading.draft(place, &Value::Null, &Value::Null, text(&delta["partial_json"]));
        }
        "content_block_delta" => reading.say(&delta["text"]),
        "message_delta" => {
            stop(reading, delta);
            update_usage(reading, &data["usage"]);
        }
        "message_stop" => return Step::Last,
        _ => {}
    }
    Step::More
}

fn block(reading: &mut Reading, place: u64, block: &Value) {
    match text(&block["type"]) {
        "text" => reading.say(&block["text"]),
        "tool_use" => {
            reading.draft(place, &block["id"], &block["name"], "");
            reading.give(place, &block["input"]);
        }
        _ => {}
    }
}

fn stop(reading: &mut Reading, holder: &Value) {
    let Some(reason) = holder["stop_reason"].as_str() else { return };
    reason.clone_into(&mut reading.stop);
    if reason == "refusal" {
        reading.decline(&holder["stop_details"]["explanation"]);
    }
}

/// Each count is the total so far, so a later one replaces an earlier and is never added to it.
fn update_usage(reading: &mut Reading, later: &Value) {
    let mut report = match reading.report.take() {
        Value::Object(report) => report,
        _ => Map::new(),
    };
    for (name, count) in later.as_object().into_iter().flatten() {
        // Some servers write zeros for the counts that they gave at the start.
        let is_filler = count.is_null() || count.as_f64() == Some(0.0) && report.contains_key(name);
        if !is_filler && report.len() < MOST_FIELDS {
            reading.kept += count.to_string().len();
            report.insert(name.clone(), count.clone());
        }
    }
    reading.report = report.into();
    reading.is_report_partial &= later["output_tokens"].is_null();
}
