//! Keeps web pages out: one that has rebound its own name to this address fails on `Host`, and
//! any other on `Origin`.

use axum::extract::Request;
use axum::http::{HeaderMap, HeaderValue, StatusCode, header};
use axum::response::{IntoResponse, Response};
use lictor_core::sabotage;

use crate::config::McpConfig;
use crate::rest::Problem;

/// Gives the request's origin if `server.allowed_origins` lists it, so that its pages may read
/// the answer.
pub(super) fn check(config: &McpConfig, request: &Request) -> Result<Option<HeaderValue>, Problem> {
    if sabotage::bypassed("mcp-origin") {
        return Ok(None);
    }
    let all = |name| request.headers().get_all(name).iter().map(|one| one.to_str().unwrap_or(""));
    let in_target = request.uri().authority().map(|authority| authority.as_str());
    let mut hosts = all(header::HOST).chain(in_target).peekable();
    if hosts.peek().is_none() || !hosts.all(|host| config.allows_host(host)) {
        let detail = "The host does not go by the name in the Host header. If it should, add \
            that name to server.allowed_hosts.";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    if !all(header::ORIGIN).all(|origin| config.allows_origin(origin)) {
        let detail = "Pages of this Origin may not call the host. If they should, add it to \
            server.allowed_origins.";
        return Err(Problem::new(StatusCode::FORBIDDEN, detail));
    }
    let origin = request.headers().get(header::ORIGIN);
    Ok(origin.filter(|origin| origin.to_str().is_ok_and(|text| config.lists_origin(text))).cloned())
}

/// Answers the question that a browser asks first, which carries no token.
pub(super) fn preflight(request: &HeaderMap) -> Response {
    let methods = [(header::ACCESS_CONTROL_ALLOW_METHODS, "GET, POST, DELETE")];
    let mut response = (StatusCode::NO_CONTENT, methods).into_response();
    if let Some(names) = request.get(header::ACCESS_CONTROL_REQUEST_HEADERS) {
        response.headers_mut().insert(header::ACCESS_CONTROL_ALLOW_HEADERS, names.clone());
    }
    response
}

pub(super) fn shared_with(origin: Option<HeaderValue>, mut response: Response) -> Response {
    if let Some(origin) = origin {
        let (headers, exposed) =
            (response.headers_mut(), HeaderValue::from_static("mcp-session-id, www-authenticate"));
        headers.insert(header::ACCESS_CONTROL_ALLOW_ORIGIN, origin);
        headers.insert(header::ACCESS_CONTROL_EXPOSE_HEADERS, exposed);
    }
    response
}
