//! Reads the start of a body into memory, within a size and a wait, and loses none of it.

use std::time::Duration;

use bytes::{Bytes, BytesMut};
use http::HeaderMap;
use http_body::Frame;
use lictor_core::BoxError;
use tokio::time::{Instant, timeout_at};

use super::{Body, NextFrame, Source};

/// How long [`gather`] waits.
#[derive(Clone, Copy)]
pub(crate) enum Patience {
    /// This long in all.
    Total(Duration),
    /// This long for each chunk.
    Silence(Duration),
}

impl Patience {
    /// Enough for a body that is already on its way, and little delay for one that is a dialogue.
    pub(crate) const BRIEF: Self = Self::Total(Duration::from_millis(250));
    /// For a body that should be small, and whose call is better closed before going on.
    pub(crate) const SHORT: Self = Self::Total(Duration::from_secs(2));
}

/// The start of a body, and what follows it.
pub(crate) struct Gathered {
    pub(crate) data: Bytes,
    pub(crate) rest: Rest,
}

pub(crate) enum Rest {
    /// Nothing but perhaps trailers.
    Ended(Option<HeaderMap>),
    /// The size or the wait was reached first.
    More(Body),
    Broken(BoxError),
}

/// Reads until the body ends, or the data is longer than `cap`, or patience runs out.
pub(crate) async fn gather(mut body: Body, cap: usize, patience: Patience) -> Gathered {
    if let Some(whole) = body.as_bytes() {
        return Gathered { data: whole.clone(), rest: Rest::Ended(None) };
    }
    let (started, mut data) = (Instant::now(), BytesMut::new());
    let rest = loop {
        let until = match patience {
            Patience::Total(wait) => started + wait,
            Patience::Silence(wait) => Instant::now() + wait,
        };
        // A stream of empty chunks is always ready, and must still let a deadline end it.
        tokio::task::consume_budget().await;
        if data.len() > cap || Instant::now() > until {
            break Rest::More(body);
        }
        match timeout_at(until, body.next_frame()).await {
            Ok(Ok(Some(frame))) => match frame.into_data() {
                Ok(chunk) => data.extend_from_slice(&chunk),
                Err(trailers) => break Rest::Ended(trailers.into_trailers().ok()),
            },
            Ok(Ok(None)) => break Rest::Ended(None),
            Ok(Err(error)) => break Rest::Broken(error),
            Err(_) => break Rest::More(body),
        }
    };
    Gathered { data: data.freeze(), rest }
}

impl Gathered {
    /// The body as it was before it was gathered.
    pub(crate) fn into_body(self) -> Body {
        let left = match &self.rest {
            Rest::Ended(None) => return self.data.into(),
            Rest::Ended(Some(_)) => Some(0),
            Rest::More(body) => body.size(),
            Rest::Broken(_) => None,
        };
        let size = left.map(|left| left.saturating_add(self.data.len() as u64));
        Body::from_source(self, size)
    }
}

impl Source for Gathered {
    async fn next_frame(&mut self) -> NextFrame {
        if !self.data.is_empty() {
            return Ok(Some(Frame::data(std::mem::take(&mut self.data))));
        }
        if let Rest::More(body) = &mut self.rest {
            return body.next_frame().await;
        }
        match std::mem::replace(&mut self.rest, Rest::Ended(None)) {
            Rest::Broken(error) => Err(error),
            Rest::Ended(Some(trailers)) => Ok(Some(Frame::trailers(trailers))),
            _ => Ok(None),
        }
    }
}
