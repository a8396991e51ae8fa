//! The raw service: it sends what it is given, and judges nothing.

mod builder;
mod chain;
mod dial;
mod exchange;
mod listeners;
mod pool;
mod resolver;
mod route;
mod silence;
mod tls;
mod trace;
mod upgrade;

use std::fmt;
use std::net::SocketAddr;
use std::sync::Arc;
use std::task::{Context, Poll};
use std::time::Duration;

use futures_util::future::BoxFuture;
use http::{Request, Response, StatusCode};
use lictor_core::{BoxError, Failure, Refusal, Secrets};
use tower::Service;

pub use self::builder::{BuildError, ClientBuilder};
use self::chain::Chain;
pub use self::chain::CompanyProxy;
pub(crate) use self::dial::Io;
use self::pool::Pool;
use self::resolver::Lookup;
pub use self::resolver::Resolver;
pub(crate) use self::route::{Route, normal_form};
use self::tls::Tls;
pub use self::tls::system_roots;
use crate::{Body, Credential};

/// A pooled, streaming client for HTTP/1.1 and HTTP/2. Clones share the pool.
///
/// On its own it follows no redirect, adds no credential and scrubs nothing:
/// [`guard`](Self::guard) does that. It uses no proxy but the one that it is given.
///
/// An error that is a [`Failure`] means that the server did not act on the request. After any
/// other, it may have.
#[derive(Clone)]
pub struct Client(Arc<Shared>);

struct Shared {
    timeout: Duration,
    credentials: Vec<Credential>,
    lookup: Lookup,
    listeners: Vec<SocketAddr>,
    chain: Option<Chain>,
    tls: Tls,
    pool: Pool,
}

impl Client {
    /// Begins a client that trusts the system's certificate authorities.
    pub fn builder() -> ClientBuilder {
        ClientBuilder::default()
    }

    pub(crate) fn timeout(&self) -> Duration {
        self.0.timeout
    }

    pub(crate) fn credentials(&self) -> &[Credential] {
        &self.0.credentials
    }

    /// The credentials bound to `resource`. Of two for the same header, the first is used.
    pub(crate) fn credentials_for(&self, resource: &str) -> Vec<&Credential> {
        let mut bound: Vec<&Credential> = Vec::new();
        for credential in &self.0.credentials {
            let is_taken = bound.iter().any(|earlier| earlier.header() == credential.header());
            if !is_taken && credential.is_bound_to(resource) {
                bound.push(credential);
            }
        }
        bound
    }

    pub(crate) async fn locate_and_send(
        self,
        request: Request<Body>,
    ) -> Result<Response<Body>, BoxError> {
        let route = self.locate(&request.uri().to_string()).await.map_err(unsent)?;
        self.send(&route, request).await
    }

    /// Sends to an address that the operator has configured: with the credentials bound to it, and
    /// under no rule. The caller bounds the time, and scrubs what comes back.
    #[doc(hidden)]
    pub async fn send_configured(
        &self,
        mut request: Request<Body>,
        secrets: &Secrets,
    ) -> Result<Response<Body>, BoxError> {
        let route = self.locate(&request.uri().to_string()).await.map_err(unsent)?;
        let credentials = self.credentials_for(route.url.resource());
        for credential in &credentials {
            request.headers_mut().insert(credential.header(), credential.reveal(secrets).await?);
        }
        let response = self.send_within(builder::LONGEST_TIMEOUT, &route, request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            credentials.into_iter().for_each(Credential::forget);
        }
        Ok(response)
    }

    /// As [`send_configured`](Self::send_configured), with `credential` in place of the client's
    /// own, a limit of its own on silence, and the response's compression undone.
    #[doc(hidden)]
    pub async fn send_with(
        &self,
        mut request: Request<Body>,
        credential: Option<&Credential>,
        timeout: Duration,
        secrets: &Secrets,
    ) -> Result<Response<Body>, BoxError> {
        let route = self.locate(&request.uri().to_string()).await.map_err(unsent)?;
        if let Some(credential) = credential {
            let (name, resource) = (credential.name(), route.url.resource());
            if !credential.is_bound_to(resource) {
                let message = format!("The credential {name:?} is not for {resource}.");
                return Err(Failure::new("credential_unavailable", message).into());
            }
            request.headers_mut().insert(credential.header(), credential.reveal(secrets).await?);
        }
        let mut response = self.send_within(timeout, &route, request).await?;
        if response.status() == StatusCode::UNAUTHORIZED {
            credential.into_iter().for_each(Credential::forget);
        }
        if !crate::guard::decode(&mut response) {
            // What cannot be decoded cannot be scrubbed.
            *response.body_mut() = Body::empty();
        }
        Ok(response)
    }
}

fn unsent(refusal: Refusal) -> Failure {
    Failure::new(refusal.code.as_str(), refusal.message)
}

impl<B> Service<Request<B>> for Client
where
    B: http_body::Body<Error: Into<BoxError>> + Send + 'static,
{
    type Response = Response<Body>;
    type Error = BoxError;
    type Future = BoxFuture<'static, Result<Response<Body>, BoxError>>;

    fn poll_ready(&mut self, _: &mut Context<'_>) -> Poll<Result<(), BoxError>> {
        Poll::Ready(Ok(()))
    }

    fn call(&mut self, request: Request<B>) -> Self::Future {
        Box::pin(self.clone().locate_and_send(request.map(Body::new)))
    }
}

impl fmt::Debug for Client {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Client").field("timeout", &self.0.timeout).finish_non_exhaustive()
    }
}
