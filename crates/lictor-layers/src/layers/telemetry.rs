//! A span and metrics for each call. Resources, arguments and messages stay out of both.

use std::time::Instant;

use lictor_core::{Error, ErrorKind, sabotage};
use opentelemetry::KeyValue;
use opentelemetry::metrics::{Counter, Histogram};
use tower::{Service, ServiceExt};
use tracing::field::Empty;
use tracing::{Instrument, Span};

use super::resolve::Submitted;
use super::{Inner, always_ready};
use crate::case::Ticket;
use crate::{Answer, Guardable, Kernel};

/// Observes every call, refused ones too.
#[derive(Clone, Debug)]
pub struct Telemetry<S>(S);

impl<S> Telemetry<S> {
    /// Wraps `inner`.
    pub fn new(inner: S) -> Self {
        Self(inner)
    }
}

impl<C, S> Service<Submitted<C>> for Telemetry<S>
where
    C: Guardable,
    S: Inner<Submitted<C>, Answer<C::Response>, Error>,
{
    type Response = Answer<C::Response>;
    type Error = Error;
    always_ready!();

    fn call(&mut self, submitted: Submitted<C>) -> Self::Future {
        let watch = Watch::start(C::NAME, &submitted.ticket);
        let call = self.0.clone().oneshot(submitted).instrument(watch.span.clone());
        Box::pin(async move {
            let result = call.await;
            watch.finish(result.as_ref().map(|answer| answer.call_id));
            result
        })
    }
}

/// The instruments, from whichever meter provider was global when the kernel started.
pub(crate) struct Metrics {
    calls: Counter<u64>,
    duration: Histogram<f64>,
}

impl Metrics {
    pub(crate) fn new() -> Self {
        let meter = opentelemetry::global::meter("lictor");
        let seconds = vec![0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.25, 1.0, 2.5, 10.0, 60.0];
        let calls = meter.u64_counter("lictor.calls").with_description("Calls, by their status");
        let duration = meter.f64_histogram("lictor.call.duration").with_unit("s");
        let duration = duration.with_description("Time from a call's arrival to its answer");
        Self { calls: calls.build(), duration: duration.with_boundaries(seconds).build() }
    }
}

/// One call under observation. It reports when dropped, since a caller may hang up.
pub(crate) struct Watch {
    kernel: Kernel,
    pub(crate) span: Span,
    capability: &'static str,
    started: Instant,
    /// Nothing, until it is answered.
    status: Option<&'static str>,
    refusal: Option<&'static str>,
}

impl Watch {
    pub(crate) fn start(capability: &'static str, ticket: &Ticket) -> Self {
        let span = if sabotage::bypassed("telemetry") {
            Span::none()
        } else {
            tracing::info_span!(
                "lictor.call",
                lictor.capability = capability,
                lictor.agent = ticket.caller.agent(),
                lictor.tool = ticket.tool.as_ref().and_then(|tool| tool.name.as_deref()),
                lictor.parent_id = ticket.family.as_ref().map(|family| display(family.parent_id)),
                lictor.call_id = Empty,
                lictor.action = Empty,
                lictor.rule = Empty,
                lictor.status = Empty,
                lictor.code = Empty,
                otel.status_code = Empty,
            )
        };
        let (kernel, started) = (ticket.kernel.clone(), Instant::now());
        Self { kernel, span, capability, started, status: None, refusal: None }
    }

    pub(crate) fn finish(mut self, result: Result<lictor_core::CallId, &Error>) {
        let (id, kind) = (result.unwrap_or_else(Error::call_id), result.err().map(Error::kind));
        let status = self.status.insert(kind.map_or("completed", ErrorKind::status));
        tracing::record_all!(self.span, lictor.call_id = display(id), lictor.status = *status);
        match kind {
            Some(ErrorKind::Refused(refusal)) => {
                self.refusal = Some(refusal.code.as_str());
                self.span.record("lictor.code", self.refusal);
                self.span.record("lictor.rule", refusal.rule.as_deref());
            }
            Some(ErrorKind::PendingApproval { rule, .. }) => {
                self.span.record("lictor.rule", rule.as_str());
                self.span.in_scope(|| tracing::info!("a call waits for approval"));
            }
            Some(ErrorKind::Failed(failure)) => {
                self.span.record("lictor.code", failure.code.as_str());
                self.span.record("otel.status_code", "ERROR");
            }
            Some(ErrorKind::OutcomeUnknown(_)) => {
                self.span.record("otel.status_code", "ERROR");
                self.span.in_scope(|| tracing::warn!("a call's outcome is unknown"));
            }
            _ => {}
        }
    }
}

impl Drop for Watch {
    fn drop(&mut self) {
        if sabotage::bypassed("telemetry") {
            return;
        }
        let status = self.status.unwrap_or_else(|| {
            self.span.record("lictor.status", "abandoned");
            "abandoned"
        });
        tracing::debug!(parent: &self.span, "a call was answered");
        let labels = [
            KeyValue::new("capability", self.capability),
            KeyValue::new("status", status),
            KeyValue::new("code", self.refusal.unwrap_or_default()),
        ];
        let metrics = self.kernel.metrics();
        metrics.calls.add(1, &labels[..2 + usize::from(self.refusal.is_some())]);
        metrics.duration.record(self.started.elapsed().as_secs_f64(), &labels[..2]);
    }
}
