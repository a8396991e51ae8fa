//! Routes that share the proxy's port. A client reaches them directly, or through the proxy as its
//! variables tell it to.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use futures_util::future::{BoxFuture, FutureExt, Shared};
use http::{Method, Request, Uri};
use hyper::body::Incoming;
use hyper_util::rt::TokioIo;
use lictor_http::Body;
use tower::ServiceExt;

use super::exchange::Visit;
use super::listener::serve_http1;
use super::replies::Response;

#[derive(Clone)]
pub(crate) struct OwnRoutes {
    /// The ways to write the listener's address.
    names: Arc<[String; 2]>,
    router: Shared<BoxFuture<'static, Router>>,
}

impl OwnRoutes {
    /// `address` is the listener's, as its clients see it. `router` first runs when it is needed.
    pub(crate) fn at(
        address: SocketAddr,
        router: impl Future<Output = Router> + Send + 'static,
    ) -> Self {
        let names = Arc::new([address.to_string(), format!("localhost:{}", address.port())]);
        Self { names, router: router.boxed().shared() }
    }

    pub(super) fn are_meant_by(&self, target: &Uri) -> bool {
        target.authority().is_none_or(|named| self.names.iter().any(|name| named == name))
    }

    pub(super) async fn answer(&self, visit: &Visit, mut request: Request<Incoming>) -> Response {
        if request.method() != Method::CONNECT {
            return self.clone().route(request).await;
        }
        let (own, stop) = (self.clone(), visit.stop.clone());
        let patience = visit.host.current().limits.slow_client;
        let upgrade = hyper::upgrade::on(&mut request);
        visit.spawn(async move {
            if let Ok(client) = upgrade.await {
                let answer = move |request| own.clone().route(request);
                serve_http1(TokioIo::new(client), patience, &stop, answer).await;
            }
        });
        Response::default()
    }

    async fn route(self, mut request: Request<Incoming>) -> Response {
        if let Some(path) = request.uri().path_and_query().cloned() {
            *request.uri_mut() = path.into();
        }
        let Ok(response) = self.router.await.oneshot(request).await;
        response.map(Body::new)
    }
}
