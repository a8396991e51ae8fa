//! Bounds a request's input without a tokenizer, and finds what has no bound.
//!
//! No token is shorter than a byte, and a message's JSON is longer than the marks that a provider
//! puts around it. So the request's size bounds its text. What a provider adds is counted on top.

mod tools;

use std::collections::BTreeMap;

use serde_json::Value;

use crate::document::{items, text};
use crate::{Seat, Unbounded};

/// For the opening and closing of a chat template.
const FRAME: u64 = 64;
/// For the instructions that come with any tools, or with a format for the answer.
const TOOL_INSTRUCTIONS: u64 = 1024;

/// The fields that have no bound once they are set, unless to one of the listed values.
const FIELDS: &[(&str, Unbounded, &[&str])] = &[
    ("/container", Unbounded::HostedTools, &[]),
    ("/mcp_servers", Unbounded::HostedTools, &[]),
    ("/plugins", Unbounded::HostedTools, &[]),
    ("/search_parameters", Unbounded::HostedTools, &[]),
    ("/web_search_options", Unbounded::HostedTools, &[]),
    ("/audio", Unbounded::Audio, &[]),
    ("/conversation", Unbounded::StoredContext, &[]),
    ("/previous_response_id", Unbounded::StoredContext, &[]),
    ("/prompt", Unbounded::StoredContext, &[]),
    ("/thread/type", Unbounded::StoredContext, &["create"]),
    ("/background", Unbounded::Background, &[]),
    ("/compaction", Unbounded::Compaction, &[]),
    ("/billing_policy/bill_to", Unbounded::SpecialRates, &["self"]),
    ("/fallbacks", Unbounded::SpecialRates, &[]),
    ("/inference_geo", Unbounded::SpecialRates, &["global"]),
    ("/models", Unbounded::SpecialRates, &[]),
    ("/prediction", Unbounded::SpecialRates, &[]),
    ("/reasoning/mode", Unbounded::SpecialRates, &["standard"]),
    ("/service_tier", Unbounded::SpecialRates, &["auto", "default", "flex", "standard_only"]),
    ("/speed", Unbounded::SpecialRates, &["standard"]),
];

#[derive(Default)]
pub(super) struct Survey {
    /// The first thing of each kind, in words.
    pub(super) unbounded: BTreeMap<Unbounded, String>,
    pub(super) tools: Vec<String>,
    pub(super) caches_long: bool,
    added_tokens: u64,
    image_bytes: usize,
    image_tokens: u64,
    output_cap: u64,
}

impl Survey {
    pub(super) fn of(request: &Value, seat: &Seat, output_cap: u64) -> Self {
        let mut survey = Self {
            image_tokens: seat.terms.image_tokens.into(),
            output_cap: seat.terms.max_output_tokens.map_or(output_cap, u64::from),
            ..Self::default()
        };
        survey.settings(request);
        ["system", "instructions", "messages", "input"]
            .iter()
            .for_each(|at| survey.part(&request[at]));
        items(&request["tools"])
            .iter()
            .chain(items(&request["functions"]))
            .for_each(|one| survey.tool(one));
        let formats = [
            &request["response_format"],
            &request["output_format"],
            &request["output_config"]["format"],
        ];
        if !survey.tools.is_empty() || formats.into_iter().any(is_set) {
            survey.added_tokens += TOOL_INSTRUCTIONS;
        }
        if survey.caches_long && seat.terms.price.is_some_and(|price| !price.covers_long_cache()) {
            let what = "a long-lived cache entry on a seat with no price.cache_write_long";
            survey.found(Unbounded::SpecialRates, what);
        }
        survey
    }

    pub(super) fn input_tokens(&self, body_size: usize) -> u64 {
        body_size.saturating_sub(self.image_bytes) as u64 + self.added_tokens + FRAME
    }

