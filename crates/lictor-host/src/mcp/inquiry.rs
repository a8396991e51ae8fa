//! Puts a call's requests for input to a client that can take them.

use std::time::Duration;

use rmcp::model::{CustomRequest, ServerRequest};
use rmcp::service::PeerRequestOptions;
use rmcp::{Peer, RoleServer};
use serde_json::{Map, Value, json};

/// How long a 2025 client's person has to answer. Most clients give a call up after five minutes,
/// and should get the link before that.
const ANSWER_WAIT: Duration = Duration::from_secs(280);

/// Whether a client with these capabilities declared all that `requests` need.
pub(super) fn can_take(client: &Value, requests: &Value) -> bool {
    let is_declared = |request: &Value| match request["method"].as_str() {
        Some("elicitation/create") => client["elicitation"].as_object().is_some_and(|modes| {
            match request["params"]["mode"].as_str() {
                // Before there were modes, an empty object meant forms.
                None | Some("form") => modes.contains_key("form") || !modes.contains_key("url"),
                Some(mode) => modes.contains_key(mode),
            }
        }),
        Some("sampling/createMessage") => client["sampling"].is_object(),
        Some("roots/list") => client["roots"].is_object(),
        _ => false,
    };
    requests.as_object().is_some_and(|all| !all.is_empty() && all.values().all(is_declared))
}

/// Whether the client turned down any of the requests, so that asking again would be nagging.
pub(super) fn is_declined(responses: &Value) -> bool {
    let mut all = responses.as_object().into_iter().flat_map(Map::values);
    all.any(|response| matches!(response["action"].as_str(), Some("decline" | "cancel")))
}

/// Asks a 2025 client, one request at a time. Nothing, if it fails one or does not answer.
pub(super) async fn ask_in_session(peer: &Peer<RoleServer>, requests: &Value) -> Option<Value> {
    let mut responses = json!({});
    for (key, request) in requests.as_object()? {
        let mut params = request.get("params").filter(|params| params.is_object()).cloned();
        if let Some(params) = params.as_mut().filter(|params| params["mode"] == "url") {
            // Required until 2026-07-28 dropped it.
            params["elicitationId"] = hex::encode(lictor_core::random::<16>()).into();
        }
        let request = CustomRequest::new(request["method"].as_str()?, params);
        let options = PeerRequestOptions::with_timeout(ANSWER_WAIT);
        let sent = peer.send_request_with_option(ServerRequest::CustomRequest(request), options);
        responses[key] = json!(sent.await.ok()?.await_response().await.ok()?);
        if is_declined(&responses) {
            break;
        }
    }
    Some(responses)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_client_is_asked_only_in_the_ways_that_it_declared() {
        let form = json!({"q": {"method": "elicitation/create", "params": {}}});
        let link = json!({"q": {"method": "elicitation/create", "params": {"mode": "url"}}});
        let both = json!({"q": form["q"], "r": {"method": "roots/list"}});
        for (client, expected) in [
            (json!({}), [false, false, false]),
            (json!({"elicitation": {}}), [true, false, false]),
            (json!({"elicitation": {"url": {}}, "roots": {}}), [false, true, false]),
            (json!({"elicitation": {"form": {}, "url": {}}, "roots": {}}), [true, true, true]),
        ] {
            assert_eq!(
                [&form, &link, &both].map(|all| can_take(&client, all)),
                expected,
                "{client}"
            );
        }
    }
}
