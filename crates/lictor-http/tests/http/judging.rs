//! What is judged is what is sent.

use lictor_core::{Refusal, RefusalCode};
use lictor_http::{Client, RETRY_HEADERS};
use lictor_policy::{Caller, Rule};
use tower::ServiceExt;

use crate::host::*;
use crate::mock::Mock;

#[tokio::test]
async fn the_normal_form_is_judged_and_sent() {
    let mock = Mock::ok().await;
    let deny = Rule::deny("admin").actions(["http:*"]).resources([mock.url("/admin/**")]);
    let host = Host::new([allow_loopback(), deny], Client::builder()).await;

    for path in ["/admin/x", "/a/../admin/x", "/%61dmin/x", "/a/%2e%2e/admin/x"] {
        assert_eq!(
            refusal(host.get(&mock.url(path)).await),
            RefusalCode::PermissionDenied,
            "{path}"
        );
    }
    assert_eq!(mock.connections(), 0);

    host.get(&mock.url("/a/../%40scope%2Fname/%7Eb?q=%2F")).await.unwrap();
    assert_eq!(mock.seen()[0].uri(), "/%40scope%2Fname/~b?q=%2F");
    let needed = &host.records("opened").await[0]["payload"]["capabilities"][0];
    assert_eq!(needed["resource"], mock.url("/%40scope%2Fname/~b"));
}

#[tokio::test]
async fn a_method_cannot_be_disguised() {
    let mock = Mock::ok().await;
    let deny = on_loopback(Rule::deny("no-delete")).when("args.method == 'DELETE'");
    let host = Host::new([allow_loopback(), deny], Client::builder()).await;
    let send = |method, headers| host.send(request(method, &mock.url("/"), headers, ()));

    assert_eq!(refusal(send("delete", &[]).await), RefusalCode::PermissionDenied);
    for method in ["TRACE", "trace", "CONNECT"] {
        assert_eq!(refusal(send(method, &[]).await), RefusalCode::InvalidArguments);
    }
    for overriding in [&[("X-HTTP-Method-Override", "DELETE")], &[("x_http_method", "DELETE")]] {
        assert_eq!(refusal(send("GET", overriding).await), RefusalCode::InvalidArguments);
    }
    send("get", &[]).await.unwrap();
    send("purge", &[]).await.unwrap();

    assert_eq!(
        Vec::from_iter(mock.seen().iter().map(|seen| seen.method().as_str())),
        ["GET", "PURGE"]
    );
    let opened = host.records("opened").await;
    assert_eq!([&opened[0]["action"], &opened[1]["action"]], ["http:read", "http:write"]);
}

#[tokio::test]
async fn routing_and_framing_headers_are_the_clients_own() {
    let (mock, host) = (Mock::ok().await, Host::open().await);
    let dropped = [
        ("x-forwarded-host", "other.test"),
        ("x-original-url", "/admin"),
        ("connection", "x-private"),
        ("x-private", "1"),
        ("proxy-authorization", "Bearer x"),
        ("transfer-encoding", "chunked"),
        ("upgrade", "websocket"),
    ];
    let others = [("host", "other.test"), ("content-length", "1"), ("x-a", "1"), ("x-a", "2")];
    host.send(request("POST", &mock.url("/"), &[&dropped[..], &others].concat(), "four"))
        .await
        .unwrap();

    let seen = &mock.seen()[0];
    dropped.iter().for_each(|(name, _)| assert!(!seen.headers().contains_key(*name), "{name}"));
    assert_eq!(seen.headers()["host"], mock.address.to_string());
    assert_eq!(seen.headers()["content-length"], "4");
    assert_eq!(seen.headers()["x-a"], "1, 2");
    assert_eq!(seen.body(), "four");
}

