//! The span of a request at a door.

use std::collections::HashMap;

use http::{HeaderMap, Method, StatusCode};
use opentelemetry::Context;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry::trace::TraceContextExt;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::Span;
use tracing::field::Empty;
use tracing_opentelemetry::OpenTelemetrySpanExt;

/// The target of the span of a request that starts a trace. With no collector it is never made.
pub(super) const FRESH: &str = "lictor::request::fresh";
/// The target of the span of a request that came with a `traceparent`.
pub(super) const CONTINUED: &str = "lictor::request::continued";

/// The server span for a request, as a child of its `traceparent` if it has a valid one.
///
/// `route` is the route's template, never the path that was asked for.
pub fn request_span(method: &Method, route: &str, headers: &HeaderMap) -> Span {
    let method = standard_name(method);
    // At the debug level, so that ordinary logs do not pay to format it.
    macro_rules! server_span {
        ($target:expr) => {
            tracing::debug_span!(
                target: $target,
                parent: None,
                "request",
                otel.name = format!("{method} {route}"),
                otel.kind = "server",
                otel.status_code = Empty,
                http.request.method = method,
                http.route = route,
                http.response.status_code = Empty,
            )
        };
    }
    let traceparent = headers.get("traceparent").and_then(|value| value.to_str().ok());
    let Some(parent) = remote_parent(traceparent) else { return server_span!(FRESH) };
    child_of(parent, server_span!(CONTINUED))
}

/// The server span for an MCP message on standard input.
pub fn piped_request_span(traceparent: Option<&str>) -> Span {
    macro_rules! server_span {
        ($target:expr) => {
            tracing::debug_span!(
                target: $target,
                parent: None,
                "request",
                otel.name = "mcp",
                otel.kind = "server",
                network.transport = "pipe",
            )
        };
    }
    let Some(parent) = remote_parent(traceparent) else { return server_span!(FRESH) };
    child_of(parent, server_span!(CONTINUED))
}

fn child_of(parent: Context, span: Span) -> Span {
    // It fails only where nothing is tracing.
    let _ = span.set_parent(parent);
    span
}

/// Notes the reply's status on a span from [`request_span`].
pub fn record_status(span: &Span, status: StatusCode) {
    span.record("http.response.status_code", i64::from(status.as_u16()));
    if status.is_server_error() {
        span.record("otel.status_code", "ERROR");
    }
}

/// `tracestate` is left behind: it is an agent's free text, and would leave with outgoing
/// requests unseen by any rule or approver.
fn remote_parent(traceparent: Option<&str>) -> Option<Context> {
    let carrier = HashMap::from([("traceparent".to_owned(), traceparent?.to_owned())]);
    let parent = TraceContextPropagator::new().extract_with_context(&Context::new(), &carrier);
    let is_valid = parent.span().span_context().is_valid();
    is_valid.then_some(parent)
}

/// A client may invent methods without end, and a span's name must not follow it.
fn standard_name(method: &Method) -> &str {
    match method.as_str() {
        name @ ("GET" | "HEAD" | "POST" | "PUT" | "PATCH" | "DELETE" | "OPTIONS" | "CONNECT"
        | "TRACE") => name,
        _ => "_OTHER",
    }
}
