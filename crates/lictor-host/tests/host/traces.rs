//! Spans and metrics, as a collector receives them.

use std::collections::HashMap;

use http::{HeaderMap, Method, StatusCode};
use lictor_core::Secrets;
use lictor_host::telemetry::{Telemetry, record_status, request_span};
use opentelemetry::KeyValue;
use opentelemetry::metrics::MeterProvider;
use opentelemetry::propagation::TextMapPropagator;
use opentelemetry_proto::tonic::trace::v1::span::SpanKind;
use opentelemetry_sdk::propagation::TraceContextPropagator;
use tracing::dispatcher::with_default;
use tracing::{Dispatch, Span};
use tracing_opentelemetry::OpenTelemetrySpanExt;

use crate::collector::{Collector, Output, attribute};
use crate::site::{Site, assert_has};

const TRACE: &str = "1234567890abcdef1234567890abcdef";
const PARENT: &str = "1122334455667788";

fn start(settings: &str, secrets: &Secrets) -> (Telemetry, Dispatch) {
    let config = Site::new().load(settings).unwrap().telemetry;
    Telemetry::new(&config, secrets, Output::default()).unwrap()
}

/// Serves a request with a call in it, and gives the headers that the call would send on.
fn serve(traceparent: Option<&str>) -> HashMap<String, String> {
    let mut headers = HeaderMap::new();
    headers.insert("tracestate", "agent=unseen".parse().unwrap());
    if let Some(value) = traceparent {
        headers.insert("traceparent", value.parse().unwrap());
    }
    let request = request_span(&Method::POST, "/v1/tools/{name}", &headers).entered();
    let _call = tracing::info_span!("lictor.call").entered();
    let mut outgoing = HashMap::new();
    TraceContextPropagator::new().inject_context(&Span::current().context(), &mut outgoing);
    record_status(&request, StatusCode::ACCEPTED);
    outgoing.retain(|_, value| !value.is_empty());
    outgoing
}

#[tokio::test]
async fn spans_continue_the_callers_trace_at_any_log_level() {
    let collector = Collector::start(Some(StatusCode::OK)).await;
    let settings = collector.setting() + "telemetry.log_level = 'off'";
    let (telemetry, subscriber) = start(&settings, &Secrets::new());
    let outgoing = with_default(&subscriber, || {
        serve(Some(&format!("00-{TRACE}-{PARENT}-00")));
        serve(Some(&format!("00-{TRACE}-{PARENT}-01")))
    });
    telemetry.shutdown().await;

    let [call, request] = &collector.spans()[..] else { panic!("{:?}", collector.spans()) };
    assert_eq!(
        (request.name.as_str(), request.kind()),
        ("POST /v1/tools/{name}", SpanKind::Server)
    );
    assert_eq!([&request.trace_id, &request.parent_span_id].map(hex::encode), [TRACE, PARENT]);
    assert_eq!(attribute(&request.attributes, "http.response.status_code"), "202");
    assert_eq!(call.parent_span_id, request.span_id);
    assert_eq!(outgoing["traceparent"], format!("00-{TRACE}-{}-01", hex::encode(&call.span_id)));
    assert_eq!(collector.sender("service.name"), "lictor");
}

#[tokio::test]
async fn with_no_collector_only_a_callers_trace_is_carried() {
    let (_telemetry, subscriber) = start("", &Secrets::new());
    with_default(&subscriber, || {
        let traceparent = format!("00-{TRACE}-{PARENT}-01");
        assert_eq!(serve(Some(&traceparent)), [("traceparent".into(), traceparent)].into());
        assert!(serve(None).is_empty());
        assert!(serve(Some("00-nonsense")).is_empty());
    });
}

#[tokio::test]
async fn exported_spans_hold_no_secret() {
    let (collector, secrets) = (Collector::start(Some(StatusCode::OK)).await, Secrets::new());
    let (telemetry, subscriber) = start(&collector.setting(), &secrets);
    let secret = "made-up-secret";
    secrets.hide("a test", secret.as_bytes());
    with_default(&subscriber, || {
        let _span = tracing::info_span!("work", otel.name = secret, field = secret).entered();
        tracing::error!(detail = secret, "failed with {secret}");
        Span::current().set_status(opentelemetry::trace::Status::error(secret));
    });
    telemetry.shutdown().await;
    let spans = format!("{:?}", collector.spans());
    assert!(!spans.contains(secret), "{spans}");
    assert_eq!(spans.matches("[redacted]").count(), 5, "{spans}");
}

#[tokio::test]
async fn metrics_are_served_with_or_without_a_collector() {
    let collector = Collector::start(Some(StatusCode::OK)).await;
    for settings in [String::new(), collector.setting()] {
        let (telemetry, _) = start(&settings, &Secrets::new());
        let calls = telemetry.meter_provider().meter("lictor").u64_counter("lictor.calls").build();
        calls.add(3, &[KeyValue::new("status", "refused")]);
        assert_has(&telemetry.prometheus(), "lictor_calls_total{status=\"refused\"} 3\n");
        telemetry.shutdown().await;
    }
    let calls = collector.metrics().into_iter().find(|metric| metric.name == "lictor.calls");
    assert_has(&format!("{:?}", calls.unwrap()), "AsInt(3)");
}

#[tokio::test]
async fn a_hanging_collector_holds_up_neither_calls_nor_shutdown() {
    let collector = Collector::start(None).await;
    let (telemetry, subscriber) = start(&collector.setting(), &Secrets::new());
    // More spans than the queue holds, on the one thread that the collector needs too.
    let traced =
        with_default(&subscriber, || (0..3000).filter(|_| !serve(None).is_empty()).count());
    telemetry.shutdown().await;
    assert_eq!(traced, 3000);
    assert!(collector.spans().len() <= 2048);
}
