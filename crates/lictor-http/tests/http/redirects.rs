//! Each hop is a call of its own.

use lictor_core::RefusalCode;
use lictor_http::Client;
use lictor_policy::Rule;
use serde_json::json;
use tower::ServiceExt;

use crate::host::*;
use crate::mock::{Mock, closed_port, in_pieces, reply};

/// Redirects `/STATUS` to `location`, and answers anything else.
pub(crate) async fn redirecting_to(location: impl Into<String>) -> Mock {
    let location = location.into();
    Mock::new(move |seen| match seen.uri().path()[1..].parse() {
        Ok(status) => reply(status, &[("location", &location)], "moved"),
        Err(_) => reply(200, &[], "arrived"),
    })
    .await
}

#[tokio::test]
async fn the_method_and_body_follow_the_usual_rules() {
    let host = Host::open().await;
    for (method, status, then, body) in [
        ("POST", 301, "GET", ""),
        ("POST", 302, "GET", ""),
        ("PUT", 302, "PUT", "data"),
        ("PUT", 303, "GET", ""),
        ("POST", 307, "POST", "data"),
        ("POST", 308, "POST", "data"),
    ] {
        let mock = redirecting_to("end?a=1#part").await;
        let (url, typed) = (mock.url(&format!("/{status}")), [("content-type", "text/plain")]);
        let response =
            host.send(request(method, &url, &typed, in_pieces(b"data", 1, None))).await.unwrap();
        assert_eq!(info(&response).url, *mock.url("/end?a=1"));
        let seen = &mock.seen()[1];
        assert_eq!((seen.method().as_str(), &seen.body()[..]), (then, body.as_bytes()), "{status}");
        assert_eq!(seen.headers().contains_key("content-type"), !body.is_empty());
    }
}

#[tokio::test]
async fn another_origin_gets_only_harmless_headers() {
    let other = Mock::ok().await;
    let first = redirecting_to(other.url("/")).await;
    let host = Host::with_secret_for(&first).await;
    let headers = [("x-custom", "mine"), ("cookie", "a=1"), ("accept", "text/plain")];

    let response = host.send(request("GET", &first.url("/302"), &headers, ())).await.unwrap();
    let mut names = Vec::from_iter(other.seen()[0].headers().keys().map(ToString::to_string));
    names.sort();
    assert_eq!(names, ["accept", "host"]);
    assert_eq!(host.records("opened").await[1]["parent_id"], json!(info(&response).call_id));
}

#[tokio::test]
async fn a_hop_that_is_denied_or_needs_a_person_is_not_followed() {
    for (rule, code) in [
        (Rule::deny("other"), RefusalCode::PermissionDenied),
        (Rule::ask("other"), RefusalCode::PermissionRequired),
    ] {
        let other = Mock::ok().await;
        let first = redirecting_to(other.url("/")).await;
        let rule = rule.actions(["http:*"]).resources([other.url("/**")]);
        let host = Host::new([allow_loopback(), rule], Client::builder()).await;

        let response = host.get(&first.url("/302")).await.unwrap();
        assert_eq!(
            (response.status().as_u16(), info(&response).redirect_refused.unwrap().code),
            (302, code)
        );
        assert_eq!(text(response).await, "moved");
        assert_eq!((other.connections(), host.records("parked").await.len()), (0, 0));
    }
}

#[tokio::test]
async fn following_stops_at_ten_or_when_it_is_turned_off() {
    let (mock, host) = (redirecting_to("/302").await, Host::open().await);
    let looped = host.get(&mock.url("/302")).await.unwrap();
    assert_eq!(info(&looped).redirect_refused.unwrap().code, RefusalCode::TooLarge);
    assert_eq!(mock.seen().len(), 11);

    let http = host.http.clone().follow_redirects(false);
    let response = http.oneshot(request("GET", &mock.url("/302"), &[], ())).await.unwrap();
    assert_eq!((info(&response).redirect_refused, mock.seen().len()), (None, 12));
}

#[tokio::test]
async fn what_cannot_be_sent_is_not_followed() {
    let (odd, host) = (redirecting_to("mailto:someone@example.com").await, Host::open().await);
    let response = host.get(&odd.url("/302")).await.unwrap();
    assert_eq!(info(&response).redirect_refused.unwrap().code, RefusalCode::InvalidArguments);

    let (mock, streamed) =
        (redirecting_to("/end").await, in_pieces(&vec![0; 2 << 20], 1 << 16, None));
    let response = host.send(request("PUT", &mock.url("/307"), &[], streamed)).await.unwrap();
    assert_eq!(info(&response).redirect_refused.unwrap().code, RefusalCode::TooLarge);
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn a_location_never_carries_a_secret_away() {
    let other = Mock::ok().await;
    for path in [format!("/?key={SECRET}"), format!("/%6D{}", &SECRET[1..])] {
        let first = redirecting_to(other.url(&path)).await;
        let response = Host::with_secret_for(&first).await.get(&first.url("/302")).await.unwrap();
        assert_eq!(info(&response).redirect_refused.unwrap().code, RefusalCode::PermissionDenied);
    }
    assert_eq!(other.connections(), 0);
}

#[tokio::test]
async fn a_write_that_happened_is_not_undone_by_a_hop_that_fails() {
    let (host, (_port, closed)) = (Host::open().await, closed_port());
    let mock = redirecting_to(closed).await;

    assert_eq!(ending(host.get(&mock.url("/303")).await), "connect_failed");
    let response = host.send(request("POST", &mock.url("/303"), &[], ())).await.unwrap();
    assert_eq!(response.status(), 303);
    assert_eq!(info(&response).redirect_failed.unwrap().code, "connect_failed");
}

#[tokio::test]
async fn a_key_covers_every_hop() {
    let (mock, host) = (redirecting_to("/end").await, Host::open().await);
    for replayed in [false, true] {
        let response =
            host.send(keyed("k", request("POST", &mock.url("/307"), &[], "pay"))).await.unwrap();
        assert_eq!(info(&response).replayed, replayed);
        assert_eq!(text(response).await, "arrived");
    }
    assert_eq!(mock.seen().len(), 2);
}
