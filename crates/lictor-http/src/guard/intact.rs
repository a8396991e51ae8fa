//! Passes a compressed body on byte for byte, and searches a decoded copy for secrets.
//!
//! A `.tar.gz` is often served with `Content-Encoding: gzip`, and its checksum is of those bytes.

use std::collections::VecDeque;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};

use bytes::Bytes;
use http::header::{ACCEPT_ENCODING, CONTENT_ENCODING, CONTENT_TYPE, TRANSFER_ENCODING};
use http::{HeaderMap, Request, Response};
use http_body::{Body as _, Frame};
use lictor_core::{BoxError, Secrets};

use super::scrub::Unsettled;
use super::settle::is_event_stream;
use super::{decode, is_no_coding};
use crate::body::{NextFrame, Patience, Rest, SMALL, Source, gather};
use crate::broken::Broken;
use crate::{Body, headers};

/// How far what is passed on stays behind the search. A decoder may take in a whole block, of up
/// to 128 KiB, before it gives out any of it.
const LAG: usize = 256 << 10;
/// The most that may arrive without decoding to anything.
const MOST_HELD: usize = 4 << 20;
const ARCHIVE_ENDINGS: &[&str] = &[".br", ".crate", ".gz", ".svgz", ".tgz", ".tzst", ".zst"];
const ARCHIVE_TYPES: &[&str] = &["gzip", "octet-stream", "x-compressed", "x-gtar", "x-tar", "zstd"];

/// In a response's extensions: its body is being searched, and is not to be decoded.
#[derive(Clone)]
pub(super) struct Intact;

/// What a request says about whether its sender will decode the answer.
pub(super) struct Expectation {
    accepted: Vec<String>,
    names_archive: bool,
}

impl Expectation {
    pub(super) fn of(request: &Request<Body>) -> Self {
        let path = request.uri().path();
        Self {
            accepted: headers::list(request.headers(), &ACCEPT_ENCODING),
            names_archive: ARCHIVE_ENDINGS.iter().any(|ending| path.ends_with(ending)),
        }
    }

    /// Whether the response is compressed, and those very bytes may matter.
    pub(super) fn wants_bytes(&self, response: &Response<Body>) -> bool {
        let head = response.headers();
        let mut codings = headers::list(head, &CONTENT_ENCODING);
        codings.retain(|name| !is_no_coding(name));
        if codings.is_empty() || response.body().is_end_stream() || is_event_stream(head) {
            return false;
        }
        let was_asked = |name: &String| self.accepted.iter().any(|offer| offer.starts_with(name));
        let is_archive = |kind: &String| ARCHIVE_TYPES.iter().any(|word| kind.contains(word));
        // That header is dropped on the way, so what it names must be undone.
        headers::list(head, &TRANSFER_ENCODING).iter().all(|name| name == "chunked")
            && (self.names_archive
                || !codings.iter().all(was_asked)
                || headers::list(head, &CONTENT_TYPE).iter().any(is_archive)
                || response.body().size().is_some_and(|size| size <= SMALL as u64))
    }
}

/// Marks the response as [`Intact`]. A short body with a secret in it is left to be decoded and
/// scrubbed instead. A long one is broken off before the secret.
pub(super) async fn keep(response: &mut Response<Body>, secrets: &Secrets) {
    let start = gather(std::mem::take(response.body_mut()), SMALL, Patience::SHORT).await;
    let whole = matches!(start.rest, Rest::Ended(_)).then(|| start.data.clone());
    *response.body_mut() = start.into_body();
    let is_kept = match (whole, Searched::new(response, secrets)) {
        (_, None) => false,
        (Some(whole), Some(copy)) => copy.of(whole.into()).proves_clean().await,
        (None, Some(stream)) => {
            let body = std::mem::take(response.body_mut());
            *response.body_mut() = Body::from_source(stream.of(body), None);
            true
        }
    };
    if is_kept {
        response.extensions_mut().insert(Intact);
    }
}

/// The encoded bytes that the decoder has taken and that have not been passed on.
#[derive(Default)]
struct Taken {
    chunks: VecDeque<Bytes>,
    size: usize,
    trailers: Option<HeaderMap>,
    /// What the decoder is to read, until it starts.
    source: Option<Body>,
}

#[derive(Clone, Default)]
struct Held(Arc<Mutex<Taken>>);

impl Held {
    fn lock(&self) -> MutexGuard<'_, Taken> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    fn release(&self, keeping: usize) -> Option<Bytes> {
        let mut taken = self.lock();
        let free = taken.size.checked_sub(keeping)?;
        let chunk = taken.chunks.pop_front_if(|chunk| chunk.len() <= free)?;
        taken.size -= chunk.len();
        Some(chunk)
    }
}

/// Feeds the decoder, and holds on to what it feeds it.
struct Tap {
    body: Option<Body>,
    held: Held,
}

impl Source for Tap {
    async fn next_frame(&mut self) -> NextFrame {
        let body =
            self.body.get_or_insert_with(|| self.held.lock().source.take().unwrap_or_default());
        let Some(frame) = body.next_frame().await? else { return Ok(None) };
        let mut taken = self.held.lock();
        taken.size += frame.data_ref().map_or(0, Bytes::len);
        taken.chunks.extend(frame.data_ref().cloned());
        taken.trailers = frame.trailers_ref().cloned();
        if taken.size > MOST_HELD {
            return Err(Broken::boxed("reply_withheld", "The compressed body decodes to nothing."));
        }
        Ok(Some(frame))
    }
}

struct Searched {
    /// Nothing, once all of it has been searched.
    decoded: Option<Unsettled>,
    held: Held,
}

impl Searched {
    /// Nothing, if the response cannot be decoded.
    fn new(like: &Response<Body>, secrets: &Secrets) -> Option<Self> {
        let held = Held::default();
        let mut copy =
            Response::new(Body::from_source(Tap { body: None, held: held.clone() }, None));
        (*copy.status_mut(), *copy.headers_mut()) = (like.status(), like.headers().clone());
        decode(&mut copy).then(|| Self {
            decoded: Some(Unsettled::new(copy.into_body(), secrets.clone())),
            held,
        })
    }

    fn of(self, body: Body) -> Self {
        self.held.lock().source = Some(body);
        self
    }

    async fn proves_clean(mut self) -> bool {
        while self.decoded.is_some() {
            if self.search().await.is_err() {
                return false;
            }
        }
        true
    }

    async fn search(&mut self) -> Result<(), BoxError> {
        let Some(decoded) = &mut self.decoded else { return Ok(()) };
        match decoded.next_chunk().await? {
            Some((chunk, scrubber)) if !scrubber.spans(&chunk).is_empty() => {
                let message = "The compressed body holds a secret, so the rest of it is withheld.";
                return Err(Broken::boxed("reply_withheld", message));
            }
            Some(_) => {}
            None => self.decoded = None,
        }
        Ok(())
    }
}

impl Source for Searched {
    async fn next_frame(&mut self) -> NextFrame {
        while self.decoded.is_some() {
            if let Some(chunk) = self.held.release(LAG) {
                return Ok(Some(Frame::data(chunk)));
            }
            self.search().await?;
        }
        let trailers = || self.held.lock().trailers.take().map(Frame::trailers);
        Ok(self.held.release(0).map(Frame::data).or_else(trailers))
    }
}
