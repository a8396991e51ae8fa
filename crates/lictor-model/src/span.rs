//! One attempt's span, as OpenTelemetry's GenAI conventions have it. It holds no prompt or output.

use opentelemetry::{Array, StringValue};
use tracing::Span;
use tracing::field::Empty;
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::prepare::Prepared;
use crate::reading::Reading;
use crate::reply::Report;

pub(crate) fn start(prepared: &Prepared) -> Span {
    let Prepared { seat, endpoint, output, .. } = prepared;
    let operation = if endpoint.only_counts() { "count_tokens" } else { "chat" };
    tracing::info_span!(
        "model",
        otel.name = format!("{operation} {}", seat.model),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = operation,
        gen_ai.provider.name = seat.api.as_str(),
        gen_ai.request.model = seat.model,
        gen_ai.request.max_tokens = (!endpoint.only_counts()).then(|| signed(output.cap)),
        gen_ai.request.choice.count = (output.choices > 1).then(|| signed(output.choices)),
        gen_ai.response.id = Empty,
        gen_ai.response.model = Empty,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        gen_ai.usage.cache_read.input_tokens = Empty,
        gen_ai.usage.cache_creation.input_tokens = Empty,
        server.address = seat.base_url.host_str(),
        server.port = seat.base_url.port_or_known_default().map(i64::from),
        lictor.seat = seat.name,
        lictor.model.outcome = Empty,
    )
}

pub(crate) fn finish(span: &Span, reading: &Reading, report: &Report) {
    span.record("lictor.model.outcome", report.outcome.name());
    for (field, text) in
        [("gen_ai.response.id", &reading.id), ("gen_ai.response.model", &reading.model)]
    {
        span.record(field, (!text.is_empty()).then_some(text));
    }
    if !reading.stop.is_empty() {
        let reasons = Array::String(vec![StringValue::from(format!("{:.64}", reading.stop))]);
        span.set_attribute("gen_ai.response.finish_reasons", opentelemetry::Value::Array(reasons));
    }
    let Some(usage) = report.usage else { return };
    let written = usage.cache_write + usage.cache_write_long;
    span.record("gen_ai.usage.input_tokens", signed(usage.all_input()));
    span.record("gen_ai.usage.output_tokens", signed(usage.output));
    span.record("gen_ai.usage.cache_read.input_tokens", signed(usage.cache_read));
    span.record("gen_ai.usage.cache_creation.input_tokens", signed(written));
}

/// `cause` is a status or a code, never a message, which may quote the prompt.
pub(crate) fn fail(span: &Span, cause: &str) {
    span.record("otel.status_code", "ERROR");
    span.set_attribute("error.type", cause.to_owned());
}

/// An unsigned number would be exported as text.
fn signed(count: u64) -> i64 {
    count.try_into().unwrap_or(i64::MAX)
}
