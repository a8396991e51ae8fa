//! The `http_request` tool.

use lictor_core::{Error, RefusalCode};
use lictor_http::{Client, FetchRequest};
use lictor_layers::Options;
use lictor_layers::parts::{Entry, ToolCall};
use lictor_policy::{Caller, Rule};
use serde_json::{Value, json};

use crate::host::*;
use crate::mock::{Mock, closed_port, once, reply};
use crate::redirects::redirecting_to;
use crate::scrubbing::gzip;

const MIB: usize = 1 << 20;

async fn fetch_with(host: &Host, arguments: Value, options: Options) -> Result<Value, Error> {
    let tool = host.client.clone().guard_fetch(&host.kernel).bind(Caller::new("coder"));
    let answer = tool.send(serde_json::from_value(arguments).unwrap(), options).await?;
    Ok(json!(answer.response))
}

async fn fetch(host: &Host, arguments: Value) -> Result<Value, Error> {
    fetch_with(host, arguments, Options::new()).await
}

async fn fetch_body(host: &Host, headers: &[(&str, &str)], body: Vec<u8>) -> Value {
    let mock = Mock::new(once(reply(200, headers, body))).await;
    fetch(host, json!({"url": mock.url("/")})).await.unwrap()
}

#[tokio::test]
async fn a_plain_request_is_one_call_whose_result_is_kept_as_it_is() {
    let mock = Mock::verbatim("HTTP/1.1 404 No\r\nX-A: 1\r\nX-A: 2\r\n\r\nnothing").await;
    let (host, arguments) =
        (Host::open().await, json!({"url": mock.url("/é"), "method": "delete"}));

    let result = fetch_with(&host, arguments.clone(), Options::new().key("k")).await.unwrap();
    let (url, headers) = (mock.url("/%C3%A9"), json!({"x-a": "1, 2"}));
    let expected = json!({
        "status": 404, "url": url, "headers": headers, "body": "nothing", "truncated": false
    });
    assert_eq!(result, expected);
    assert_eq!(host.records("closed").await[0]["payload"]["result"], expected);
    assert_eq!(fetch_with(&host, arguments, Options::new().key("k")).await.unwrap(), expected);
    assert_eq!((host.records("opened").await.len(), mock.connections()), (1, 1));
}

#[tokio::test]
async fn it_sends_what_was_approved_with_the_credential() {
    let mock =
        Mock::new(|seen| reply(200, &[], seen.headers()["authorization"].as_bytes().to_vec()))
            .await;
    let client = Client::builder().credential(credential(&mock));
    let host = Host::new([on_loopback(Rule::ask("ask"))], client).await;
    let arguments =
        json!({"url": mock.url("/"), "method": "POST", "headers": {"Accept": "a/b"}, "body": "hi"});

    let approve = async {
        while host.records("parked").await.is_empty() {
            tokio::task::yield_now().await;
        }
        host.approve_the_parked_call().await
    };
    let (result, _) = tokio::join!(fetch(&host, arguments), approve);
    assert_eq!(result.unwrap()["body"], "Bearer [redacted]");
    let seen = &mock.seen()[0];
    assert_eq!([&seen.headers()["accept"], &seen.headers()["user-agent"]], ["a/b", "lictor"]);
    assert_eq!(seen.body(), "hi");
}

#[tokio::test]
async fn bad_arguments_are_refused() {
    let (mock, host) = (Mock::ok().await, Host::open().await);
    let url = mock.url("/");
    for arguments in [
        json!({"url": "no scheme"}),
        json!({"url": url, "method": "GET /"}),
        json!({"url": url, "headers": {"a b": "c"}}),
        json!({"url": url, "headers": {"a": "b\r\nc: d"}}),
    ] {
        assert_eq!(refusal(fetch(&host, arguments).await), RefusalCode::InvalidArguments);
    }
    assert_eq!(mock.connections(), 0);
    for unknown in ["header", "prepared"] {
        assert!(
            serde_json::from_value::<FetchRequest>(json!({"url": url, unknown: null})).is_err()
        );
    }
}

#[tokio::test]
async fn later_hops_are_children_and_a_refused_one_is_reported() {
    let (allowed, denied) = (Mock::ok().await, Mock::ok().await);
    let deny = Rule::deny("no").actions(["http:*"]).resources([denied.url("/**")]);
    let host = Host::new([allow_loopback(), deny], Client::builder()).await;

    let url = redirecting_to(allowed.url("/end")).await.url("/307");
    let result = fetch(&host, json!({"url": url, "method": "PUT", "body": "data"})).await.unwrap();
    assert_eq!([&result["body"], &result["url"]], ["ok", &allowed.url("/end")]);
    assert_eq!(allowed.seen()[0].body(), "data");
    let opened = host.records("opened").await;
    assert_eq!(opened[1]["parent_id"], opened[0]["call_id"]);

    let url = redirecting_to(denied.url("/")).await.url("/302");
    let result = fetch(&host, json!({"url": url})).await.unwrap();
    assert_eq!(
        (&result["status"], &result["redirect_refused"]),
        (&json!(302), &json!("permission_denied"))
    );
    assert_eq!(denied.connections(), 0);
}

