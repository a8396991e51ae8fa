//! Turns one request into a call, and the call's result into a response.

use std::sync::Arc;
use std::time::Duration;

use http::uri::Scheme;
use http::{Method, Request, StatusCode, Uri, Version};
use http_body::Body as _;
use hyper::body::Incoming;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use lictor_core::{Error, Refusal};
use lictor_http::{Body, Channel, Connected, Relaying};
use lictor_policy::Caller;
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use super::replies::{self, Response};
use super::sign_in::Pass;
use super::socket::Unframed;
use super::{Clients, Egress, OwnRoutes, inspected};
use crate::call_header::name_call;
use crate::identity::Peer;
use crate::{Host, telemetry};

/// One client's connection, with all that is nested in it.
#[derive(Clone)]
pub(super) struct Visit {
    pub(super) host: Host,
    pub(super) clients: Clients,
    pub(super) own: Option<OwnRoutes>,
    pub(super) peer: Peer,
    /// Asks it to end once it is between requests.
    pub(super) stop: CancellationToken,
    /// Ends it now.
    pub(super) cut: CancellationToken,
    pub(super) unframed: Unframed,
}

impl Visit {
    pub(super) fn spawn(&self, work: impl Future<Output = ()> + Send + 'static) {
        tokio::spawn(self.cut.clone().run_until_cancelled_owned(work));
    }

    /// Answers a request that is addressed to the proxy: a `CONNECT`, or one with a whole URL.
    pub(super) async fn answer(self: Arc<Self>, mut request: Request<Incoming>) -> Response {
        if let Some(own) = self.own.as_ref().filter(|own| own.are_meant_by(request.uri())) {
            return Box::pin(own.answer(&self, request)).await;
        }
        let pass = Pass::take(&self.clients, request.headers_mut());
        if request.method() != Method::CONNECT {
            let url = absolute(request.uri());
            return self.forward(&pass, url, request).await;
        }
        let (caller, egress) = match self.admit(&pass).await {
            Ok(admitted) => admitted,
            Err(response) => return *response,
        };
        let span = telemetry::request_span(request.method(), "proxy", request.headers());
        let connected = Box::pin(self.connect(caller, egress, pass, request));
        let response = connected.instrument(span.clone()).await.unwrap_or_else(replies::of_error);
        telemetry::record_status(&span, response.status());
        response
    }

    /// Sends `request` to `url`, or refuses it for the reason why it has none.
    pub(super) async fn forward(
        &self,
        pass: &Pass,
        url: Result<Uri, Refusal>,
        request: Request<Incoming>,
    ) -> Response {
        let (caller, egress) = match self.admit(pass).await {
            Ok(admitted) => admitted,
            Err(response) => return *response,
        };
        let span = telemetry::request_span(request.method(), "proxy", request.headers());
        let relayed = async {
            match url {
                Ok(url) => self.relay(caller, &egress, url, request).await,
                Err(refusal) => Err(egress.relay.refuse(caller, refusal).await),
            }
        };
        let response = relayed.instrument(span.clone()).await.unwrap_or_else(replies::of_error);
        telemetry::record_status(&span, response.status());
        response
    }

    async fn admit(&self, pass: &Pass) -> Result<(Caller, Arc<Egress>), Box<Response>> {
        let caller = pass.caller(&self.host, self.peer).await?;
        let absent =
            || replies::problem(StatusCode::SERVICE_UNAVAILABLE, "This host has no proxy.");
        Ok((caller, self.host.current().egress.clone().ok_or_else(absent)?))
    }

    async fn relay(
        &self,
        caller: Caller,
        egress: &Egress,
        url: Uri,
        mut request: Request<Incoming>,
    ) -> Result<Response, Error> {
        let (version, upgrade) = (request.version(), request.extensions_mut().remove());
        *request.uri_mut() = url;
        let Relaying { call_id, mut response, channel } =
            egress.relay.send(caller, request.map(Body::new)).await?;
        *response.version_mut() = Version::default();
        name_call(response.headers_mut(), call_id);
        if let Some((channel, upgrade)) = channel.zip(upgrade) {
            self.join(channel, upgrade, egress.idle_timeout);
        } else if version == Version::HTTP_10 && response.body().size_hint().exact().is_none() {
            self.unframed.begin();
        }
        Ok(response)
    }

    async fn connect(
        &self,
        caller: Caller,
        egress: Arc<Egress>,
        pass: Pass,
        mut request: Request<Incoming>,
    ) -> Result<Response, Error> {
        let (authority, upgrade) = (request.uri().to_string(), hyper::upgrade::on(&mut request));
        let mut response = Response::default();
        match egress.relay.connect(caller, &authority).await? {
            Connected::Inspected(target) => {
                let agent = request.headers().get(http::header::USER_AGENT);
                let is_git = agent.is_some_and(|agent| agent.as_bytes().starts_with(b"git/"));
                self.spawn(inspected::serve(self.clone(), egress, pass, target, upgrade, is_git));
            }
            Connected::Tunnel(channel) => {
                channel.call_id().into_iter().for_each(|id| name_call(response.headers_mut(), id));
                self.unframed.begin();
                self.join(channel, upgrade, egress.idle_timeout);
            }
        }
        Ok(response)
    }

    fn join(&self, channel: Channel, upgrade: OnUpgrade, idle: Duration) {
        self.spawn(async move {
            if let Ok(client) = upgrade.await {
                channel.join(TokioIo::new(client), idle).await;
            }
        });
    }
}

fn absolute(uri: &Uri) -> Result<Uri, Refusal> {
    let fix = "This is a proxy: give the whole URL, as in GET http://example.com/, or use CONNECT.";
    let scheme = match uri.scheme_str() {
        None => return Err(Refusal::invalid(fix)),
        Some("ws") => Scheme::HTTP,
        Some("wss") => Scheme::HTTPS,
        Some(_) => return Ok(uri.clone()),
    };
    let mut parts = uri.clone().into_parts();
    parts.scheme = Some(scheme);
    Uri::from_parts(parts).map_err(|_| Refusal::invalid(fix))
}
