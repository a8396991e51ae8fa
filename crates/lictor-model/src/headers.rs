//! Which headers cross the boundary. The rest could name another account, or show this one.

use http::{HeaderMap, HeaderName, HeaderValue};
use lictor_core::Scrubber;
use serde_json::Value;

const TO_PROVIDER: &[&str] = &["anthropic-beta", "anthropic-version", "openai-beta", "user-agent"];
const REQUEST_IDS: &[&str] = &["x-request-id", "request-id", "x-amzn-requestid", "apim-request-id"];
/// By the start of their names.
const TO_CALLER: &[&str] = &[
    "anthropic-ratelimit-",
    "content-type",
    "openai-processing-ms",
    "retry-after",
    "x-ratelimit-",
    "x-should-retry",
];
const LONGEST_VALUE: usize = 256;

pub(crate) fn for_provider(headers: &HeaderMap) -> HeaderMap {
    keep(headers, |name, _| TO_PROVIDER.contains(&name))
}

pub(crate) fn without_secrets(headers: &HeaderMap, scrubber: &Scrubber) -> HeaderMap {
    let is_clean = |bytes: &[u8]| scrubber.spans(bytes).is_empty();
    keep(headers, |name, value| is_clean(name.as_bytes()) && is_clean(value))
}

pub(crate) fn for_caller(headers: &HeaderMap, scrubber: &Scrubber) -> HeaderMap {
    let wanted = keep(headers, |name, value| {
        value.len() <= LONGEST_VALUE
            && (REQUEST_IDS.contains(&name)
                || TO_CALLER.iter().any(|start| name.starts_with(start)))
    });
    without_secrets(&wanted, scrubber)
}

pub(crate) fn text<'a>(headers: &'a HeaderMap, name: &str) -> Option<&'a str> {
    Some(headers.get(name)?.to_str().ok()?.trim())
}

pub(crate) fn request_id(headers: &HeaderMap) -> Option<String> {
    REQUEST_IDS.iter().find_map(|name| text(headers, name)).map(str::to_owned)
}

/// Each name once, with its values joined.
pub(crate) fn to_json(headers: &HeaderMap) -> Value {
    let joined = |name: &HeaderName| {
        let values = headers.get_all(name).iter();
        Vec::from_iter(values.map(|value| String::from_utf8_lossy(value.as_bytes()))).join(", ")
    };
    headers.keys().map(|name| (name.as_str(), joined(name))).collect()
}

pub(crate) fn from_json(stored: &Value) -> Option<HeaderMap> {
    let header = |(name, value): (&String, &Value)| {
        Some((name.parse::<HeaderName>().ok()?, HeaderValue::from_str(value.as_str()?).ok()?))
    };
    stored.as_object()?.iter().map(header).collect()
}

fn keep(headers: &HeaderMap, is_wanted: impl Fn(&str, &[u8]) -> bool) -> HeaderMap {
    let wanted = headers.iter().filter(|(name, value)| is_wanted(name.as_str(), value.as_bytes()));
    wanted.map(|(name, value)| (name.clone(), value.clone())).collect()
}
