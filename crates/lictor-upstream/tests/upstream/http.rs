//! What is particular to upstreams over HTTP.

use lictor_core::EffectKind;
use lictor_http::{Client, Credential};
use lictor_layers::Secret;
use lictor_upstream::Transport;
use serde_json::json;

use crate::support::{HTTP_2025, HTTP_2026, Host, says, told};

fn url(host: &mut Host) -> &mut String {
    let Transport::Http(url) = &mut host.settings.transport else { panic!("not over HTTP") };
    url
}

fn lend(host: &mut Host, secret: &str, path: &str) {
    let pattern = url(host).replace("/mcp", path);
    let credential = Credential::builder("shop", Secret::value(secret), [pattern]).build().unwrap();
    host.client = Client::builder().credential(credential).build().unwrap();
}

#[tokio::test]
async fn the_credential_in_force_is_sent_where_it_is_bound_and_scrubbed() {
    let mut host = Host::with(HTTP_2026, |host| lend(host, "first-secret-value", "/mcp")).await;
    let reply = host.call("shop_echo", json!({"region": "eu", "leak": "first-secret-value"})).await;
    assert_eq!(reply.result.unwrap()["structuredContent"]["leak"], lictor_core::REDACTED);

    for (secret, path) in [("second-secret-value", "/mcp"), ("third-secret-value", "/other")] {
        lend(&mut host, secret, path);
        host.reload().await;
        host.call("shop_echo", json!({})).await;
    }
    let expected = ["Bearer first-secret-value|eu", "Bearer second-secret-value|", "|"];
    assert_eq!(host.files.lines("headers"), expected);
}

#[tokio::test]
async fn a_redirect_is_not_followed() {
    let host = Host::with(HTTP_2026, |host| *url(host) = url(host).replace("/mcp", "/moved")).await;
    assert!(host.names("coder").is_empty());
}

#[tokio::test]
async fn a_status_says_whether_the_effect_is_in_doubt() {
    let host = Host::new(HTTP_2025).await;
    for (status, outcome) in
        [("401", "upstream_http_error"), ("429", "upstream_http_error"), ("502", "outcome_unknown")]
    {
        host.files.add("status", status);
        let reply = host.call("shop_echo", json!({})).await;
        assert!(told(&reply) == outcome && says(&reply, status));
    }
    assert_eq!(host.files.lines("headers").len(), 3);
}

#[tokio::test]
async fn plain_json_bodies_are_read_within_the_same_bounds() {
    for kind in [HTTP_2025, HTTP_2026] {
        let host = Host::with(kind, |host| host.files.add("plain", "")).await;
        assert!(says(&host.call("shop_huge", json!({})).await, "too large"));
        assert!(says(&host.call("shop_garble", json!({})).await, "malformed"));
        assert_eq!(told(&host.call("shop_echo", json!({})).await), "completed");
    }
}

#[tokio::test]
async fn only_what_may_be_repeated_follows_an_ended_session_into_the_next() {
    let as_read =
        |host: &mut Host| host.settings.effects.extend([("echo".into(), EffectKind::Read)]);
    let host = Host::with(HTTP_2025, as_read).await;
    host.files.add("restarts", "");
    assert_eq!(told(&host.call("shop_wait", json!({})).await), "upstream_unavailable");
    assert_eq!(told(&host.call("shop_wait", json!({})).await), "completed");
    host.files.add("restarts", "");
    assert_eq!(told(&host.call("shop_echo", json!({})).await), "completed");
    assert_eq!((host.count("wait"), host.count("echo")), (1, 1));
}
