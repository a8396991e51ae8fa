//! The guarded client, and the handles through which callers use it.

use std::task::{Context, Poll};

use futures_util::future::BoxFuture;
use http::{Request, Response};
use lictor_core::{BoxError, Error};
use lictor_layers::{Guarded, Handle, Kernel, Options, Parent, Stack, parts};
use lictor_policy::Caller;
use tower::{Service, service_fn};

use crate::redirect::{self, Hop};
use crate::{Body, Client, Http};

impl Client {
    /// Puts the client behind the kernel's whole stack.
    pub fn guard(self, kernel: &Kernel) -> GuardedHttp {
        self.guard_with(kernel, |stack| stack)
    }

    /// The same, after `adjust` has added vetoes to the stack or changed its deadline.
    ///
    /// The deadline covers the time until a response's head. By default it is four times the
    /// client's timeout and a minute; an upload of over 1 MiB is always given hours.
    pub fn guard_with(
        self,
        kernel: &Kernel,
        adjust: impl FnOnce(Stack<Http>) -> Stack<Http>,
    ) -> GuardedHttp {
        let http = Http::new(self, kernel);
        let stack = adjust(kernel.guard(http.clone()).deadline(http.deadline()));
        let raw = http.clone();
        let guarded = stack.parent_service(service_fn(move |opened| raw.clone().run(opened)));
        GuardedHttp { http, guarded }
    }
}

/// A [`Client`] inside the whole stack. It serves nobody until it is bound to a caller.
#[derive(Clone, Debug)]
pub struct GuardedHttp {
    pub(crate) http: Http,
    pub(crate) guarded: Guarded<Http>,
}

impl GuardedHttp {
    /// A client whose every request is this caller's.
    pub fn bind(&self, caller: Caller) -> HttpHandle {
        self.handle(self.guarded.bind(caller))
    }

    /// A client whose every request is a child of `parent`. Children never wait for a person.
    pub fn bind_child(&self, parent: &Parent) -> HttpHandle {
        self.handle(self.guarded.bind_child(parent))
    }

    fn handle(&self, calls: Handle<Http>) -> HttpHandle {
        HttpHandle { http: self.http.clone(), calls, follows_redirects: true }
    }
}

/// A guarded client, bound to a caller, for any code that takes a tower HTTP client.
///
/// It takes [`Options`] from a request's extensions, and puts a [`CallInfo`](crate::CallInfo) in
/// the response's. A call stays open until the response's body has ended or is dropped. If the
/// body fails, its error is the call's [`Error`].
#[derive(Clone, Debug)]
pub struct HttpHandle {
    http: Http,
    calls: Handle<Http>,
    follows_redirects: bool,
}

impl HttpHandle {
    /// Whether to follow the redirects that the rules allow, up to ten. It does by default.
    #[must_use]
    pub fn follow_redirects(mut self, follow: bool) -> Self {
        self.follows_redirects = follow;
        self
    }

    async fn send(self, mut request: Request<Body>) -> Result<Response<Body>, Error> {
        let options = request.extensions_mut().remove::<Options>().unwrap_or_default();
        let hop = Hop::of(&mut request);
        let answer = self.calls.send(request, options.clone()).await?;
        let (mut info, mut response) = (hop.info(answer.call_id, answer.replayed), answer.response);
        if self.follows_redirects && response.status().is_redirection() {
            let hops = parts::following(&self.calls, answer.call_id, &options);
            response =
                Box::pin(redirect::follow(&self.http, &hops, hop, response, &mut info)).await?;
        }
        response.extensions_mut().insert(info);
        Ok(response)
    }
}

impl<B> Service<Request<B>> for HttpHandle
where
    B: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = Error;
    type Future = BoxFuture<'static, Result<Response<Body>, Error>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), Error>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Box::pin(self.clone().send(request.map(Body::new)))
    }
}
