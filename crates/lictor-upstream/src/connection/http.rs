//! Streamable HTTP over the host's own client, with its credentials and without redirects.

mod reading;
mod status;

use std::collections::HashMap;
use std::io;
use std::sync::Arc;
use std::time::Duration;

use http::header::{ACCEPT, ACCEPT_ENCODING, CONTENT_TYPE};
use http::{HeaderName, HeaderValue, Method, Request, Response, StatusCode};
use lictor_core::Failure;
use lictor_http::Body;
use rmcp::model::{ClientJsonRpcMessage, ClientRequest, RequestId};
use rmcp::transport::StreamableHttpClientTransport;
use rmcp::transport::common::client_side_sse::ExponentialBackoff;
use rmcp::transport::common::http_header::{HEADER_LAST_EVENT_ID, HEADER_SESSION_ID};
use rmcp::transport::streamable_http_client::{
    StreamableHttpClient, StreamableHttpClientTransportConfig, StreamableHttpError,
    StreamableHttpPostResponse as Posted,
};
use tracing::{Instrument, Span};

use self::reading::Events;
use super::switchboard::Departure;
use super::{MOST_OPEN_REQUESTS, Means, Switchboard};
use crate::lock;
use crate::setback::Setback;

type Error = StreamableHttpError<io::Error>;
type Headers = HashMap<HeaderName, HeaderValue>;

pub(super) fn transport(
    url: &str,
    means: &Means,
    board: &Arc<Switchboard>,
) -> StreamableHttpClientTransport<Courier> {
    let mut resumption = ExponentialBackoff::default();
    (resumption.max_times, resumption.base_duration) = (Some(3), Duration::from_millis(250));
    let mut config = StreamableHttpClientTransportConfig::with_uri(url);
    config.retry_config = Arc::new(resumption);
    // Left on, `rmcp` would send a request again in a new session.
    config.reinit_on_expired_session = false;
    // Requests that hang must not leave others queued behind them.
    config.max_concurrent_requests = 2 * MOST_OPEN_REQUESTS;
    let courier = Courier { means: means.clone(), board: Arc::clone(board) };
    StreamableHttpClientTransport::with_client(courier, config)
}

#[derive(Clone)]
pub(super) struct Courier {
    means: Means,
    board: Arc<Switchboard>,
}

impl Courier {
    async fn send(
        &self,
        request: http::request::Builder,
        session: Option<&str>,
        headers: Headers,
        body: Body,
    ) -> Result<Response<Body>, Setback> {
        let request = request.header(ACCEPT, "application/json, text/event-stream");
        let request = request.header(ACCEPT_ENCODING, "identity");
        let request =
            session.into_iter().fold(request, |request, id| request.header(HEADER_SESSION_ID, id));
        let request =
            headers.into_iter().fold(request, |request, (name, value)| request.header(name, value));
        let unfit = |error| {
            Setback::undone("upstream_unavailable", format!("cannot be addressed: {error}"))
        };
        let request = request.body(body).map_err(unfit)?;

        let client = lock(&self.means.client).clone();
        let setback = match client.send_configured(request, &self.means.secrets).await {
            Ok(response) if response.status() == StatusCode::NOT_FOUND && session.is_some() => {
                Setback::SessionEnded
            }
            Ok(response) => return Ok(response),
            Err(error) => match error.downcast_ref::<Failure>() {
                Some(failure) => Setback::Unsent(format!(
                    "cannot be reached ({})",
                    failure.message.trim_end_matches('.')
                )),
                None => return Err(reading::broken(error)),
            },
        };
        Err(setback)
    }

