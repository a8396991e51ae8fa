//! Freezes the request, makes it canonical, and names its capabilities and facts.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::Error;
use tokio::time::timeout;
use tower::{Service, ServiceExt};

use super::{Inner, always_ready};
use crate::case::{Case, Ticket};
use crate::{Answer, Context, Guardable};

/// The longest that any of a capability's own checks, or a veto, may take.
pub(crate) const CHECK_WAIT: Duration = Duration::from_secs(60);

/// A request and its caller, as they enter the stack.
pub struct Submitted<C: Guardable> {
    pub(crate) request: Box<C::Request>,
    pub(crate) capability: Arc<C>,
    pub(crate) ticket: Ticket,
}

/// A request that is canonical and described. Only the resolve layer makes one.
pub struct Resolved<C: Guardable> {
    /// Behind pointers, as the case is, since every layer's future has room for several copies.
    pub(super) request: Box<C::Request>,
    pub(super) capability: Arc<C>,
    pub(super) case: Arc<Case>,
}

impl<C: Guardable> Resolved<C> {
    async fn new(submitted: Submitted<C>) -> Result<Self, Error> {
        let Submitted { mut request, capability, ticket } = submitted;
        if let Err(refusal) = ticket.unless_draining() {
            return Err(Box::pin(ticket.refuse(refusal)).await);
        }
        let described = timeout(CHECK_WAIT, capability.describe(&mut request, Context(&ticket)));
        match described.await.unwrap_or_else(|_| Err(Case::too_slow("Reading it", CHECK_WAIT))) {
            Ok(description) => {
                let case = Arc::new(Case::new(C::NAME, ticket, description));
                Ok(Self { request, capability, case })
            }
            Err(refusal) => Err(Box::pin(ticket.refuse(refusal)).await),
        }
    }

    /// Resolves the same request afresh, under today's policy: time has passed.
    pub(super) async fn again(self) -> Result<Self, Error> {
        let Self { request, capability, case } = self;
        let mut ticket = Arc::unwrap_or_clone(case).ticket;
        ticket.policy = ticket.kernel.policy();
        Self::new(Submitted { request, capability, ticket }).await
    }
}

/// Turns what a caller sent into what is judged.
#[derive(Clone, Debug)]
pub struct Resolve<S>(S);

impl<S> Resolve<S> {
    /// Wraps `inner`.
    pub fn new(inner: S) -> Self {
        Self(inner)
    }
}

impl<C, S> Service<Submitted<C>> for Resolve<S>
where
    C: Guardable,
    S: Inner<Resolved<C>, Answer<C::Response>, Error>,
{
    type Response = Answer<C::Response>;
    type Error = Error;
    always_ready!();

    fn call(&mut self, submitted: Submitted<C>) -> Self::Future {
        let inner = self.0.clone();
        Box::pin(async move {
            let resolved = Resolved::new(submitted).await?;
            if let Some(need) = resolved.case.description.needs.first() {
                tracing::Span::current().record("lictor.action", need.capability.action.as_str());
            }
            inner.oneshot(resolved).await
        })
    }
}
