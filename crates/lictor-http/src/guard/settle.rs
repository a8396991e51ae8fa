//! Closes a call when its response ends, and before its caller can tell that it has.

use bytes::Bytes;
use http::header::{CONTENT_LENGTH, CONTENT_TYPE};
use http::{HeaderMap, Response};
use http_body::Frame;
use lictor_core::{BoxError, Error};
use lictor_layers::Settlement;

use super::revocable;
use super::stored::Record;
use super::upload::Uploaded;
use crate::body::{Gathered, NextFrame, Patience, Rest, SMALL, Source, gather};
use crate::relay::Switched;
use crate::{Body, broken, headers};

/// What the raw service notes in a response's extensions for the closing.
#[derive(Clone, Default)]
pub(super) struct Sent {
    pub(super) is_read: bool,
    pub(super) uploaded: Option<Uploaded>,
    /// The body's length as the server gave it, before any decoding or scrubbing.
    pub(super) declared_size: Option<u64>,
}

pub(super) async fn settle(
    mut response: Response<Body>,
    settlement: Settlement,
) -> Result<Response<Body>, Error> {
    let Sent { is_read, uploaded, declared_size } =
        response.extensions_mut().remove().unwrap_or_default();
    if let Some(switched) = response.extensions().get::<Switched>() {
        switched.settle_by(settlement);
        return Ok(response);
    }
    let headers = settlement.keeps_result().then(|| response.headers());
    let record = Record::new(response.status(), headers, uploaded);
    // Many callers look at the status and never read the body. So a short one is read for them,
    // which closes the call as completed and leaves a key with something to replay.
    let (is_kept, is_events) = (settlement.keeps_result(), is_event_stream(response.headers()));
    let patience = match declared_size {
        Some(size) if size > SMALL as u64 => None,
        Some(_) if is_kept || !is_read => Some(Patience::SHORT),
        Some(_) => Some(Patience::BRIEF),
        None => (is_kept && !is_events).then_some(Patience::BRIEF),
    };
    let mut closing = Closing { settlement: Some(settlement), record, is_read };
    let mut body = std::mem::take(response.body_mut());
    if let Some(patience) = patience {
        let Gathered { data, rest } = gather(body, SMALL, patience).await;
        let rest = match rest {
            Rest::Ended(trailers) => {
                closing.record.add(&data);
                closing.complete(trailers.as_ref()).await?;
                Rest::Ended(trailers)
            }
            Rest::Broken(error) => Rest::Broken(closing.fail(error).await),
            more @ Rest::More(_) => more,
        };
        body = Gathered { data, rest }.into_body();
    }
    if let Some(settlement) = &closing.settlement {
        body = revocable::until(settlement.withdrawn(), body);
        let size = body.size();
        body = Body::from_source(Settling { body, closing, trailers: None }, size);
    }
    *response.body_mut() = body;
    declare_length(&mut response);
    Ok(response)
}

/// Gives a body that is all in memory its true length. The answer to a HEAD keeps the one it has.
pub(super) fn declare_length(response: &mut Response<Body>) {
    if let Some(length) = response.body().as_bytes().map(Bytes::len).filter(|&length| length > 0) {
        response.headers_mut().insert(CONTENT_LENGTH, length.into());
    }
}

pub(super) fn is_event_stream(response: &HeaderMap) -> bool {
    headers::list(response, &CONTENT_TYPE).iter().any(|kind| kind.starts_with("text/event-stream"))
}

/// The three ways in which the call can end. Dropping it is the third.
struct Closing {
    settlement: Option<Settlement>,
    record: Record,
    is_read: bool,
}

impl Closing {
    async fn complete(&mut self, trailers: Option<&HeaderMap>) -> Result<(), Error> {
        let Some(settlement) = self.settlement.take() else { return Ok(()) };
        settlement.complete(self.record.outcome(trailers)).await
    }

    async fn fail(&mut self, error: BoxError) -> BoxError {
        let Some(settlement) = self.settlement.take() else { return error };
        settlement.fail(broken::for_stack(error, self.is_read)).await.into()
    }
}

impl Drop for Closing {
    fn drop(&mut self) {
        if let Some(settlement) = self.settlement.take() {
            settlement.abandon(self.record.summary());
        }
    }
}

struct Settling {
    body: Body,
    closing: Closing,
    trailers: Option<HeaderMap>,
}

impl Source for Settling {
    async fn next_frame(&mut self) -> NextFrame {
        // A reader may stop at the declared length, so the chunk that reaches it waits for the end.
        let mut last_chunk = None;
        while self.closing.settlement.is_some() {
            match self.body.next_frame().await.map(|next| next.map(Frame::into_data)) {
                Ok(Some(Ok(chunk))) => {
                    self.closing.record.add(&chunk);
                    if self.body.size() != Some(0) {
                        return Ok(Some(Frame::data(chunk)));
                    }
                    last_chunk.get_or_insert(chunk);
                }
                Ok(end) => {
                    self.trailers = end.and_then(|end| end.err()?.into_trailers().ok());
                    self.closing.complete(self.trailers.as_ref()).await?;
                }
                Err(error) => return Err(self.closing.fail(error).await),
            }
        }
        Ok(last_chunk.map(Frame::data).or_else(|| self.trailers.take().map(Frame::trailers)))
    }
}
