//! The headers that get special treatment. docs/http.md publishes these lists.

use std::borrow::Cow;
use std::collections::BTreeMap;

use http::header::{CONNECTION, TE};
use http::{HeaderMap, HeaderName};
use lictor_core::{Refusal, RefusalCode};

const MOST_LINES: usize = 256;
const LARGEST_TOTAL: usize = 128 << 10;

/// Headers that change when a request is sent again. They are sent, but are no part of what
/// identifies a request for an approval or a key, and conditions do not see them.
pub const RETRY_HEADERS: &[&str] = &[
    "amz-sdk-invocation-id",
    "amz-sdk-request",
    "b3",
    "baggage",
    "date",
    "request-id",
    "sec-websocket-key",
    "sentry-trace",
    "traceparent",
    "tracestate",
    "x-amz-date",
    "x-amzn-trace-id",
    "x-b3-parentspanid",
    "x-b3-sampled",
    "x-b3-spanid",
    "x-b3-traceid",
    "x-client-request-id",
    "x-cloud-trace-context",
    "x-correlation-id",
    "x-ms-client-request-id",
    "x-request-id",
    "x-stainless-retry-count",
];

/// About one connection, and so never passed on in either direction.
const HOP_BY_HOP: &[&str] = &[
    "connection",
    "http2-settings",
    "keep-alive",
    "proxy-authenticate",
    "proxy-authorization",
    "proxy-connection",
    "te",
    "transfer-encoding",
    "upgrade",
];

/// The client writes these itself, from the URL and the body.
const FRAMING: &[&str] = &["content-length", "expect", "host", "trailer"];

/// Some servers route by these instead of by the URL.
const REROUTING: &[&str] = &[
    "forwarded",
    "x-forwarded-host",
    "x-forwarded-prefix",
    "x-forwarded-server",
    "x-forwarded-uri",
    "x-host",
    "x-http-host-override",
    "x-original-host",
    "x-original-uri",
    "x-original-url",
    "x-rewrite-url",
];

/// Some servers obey these instead of the method.
const METHOD_OVERRIDES: &[&str] = &["x-http-method", "x-http-method-override", "x-method-override"];

/// All that follows a redirect to another origin. Any other header may be a key.
const CROSS_ORIGIN: &[&str] = &[
    "accept",
    "accept-encoding",
    "accept-language",
    "cache-control",
    "content-encoding",
    "content-language",
    "content-type",
    "range",
    "user-agent",
];

/// A header with one of these in its name is taken to be the caller's own credential.
const CONFIDENTIAL_WORDS: &[&str] = &[
    "auth",
    "cookie",
    "credential",
    "jwt",
    "key",
    "password",
    "secret",
    "session",
    "signature",
    "token",
];

/// Refuses a request whose header lines, of these sizes, are too many or too long.
pub(crate) fn check_size(lines: impl Iterator<Item = usize>) -> Result<(), Refusal> {
    let (count, total) = lines.fold((0, 0), |(count, total), size| (count + 1, total + size));
    if count <= MOST_LINES && total <= LARGEST_TOTAL {
        return Ok(());
    }
    let message = format!("A request may have {MOST_LINES} headers, of 128 KiB in all.");
    Err(Refusal::new(RefusalCode::TooLarge, message))
}

/// Removes what concerns only the connection that a message came by.
pub(crate) fn strip_hop_by_hop(headers: &mut HeaderMap) {
    let named = list(headers, &CONNECTION);
    remove(headers, |name| is_in(HOP_BY_HOP, name) || named.iter().any(|n| n == name.as_str()));
}

/// Removes from a request all that is the client's to write.
pub(crate) fn strip_transport(headers: &mut HeaderMap) {
    // gRPC servers insist on it, and the client does pass trailers on.
    let wants_trailers = headers.get(TE).filter(|value| *value == "trailers").cloned();
    strip_hop_by_hop(headers);
    remove(headers, |name| is_in(FRAMING, name));
    headers.extend(wants_trailers.map(|value| (TE, value)));
}

pub(crate) fn remove(headers: &mut HeaderMap, unwanted: impl Fn(&HeaderName) -> bool) {
    for name in Vec::from_iter(headers.keys().filter(|name| unwanted(name)).cloned()) {
        headers.remove(name);
    }
}

pub(crate) fn reroutes(name: &HeaderName) -> bool {
    is_in(REROUTING, name)
}

pub(crate) fn overrides_method(name: &HeaderName) -> bool {
    is_in(METHOD_OVERRIDES, name)
}

pub(crate) fn may_cross_origins(name: &HeaderName) -> bool {
    CROSS_ORIGIN.contains(&name.as_str())
}

pub(crate) fn is_confidential(name: &str) -> bool {
    name != "idempotency-key" && CONFIDENTIAL_WORDS.iter().any(|word| name.contains(word))
}

/// Whether the client would drop or overwrite this header, or servers route by it.
pub(crate) fn is_reserved(name: &HeaderName) -> bool {
    let rewritten = &["accept-encoding", "range", "traceparent", "tracestate"][..];
    [HOP_BY_HOP, FRAMING, REROUTING, METHOD_OVERRIDES, rewritten].iter().any(|set| is_in(set, name))
}

/// The items of a comma-separated header, over all its lines, in lower case.
pub(crate) fn list(headers: &HeaderMap, name: &HeaderName) -> Vec<String> {
    let lines = headers.get_all(name).into_iter();
    let items = lines.flat_map(|line| line.as_bytes().split(|&byte| byte == b','));
    let items = items.map(|item| text(item.trim_ascii()).to_ascii_lowercase());
    items.filter(|item| !item.is_empty()).collect()
}

/// All the lines of one header as a single value.
pub(crate) fn joined(headers: &HeaderMap, name: &HeaderName) -> Vec<u8> {
    let separator = if name == "cookie" { "; " } else { ", " };
    let lines = headers.get_all(name).into_iter().map(|line| line.as_bytes().trim_ascii());
    Vec::from_iter(lines).join(separator.as_bytes())
}

/// Each header's lower-case name, with its one value as text.
pub(crate) fn to_map(headers: &HeaderMap) -> BTreeMap<String, String> {
    let entry = |name: &HeaderName| (name.to_string(), text(&joined(headers, name)).into_owned());
    headers.keys().map(entry).collect()
}

/// A value as UTF-8, or failing that as Latin-1, which loses no byte.
pub(crate) fn text(value: &[u8]) -> Cow<'_, str> {
    str::from_utf8(value).map_or_else(|_| encoding_rs::mem::decode_latin1(value), Cow::Borrowed)
}

/// CGI and its heirs cannot tell `_` in a name from `-`.
fn is_in(set: &[&str], name: &HeaderName) -> bool {
    let spelt = || name.as_str().bytes().map(|byte| if byte == b'_' { b'-' } else { byte });
    set.iter().any(|known| known.len() == name.as_str().len() && known.bytes().eq(spelt()))
}
