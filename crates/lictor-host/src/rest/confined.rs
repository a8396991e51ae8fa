//! The routes that a confined command reaches: an agent's, and only with its own token.

use axum::Router;
use axum::extract::Request;
use axum::http::{HeaderMap, HeaderName, HeaderValue, header};
use axum::middleware::{map_request, map_response};
use lictor_core::{Digest, sabotage};
use subtle::ConstantTimeEq;

use super::{Route, bearer, private, router_of, routes};
use crate::openapi::Audience;
use crate::{Host, mcp};

/// Where Anthropic's clients put their key.
const API_KEY: HeaderName = HeaderName::from_static("x-api-key");
const OPEN_TO_ALL: [&str; 3] = ["/healthz", "/readyz", "/v1/openapi.json"];

/// Every route of an agent's. Any token but `token` is nobody's here, even a person's.
pub(crate) fn router_for_holder(host: Host, token: &str) -> Router {
    if sabotage::bypassed("run-routes") {
        return super::router(host);
    }
    let is_offered = |Route { operation, .. }: &Route| {
        operation.audience.contains(&Audience::Agent) || OPEN_TO_ALL.contains(&operation.path)
    };
    let door = mcp::door(&host).layer(map_response(async |response| private(response)));
    let own = Digest::of(token);
    router_of(routes::rest().into_iter().filter(is_offered).collect(), host)
        .route("/mcp", door)
        .layer(map_request(move |mut request: Request| async move {
            keep_only(own, request.headers_mut());
            request
        }))
}

/// Any other token is replaced, so that each route turns it down in its own words.
fn keep_only(own: Digest, headers: &mut HeaderMap) {
    let key = headers.get(API_KEY).and_then(|key| key.to_str().ok());
    let is_own = |token: &&str| Digest::of(token).as_bytes().ct_eq(own.as_bytes()).into();
    let token = bearer(headers).into_iter().chain(key).find(is_own).unwrap_or("another");
    let kept = HeaderValue::try_from(format!("Bearer {token}"));
    let shown = [header::AUTHORIZATION, API_KEY].map(|name| headers.remove(name).is_some());
    headers.remove(header::COOKIE);
    if let (Ok(kept), true) = (kept, shown.contains(&true)) {
        headers.insert(header::AUTHORIZATION, kept);
    }
}
