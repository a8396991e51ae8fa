//! The model door: the providers' own endpoints, so that their SDKs work by base URL alone.

mod errors;
mod listing;
mod routes;

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use lictor_core::{CallId, Refusal};
use lictor_layers::Options;
use lictor_model::{Api, Endpoint, ModelReply, ModelRequest};
use lictor_policy::Caller;

use self::errors::Rebuff;
pub(crate) use self::routes::routes;
use crate::Host;
use crate::identity::Identity;
use crate::rest::{Share, authenticate, read_body};

const LONGEST_KEY: usize = 1024;

async fn call(endpoint: Endpoint, host: Host, request: Request) -> Response {
    let api = endpoint.api();
    let caller = match agent(&host, request.headers()) {
        Ok(caller) => caller,
        Err(rebuff) => return rebuff.in_shape_of(api),
    };
    let (request, _share) = match translate(endpoint, &host, request).await {
        Ok(read) => read,
        Err(rebuff) => return rebuff.in_shape_of(api),
    };
    let models = host.current().models.bind(caller);
    match models.send(request).await {
        Ok(reply) => forward(reply).await,
        Err(error) => errors::of_call(&error, api),
    }
}

/// Either SDK may put its key in either header, and some clients fill the other with a dummy.
fn agent(host: &Host, headers: &HeaderMap) -> Result<Caller, Rebuff> {
    let by_api_key = || {
        let bearer = [b"Bearer ", headers.get("x-api-key")?.as_bytes()].concat();
        let bearer = HeaderValue::from_bytes(&bearer).ok()?;
        authenticate(host, &HeaderMap::from_iter([(header::AUTHORIZATION, bearer)])).ok()
    };
    match authenticate(host, headers).ok().or_else(by_api_key) {
        Some(Identity::Agent(caller)) => Ok(caller),
        Some(Identity::Person(_)) => {
            let message = "This takes an agent's token, not a person's.";
            Err(Rebuff::new(StatusCode::FORBIDDEN, "permission_denied", message))
        }
        None => {
            let message = "Give the agent's Lictor token as the API key, and not a provider's key.";
            Err(Rebuff::new(StatusCode::UNAUTHORIZED, "invalid_api_key", message))
        }
    }
}

async fn translate(
    endpoint: Endpoint,
    host: &Host,
    request: Request,
) -> Result<(ModelRequest, Share), Rebuff> {
    let headers = request.headers().clone();
    let is_beta =
        request.uri().query().unwrap_or_default().split('&').any(|pair| pair == "beta=true");
    let read = read_body(request, host.current().limits).await.map_err(|problem| {
        let message = "The body broke off, or came too slowly. Send it again.";
        Rebuff::new(problem.into_response().status(), "invalid_arguments", message)
    })?;
    Ok(match read.and_then(|read| Ok((read, options(&headers)?))) {
        Ok(((body, share), options)) => {
            let request = ModelRequest::new(endpoint, body).headers(&headers).options(options);
            (request.beta(is_beta && endpoint.api() == Api::Anthropic), share)
        }
        Err(refusal) => (ModelRequest::unread(refusal), None),
    })
}

fn options(headers: &HeaderMap) -> Result<Options, Refusal> {
    let Some(key) = headers.get("idempotency-key") else { return Ok(Options::new()) };
    let key =
        str::from_utf8(key.as_bytes()).ok().filter(|key| (1..=LONGEST_KEY).contains(&key.len()));
    let fix =
        || Refusal::invalid(format!("Idempotency-Key takes 1 to {LONGEST_KEY} bytes of text."));
    key.map(|key| Options::new().key(key)).ok_or_else(fix)
}

async fn forward(mut reply: ModelReply) -> Response {
    let (status, mut headers) = (reply.status(), reply.headers().clone());
    name_the_call(&mut headers, reply.call_id());
    if reply.replayed() {
        headers.insert("lictor-replayed", HeaderValue::from_static("true"));
    }
    let body = match reply.is_streaming() {
        true => Body::from_stream(stream::unfold(reply, async |mut reply| {
            reply.next().await.map(|event| (Ok::<_, Infallible>(event), reply))
        })),
        false => reply.next().await.unwrap_or_default().into(),
    };
    (status, headers, body).into_response()
}

fn name_the_call(headers: &mut HeaderMap, call: CallId) {
    if let Ok(id) = HeaderValue::try_from(call.to_string()) {
        headers.insert("lictor-call-id", id);
    }
}
