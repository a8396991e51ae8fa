//! Streamable HTTP. A request's origin, caller, body and session are checked here, in that order,
//! and only then does `rmcp` see it.

mod origin;
mod pass;
mod sessions;

use std::sync::Arc;

use axum::Json;
use axum::body::Body;
use axum::extract::{MatchedPath, Request, State};
use axum::http::request::Parts;
use axum::http::{HeaderValue, Method, StatusCode, Uri, header};
use axum::response::{IntoResponse, Response};
use axum::routing::{MethodRouter, any};
use futures_util::StreamExt;
use lictor_layers::parts::Insides;
use lictor_layers::parts::Presence;
use lictor_policy::Caller;
use rmcp::ErrorData;
use rmcp::transport::streamable_http_server::session::local::LocalSessionManager;
use rmcp::transport::streamable_http_server::{StreamableHttpServerConfig, StreamableHttpService};
use serde_json::Value;
use tokio_util::sync::{CancellationToken, DropGuard};
use tracing::Span;

use self::pass::Pass;
use self::sessions::Sessions;
use super::changes::Changes;
use super::handler::Handler;
use super::message;
use super::visit::Visit;
use crate::config::DoorLimits;
use crate::rest::{Problem, Share, read_body, status_of};
use crate::{Host, telemetry};

struct Endpoint {
    host: Host,
    sessions: Sessions,
    protocol: StreamableHttpService<Handler, LocalSessionManager>,
}

/// The answer to a request that `rmcp` will not see.
struct Rejected(Box<Response>);

impl From<Problem> for Rejected {
    fn from(problem: Problem) -> Self {
        Self(Box::new(problem.into_response()))
    }
}

impl Rejected {
    fn message(status: StatusCode, message: &Value, error: &ErrorData) -> Self {
        Self(Box::new((status, Json(message::rejection(message, error))).into_response()))
    }

    fn bad(message: &Value, error: &ErrorData) -> Self {
        Self::message(StatusCode::BAD_REQUEST, message, error)
    }
}

/// The door, for `/mcp` and the connector addresses under it. Clones share their sessions.
pub(crate) fn door(host: &Host) -> MethodRouter {
    // The host's own checks of size, Host and Origin come first, and follow a reload.
    let config = (StreamableHttpServerConfig::default().disable_allowed_hosts())
        .with_max_request_body_bytes(usize::MAX)
        .with_json_response(true)
        .with_sse_retry(None);
    let (sessions, for_handlers) = (Sessions::new(), host.clone());
    let handler = move || Ok(Handler::new(for_handlers.clone(), CancellationToken::new()));
    let protocol = StreamableHttpService::new(handler, sessions.manager(), config);
    let endpoint = Arc::new(Endpoint { host: host.clone(), sessions, protocol });
    any(serve).with_state(endpoint)
}

async fn serve(
    State(endpoint): State<Arc<Endpoint>>,
    route: MatchedPath,
    request: Request,
) -> Response {
    let browser = match origin::check(&endpoint.host.current().mcp, &request) {
        Ok(browser) => browser,
        Err(problem) => return problem.into_response(),
    };
    let response = match &browser {
        Some(_) if request.method() == Method::OPTIONS => origin::preflight(request.headers()),
        _ => endpoint.admit(route.as_str(), request).await.unwrap_or_else(|rejected| *rejected.0),
    };
    origin::shared_with(browser, response)
}

impl Endpoint {
    async fn admit(self: Arc<Self>, route: &str, request: Request) -> Result<Response, Rejected> {
        let pass = Pass::of(&request, &self.host);
        let caller = pass.caller(&self.host).await?;
        let (mut head, body) = request.into_parts();
        // From here on nothing that could be logged holds the token or the address.
        head.uri = Uri::from_static("/mcp");
        head.headers.remove(header::AUTHORIZATION);
        let presence = head.extensions.remove::<Presence>().unwrap_or_default();
        head.extensions.clear();
        head.extensions.insert(presence);

        let (message, share) = match head.method {
            Method::POST => read(&mut head, body, self.host.current().limits).await?,
            _ => (Value::Null, None),
        };
        if let Some(Ok(parent)) = message::traceparent(&message).map(HeaderValue::from_str) {
            head.headers.insert("traceparent", parent);
        }
        let span = telemetry::request_span(&head.method, route, &head.headers);
        let is_standing = head.method == Method::GET;
        let (response, present) = self.clone().deliver(head, message, caller, span.clone()).await?;
        telemetry::record_status(&span, response.status());
        Ok(self.while_admitted(response, pass, is_standing, (present, share)))
    }

    /// The guard is to be kept for as long as the client may still get the answer.
    async fn deliver(
        self: Arc<Self>,
        mut head: Parts,
        message: Value,
        caller: Caller,
        span: Span,
    ) -> Result<(Response, DropGuard), Rejected> {
        let owner = caller.clone();
        let session = self.sessions.find(&head.headers, &owner)?;
        let is_opening = session.is_none() && message["method"] == "initialize";
        let ticket = session.map_or(Ok(None), |open| open.admit(&message));
        let ticket = ticket.map_err(|error| Rejected::bad(&message, &error))?;
        let hung_up = CancellationToken::new();
        let present = hung_up.clone().drop_guard();
        let changes = Changes::asked_by(&message, &self.host, owner.agent());
        let fault = head.extensions.remove().flatten();
        head.extensions.insert(Visit { caller, hung_up, ticket, changes, span, fault });
        let request = Request::from_parts(head, Body::from(message.to_string()));
        drop(message);
        if !is_opening {
            return Ok((self.protocol.handle(request).await.map(Body::new), present));
        }
        // In a task, so that a client that hangs up now leaves no session that is not counted.
        let opening = tokio::spawn(async move {
            let response = self.protocol.handle(request).await.map(Body::new);
            self.sessions.enter(response.headers(), owner).await.map(|()| response)
        });
        let failed = |_| Problem::new(StatusCode::INTERNAL_SERVER_ERROR, "No session was opened.");
        Ok((opening.await.map_err(failed)??, present))
    }

    /// Ends a stream when its pass lapses. A standing one, which no answer will end, also ends
    /// when the host drains. `held` lasts as long as the response does.
    fn while_admitted(
        &self,
        response: Response,
        pass: Pass,
        is_standing: bool,
        held: (DropGuard, Share),
    ) -> Response {
        let kind = response.headers().get(header::CONTENT_TYPE);
        if !kind.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
            return response;
        }
        let host = self.host.clone();
        let ended = async move {
            let _held = held;
            tokio::select! {
                () = pass.lapsed(&host) => {}
                () = Insides(&host.kernel).draining(), if is_standing => {}
            }
        };
        response.map(|body| Body::from_stream(body.into_data_stream().take_until(ended)))
    }
}

/// What is wrong with a tool call's arguments is left among the extensions of `head`.
async fn read(
    head: &mut Parts,
    body: Body,
    limits: DoorLimits,
) -> Result<(Value, Share), Rejected> {
    let read = read_body(Request::from_parts(head.clone(), body), limits).await?;
    let (bytes, share) = read.map_err(|refusal| {
        let error = ErrorData::invalid_request(refusal.message, None);
        Rejected::message(status_of(refusal.code), &Value::Null, &error)
    })?;
    let mut message =
        message::parse(&bytes).map_err(|error| Rejected::bad(&Value::Null, &error))?;
    message::check_shape(&message, limits.json_depth)
        .map_err(|error| Rejected::bad(&message, &error))?;
    head.extensions.insert(message::mend_arguments(&mut message, &bytes));
    Ok((message, share))
}