#[tokio::test]
async fn a_write_is_never_reported_as_failed_once_it_was_answered() {
    let (host, (_port, closed)) = (Host::open().await, closed_port());
    let send = |method, url| fetch(&host, json!({"url": url, "method": method}));

    let url = redirecting_to(closed).await.url("/303");
    assert_eq!(ending(send("GET", url.clone()).await), "connect_failed");
    assert_eq!(send("POST", url).await.unwrap()["redirect_failed"], "connect_failed");

    let broken = Mock::verbatim("HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nhalf").await;
    for url in [broken.url("/"), redirecting_to(broken.url("/")).await.url("/303")] {
        assert_eq!(ending(send("GET", url.clone()).await), "interrupted");
        assert_eq!(ending(send("POST", url).await), "outcome_unknown");
    }
}

#[tokio::test]
async fn text_is_decoded_and_anything_else_is_base64() {
    let host = Host::open().await;
    let latin = [("content-type", "text/plain; charset=\"ISO-8859-1\"")];
    assert_eq!(fetch_body(&host, &latin, b"caf\xe9".into()).await["body"], "café");
    assert_eq!(
        fetch_body(&host, &[("content-encoding", "gzip")], gzip(b"plain")).await["body"],
        "plain"
    );
    let image =
        fetch_body(&host, &[("content-type", "image/png; charset=utf-8")], vec![0x89, 0]).await;
    assert_eq!([&image["body"], &image["encoding"]], ["iQA=", "base64"]);
}

#[tokio::test]
async fn a_long_body_is_cut_at_a_whole_character_and_says_so() {
    let host = Host::open().await;
    assert_eq!(fetch_body(&host, &[], vec![b'x'; MIB]).await["truncated"], false);

    let long = gzip("€".repeat(4 * MIB).as_bytes());
    let result = fetch_body(&host, &[("content-encoding", "gzip")], long).await;
    let (text, mark) = result["body"].as_str().unwrap().split_once('\n').unwrap();
    assert!(text == "€".repeat(MIB / 3));
    assert!(mark.contains("truncated") && result["truncated"] == true);
}

#[tokio::test]
async fn neither_the_cut_nor_a_charset_lets_a_secret_through() {
    let host = Host::open().await;
    host.kernel.secrets().hide("test", SECRET.as_bytes());
    let wide = |text: String| text.encode_utf16().flat_map(u16::to_le_bytes).collect();
    let across = |cut: usize| format!("{}{SECRET} and more", ".".repeat(cut - 15));

    for (charset, body) in [
        ("text/plain", across(MIB).into()),
        ("text/plain; charset=utf-16le", wide(across(MIB / 2))),
        ("text/plain; charset=utf-16le", wide(across(20))),
    ] {
        let result = fetch_body(&host, &[("content-type", charset)], body).await;
        let text = result["body"].as_str().unwrap();
        assert!(text.starts_with(".....") && !text.contains("made-up"), "{charset}");
    }
}

#[tokio::test]
async fn an_agents_own_credential_is_sent_but_not_journaled() {
    let (host, mock) = (Host::open().await, Mock::new(once(reply(204, &[], Vec::new()))).await);
    let headers = json!({"X-Api-Key": "the-agents-own", "X-Plain": "kept"});
    let arguments = json!({"url": mock.url("/"), "headers": headers});
    let request: FetchRequest = serde_json::from_value(arguments.clone()).unwrap();
    let name = Some("http_request".into());
    let call = ToolCall { name, arguments: arguments.into(), progress: Default::default() };
    let tool = host.client.clone().guard_fetch(&host.kernel);
    Entry::new(&host.kernel, Caller::new("coder"), call, None)
        .submit(&tool, request)
        .await
        .unwrap();

    let journaled = host.records("opened").await[0]["payload"]["arguments"]["headers"].clone();
    assert!(journaled["X-Api-Key"].as_str().unwrap().starts_with("[hidden "));
    assert_eq!(journaled["X-Plain"], "kept");
    assert_eq!(mock.seen()[0].headers()["x-api-key"], "the-agents-own");
}
