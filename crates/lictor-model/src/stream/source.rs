//! A stream's events, for as long as it is permitted and within its limits of size and time.

use std::pin::Pin;
use std::time::Duration;

use futures_util::FutureExt;
use futures_util::future::BoxFuture;
use http_body_util::BodyExt;
use lictor_core::Refusal;
use lictor_http::Body;
use tokio::time::{Instant, Sleep, sleep_until};

use crate::events::{Event, Events};
use crate::prepare::Prepared;

/// What any stream may send, and what each token of its output limit adds to that.
const EVENTS: (u64, u64) = (100_000, 4);
const BYTES: (u64, u64) = (64 << 20, 1 << 10);

pub(super) struct Source {
    body: Body,
    events: Events,
    events_left: u64,
    bytes_left: u64,
    deadline: Duration,
    overdue: Pin<Box<Sleep>>,
    withdrawn: BoxFuture<'static, Refusal>,
}

/// Why a stream ends early.
pub(super) struct Break {
    pub(super) code: &'static str,
    pub(super) why: String,
}

impl Break {
    pub(super) fn new(code: &'static str, why: impl Into<String>) -> Self {
        Self { code, why: why.into() }
    }
}

impl Source {
    pub(super) fn new(body: Body, prepared: &Prepared, started: Instant) -> Self {
        let allowance = |(base, each): (u64, u64)| base + each * prepared.output.total();
        let deadline = prepared.seat.terms.deadline;
        Self {
            body,
            events: Events::default(),
            events_left: allowance(EVENTS),
            bytes_left: allowance(BYTES),
            deadline,
            overdue: Box::pin(sleep_until(started + deadline)),
            withdrawn: std::future::pending().boxed(),
        }
    }

    pub(super) fn end_when(&mut self, withdrawn: BoxFuture<'static, Refusal>) {
        self.withdrawn = withdrawn;
    }

    /// Hangs up on the provider.
    pub(super) fn close(&mut self) {
        self.body = Body::empty();
    }

    pub(super) async fn next(&mut self) -> Result<Option<Event>, Break> {
        let endless =
            || Break::new("endless_stream", "it is far longer than its output limit allows");
        loop {
            let event = self.events.next().map_err(|why| Break::new("malformed_stream", why))?;
            if event.is_some() {
                self.events_left = self.events_left.checked_sub(1).ok_or_else(endless)?;
                return Ok(event);
            }
            let frame = tokio::select! {
                biased;
                refusal = &mut self.withdrawn => {
                    return Err(Break::new(refusal.code.as_str(), refusal.message));
                }
                () = &mut self.overdue => {
                    let why = format!("it passed the seat's deadline of {:?}", self.deadline);
                    return Err(Break::new("timeout", why));
                }
                frame = self.body.frame() => frame,
            };
            let Some(frame) = frame else { return Ok(self.events.rest()) };
            let frame = frame.map_err(|error| Break::new("interrupted", error.to_string()))?;
            let chunk = frame.into_data().unwrap_or_default();
            self.bytes_left =
                self.bytes_left.checked_sub(chunk.len() as u64).ok_or_else(endless)?;
            self.events.feed(chunk);
        }
    }
}