#[tokio::test]
async fn conditions_read_the_request_and_doubt_never_permits() {
    let mock = Mock::ok().await;
    let when = "args.json.amount <= 20 && args.query.mode == 'a b' \
                && args.headers['x-shop'] == '1' \
                && args.host == '127.0.0.1' && args.path == '/refund'";
    let host = Host::new([allow_loopback().when(when)], Client::builder()).await;
    let post = |query: &str, coding, body: &'static str| {
        let headers =
            [("X-Shop", "1"), ("content-type", "text/plain"), ("content-encoding", coding)];
        host.send(request("POST", &mock.url(&format!("/refund?{query}")), &headers, body))
    };

    post("m%6Fde=a+b", "identity", r#"{"amount": 5}"#).await.unwrap();
    for (query, coding, body) in [
        ("mode=a+b", "identity", r#"{"amount": 50}"#),
        ("mode=a+b", "identity", r#"{"amount": 50, "amount": 5}"#),
        ("mode=a+b", "identity", r#"{"amount": 5, "AMOUNT": 50}"#),
        ("mode=a+b", "identity", r#"{"amount": 5} {"amount": 50}"#),
        ("mode=a+b", "identity", "amount=5"),
        ("mode=a+b", "gzip", r#"{"amount": 5}"#),
        ("mode=a+b&mode=c", "identity", r#"{"amount": 5}"#),
    ] {
        let code = refusal(post(query, coding, body).await);
        assert_eq!(code, RefusalCode::PermissionRequired, "{query} {coding} {body}");
    }
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn an_approval_serves_the_same_request_sent_again_and_no_other() {
    let mock = Mock::ok().await;
    let host = Host::new([on_loopback(Rule::ask("ask"))], Client::builder()).await;
    let post = |attempt, authorization, body: &'static str| {
        let headers = [("x-stainless-retry-count", attempt), ("authorization", authorization)];
        host.send(request("POST", &mock.url("/pay"), &headers, body))
    };

    assert_eq!(ending(post("0", "Bearer mine-1234", "ten").await), "pending_approval");
    assert_eq!(host.approve_the_parked_call().await["body"], "ten");
    assert_eq!(ending(post("1", "Bearer mine-1234", "nine").await), "pending_approval");
    assert_eq!(ending(post("1", "Bearer other-1234", "ten").await), "pending_approval");
    assert_eq!(mock.connections(), 0);

    post("2", "Bearer mine-1234", "ten").await.unwrap();
    let [seen] = &mock.seen()[..] else { panic!("not one request") };
    assert_eq!(seen.headers()["x-stainless-retry-count"], "2");
    assert_eq!(seen.headers()["authorization"], "Bearer mine-1234");
    assert!(!host.journal_text().await.contains("mine-1234"));
}

#[tokio::test]
async fn the_hosts_own_tokens_are_never_passed_on() {
    let (mock, host) = (Mock::ok().await, Host::open().await);
    host.kernel.secrets().hide_token("coder", b"agent-token-0123456789");
    let url = mock.url("/");

    for holding in [
        request("GET", &mock.url("/?t=agent-token-0123456789"), &[], ()),
        request("GET", &mock.url("/%61gent-token-0123456789"), &[], ()),
        request("GET", &url, &[("authorization", "Bearer agent-token-0123456789")], ()),
        request("POST", &url, &[], "it is agent-token-0123456789"),
    ] {
        assert_eq!(refusal(host.send(holding).await), RefusalCode::InvalidArguments);
    }
    assert_eq!(mock.connections(), 0);

    let to_proxy = [("proxy-authorization", "Bearer agent-token-0123456789")];
    assert_eq!(host.send(request("GET", &url, &to_proxy, ())).await.unwrap().status(), 200);
}

#[tokio::test]
async fn malformed_and_oversized_heads_are_refused() {
    let (mock, host) = (Mock::ok().await, Host::open().await);
    for url in [
        "/relative".into(),
        mock.url("/").replace("http", "ftp"),
        mock.url("/").replace("//", "//u:p@"),
    ] {
        assert_eq!(refusal(host.get(&url).await), RefusalCode::InvalidArguments, "{url}");
    }
    let many = request("GET", &mock.url("/"), &[("x-a", "1"); 257], ());
    assert_eq!(refusal(host.send(many).await), RefusalCode::TooLarge);
}

#[tokio::test]
async fn a_veto_reads_the_request_and_any_body_type_will_do() {
    let (mock, host) = (Mock::ok().await, Host::open().await);
    let guarded = host.client.clone().guard_with(&host.kernel, |stack| {
        stack.veto(|call| {
            let is_rude = call.request().body().as_bytes().is_some_and(|body| body == "rude");
            async move { if is_rude { Err(Refusal::invalid("Be polite.")) } else { Ok(()) } }
        })
    });
    let post = |body: &str| {
        let request = http::Request::post(mock.url("/")).body(body.to_owned()).unwrap();
        guarded.bind(Caller::new("coder")).oneshot(request)
    };
    assert!(post("rude").await.unwrap_err().to_string().contains("Be polite."));
    assert_eq!(text(post("kind").await.unwrap()).await, "ok");
}

#[test]
fn the_manual_publishes_the_retry_headers() {
    let manual = concat!(env!("CARGO_MANIFEST_DIR"), "/../../docs/http.md");
    let manual = std::fs::read_to_string(manual).unwrap();
    RETRY_HEADERS.iter().for_each(|name| assert!(manual.contains(&format!("`{name}`")), "{name}"));
}
