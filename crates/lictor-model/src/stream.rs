//! Passes a stream on event by event, and closes its call before the last one.

mod source;

use std::sync::Arc;

use bytes::Bytes;
use futures_util::FutureExt;
use futures_util::future::{BoxFuture, Shared};
use http::{HeaderMap, StatusCode};
use lictor_core::{BoxError, Cost, Error, Failure, Secrets};
use lictor_http::Body;
use lictor_layers::{Outcome, Settlement, parts};
use serde_json::json;
use sha2::{Digest, Sha256};
use tokio::time::Instant;
use tracing::Span;

use self::source::{Break, Source};
use crate::prepare::Prepared;
use crate::reading::{Reading, Step};
use crate::reply::{Report, Transcript, charged};
use crate::transmit::scrubbed;
use crate::{ModelOutcome, Usage, headers, span};

/// A longer stream cannot be replayed for its key.
const MOST_KEPT: usize = 4 << 20;
const BUSY: &str = "provider_busy";

/// The last event, once the outcome is on disk, and that outcome.
type Ending = Shared<BoxFuture<'static, (Option<Bytes>, Report)>>;

pub(crate) struct Stream {
    source: Source,
    prepared: Arc<Prepared>,
    headers: HeaderMap,
    secrets: Secrets,
    span: Span,
    reading: Reading,
    hash: Sha256,
    size: usize,
    kept: Option<Vec<u8>>,
    settlement: Option<Settlement>,
    /// It lives here, so that a reader who gives up on one `next` loses nothing.
    ending: Option<Ending>,
    is_read_out: bool,
}

impl Stream {
    pub(crate) fn new(
        body: Body,
        prepared: Arc<Prepared>,
        headers: HeaderMap,
        secrets: Secrets,
        span: Span,
        started: Instant,
    ) -> Self {
        Self {
            source: Source::new(body, &prepared, started),
            prepared,
            headers,
            secrets,
            span,
            reading: Reading::default(),
            hash: Sha256::new(),
            size: 0,
            kept: None,
            settlement: None,
            ending: None,
            is_read_out: false,
        }
    }

    pub(crate) fn carry(&mut self, settlement: Settlement) {
        self.source.end_when(settlement.withdrawn().boxed());
        self.kept = settlement.keeps_result().then(Vec::new);
        self.settlement = Some(settlement);
    }

    pub(crate) async fn next(&mut self) -> Option<Bytes> {
        while self.ending.is_none() {
            if let Some(event) = self.advance().await {
                return Some(event);
            }
        }
        let (last, _) = self.ending.clone()?.await;
        last.filter(|_| !std::mem::replace(&mut self.is_read_out, true))
    }

    pub(crate) async fn finish(mut self: Box<Self>) -> Report {
        loop {
            match self.ending.clone() {
                Some(ending) => return ending.await.1,
                None => drop(self.advance().await),
            }
        }
    }

    /// Reads one event, and gives it unless it is hidden or is the last.
    async fn advance(&mut self) -> Option<Bytes> {
        let Prepared { endpoint, hides_usage, output, .. } = *self.prepared;
        let ending = match self.source.next().await {
            Ok(Some(event)) => {
                let step = self.reading.take_in(endpoint, &event);
                let event = scrubbed(event.0.into(), &self.secrets.scrubber());
                match step {
                    Ok(Step::OnlyUsage) if hides_usage => return None,
                    Ok(Step::OnlyUsage | Step::More) => return Some(self.note(event)),
                    Ok(Step::Last) => self.complete(Some(event)),
                    Ok(Step::Failed(why)) => {
                        self.fail(Break::new("provider_error", why), Some(event))
                    }
                    Ok(Step::Busy(why)) => self.fail(Break::new(BUSY, why), Some(event)),
                    Err(why) => self.fail(Break::new("malformed_stream", why), None),
                }
            }
            Ok(None) if self.reading.has_finished(output.choices) => self.complete(None),
            Ok(None) => {
                self.fail(Break::new("interrupted", "it stopped before its last event"), None)
            }
            Err(broken) => self.fail(broken, None),
        };
        self.source.close();
        self.ending = Some(ending);
        None
    }

    fn note(&mut self, event: Bytes) -> Bytes {
        self.hash.update(&event);
        self.size += event.len();
        self.kept = self.kept.take().filter(|_| self.size <= MOST_KEPT);
        self.kept.iter_mut().for_each(|kept| kept.extend_from_slice(&event));
        event
    }

    fn complete(&mut self, last: Option<Bytes>) -> Ending {
        let last = last.map(|event| self.note(event));
        let (outcome, usage) = (self.reading.outcome(&self.prepared), self.reading.usage());
        let outcome = outcome.scrubbed(&self.secrets.scrubber());
        let report = Report { outcome, usage, charge: self.prepared.charge(usage) };
        span::finish(&std::mem::replace(&mut self.span, Span::none()), &self.reading, &report);
        let sha256 = hex::encode(self.hash.clone().finalize());
        let transcript = Transcript { sha256, size: self.size, kept: self.kept.as_deref() };
        let stored = report.stored(StatusCode::OK, &self.headers, transcript);
        let closed = self.settlement.take().map(|settlement| settlement.complete(stored));
        let endpoint = self.prepared.endpoint;
        let ending = async move {
            let Some(closed) = closed else { return (last, report) };
            let Err(unrecorded): Result<(), Error> = closed.await else { return (last, report) };
            let message = unrecorded.to_string();
            (Some(endpoint.error_event("outcome_unknown", &message)), failure(message))
        };
        ending.boxed().shared()
    }

    /// `event` is the provider's own word of the error.
    fn fail(&mut self, Break { code, why }: Break, event: Option<Bytes>) -> Ending {
        span::fail(&std::mem::replace(&mut self.span, Span::none()), code);
        let id = headers::request_id(&self.headers).map(|id| format!(" (request {id})"));
        let mut message = format!("The model's stream failed: {why}{}", id.unwrap_or_default());
        self.secrets.scrubber().string(&mut message);
        let event = event.unwrap_or_else(|| self.prepared.endpoint.error_event(code, &message));
        let error: BoxError = match code {
            BUSY => Failure::new(code, &message).retryable().into(),
            _ => message.clone().into(),
        };
        let known = self.reading.usage().filter(|_| code == "provider_error");
        let costs =
            known.map_or_else(|| self.overruns(), |usage| self.prepared.charge(Some(usage)));
        let closed = self.settlement.take().map(|open| parts::fail_at_cost(open, error, costs));
        let ending = async move {
            if let Some(closed) = closed {
                closed.await;
            }
            (Some(event), failure(message))
        };
        ending.boxed().shared()
    }

    /// What it is known to have cost so far, in each unit in which that is more than its hold.
    fn overruns(&self) -> Vec<Cost> {
        let holds = &self.prepared.holds;
        let mut so_far = self.prepared.charge(Usage::read(&self.reading.report));
        so_far.retain(|cost| {
            holds.iter().any(|hold| hold.unit == cost.unit && hold.amount < cost.amount)
        });
        so_far
    }
}

/// The caller has left. The call is charged its hold, or more if it is known to have cost more.
impl Drop for Stream {
    fn drop(&mut self) {
        let Some(settlement) = self.settlement.take() else { return };
        span::fail(&self.span, "abandoned");
        let summary = json!({"request_id": headers::request_id(&self.headers), "size": self.size});
        settlement.abandon(charged(Outcome::summary(summary), &self.overruns()));
    }
}

fn failure(message: String) -> Report {
    Report { outcome: ModelOutcome::TransportFailure { message }, usage: None, charge: Vec::new() }
}
