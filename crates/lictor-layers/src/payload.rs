//! What the journal is told of a call: scrubbed, and within its size caps.

mod judged;

use std::borrow::Cow;
use std::collections::BTreeMap;
use std::io;

use lictor_core::journal::Payload;
use lictor_core::{Digest, Refusal, RefusalCode, Scrubber};
use serde::Serialize;
use serde_json::{Value, json};

use crate::Outcome;
use crate::case::Case;

/// Arguments or facts past this are abridged, except while they wait for a person.
const REQUEST_CAP: usize = 64 << 10;
/// A parked call is kept whole, since a person reads it and the host runs it from there.
const PARKED_CAP: usize = 64 << 20;
/// A result past this is kept as its hash and size.
const RESULT_CAP: usize = 8 << 20;
/// In an abridged request, a string past this is kept as its hash and size.
const STRING_CAP: usize = 1 << 10;
const MESSAGE_CAP: usize = 2 << 10;
const CAPABILITIES_CAP: usize = 500;

/// A request's payload in the making. It borrows whatever it keeps as it is, which is nearly all.
#[derive(Default, Serialize)]
struct Fields<'a> {
    #[serde(flatten)]
    named: BTreeMap<&'static str, Cow<'a, Value>>,
    /// One for each capability.
    #[serde(skip_serializing_if = "Vec::is_empty")]
    args: Vec<Cow<'a, Value>>,
}

impl Fields<'_> {
    fn set(&mut self, name: &'static str, value: impl Into<Value>) {
        self.named.insert(name, Cow::Owned(value.into()));
    }

    fn seal(mut self, scrubber: &Scrubber) -> Payload {
        self.named.values_mut().chain(&mut self.args).for_each(|value| scrubber.shared(value));
        Payload::seal(&self)
    }
}

pub(crate) fn opening(case: &Case, scrubber: &Scrubber) -> Payload {
    request(case).seal(scrubber)
}

pub(crate) fn refusal(case: &Case, refusal: &Refusal, scrubber: &Scrubber) -> Payload {
    let mut fields = request(case);
    fields.set("message", refusal.message.as_str());
    if let Some(time) = refusal.resets_at {
        fields.set("resets_at", time.to_string());
    }
    fields.seal(scrubber)
}

/// `asked` is what each asking rule is about, by the rule's id.
pub(crate) fn parking(case: &Case, asked: Value, scrubber: &Scrubber) -> Result<Payload, Refusal> {
    if size(case.arguments()) + size(&asked) > PARKED_CAP {
        let message = "A call that needs approval can be at most 64 MiB. Split it up.";
        return Err(Refusal::new(RefusalCode::TooLarge, message));
    }
    // The host would later run the scrubbed arguments, which are not what was asked for.
    if case.ticket.tool.is_some() && scrubber.finds_in(case.arguments()) {
        return Err(Refusal::invalid(
            "The arguments hold one of the host's secrets or tokens, and a call that waits for \
             approval is stored. Leave it out: the host adds credentials itself.",
        ));
    }
    let mut fields = request(case);
    fields.named.insert("arguments", Cow::Borrowed(case.arguments()));
    fields.set("asked", asked);
    fields.set("caller", json!(case.ticket.caller));
    Ok(fields.seal(scrubber))
}

pub(crate) fn result(outcome: Outcome, keep: bool, scrubber: &Scrubber) -> Payload {
    let Outcome { mut value, replayable, .. } = outcome;
    scrubber.json(&mut value);
    let (field, value) = match (replayable, keep) {
        (false, _) => ("summary", abridged(&value)),
        (true, true) if fits(&value, RESULT_CAP) => ("result", Cow::Borrowed(&value)),
        (true, _) => ("summary", Cow::Owned(hash_and_size(value.to_string()))),
    };
    Payload::seal(&BTreeMap::from([(field, value)]))
}