    fn settings(&mut self, request: &Value) {
        for (pointer, kind, harmless) in FIELDS {
            let field = request.pointer(pointer).filter(|field| is_set(field));
            if field.is_some_and(|field| !harmless.contains(&text(field))) {
                self.found(*kind, &format!("the field {}", pointer[1..].replace('/', ".")));
            }
        }
        if items(&request["modalities"]).iter().any(|modality| modality != "text") {
            self.found(Unbounded::Audio, "output that is not text");
        }
        let management = &request["context_management"];
        let mut edits = items(management).iter().chain(items(&management["edits"]));
        if edits.any(|edit| !text(&edit["type"]).starts_with("clear_")) {
            self.found(Unbounded::Compaction, "the field context_management");
        }
        self.cache_marks(request);
    }

    /// Follows only the fields that hold content: a tool's arguments may look like anything.
    fn part(&mut self, part: &Value) {
        let Value::Object(fields) = part else {
            return items(part).iter().for_each(|item| self.part(item));
        };
        self.cache_marks(part);
        self.reference(part);
        for (name, field) in fields.iter().filter(|(_, field)| is_set(field)) {
            match name.as_str() {
                "content" | "output" | "outputs" | "file" => self.part(field),
                "source" => self.source(text(&part["type"]), field),
                "image_url" => self.image_url(field.as_str().unwrap_or(text(&field["url"]))),
                "file_id" | "file_url" => self.found(Unbounded::LinkedMedia, "a linked file"),
                "file_data" => self.found(Unbounded::Documents, "an inline file"),
                "audio" | "audio_url" | "input_audio" | "input_video" | "video_url" => {
                    self.found(Unbounded::Audio, "sound or video");
                }
                "tools" => items(field).iter().for_each(|tool| self.tool(tool)),
                "tool" if is_set(&field["definition"]) => self.tool(&field["definition"]),
                _ => {}
            }
        }
    }

    fn reference(&mut self, item: &Value) {
        let is_only_id = is_set(&item["id"]) && item["type"].is_null() && item["role"].is_null();
        match text(&item["type"]) {
            // The provider puts back what one earlier reply thought.
            "reasoning" if !is_set(&item["encrypted_content"]) => {
                self.added_tokens += self.output_cap
            }
            "image_generation_call" => self.added_tokens += self.image_tokens,
            "compaction_trigger" => self.found(Unbounded::Compaction, "a compaction_trigger"),
            kind if kind == "item_reference" || is_only_id => {
                self.found(Unbounded::StoredContext, "a reference to a stored item");
            }
            _ => {}
        }
    }

    fn source(&mut self, part_kind: &str, source: &Value) {
        match text(&source["type"]) {
            "text" => {}
            "content" => self.part(&source["content"]),
            "base64" if part_kind == "image" => self.image(text(&source["data"])),
            "base64" => self.found(Unbounded::Documents, "an inline document"),
            // A search result's source is only a label.
            _ if source.is_string() => {}
            _ => self.found(Unbounded::LinkedMedia, "a linked image or document"),
        }
    }

    fn image_url(&mut self, url: &str) {
        match url.strip_prefix("data:") {
            Some(data) if data.starts_with("image/") => self.image(data),
            Some(_) => self.found(Unbounded::Documents, "inline data that is not an image"),
            None => self.found(Unbounded::LinkedMedia, "a linked image"),
        }
    }

    /// An image is billed by its pixels, of which its bytes say nothing.
    fn image(&mut self, data: &str) {
        self.image_bytes += data.len();
        self.added_tokens += self.image_tokens;
    }

    fn cache_marks(&mut self, holder: &Value) {
        let marks = ["cache_control", "prompt_cache_options", "prompt_cache_breakpoint"];
        let is_long = |mark: &&str| !["", "5m", "30m"].contains(&text(&holder[mark]["ttl"]));
        self.caches_long |= marks.iter().any(is_long);
    }

    fn found(&mut self, kind: Unbounded, what: &str) {
        self.unbounded.entry(kind).or_insert_with(|| what.to_owned());
    }
}

/// An empty object counts, since `"web_search_options": {}` turns the search on.
fn is_set(field: &Value) -> bool {
    !field.is_null() && *field != false && field.as_array().is_none_or(|list| !list.is_empty())
}
