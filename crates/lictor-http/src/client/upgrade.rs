//! A WebSocket's handshake, on a connection of its own.

use http::header::{CONNECTION, HOST, SEC_WEBSOCKET_EXTENSIONS, UPGRADE};
use http::{HeaderValue, Request, Response, StatusCode, Uri};
use hyper::client::conn::http1;
use hyper_util::rt::TokioIo;
use lictor_core::BoxError;

use super::dial::Purpose;
use super::silence::Silence;
use super::{Client, Io, Route, trace};
use crate::broken::Broken;
use crate::{Body, headers};

impl Client {
    /// Gives the server's answer, and the connection if that answer is to switch.
    pub(crate) async fn open_websocket(
        &self,
        route: &Route,
        request: Request<Body>,
    ) -> Result<(Response<Body>, Option<Io>), BoxError> {
        let mut handshake = Request::new(Body::empty());
        *handshake.uri_mut() =
            route.uri.path_and_query().cloned().map(Uri::from).unwrap_or_default();
        *handshake.headers_mut() = request.into_parts().0.headers;
        let headers = handshake.headers_mut();
        headers::strip_transport(headers);
        trace::inject(headers);
        // A compressed message could not be searched for secrets.
        headers.remove(SEC_WEBSOCKET_EXTENSIONS);
        headers.insert(CONNECTION, HeaderValue::from_static("Upgrade"));
        headers.insert(UPGRADE, HeaderValue::from_static("websocket"));
        headers.extend(route.host_header().map(|host| (HOST, host)));

        let (io, ..) = self.open(route, Purpose::WebSocket).await?;
        let (mut sender, connection) = http1::handshake(TokioIo::new(io)).await?;
        tokio::spawn(connection.with_upgrades());
        let silence = Silence::new(self.timeout());
        let mut response = silence.bound(sender.send_request(handshake)).await??;
        if response.status() != StatusCode::SWITCHING_PROTOCOLS {
            return Ok((response.map(|body| silence.watch(Body::new(body), None)), None));
        }
        if headers::list(response.headers(), &UPGRADE) != ["websocket"] {
            return Err(unasked_switch());
        }
        let switched = silence.bound(hyper::upgrade::on(&mut response)).await??;
        Ok((response.map(|_| Body::empty()), Some(Box::new(TokioIo::new(switched)))))
    }
}

pub(super) fn unasked_switch() -> BoxError {
    Broken::boxed("interrupted", "The server switched to a protocol that was not asked for.")
}
