//! Reads a response's body within the size limit: one JSON message, or a stream of them.

use std::fmt::Display;
use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};

use futures_util::stream::BoxStream;
use futures_util::{StreamExt, future};
use http::Response;
use http::header::CONTENT_TYPE;
use http_body_util::{BodyExt, LengthLimitError, Limited};
use lictor_http::Body;
use serde_json::Value;
use sse_stream::{Error as SseError, Sse, SseStream};

use crate::connection::{LARGEST_MESSAGE, Switchboard};
use crate::setback::Setback;

pub(super) type Events = BoxStream<'static, Result<Sse, SseError>>;

pub(super) fn is_stream(response: &Response<Body>) -> bool {
    let kind = response.headers().get(CONTENT_TYPE).and_then(|kind| kind.to_str().ok());
    let essence = kind.and_then(|kind| kind.split(';').next());
    essence.is_some_and(|essence| essence.trim().eq_ignore_ascii_case("text/event-stream"))
}

pub(super) fn broken(cause: impl Display) -> Setback {
    Setback::unanswered("upstream_interrupted", format!("broke off before it answered ({cause})"))
}

pub(super) async fn json(response: Response<Body>) -> Result<Value, Setback> {
    let body = Limited::new(response.into_body(), LARGEST_MESSAGE).collect().await;
    let body = body.map_err(|error| match error.is::<LengthLimitError>() {
        true => Setback::too_large(),
        false => broken(error),
    })?;
    serde_json::from_slice(&body.to_bytes()).map_err(Setback::malformed)
}

/// The events as `rmcp` is to see them. `origin` is the request whose response this is.
pub(super) fn events(
    response: Response<Body>,
    board: &Arc<Switchboard>,
    origin: Option<i64>,
) -> Events {
    let (board, unparsed) = (Arc::clone(board), Arc::new(AtomicUsize::new(0)));
    let counted = Arc::clone(&unparsed);
    let chunks = response.into_body().into_data_stream().map(move |chunk| {
        let chunk = chunk.map_err(broken)?;
        let size = counted.fetch_add(chunk.len(), Ordering::Relaxed) + chunk.len();
        if size > LARGEST_MESSAGE { Err(Setback::too_large()) } else { Ok(chunk) }
    });
    let shown = SseStream::from_bytes_stream(chunks).scan(false, move |is_spoilt, event| {
        if *is_spoilt {
            return future::ready(None);
        }
        let is_oversized = unparsed.swap(0, Ordering::Relaxed) > LARGEST_MESSAGE;
        let setback = match event {
            _ if is_oversized => Setback::too_large(),
            // A cut stream may yet be resumed, which asks for its events and repeats no request.
            Err(cut @ SseError::Body(_)) => return future::ready(Some(Err(cut))),
            Err(error) => Setback::malformed(error),
            Ok(event) => match show(event, &board, origin) {
                Ok(shown) => return future::ready(Some(Ok(shown))),
                Err(setback) => setback,
            },
        };
        *is_spoilt = true;
        future::ready(origin.map(|id| Ok(Sse::default().data(board.fail(id, setback).to_string()))))
    });
    shown.boxed()
}

fn show(mut event: Sse, board: &Switchboard, origin: Option<i64>) -> Result<Sse, Setback> {
    let is_message = event.event.as_deref().is_none_or(|kind| matches!(kind, "" | "message"));
    let Some(data) = event.data.take().filter(|data| is_message && !data.trim().is_empty()) else {
        return Ok(event);
    };
    let message: Value = serde_json::from_str(&data).map_err(Setback::malformed)?;
    if !message["method"].is_string() && message["id"].is_null() {
        return Err(Setback::malformed("an event is no MCP message"));
    }
    event.data = board.receive(message, origin).map(|shown| shown.to_string());
    Ok(event)
}