    /// Reads the response to a POST. `id` is that of the request that it carried, if it did.
    async fn read(&self, response: Response<Body>, id: Option<i64>) -> Result<Posted, Setback> {
        let (status, is_stream) = (response.status(), reading::is_stream(&response));
        let session = response.headers().get(HEADER_SESSION_ID);
        let session = session.and_then(|id| id.to_str().ok()).map(str::to_owned);
        if status.is_success() && (id.is_none() || status == StatusCode::ACCEPTED) {
            return Ok(Posted::Accepted);
        }
        if status.is_success() && is_stream {
            return Ok(Posted::Sse(reading::events(response, &self.board, id), session));
        }
        let mut message = match reading::json(response).await {
            Ok(message) if status.is_success() => message,
            Err(setback) if status.is_success() => return Err(setback),
            Ok(message) if status::is_own_error(status, &message, id) => message,
            _ => return Err(status::unwelcome(status)),
        };
        if !message.is_object() || message.get("method").is_some() {
            return Err(Setback::malformed("the body is no response"));
        }
        // The body of a POST can only answer that POST, whatever id it gives.
        message["id"] = id.into();
        let shown = self.board.receive(message, id).unwrap_or_default();
        Ok(Posted::Json(serde_json::from_value(shown).map_err(Setback::malformed)?, session))
    }

    /// Has a new connection opened if this one is of no more use.
    fn note(&self, setback: &Setback) {
        if matches!(setback, Setback::Unsent(_) | Setback::SessionEnded) {
            self.board.lose(setback.to_string());
        }
    }
}

impl StreamableHttpClient for Courier {
    type Error = io::Error;

    async fn post_message(
        &self,
        uri: Arc<str>,
        message: ClientJsonRpcMessage,
        session: Option<Arc<str>>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Posted, Error> {
        let body = Body::from(serde_json::to_vec(&message)?);
        let (id, span) = match self.board.depart(&message) {
            Departure::Withdrawn => return Ok(Posted::Accepted),
            Departure::Tracked(id, line) => (Some(id), line.span.clone()),
            Departure::Untracked => (request_id(&message), Span::none()),
        };
        let request = Request::post(&*uri).header(CONTENT_TYPE, "application/json");
        let posted = async {
            self.read(self.send(request, session.as_deref(), headers, body).await?, id).await
        };
        let setback = match posted.instrument(span).await {
            Ok(posted) => return Ok(posted),
            Err(setback) => setback,
        };
        self.note(&setback);
        let error = io::Error::other(setback.to_string());
        let is_turned_down = matches!(setback, Setback::Undone { .. });
        match id.map(|id| self.board.fail(id, setback)) {
            // An older server turns `server/discover` down in any way it likes; `rmcp` tries
            // `initialize` next if that comes as a JSON-RPC error.
            Some(shown) if is_turned_down && is_discovery(&message) => {
                Ok(Posted::Json(serde_json::from_value(shown)?, None))
            }
            _ => {
                if is_initialization(&message) {
                    self.board.lose(error.to_string());
                }
                Err(Error::Client(error))
            }
        }
    }

    async fn delete_session(
        &self,
        uri: Arc<str>,
        session: Arc<str>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<(), Error> {
        let request = Request::builder().method(Method::DELETE).uri(&*uri);
        // A courtesy: the session is over for the host whatever the answer.
        drop(self.send(request, Some(&session), headers, Body::empty()).await);
        Ok(())
    }

    async fn get_stream(
        &self,
        uri: Arc<str>,
        session: Option<Arc<str>>,
        last_event: Option<String>,
        _: Option<String>,
        headers: Headers,
    ) -> Result<Events, Error> {
        let resumes =
            |request: http::request::Builder, id| request.header(HEADER_LAST_EVENT_ID, id);
        let request = last_event.into_iter().fold(Request::get(&*uri), resumes);
        match self.send(request, session.as_deref(), headers, Body::empty()).await {
            Ok(response) if response.status().is_success() && reading::is_stream(&response) => {
                Ok(reading::events(response, &self.board, None))
            }
            // Many servers that have no stream to offer say so with a 404.
            Ok(_) | Err(Setback::SessionEnded) => Err(Error::ServerDoesNotSupportSse),
            Err(setback) => {
                self.note(&setback);
                Err(Error::Client(io::Error::other(setback.to_string())))
            }
        }
    }
}

fn request_id(message: &ClientJsonRpcMessage) -> Option<i64> {
    let ClientJsonRpcMessage::Request(request) = message else { return None };
    if let RequestId::Number(id) = request.id { Some(id) } else { None }
}

fn is_discovery(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, ClientJsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::DiscoverRequest(_)))
}

fn is_initialization(message: &ClientJsonRpcMessage) -> bool {
    matches!(message, ClientJsonRpcMessage::Request(sent) if matches!(sent.request, ClientRequest::InitializeRequest(_)))
}
