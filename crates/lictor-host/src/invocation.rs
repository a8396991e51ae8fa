//! What a caller may say of a call beside its arguments. Each door has its own place for these.

use std::time::Duration;

use http::HeaderMap;
use lictor_core::Refusal;
use lictor_tools::LONGEST_WAIT;

/// Of an idempotency key, in bytes.
pub(crate) const LONGEST_KEY: usize = 255;

pub(crate) fn is_key(text: &str) -> bool {
    (1..=LONGEST_KEY).contains(&text.len())
}

/// The `Idempotency-Key`, if there is one.
pub(crate) fn key_in(headers: &HeaderMap) -> Result<Option<String>, Refusal> {
    let mut values = headers.get_all("idempotency-key").iter();
    let Some(value) = values.next() else { return Ok(None) };
    match str::from_utf8(value.as_bytes()) {
        Ok(key) if is_key(key) && values.next().is_none() => Ok(Some(key.into())),
        _ => Err(Refusal::invalid(format!(
            "Send one Idempotency-Key of 1 to {LONGEST_KEY} bytes of text, or none."
        ))),
    }
}

/// Nothing, unless `seconds` is a length of time. More than the longest wait is the longest wait.
pub(crate) fn wait(seconds: f64) -> Option<Duration> {
    (seconds >= 0.0).then(|| Duration::from_secs_f64(seconds.abs().min(LONGEST_WAIT.as_secs_f64())))
}
