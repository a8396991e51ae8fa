//! A provider's reply: for a caller to read, and for the journal to keep.

use std::fmt;

use bytes::Bytes;
use http::{HeaderMap, StatusCode};
use lictor_core::{CallId, Cost, Digest};
use lictor_layers::{Answer, Outcome};
use serde_json::{Value, json};

use crate::stream::Stream;
use crate::{Completion, ModelOutcome, Usage, headers};

/// A provider's reply in its API's own form, scrubbed of secrets.
///
/// A streamed call stays open until this has been read to its end. If it is dropped before that,
/// the provider's connection is closed and the call is charged its hold.
pub struct ModelReply(pub(crate) Answer<RawReply>);

/// A reply as the stack passes it.
pub struct RawReply {
    pub(crate) status: StatusCode,
    pub(crate) headers: HeaderMap,
    pub(crate) content: Content,
}

pub(crate) enum Content {
    /// The body is empty once it has been read.
    Whole(Bytes, Report),
    Stream(Box<Stream>),
}

/// What the host made of a reply.
#[derive(Clone)]
pub(crate) struct Report {
    pub(crate) outcome: ModelOutcome,
    pub(crate) usage: Option<Usage>,
    pub(crate) charge: Vec<Cost>,
}

impl ModelReply {
    /// The call, as the journal names it.
    pub fn call_id(&self) -> CallId {
        self.0.call_id
    }

    /// Whether it came from the journal.
    pub fn replayed(&self) -> bool {
        self.0.replayed
    }

    /// The provider's HTTP status, which is one of success.
    pub fn status(&self) -> StatusCode {
        self.0.response.status
    }

    /// Those of the provider's headers that a caller may see.
    pub fn headers(&self) -> &HeaderMap {
        &self.0.response.headers
    }

    /// Whether the body is still arriving. If not, one [`next`](Self::next) gives all of it.
    pub fn is_streaming(&self) -> bool {
        matches!(self.0.response.content, Content::Stream(_))
    }

    /// The next server-sent event as soon as it is whole, or all of a body that is not streamed.
    ///
    /// A stream that breaks ends with its API's error event, and never with its last event.
    pub async fn next(&mut self) -> Option<Bytes> {
        match &mut self.0.response.content {
            Content::Whole(body, _) => Some(std::mem::take(body)).filter(|body| !body.is_empty()),
            Content::Stream(stream) => stream.next().await,
        }
    }

    /// Reads whatever is left, and tells what came of the call.
    pub async fn finish(self) -> Completion {
        let Answer { call_id, replayed, response, .. } = self.0;
        let Report { outcome, usage, .. } = match response.content {
            Content::Whole(_, report) => report,
            Content::Stream(stream) => stream.finish().await,
        };
        let request_id = headers::request_id(&response.headers);
        Completion { call_id, replayed, outcome, usage, request_id }
    }
}

impl fmt::Debug for ModelReply {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("ModelReply").field(&self.call_id()).finish()
    }
}

/// What the journal is told of a reply's body.
pub(crate) struct Transcript<'a> {
    pub(crate) sha256: String,
    pub(crate) size: usize,
    /// The body itself, if a retry may ask for it.
    pub(crate) kept: Option<&'a [u8]>,
}

impl<'a> Transcript<'a> {
    pub(crate) fn of(body: &'a [u8], is_kept: bool) -> Self {
        Self {
            sha256: Digest::of(body).to_string(),
            size: body.len(),
            kept: is_kept.then_some(body),
        }
    }
}

impl Report {
    pub(crate) fn stored(
        &self,
        status: StatusCode,
        headers: &HeaderMap,
        transcript: Transcript<'_>,
    ) -> Outcome {
        let mut stored = json!({
            "request_id": headers::request_id(headers),
            "outcome": self.outcome.name(),
            "usage": self.usage,
            "sha256": transcript.sha256,
            "size": transcript.size,
        });
        let Some(body) = transcript.kept else {
            return charged(Outcome::summary(stored), &self.charge);
        };
        stored["reply"] = json!({
            "status": status.as_u16(),
            "headers": headers::to_json(headers),
            "body": String::from_utf8_lossy(body),
            "outcome": self.outcome,
        });
        charged(Outcome::new(stored), &self.charge)
    }
}

impl RawReply {
    pub(crate) fn restore(mut stored: Value) -> Option<Self> {
        let usage = serde_json::from_value(stored.get_mut("usage")?.take()).ok()?;
        let reply = stored.get_mut("reply")?;
        let outcome = serde_json::from_value(reply.get_mut("outcome")?.take()).ok()?;
        let body = Bytes::from(reply["body"].as_str()?.to_owned());
        Some(Self {
            status: StatusCode::from_u16(reply["status"].as_u64()?.try_into().ok()?).ok()?,
            headers: headers::from_json(&reply["headers"])?,
            content: Content::Whole(body, Report { outcome, usage, charge: Vec::new() }),
        })
    }
}

pub(crate) fn charged(outcome: Outcome, charge: &[Cost]) -> Outcome {
    charge.iter().fold(outcome, |outcome, cost| outcome.cost(cost.unit.clone(), cost.amount))
}
