//! Carries exports to the collector, on the host's own HTTP client.

use std::sync::{Mutex, PoisonError};
use std::time::{Duration, Instant};

use bytes::Bytes;
use http::{Request, Response};
use http_body_util::{BodyExt, Full, Limited};
use lictor_core::BoxError;
use lictor_http::Client;
use opentelemetry_http::HttpClient;
use opentelemetry_otlp::{Protocol, WithExportConfig, WithHttpConfig};
use tokio::runtime::Handle;
use tokio::time::timeout;
use tower::ServiceExt;

use crate::config::{Collector, TelemetryConfig};

const LARGEST_REPLY: usize = 1 << 20;
const BETWEEN_WARNINGS: Duration = Duration::from_mins(5);

/// Points an exporter at `target`. The exporter reads its headers from the standard variables.
pub(super) fn aim<B: WithExportConfig + WithHttpConfig>(
    exporter: B,
    target: &Collector,
    config: &TelemetryConfig,
) -> Result<B, BoxError> {
    let client = config.extra_ca.iter().fold(Client::builder(), |client, pem| client.extra_ca(pem));
    let carrier = Carrier {
        client: client.timeout(target.timeout).build()?,
        runtime: Handle::try_current()?,
        target: target.clone(),
        warned_at: Mutex::default(),
    };
    Ok(exporter
        .with_protocol(Protocol::HttpBinary)
        .with_endpoint(target.url.as_str())
        .with_timeout(target.timeout)
        .with_http_client(carrier))
}

#[derive(Debug)]
struct Carrier {
    client: Client,
    /// The SDK exports from threads of its own, where there is no reactor.
    runtime: Handle,
    target: Collector,
    warned_at: Mutex<Option<Instant>>,
}

#[async_trait::async_trait]
impl HttpClient for Carrier {
    async fn send_bytes(&self, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
        let (sent, wait) = (exchange(self.client.clone(), request), self.target.timeout);
        let late = move |_| Err(format!("it gave no answer within {wait:?}").into());
        let task =
            self.runtime.spawn(async move { timeout(wait, sent).await.unwrap_or_else(late) });
        let result = task.await?;
        match &result {
            Ok(reply) if reply.status().is_success() => {}
            Ok(reply) => self.warn(&format!("it answered {}", reply.status())),
            Err(error) => self.warn(&error.to_string()),
        }
        result
    }
}

impl Carrier {
    fn warn(&self, cause: &str) {
        let mut warned_at = self.warned_at.lock().unwrap_or_else(PoisonError::into_inner);
        if warned_at.is_none_or(|then| then.elapsed() >= BETWEEN_WARNINGS) {
            *warned_at = Some(Instant::now());
            // Without the query, which may hold a key.
            let collector = &self.target.url[..url::Position::AfterPath];
            tracing::warn!(collector, cause, "telemetry is not reaching the collector");
        }
    }
}

async fn exchange(client: Client, request: Request<Bytes>) -> Result<Response<Bytes>, BoxError> {
    let (head, body) = client.oneshot(request.map(Full::new)).await?.into_parts();
    Ok(Response::from_parts(head, Limited::new(body, LARGEST_REPLY).collect().await?.to_bytes()))
}