pub(crate) fn message(text: &str, scrubber: &Scrubber) -> Payload {
    let mut text = text.to_owned();
    tidy_message(&mut text, scrubber);
    Payload::seal(&json!({"message": text}))
}

/// Messages quote what callers sent, so they can be long and can hold secrets.
pub(crate) fn tidy_message(text: &mut String, scrubber: &Scrubber) {
    scrubber.string(text);
    if text.len() > MESSAGE_CAP {
        // The fix is at the end, so the middle goes.
        let head = text.floor_char_boundary(MESSAGE_CAP / 2);
        let tail = text.ceil_char_boundary(text.len() - MESSAGE_CAP / 2);
        text.replace_range(head..tail, "[…]");
    }
}

fn request(case: &Case) -> Fields<'_> {
    let (needs, mut fields) = (&case.description.needs, Fields::default());
    let mut listed = &needs[..needs.len().min(CAPABILITIES_CAP)];
    let mut capabilities = Value::from_iter(listed.iter().map(|need| json!(need.capability)));
    if !fits(&capabilities, 4 * REQUEST_CAP) {
        (listed, capabilities) = (&[], json!([]));
    }
    fields.set("capabilities", capabilities);
    if listed.len() < needs.len() {
        fields.set("capabilities_omitted", needs.len() - listed.len());
    }
    let arguments = shown_arguments(case);
    judged::add(case, listed, &arguments, &mut fields);
    fields.named.insert("arguments", arguments);
    fields.named.insert("facts", abridged(&case.description.facts));
    fields
}

fn shown_arguments(case: &Case) -> Cow<'_, Value> {
    let mut arguments = abridged(case.arguments());
    for (pointer, stand_in) in &case.description.concealed {
        if let Some(argument) = arguments.to_mut().pointer_mut(pointer) {
            argument.clone_from(stand_in);
        }
    }
    arguments
}

fn abridged(value: &Value) -> Cow<'_, Value> {
    if fits(value, REQUEST_CAP) {
        return Cow::Borrowed(value);
    }
    let shorter = without_long_strings(value);
    Cow::Owned(if fits(&shorter, REQUEST_CAP) { shorter } else { hash_and_size(value.to_string()) })
}

fn without_long_strings(value: &Value) -> Value {
    match value {
        Value::String(text) if text.len() > STRING_CAP => hash_and_size(text),
        Value::Array(items) => items.iter().map(without_long_strings).collect(),
        Value::Object(fields) => {
            fields.iter().map(|(name, field)| (name, without_long_strings(field))).collect()
        }
        other => other.clone(),
    }
}

fn hash_and_size(text: impl AsRef<str>) -> Value {
    let text = text.as_ref();
    json!({"omitted": true, "sha256": Digest::of(text), "size": text.len()})
}

/// Whether `value` as JSON is at most this long. Most are far from it, and need no measuring.
fn fits(value: &Value, cap: usize) -> bool {
    at_most(value) <= cap || size(value) <= cap
}

/// A bound on the length of `value` as JSON.
fn at_most(value: &Value) -> usize {
    // A byte may be escaped as six. No number takes over 24.
    let quoted = |text: &str| 6 * text.len() + 3;
    match value {
        Value::String(text) => quoted(text),
        Value::Array(items) => 3 + items.iter().map(at_most).sum::<usize>(),
        Value::Object(fields) => {
            3 + fields.iter().map(|(name, field)| quoted(name) + at_most(field)).sum::<usize>()
        }
        Value::Null | Value::Bool(_) | Value::Number(_) => 25,
    }
}

/// The length of `value` as JSON, without building that.
fn size(value: &impl Serialize) -> usize {
    struct Counter(usize);
    impl io::Write for Counter {
        fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
            self.0 += bytes.len();
            Ok(bytes.len())
        }
        fn flush(&mut self) -> io::Result<()> {
            Ok(())
        }
    }
    let mut counter = Counter(0);
    serde_json::to_writer(&mut counter, value).map_or(usize::MAX, |()| counter.0)
}
