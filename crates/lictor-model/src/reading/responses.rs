//! OpenAI Responses. A stream's last event holds the whole response, so its deltas are not read.

use serde_json::Value;

use super::{Reading, Step};
use crate::document::{items, text};

pub(super) fn read(reading: &mut Reading, response: &Value) {
    let output = items(&response["output"]);
    // Some servers do not repeat the items that they have streamed.
    if !output.is_empty() {
        *reading = Reading::default();
    }
    reading.identify(response);
    reading.report = response["usage"].clone();
    output.iter().for_each(|one| item(reading, one));
    if let Some(reason) = response["incomplete_details"]["reason"].as_str() {
        reason.clone_into(&mut reading.stop);
    } else if reading.stop.is_empty() {
        text(&response["status"]).clone_into(&mut reading.stop);
    }
}

pub(super) fn take_in(reading: &mut Reading, kind: &str, data: &Value) -> Step {
    match kind {
        "response.created" => reading.identify(&data["response"]),
        "response.output_item.done" => item(reading, &data["item"]),
        "response.completed" | "response.incomplete" => {
            read(reading, &data["response"]);
            if reading.stop.is_empty() {
                kind.trim_start_matches("response.").clone_into(&mut reading.stop);
            }
            return Step::Last;
        }
        _ => {}
    }
    Step::More
}

fn item(reading: &mut Reading, item: &Value) {
    let (place, id) = (reading.calls.len() as u64, &item["call_id"]);
    if item["status"] == "incomplete" {
        reading.stop = "incomplete".into();
    }
    match text(&item["type"]) {
        "message" => {
            for part in items(&item["content"]) {
                reading.say(&part["text"]);
                reading.decline(&part["refusal"]);
            }
        }
        "function_call" => {
            reading.draft(place, id, &item["name"], text(&item["arguments"]));
        }
        "custom_tool_call" => {
            reading.draft(place, id, &item["name"], "");
            reading.give(place, &item["input"]);
        }
        kind @ ("apply_patch_call" | "computer_call" | "local_shell_call" | "shell_call") => {
            reading.draft(place, id, &kind.trim_end_matches("_call").into(), "");
            let fields = ["action", "actions", "operation"].map(|name| &item[name]);
            fields
                .iter()
                .filter(|field| !field.is_null())
                .for_each(|field| reading.give(place, field));
        }
        _ => {}
    }
}
