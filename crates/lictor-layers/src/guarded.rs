//! A guarded service, and the handles through which callers use it.

use std::fmt;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use lictor_core::{CallId, Error};
use lictor_policy::Caller;
use tower::util::BoxCloneSyncService;
use tower::{Service, ServiceExt};

use crate::case::Ticket;
use crate::layers::resolve::Submitted;
use crate::parent::Family;
use crate::{Guardable, Kernel, Parent};

pub(crate) type Boxed<C> =
    BoxCloneSyncService<Submitted<C>, Answer<<C as Guardable>::Response>, Error>;

/// A raw service inside the whole stack. It serves nobody until it is bound to a caller.
pub struct Guarded<C: Guardable>(pub(crate) Arc<Parts<C>>);

pub(crate) struct Parts<C: Guardable> {
    pub(crate) kernel: Kernel,
    pub(crate) capability: Arc<C>,
    pub(crate) stack: Boxed<C>,
}

impl<C: Guardable> Guarded<C> {
    /// A service whose every call is this caller's.
    pub fn bind(&self, caller: Caller) -> Handle<C> {
        Handle { guarded: self.clone(), caller, family: None }
    }

    /// A service whose every call is a child of `parent`. Children never wait for a person.
    pub fn bind_child(&self, parent: &Parent) -> Handle<C> {
        Handle { family: Some(Arc::clone(&parent.family)), ..self.bind(parent.caller().clone()) }
    }

    pub(crate) fn submit(&self, request: C::Request, ticket: Ticket) -> Sent<C> {
        let (request, capability) = (Box::new(request), Arc::clone(&self.0.capability));
        Box::pin(self.0.stack.clone().oneshot(Submitted { request, capability, ticket }))
    }
}

pub(crate) type Sent<C> = BoxFuture<'static, Result<Answer<<C as Guardable>::Response>, Error>>;

/// A guarded service, bound to a caller. It takes the raw service's requests.
pub struct Handle<C: Guardable> {
    pub(crate) guarded: Guarded<C>,
    pub(crate) caller: Caller,
    pub(crate) family: Option<Arc<Family>>,
}

impl<C: Guardable> Handle<C> {
    /// Makes one call with options, and tells which call it was.
    pub fn send(
        &self,
        request: C::Request,
        options: Options,
    ) -> impl Future<Output = Result<Answer<C::Response>, Error>> + Send + use<C> {
        let kernel = &self.guarded.0.kernel;
        let mut ticket = Ticket::new(kernel, self.caller.clone());
        let derived = self.family.as_ref().and_then(|family| family.next_key(kernel));
        ticket.key = options.key.map(|key| kernel.key_of(&self.caller, &key)).or(derived);
        ticket.approval_wait = options.approval_wait;
        ticket.family.clone_from(&self.family);
        self.guarded.submit(request, ticket)
    }
}

impl<C: Guardable> Service<C::Request> for Handle<C> {
    type Response = C::Response;
    type Error = Error;
    type Future = BoxFuture<'static, Result<C::Response, Error>>;

    /// Always ready: a call that will be refused must not wait for, or reserve, the raw service.
    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: C::Request) -> Self::Future {
        let sent = self.send(request, Options::new());
        Box::pin(async { sent.await.map(|answer| answer.response) })
    }
}

/// How one call is made. A guarded HTTP client takes these from the request's extensions.
#[derive(Clone, Debug, Default)]
#[must_use]
pub struct Options {
    pub(crate) key: Option<String>,
    approval_wait: Option<Duration>,
}

impl Options {
    /// No key, and the kernel's wait.
    pub fn new() -> Self {
        Self::default()
    }

    /// Names the call among its agent's, so that sending it again gives the first outcome.
    pub fn key(mut self, key: impl Into<String>) -> Self {
        self.key = Some(key.into());
        self
    }

    /// How long to wait for a person. After that the call stays parked, and an approval serves the
    /// identical request when it is sent again.
    pub fn approval_wait(mut self, wait: Duration) -> Self {
        self.approval_wait = Some(wait);
        self
    }
}

/// A response, and the call that it answers.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Answer<Response> {
    /// The call, as the journal names it.
    pub call_id: CallId,
    /// The response, scrubbed of secrets.
    pub response: Response,
    /// Whether it came from the journal, so that nothing ran this time.
    pub replayed: bool,
}

impl<C: Guardable> Clone for Guarded<C> {
    fn clone(&self) -> Self {
        Self(Arc::clone(&self.0))
    }
}

impl<C: Guardable> Clone for Handle<C> {
    fn clone(&self) -> Self {
        Self { family: self.family.clone(), ..self.guarded.bind(self.caller.clone()) }
    }
}

impl<C: Guardable> fmt::Debug for Guarded<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Guarded").field(&C::NAME).finish()
    }
}

impl<C: Guardable> fmt::Debug for Handle<C> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Handle").field(&C::NAME).field(&self.caller.agent()).finish()
    }
}
