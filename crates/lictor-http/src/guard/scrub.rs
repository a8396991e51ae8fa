//! Takes secrets out of every part of a response, as it streams.

use std::borrow::Cow;
use std::sync::Arc;

use bytes::Bytes;
use http::header::CONTENT_LENGTH;
use http::{HeaderMap, HeaderValue, Response};
use http_body::{Body as _, Frame};
use hyper::ext::ReasonPhrase;
use lictor_core::{BoxError, REDACTED, Scrubber, Secrets};

use super::decode;
use super::intact::Intact;
use crate::body::{NextFrame, SMALL, Source};
use crate::broken::Broken;
use crate::{Body, headers};

pub(super) fn response(
    mut response: Response<Body>,
    secrets: &Secrets,
) -> Result<Response<Body>, BoxError> {
    let scrubber = secrets.scrubber();
    if !scrubber.is_empty() {
        if response.extensions_mut().remove::<Intact>().is_none() && !decode(&mut response) {
            let message = "The server answered in an encoding that cannot be searched for secrets, \
                           so its answer is withheld.";
            return Err(Broken::boxed("reply_withheld", message));
        }
        let reason = response.extensions().get::<ReasonPhrase>();
        if reason.is_some_and(|reason| !scrubber.spans(reason.as_bytes()).is_empty()) {
            response.extensions_mut().remove::<ReasonPhrase>();
        }
        scrub_headers(response.headers_mut(), &scrubber);
        if !response.body().is_end_stream() {
            let scrubbed = |body| Scrubbed(Unsettled::new(body, secrets.clone()));
            response = response.map(|body| Body::from_source(scrubbed(body), None));
        }
    }
    headers::strip_hop_by_hop(response.headers_mut());
    if response.body().size().is_none() {
        response.headers_mut().remove(CONTENT_LENGTH);
    }
    Ok(response)
}

fn scrub_headers(headers: &mut HeaderMap, scrubber: &Scrubber) {
    headers::remove(headers, |name| !scrubber.spans(name.as_ref()).is_empty());
    for value in headers.values_mut() {
        if let Cow::Owned(clean) = scrubber.bytes(value.as_bytes()) {
            *value = HeaderValue::try_from(clean).unwrap_or(HeaderValue::from_static(REDACTED));
        }
    }
}

struct Scrubbed(Unsettled);

impl Source for Scrubbed {
    async fn next_frame(&mut self) -> NextFrame {
        if let Some((chunk, scrubber)) = self.0.next_chunk().await? {
            return Ok(Some(Frame::data(match scrubber.bytes(&chunk) {
                Cow::Borrowed(_) => chunk,
                Cow::Owned(clean) => clean.into(),
            })));
        }
        let Some(mut trailers) = self.0.trailers.take() else { return Ok(None) };
        scrub_headers(&mut trailers, &self.0.secrets.scrubber());
        Ok(Some(Frame::trailers(trailers)))
    }
}

/// Cuts a body anew, so that no secret lies across two chunks. Only bytes that may be the start of
/// one are held back, and they are never passed on if the body breaks.
pub(super) struct Unsettled {
    /// Nothing, once it has ended.
    body: Option<Body>,
    secrets: Secrets,
    held: Bytes,
    trailers: Option<HeaderMap>,
}

impl Unsettled {
    pub(super) fn new(body: Body, secrets: Secrets) -> Self {
        Self { body: Some(body), secrets, held: Bytes::new(), trailers: None }
    }

    /// The next chunk, and the scrubber that it was cut for: secrets rotate during a long stream.
    pub(super) async fn next_chunk(&mut self) -> Result<Option<(Bytes, Arc<Scrubber>)>, BoxError> {
        while let Some(body) = &mut self.body {
            match body.next_frame().await?.map(Frame::into_data) {
                Some(Ok(chunk)) if self.held.is_empty() => self.held = chunk,
                Some(Ok(chunk)) => self.held = [&self.held[..], &chunk].concat().into(),
                end => {
                    self.trailers = end.and_then(|end| end.err()?.into_trailers().ok());
                    self.body = None;
                    break;
                }
            }
            let scrubber = self.secrets.scrubber();
            let settled = self.held.split_to(scrubber.settled(&self.held));
            if self.held.len() > SMALL {
                let message = "The body is an endless run of secrets, and is withheld.";
                return Err(Broken::boxed("reply_withheld", message));
            }
            if !settled.is_empty() {
                return Ok(Some((settled, scrubber)));
            }
        }
        let last = std::mem::take(&mut self.held);
        Ok((!last.is_empty()).then(|| (last, self.secrets.scrubber())))
    }
}
