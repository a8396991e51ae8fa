//! The model door: the providers' own endpoints, so that their SDKs work by base URL alone.

mod errors;
mod listing;
mod routes;

use std::convert::Infallible;

use axum::body::Body;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use lictor_core::Refusal;
use lictor_layers::Options;
use lictor_model::{Api, Endpoint, ModelReply, ModelRequest};
use lictor_policy::Caller;

use self::errors::Rebuff;
pub(crate) use self::errors::astray;
pub(crate) use self::routes::routes;
use crate::call_header::name_call;
use crate::identity::{AuthError, Identity, Peer};
use crate::rest::{Share, bearer, read_body};
use crate::{Host, invocation};

async fn call(endpoint: Endpoint, host: Host, request: Request) -> Response {
    let api = endpoint.api();
    let peer = host.peer(request.extensions(), request.headers());
    let caller = match agent(&host, api, request.headers(), peer).await {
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

/// Either SDK may put its key in either header, and some clients fill the other with a dummy. The
/// API's own header comes first, so that a dummy seldom counts as a failed sign-in.
async fn agent(host: &Host, api: Api, headers: &HeaderMap, peer: Peer) -> Result<Caller, Rebuff> {
    let api_key = headers.get("x-api-key").and_then(|key| key.to_str().ok()).map(str::trim);
    let tokens =
        if api == Api::Anthropic { [api_key, bearer(headers)] } else { [bearer(headers), api_key] };
    let mut error = AuthError::Unknown;
    for token in tokens.into_iter().flatten() {
        match host.authenticate(token, peer).await {
            Ok(Identity::Agent(caller)) => return Ok(caller),
            Ok(Identity::Person(_)) => {
                let message = "This takes an agent's token, not a person's.";
                return Err(Rebuff::new(StatusCode::FORBIDDEN, "permission_denied", message));
            }
            Err(AuthError::Unknown) => {}
            Err(telling) => error = telling,
        }
    }
    let (code, message) = match &error {
        AuthError::Unknown => (
            "invalid_api_key",
            "Give the agent's Lictor token as the API key, and not a provider's key.".into(),
        ),
        AuthError::Limited { .. } => ("rate_limited", error.to_string()),
        AuthError::Unavailable(why) => ("store_unavailable", why.clone()),
        _ => ("invalid_api_key", error.to_string()),
    };
    Err(Rebuff::new(error.status(), code, message))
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
    Ok(invocation::key_in(headers)?.into_iter().fold(Options::new(), Options::key))
}

async fn forward(mut reply: ModelReply) -> Response {
    let (status, mut headers) = (reply.status(), reply.headers().clone());
    name_call(&mut headers, reply.call_id());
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
