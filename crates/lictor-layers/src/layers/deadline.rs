//! Bounds the real work. Time spent waiting for a person or for the store is outside it.

use std::time::Duration;

use lictor_core::{Failure, sabotage};
use tokio::time::timeout;
use tower::{Service, ServiceExt};

use super::{Fault, Inner, always_ready};
use crate::{Guardable, Opened};

/// Ends a call that takes too long to give its response.
#[derive(Clone, Debug)]
pub struct Deadline<S> {
    inner: S,
    default: Duration,
}

impl<S> Deadline<S> {
    /// Wraps `inner`. A call's description may give another limit than `default`.
    pub fn new(inner: S, default: Duration) -> Self {
        Self { inner, default }
    }
}

impl<C, S> Service<Opened<C>> for Deadline<S>
where
    C: Guardable,
    S: Inner<Opened<C>, C::Response, Fault>,
{
    type Response = C::Response;
    type Error = Fault;
    always_ready!();

    fn call(&mut self, opened: Opened<C>) -> Self::Future {
        let limit = opened.parent.case.description.deadline.unwrap_or(self.default);
        let limit = if sabotage::bypassed("deadline") { Duration::MAX } else { limit };
        let work = self.inner.clone().oneshot(opened);
        Box::pin(async move {
            timeout(limit, work).await.unwrap_or_else(|_| {
                let message = format!("There was no answer within {limit:?}.");
                Err(Fault::Broken(Failure::new("timeout", message)))
            })
        })
    }
}
