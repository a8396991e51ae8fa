//! An OTLP receiver on loopback, and a stand-in for standard error.

use std::io::{self, Write};
use std::sync::{Arc, Mutex};

use axum::body::Bytes;
use http::{HeaderMap, StatusCode, Uri};
use opentelemetry_proto::tonic::collector::metrics::v1::ExportMetricsServiceRequest;
use opentelemetry_proto::tonic::collector::trace::v1::ExportTraceServiceRequest;
use opentelemetry_proto::tonic::common::v1::{KeyValue, any_value};
use opentelemetry_proto::tonic::metrics::v1::Metric;
use opentelemetry_proto::tonic::trace::v1::{ResourceSpans, Span};
use prost::Message;
use tokio::net::TcpListener;

pub(crate) struct Collector {
    pub(crate) url: String,
    received: Arc<Mutex<Vec<(Uri, HeaderMap, Bytes)>>>,
}

impl Collector {
    /// Answers each export with `status`. With none, it never answers.
    pub(crate) async fn start(status: Option<StatusCode>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let received = Arc::new(Mutex::new(Vec::new()));
        let kept = Arc::clone(&received);
        let receive = move |uri: Uri, headers: HeaderMap, body: Bytes| async move {
            kept.lock().unwrap().push((uri, headers, body));
            let Some(status) = status else { return std::future::pending().await };
            status
        };
        tokio::spawn(axum::serve(listener, axum::Router::new().fallback(receive)).into_future());
        Self { url, received }
    }

    pub(crate) fn setting(&self) -> String {
        format!("telemetry.otlp_endpoint = '{}'\n", self.url)
    }

    pub(crate) fn headers(&self) -> Vec<HeaderMap> {
        self.received.lock().unwrap().iter().map(|(_, headers, _)| headers.clone()).collect()
    }

    pub(crate) fn resource_spans(&self) -> Vec<ResourceSpans> {
        let exports = self.decoded::<ExportTraceServiceRequest>("/v1/traces");
        exports.into_iter().flat_map(|export| export.resource_spans).collect()
    }

    pub(crate) fn spans(&self) -> Vec<Span> {
        let scopes = self.resource_spans().into_iter().flat_map(|resource| resource.scope_spans);
        scopes.flat_map(|scope| scope.spans).collect()
    }

    pub(crate) fn metrics(&self) -> Vec<Metric> {
        let exports = self.decoded::<ExportMetricsServiceRequest>("/v1/metrics");
        let resources = exports.into_iter().flat_map(|export| export.resource_metrics);
        resources.flat_map(|one| one.scope_metrics).flat_map(|scope| scope.metrics).collect()
    }

    /// An attribute of the process that sent the first spans.
    pub(crate) fn sender(&self, key: &str) -> String {
        attribute(&self.resource_spans()[0].resource.as_ref().unwrap().attributes, key)
    }

    fn decoded<M: Message + Default>(&self, path: &str) -> Vec<M> {
        let received = self.received.lock().unwrap();
        let bodies = received.iter().filter(|(uri, ..)| uri.path() == path);
        bodies.map(|(.., body)| M::decode(body.clone()).unwrap()).collect()
    }
}

pub(crate) fn attribute(attributes: &[KeyValue], key: &str) -> String {
    let found = attributes.iter().find(|attribute| attribute.key == key).expect(key);
    match found.value.clone().unwrap().value.unwrap() {
        any_value::Value::StringValue(text) => text,
        any_value::Value::IntValue(number) => number.to_string(),
        other => panic!("{key} is {other:?}"),
    }
}

/// Keeps what is written. Holding the lock blocks the writer.
#[derive(Clone, Default)]
pub(crate) struct Output(pub(crate) Arc<Mutex<Vec<u8>>>);

impl Output {
    pub(crate) fn text(&self) -> String {
        String::from_utf8(self.0.lock().unwrap().clone()).unwrap()
    }
}

impl Write for Output {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.0.lock().unwrap().write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
