//! What an HTTP status says about whether a request was acted on.

use http::StatusCode;
use serde_json::{Value, json};

use crate::setback::Setback;

/// Whether the body is the server's own JSON-RPC error for this request. A gateway's error page
/// says nothing of what the server behind it did.
pub(super) fn is_own_error(status: StatusCode, message: &Value, id: Option<i64>) -> bool {
    let is_to_this = status.is_client_error() || message["id"] == json!(id);
    message["error"]["code"].is_i64() && is_to_this && !is_about_credentials(status)
}

fn is_about_credentials(status: StatusCode) -> bool {
    matches!(status, StatusCode::UNAUTHORIZED | StatusCode::FORBIDDEN)
}

/// What a status other than a success says of the request.
pub(super) fn unwelcome(status: StatusCode) -> Setback {
    let why = format!("answered with HTTP {status}");
    let fix = match status {
        _ if status.is_server_error() => return Setback::unanswered("upstream_http_error", why),
        // This one says that the request was acted on, and that its result is elsewhere.
        StatusCode::SEE_OTHER => return Setback::unanswered("upstream_http_error", why),
        _ if status.is_redirection() => {
            "; redirects are not followed, so its url must be the final one"
        }
        _ if is_about_credentials(status) => "; it needs a credential that it accepts",
        _ => "",
    };
    Setback::undone("upstream_http_error", why + fix)
}
