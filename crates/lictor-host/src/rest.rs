//! The REST door. It translates requests and replies, and decides nothing about a call.

mod approvals;
mod auth;
mod body;
mod books;
mod calls;
mod events;
mod health;
mod params;
mod problem;
mod tools;

use axum::Router;
use axum::extract::{MatchedPath, Request};
use axum::http::{HeaderValue, StatusCode, header};
use axum::middleware::{self, Next};
use axum::response::Response;
use axum::routing::{get, post};
use tracing::Instrument;

pub use self::auth::LocalReader;
pub(crate) use self::problem::Problem;
use crate::{Host, telemetry};

/// Every route, served from `host`.
pub fn router(host: Host) -> Router {
    Router::new()
        .route("/v1/tools", get(tools::list))
        .route("/v1/tools/{name}", post(tools::call))
        .route("/v1/agent/tools/{name}", post(tools::call_always_ok))
        .route("/v1/calls", get(calls::list))
        .route("/v1/calls/{id}", get(calls::show))
        .route("/v1/calls/{id}/withdraw", post(calls::withdraw))
        .route("/v1/calls/{id}/resolve", post(calls::resolve))
        .route("/v1/approvals", get(approvals::list))
        .route("/v1/approvals/{id}", get(approvals::show).post(approvals::decide))
        .route("/v1/grants", get(books::grants))
        .route("/v1/grants/{id}/revoke", post(books::revoke))
        .route("/v1/budgets", get(books::budgets))
        .route("/v1/events", get(events::stream))
        .route("/metrics", get(health::metrics))
        .route_layer(middleware::from_fn(traced))
        .route("/healthz", get(health::alive))
        .route("/readyz", health::ready())
        .fallback(async || {
            Problem::new(
                StatusCode::NOT_FOUND,
                "There is no such route; an agent starts at GET /v1/tools.",
            )
        })
        .method_not_allowed_fallback(async || {
            Problem::new(
                StatusCode::METHOD_NOT_ALLOWED,
                "This route takes the methods in the Allow header.",
            )
        })
        .layer(middleware::map_response(async |response| private(response)))
        .with_state(host)
}

async fn traced(route: MatchedPath, request: Request, next: Next) -> Response {
    let span = telemetry::request_span(request.method(), route.as_str(), request.headers());
    let response = next.run(request).instrument(span.clone()).await;
    telemetry::record_status(&span, response.status());
    response
}

/// Replies hold agents' text: no cache keeps them, and no browser takes them for a page.
fn private(mut response: Response) -> Response {
    let headers = response.headers_mut();
    headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
    headers.insert(header::X_CONTENT_TYPE_OPTIONS, HeaderValue::from_static("nosniff"));
    response
}
