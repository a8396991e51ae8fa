//! A request's body: held in memory where it must be or cheaply can be, and otherwise streamed.

use std::sync::{Arc, Mutex, OnceLock, PoisonError};
use std::time::Duration;

use bytes::Bytes;
use http::Request;
use http_body::Frame;
use lictor_core::{Refusal, RefusalCode, Scrubber, Secrets};
use serde_json::Value;

use super::scrub::Unsettled;
use crate::Body;
use crate::body::{Gathered, NextFrame, Patience, Rest, SMALL, Source, Tally, gather};

/// The largest body that is held for a condition, a person or a key.
const SPOOL_CAP: usize = 16 << 20;

/// A request extension through which the body comes back, if it was held, for a redirect to use.
#[derive(Clone, Default)]
pub(crate) struct HeldBody(Arc<OnceLock<Bytes>>);

impl HeldBody {
    pub(crate) fn get(&self) -> Option<Bytes> {
        self.0.get().cloned()
    }
}

/// Reads the body into the request, and gives it. Gives nothing if it is left to stream.
pub(super) async fn hold(
    request: &mut Request<Body>,
    may_stream: bool,
    silence: Duration,
    scrubber: &Scrubber,
) -> Result<Option<Bytes>, Refusal> {
    let (cap, patience) = match request.body().size() {
        Some(size) if !may_stream && size > SPOOL_CAP as u64 => return Err(too_large()),
        _ if !may_stream => (SPOOL_CAP, Patience::Silence(silence)),
        Some(size) if size <= SMALL as u64 => (SMALL, Patience::Silence(silence)),
        // The rest of it may be waiting for the start of the response.
        _ => (SMALL, Patience::BRIEF),
    };
    let Gathered { data, rest } = gather(std::mem::take(request.body_mut()), cap, patience).await;
    refuse_token(&data, scrubber)?;
    let held = match rest {
        Rest::Broken(error) => {
            return Err(Refusal::invalid(format!("The request's body broke off: {error}.")));
        }
        // Trailers are headers that no rule has seen, so they are dropped.
        Rest::Ended(_) if data.len() <= cap => data,
        _ if may_stream => {
            *request.body_mut() = Gathered { data, rest }.into_body();
            return Ok(None);
        }
        _ if data.len() > cap => return Err(too_large()),
        _ => return Err(Refusal::invalid(format!("The request's body stalled for {silence:?}."))),
    };
    if let Some(HeldBody(slot)) = request.extensions().get() {
        slot.get_or_init(|| held.clone());
    }
    *request.body_mut() = held.clone().into();
    Ok(Some(held))
}

fn too_large() -> Refusal {
    let message = "A body can be at most 16 MiB, unless a rule allows it without a condition or an \
                   approval and it has no idempotency key. Send it in parts.";
    Refusal::new(RefusalCode::TooLarge, message)
}

pub(crate) fn refuse_token(bytes: &[u8], scrubber: &Scrubber) -> Result<(), Refusal> {
    if !scrubber.holds_token(bytes) {
        return Ok(());
    }
    Err(Refusal::invalid(
        "The request holds a token for this host, which is never passed on. Leave it out: the \
         host adds the destination's credentials itself.",
    ))
}

/// The hash and size of as much of a large body as has been sent.
#[derive(Clone, Default)]
pub(super) struct Uploaded(Arc<Mutex<Tally>>);

impl Uploaded {
    pub(super) fn to_json(&self) -> Value {
        self.0.lock().unwrap_or_else(PoisonError::into_inner).to_json()
    }
}

/// Has a large or streaming body hashed as it goes, and cut off before any token in it.
pub(super) fn watch_if_large(body: &mut Body, secrets: &Secrets) -> Option<Uploaded> {
    if body.as_bytes().is_some_and(|whole| whole.len() <= SMALL) {
        return None;
    }
    let (size, uploaded) = (body.size(), Uploaded::default());
    let chunks = Unsettled::new(std::mem::take(body), secrets.clone());
    *body = Body::from_source(Upload { chunks, uploaded: uploaded.clone() }, size);
    Some(uploaded)
}

struct Upload {
    chunks: Unsettled,
    uploaded: Uploaded,
}

impl Source for Upload {
    async fn next_frame(&mut self) -> NextFrame {
        let Some((chunk, scrubber)) = self.chunks.next_chunk().await? else { return Ok(None) };
        refuse_token(&chunk, &scrubber).map_err(|refusal| refusal.message)?;
        self.uploaded.0.lock().unwrap_or_else(PoisonError::into_inner).add(&chunk);
        Ok(Some(Frame::data(chunk)))
    }
}
