//! The one place where the layers are put in order.

use std::sync::Arc;
use std::time::Duration;

use futures_util::FutureExt;
use lictor_core::{BoxError, Refusal};
use tower::util::BoxCloneSyncService;
use tower::{Service, ServiceBuilder, ServiceExt};

use crate::guarded::Parts;
use crate::layers::authorize::Authorize;
use crate::layers::budget::Budget;
use crate::layers::credentials::Credentials;
use crate::layers::deadline::Deadline;
use crate::layers::journal::Journal;
use crate::layers::resolve::Resolve;
use crate::layers::telemetry::Telemetry;
use crate::layers::veto::{Check, Veto};
use crate::{Guardable, Guarded, Kernel, Opened, Permitted};

const DEFAULT_DEADLINE: Duration = Duration::from_secs(60);

/// A stack in the making, from [`Kernel::guard`]. Giving it the raw service finishes it.
#[must_use]
pub struct Stack<C: Guardable> {
    kernel: Kernel,
    capability: Arc<C>,
    deadline: Duration,
    vetoes: Vec<Check<C>>,
}

impl<C: Guardable> Stack<C> {
    pub(crate) fn new(kernel: Kernel, capability: C) -> Self {
        let capability = Arc::new(capability);
        Self { kernel, capability, deadline: DEFAULT_DEADLINE, vetoes: Vec::new() }
    }

    /// Bounds each call's real work. The default is a minute. Waiting for a person does not count.
    pub fn deadline(mut self, deadline: Duration) -> Self {
        self.deadline = deadline;
        self
    }

    /// Adds a check of your own, which sees each permitted call and can only refuse it.
    pub fn veto<F, Verdict>(mut self, check: F) -> Self
    where
        F: Fn(&Permitted<C>) -> Verdict + Send + Sync + 'static,
        Verdict: Future<Output = Result<(), Refusal>> + Send + 'static,
    {
        self.vetoes.push(Box::new(move |call| check(call).boxed()));
        self
    }

    /// Guards `raw`. Nothing hands it back, so the guarded service is the only way to it.
    pub fn service<S>(self, raw: S) -> Guarded<C>
    where
        S: Service<C::Request, Response = C::Response> + Clone + Send + Sync + 'static,
        S::Error: Into<BoxError> + Send,
        S::Future: Send,
    {
        self.parent_service(raw.map_request(|opened: Opened<C>| opened.into_parts().0))
    }

    /// Guards a raw service that also takes the open call, in order to make child calls.
    pub fn parent_service<S>(self, raw: S) -> Guarded<C>
    where
        S: Service<Opened<C>, Response = C::Response> + Clone + Send + Sync + 'static,
        S::Error: Into<BoxError> + Send,
        S::Future: Send,
    {
        let vetoes: Arc<[Check<C>]> = self.vetoes.into();
        let stack = ServiceBuilder::new()
            // Outermost, since it must see refusals too.
            .layer_fn(Telemetry::new)
            // Freezes the request, so that what is judged is what runs.
            .layer_fn(Resolve::new)
            // Before the journal, so that a refusal is never stored as a key's result.
            .layer_fn(Authorize::new)
            // A team's own checks read what was permitted, and cannot change it.
            .layer_fn(|inner| Veto::new(inner, Arc::clone(&vetoes)))
            // Only permitted calls hold anything.
            .layer_fn(Budget::new)
            // Nothing below happens that is not on disk first.
            .layer_fn(Journal::new)
            // Inside the journal, so that waiting for a person or the disk does not count.
            .layer_fn(|inner| Deadline::new(inner, self.deadline))
            // Innermost, so that no other layer sees a secret.
            .layer_fn(Credentials::new)
            .service(raw);
        let stack = BoxCloneSyncService::new(stack);
        Guarded(Arc::new(Parts { kernel: self.kernel, capability: self.capability, stack }))
    }
}
