//! The raw service: one attempt, to the seat's own address with the seat's own credential.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE};
use http::{HeaderMap, HeaderValue, Request};
use http_body_util::{BodyExt, Limited};
use lictor_core::{BoxError, Failure, Scrubber, Secrets};
use lictor_http::{Body, Client};
use serde_json::Value;
use tokio::time::Instant;
use tracing::{Instrument, Span};

use crate::prepare::Prepared;
use crate::reading::Reading;
use crate::reply::{Content, RawReply, Report};
use crate::stream::Stream;
use crate::{Api, ModelRequest, ProviderError, headers, span};

const LARGEST_REPLY: usize = 32 << 20;
const LARGEST_ERROR: usize = 1 << 20;
const ANTHROPIC_VERSION: HeaderValue = HeaderValue::from_static("2023-06-01");
const JSON: HeaderValue = HeaderValue::from_static("application/json");
const EVENTS: HeaderValue = HeaderValue::from_static("text/event-stream");

pub(crate) async fn transmit(
    client: Client,
    secrets: Secrets,
    request: ModelRequest,
) -> Result<RawReply, BoxError> {
    let undescribed = || Failure::new("invalid_arguments", "The request was never checked.");
    let prepared = request.trail.prepared.get().cloned().ok_or_else(undescribed)?;
    let span = span::start(&prepared);
    let exchange = exchange(&client, &secrets, &request, prepared, &span);
    exchange.instrument(span.clone()).await.map_err(|error| {
        let failure = error.downcast_ref::<Failure>();
        let status = request.trail.provider_error.get().map(|error| error.status);
        let cause = status.as_ref().map(|status| status.as_str());
        span::fail(&span, cause.or(failure.map(|failure| &*failure.code)).unwrap_or("interrupted"));
        // What was never sent must not become the answer to its key.
        failure.map(|failure| failure.clone().retryable().into()).unwrap_or(error)
    })
}

async fn exchange(
    client: &Client,
    secrets: &Secrets,
    request: &ModelRequest,
    prepared: Arc<Prepared>,
    span: &Span,
) -> Result<RawReply, BoxError> {
    let (seat, started) = (&prepared.seat, Instant::now());
    let outgoing = outgoing(request, &prepared)?;
    let sent = client.send_with(outgoing, seat.credential.as_ref(), seat.terms.timeout, secrets);
    let (head, body) = sent.await?.into_parts();
    let scrubber = secrets.scrubber();
    let (status, mut headers) = (head.status, headers::for_caller(&head.headers, &scrubber));
    let as_error = |headers, body| {
        request
            .trail
            .provider_error
            .get_or_init(|| ProviderError::new(status, headers, body))
            .for_stack()
    };
    if !status.is_success() {
        // The status says enough, even if the body cannot be read.
        let body = read(body, LARGEST_ERROR).await.unwrap_or_default();
        return Err(as_error(headers, scrubbed(body, &scrubber)));
    }
    if is_event_stream(&headers, &prepared) {
        headers.insert(CONTENT_TYPE, EVENTS);
        let stream = Stream::new(
            body,
            prepared.clone(),
            headers.clone(),
            secrets.clone(),
            span.clone(),
            started,
        );
        return Ok(RawReply { status, headers, content: Content::Stream(Box::new(stream)) });
    }
    let unusable = |why: String| {
        let id = headers::request_id(&headers).map(|id| format!(" (request {id})"));
        format!("The provider's reply cannot be used: {why}{}", id.unwrap_or_default())
    };
    let body = read(body, LARGEST_REPLY).await.map_err(|error| unusable(error.to_string()))?;
    let text = String::from_utf8_lossy(&body);
    let json =
        serde_json::from_str(text.trim_start_matches('\u{feff}')).ok().filter(Value::is_object);
    let json = json.ok_or_else(|| unusable("it is not a JSON object".into()))?;
    let body = scrubbed(body, &scrubber);
    headers.insert(CONTENT_TYPE, JSON);
    let Some(mut reading) = Reading::of_whole(prepared.endpoint, &json) else {
        return Err(as_error(headers, body));
    };
    let (outcome, usage) = (reading.outcome(&prepared).scrubbed(&scrubber), reading.usage());
    let report = Report { outcome, usage, charge: prepared.charge(usage) };
    span::finish(span, &reading, &report);
    Ok(RawReply { status, headers, content: Content::Whole(body, report) })
}

fn outgoing(request: &ModelRequest, prepared: &Prepared) -> Result<Request<Body>, Failure> {
    let mut url = prepared.seat.url(prepared.endpoint);
    if request.is_beta {
        url.query_pairs_mut().append_pair("beta", "true");
    }
    let outgoing = Request::post(url.as_str()).body(prepared.body.clone().into());
    let mut outgoing =
        outgoing.map_err(|error| Failure::new("invalid_arguments", error.to_string()))?;
    let headers = outgoing.headers_mut();
    headers.clone_from(&request.headers);
    headers.insert(CONTENT_TYPE, JSON);
    headers.insert(ACCEPT, JSON);
    // A compressor would hold events back.
    headers.insert(ACCEPT_ENCODING, HeaderValue::from_static("identity"));
    if prepared.seat.api == Api::Anthropic {
        headers.entry("anthropic-version").or_insert(ANTHROPIC_VERSION);
    }
    Ok(outgoing)
}

/// A server may ignore `stream`, or give its stream no proper type.
fn is_event_stream(headers: &HeaderMap, prepared: &Prepared) -> bool {
    let kind = headers::text(headers, "content-type").unwrap_or_default().to_ascii_lowercase();
    prepared.is_streamed && !kind.starts_with("application/json")
}

async fn read(body: Body, limit: usize) -> Result<Bytes, BoxError> {
    match Limited::new(body, limit).collect().await {
        Ok(whole) => Ok(whole.to_bytes()),
        Err(error) if error.is::<http_body_util::LengthLimitError>() => {
            Err(format!("it is over {} MiB", limit >> 20).into())
        }
        Err(error) => Err(error),
    }
}

pub(crate) fn scrubbed(bytes: Bytes, scrubber: &Scrubber) -> Bytes {
    match scrubber.bytes(&bytes) {
        Cow::Borrowed(_) => bytes,
        Cow::Owned(clean) => clean.into(),
    }
}
