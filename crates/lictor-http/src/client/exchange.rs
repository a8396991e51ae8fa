//! Sends one request, and tells an error that came before it left from one that came after.

use std::error::Error;
use std::time::Duration;

use futures_util::FutureExt;
use http::header::{CONTENT_LENGTH, HOST, PROXY_AUTHORIZATION, TRANSFER_ENCODING};
use http::{HeaderMap, HeaderValue, Method, Request, Response, StatusCode, Uri, Version};
use http_body::Body as _;
use lictor_core::BoxError;

use super::pool::{Connection, Sender};
use super::silence::Silence;
use super::{Client, Route, dial, trace, upgrade};
use crate::{Body, headers};

/// Why one attempt on one connection gave no response.
enum Setback {
    /// Not a byte was written, and here is the body back.
    Unsent(Body, hyper::Error),
    /// An HTTP/2 server said that it did not act on it.
    TurnedAway(hyper::Error),
    /// The connection ended, perhaps after the server had acted.
    Cut(hyper::Error),
    Other(BoxError),
}

struct Exchange<'a> {
    client: &'a Client,
    route: &'a Route,
    method: Method,
    headers: HeaderMap,
    silence: Silence,
}

impl Client {
    /// Sends `request` along `route`, whatever its own URI says.
    pub(crate) async fn send(
        &self,
        route: &Route,
        request: Request<Body>,
    ) -> Result<Response<Body>, BoxError> {
        self.send_within(self.0.timeout, route, request).await
    }

    /// As [`send`](Self::send), with its own limit on silence.
    pub(super) async fn send_within(
        &self,
        timeout: Duration,
        route: &Route,
        request: Request<Body>,
    ) -> Result<Response<Body>, BoxError> {
        let addresses = route.addresses.as_ref().map_err(Clone::clone)?;
        // The extensions stay behind: hyper obeys some, and they are the caller's.
        let (http::request::Parts { method, mut headers, .. }, body) = request.into_parts();
        headers::strip_transport(&mut headers);
        trace::inject(&mut headers);
        if let Some(chain) = self.0.chain.as_ref().filter(|_| route.is_forwarded()) {
            headers.extend(chain.authorization().await?.map(|value| (PROXY_AUTHORIZATION, value)));
        }
        let (is_read, copy) = (method.is_safe(), body.as_bytes().cloned());
        let silence = Silence::new(timeout);
        let mut body = silence.watch(body, None);
        let exchange = Exchange { client: self, route, method, headers, silence };

        // A pooled connection may be stale. The request gets one more attempt, on a new one, only
        // where that cannot repeat an effect.
        if let Some(pooled) = self.0.pool.take(route.origin(), addresses, is_read) {
            body = match (exchange.attempt(pooled, body).await, copy) {
                (Ok(response), _) => return Ok(response),
                (Err(Setback::Unsent(body, _)), _) => body,
                (Err(Setback::TurnedAway(_)), Some(copy)) => {
                    exchange.silence.watch(copy.into(), None)
                }
                (Err(Setback::Cut(_)), Some(copy)) if is_read => {
                    exchange.silence.watch(copy.into(), None)
                }
                (Err(setback), _) => return Err(setback.into_error(route)),
            };
        }
        let connection = Box::pin(self.dial(route)).await?;
        self.0.pool.share(&connection);
        exchange.attempt(connection, body).await.map_err(|setback| setback.into_error(route))
    }
}

impl Exchange<'_> {
    async fn attempt(
        &self,
        mut connection: Connection,
        body: Body,
    ) -> Result<Response<Body>, Setback> {
        let sent = match &mut connection.sender {
            Sender::Http1(sender) => sender.try_send_request(self.for_http1(body)).boxed(),
            Sender::Http2(sender) => sender.try_send_request(self.for_http2(body)).boxed(),
        };
        let pool = &self.client.0.pool;
        let answer = match self.silence.bound(sent).await {
            Ok(Ok(response)) => Ok(response),
            Ok(Err(mut error)) => Err(Setback::of(error.take_message(), error.into_error())),
            Err(silent) => Err(Setback::Other(silent)),
        };
        if answer.is_err() {
            pool.evict(&connection);
        }
        let lease = pool.lease(connection, self.silence.clone());
        let response = answer?;
        self.check(response.status()).map_err(Setback::Other)?;
        // These declare the length of a body that they do not have.
        if self.method == Method::HEAD || response.status() == StatusCode::NOT_MODIFIED {
            return Ok(response.map(|_| Body::empty()));
        }
        Ok(response.map(|incoming| self.silence.watch(Body::new(incoming), Some(lease))))
    }

    /// Makes an error of an answer that is not the server's answer to this request.
    fn check(&self, status: StatusCode) -> Result<(), BoxError> {
        let chain = self.client.0.chain.as_ref().filter(|_| self.route.is_forwarded());
        match (status, chain) {
            (StatusCode::SWITCHING_PROTOCOLS, _) => Err(upgrade::unasked_switch()),
            (StatusCode::PROXY_AUTHENTICATION_REQUIRED, Some(chain)) => {
                Err(dial::unreachable(self.route, chain.complaint(status)).into())
            }
            _ => Ok(()),
        }
    }

    fn for_http1(&self, body: Body) -> Request<Body> {
        let mut request = self.framed(body);
        *request.uri_mut() = match self.route.is_forwarded() {
            true => self.route.uri.clone(),
            false => self.route.uri.path_and_query().cloned().map(Uri::from).unwrap_or_default(),
        };
        request.headers_mut().extend(self.route.host_header().map(|host| (HOST, host)));
        // Said outright, or hyper would send a GET without its body.
        if request.body().size().is_none() {
            request.headers_mut().insert(TRANSFER_ENCODING, HeaderValue::from_static("chunked"));
        }
        request
    }

    fn for_http2(&self, body: Body) -> Request<Body> {
        let mut request = self.framed(body);
        *request.uri_mut() = self.route.uri.clone();
        *request.version_mut() = Version::HTTP_2;
        request
    }

    fn framed(&self, body: Body) -> Request<Body> {
        let expects_body = [Method::POST, Method::PUT, Method::PATCH].contains(&self.method);
        let length = body.size().filter(|_| expects_body || !body.is_end_stream());
        let mut request = Request::new(body);
        *request.method_mut() = self.method.clone();
        request.headers_mut().clone_from(&self.headers);
        request.headers_mut().extend(length.map(|length| (CONTENT_LENGTH, length.into())));
        request
    }
}

impl Setback {
    fn of(unsent: Option<Request<Body>>, error: hyper::Error) -> Self {
        let http2 = error.source().and_then(|cause| cause.downcast_ref::<h2::Error>());
        // RFC 9113, section 8.7. h2 reports a GOAWAY only to the streams that come after its last.
        let was_turned_away = http2.filter(|cause| cause.is_remote()).is_some_and(|cause| {
            cause.is_reset() && cause.reason() == Some(h2::Reason::REFUSED_STREAM)
                || cause.is_go_away() && cause.reason() == Some(h2::Reason::NO_ERROR)
        });
        match unsent {
            Some(request) => Self::Unsent(request.into_body(), error),
            None if was_turned_away => Self::TurnedAway(error),
            None if error.is_parse() || error.is_user() => Self::Other(error.into()),
            None => Self::Cut(error),
        }
    }

    fn into_error(self, route: &Route) -> BoxError {
        match self {
            Self::Unsent(_, error) | Self::TurnedAway(error) => {
                dial::unreachable(route, error.source().unwrap_or(&error)).into()
            }
            Self::Cut(error) => error.into(),
            Self::Other(error) => error,
        }
    }
}
