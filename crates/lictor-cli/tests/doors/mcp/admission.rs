//! Who gets in: tokens, names, origins and sessions.

use rustix::process::Signal;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};

use super::client::{Client, initialize, request};
use super::site::{Site, signal, soon, token};

#[tokio::test]
async fn only_an_agents_token_admits_and_only_while_it_is_configured() {
    let site = Site::new("");
    let host = site.serve().await;
    assert_eq!(Client::new(format!("{}/mcp", host.base)).status().await, 401);
    assert_eq!(host.client("nobody").status().await, 401);
    assert_eq!(host.client("sam").status().await, 403);

    let [new, old] = host.clients("coder").await;
    let streams = [new.listen().await, old.listen().await];
    std::fs::write(site.path("coder.token"), "a-token-that-replaces-it").unwrap();
    signal(&host.process, Signal::HUP);
    for mut stream in streams {
        assert_eq!(stream.next().await, None);
    }
    assert_eq!([new.status().await, old.status().await], [401, 401]);
    assert_eq!(host.client("other").status().await, 200);
}

#[tokio::test]
async fn a_foreign_name_or_origin_is_turned_away() {
    let site = Site::new(
        r#"[server]
        public_url = "https://public.test/lictor"
        allowed_hosts = ["any.test", "one.test:8443"]
        allowed_origins = ["https://app.test"]"#,
    );
    let host = site.serve().await;
    for (header, admitted, refused) in [
        (
            "host",
            &["localhost:1", "[::1]", "ANY.test:9", "one.test:8443", "public.test"][..],
            &["evil.test", "one.test", "localhost.evil.test", "evil.test@localhost"][..],
        ),
        (
            "origin",
            &["http://localhost:6274", "https://app.test", "https://public.test"],
            &["null", "http://app.test", "https://any.test", "http://localhost.evil.test"],
        ),
    ] {
        for (values, status) in [(admitted, 200), (refused, 403)] {
            for value in values {
                assert_eq!(raw_status(&host.base, header, value).await, status, "{value}");
            }
        }
    }
    let page = Client::new(format!("{}/mcp", host.base)).with("origin", "https://app.test");
    let preflight = page.http("OPTIONS", String::new()).await;
    assert_eq!(preflight.status, 204);
    assert_eq!(preflight.headers["access-control-allow-origin"], "https://app.test");
}

/// On a bare socket to the host, since an HTTP client writes `Host` itself.
async fn raw_status(base: &str, header: &str, value: &str) -> u16 {
    let body = initialize(&json!({})).to_string();
    let host = if header == "host" { "" } else { "host: localhost\r\n" };
    let message = format!(
        "POST /mcp HTTP/1.1\r\n{host}{header}: {value}\r\nauthorization: Bearer {}\r\n\
         accept: application/json, text/event-stream\r\ncontent-type: application/json\r\n\
         content-length: {}\r\n\r\n{body}",
        token("coder"),
        body.len()
    );
    let mut socket = tokio::net::TcpStream::connect(&base["http://".len()..]).await.unwrap();
    socket.write_all(message.as_bytes()).await.unwrap();
    let mut line = [0; "HTTP/1.1 200".len()];
    soon(socket.read_exact(&mut line)).await.unwrap();
    str::from_utf8(&line[9..]).unwrap().parse().unwrap()
}

#[tokio::test]
async fn a_session_is_its_own_agents() {
    let site = Site::new("");
    let host = site.serve().await;
    let own = host.client("coder").in_session().await;
    let thief = host.client("other").with("mcp-session-id", &own.headers["mcp-session-id"]);
    assert_eq!(thief.status().await, 404);
    for method in ["GET", "DELETE"] {
        assert_eq!(thief.http(method, String::new()).await.status, 404);
    }
    assert_eq!(own.ask(request("ping", json!({}))).await["result"], json!({}));
    assert_eq!(own.http("DELETE", String::new()).await.status, 202);
    assert_eq!(own.status().await, 404);
}

#[tokio::test]
async fn an_agent_with_too_many_sessions_loses_its_stalest() {
    let site = Site::new("");
    let host = site.serve().await;
    let others = host.client("other").in_session().await;
    let (stale, used) = (host.client("coder").in_session(), host.client("coder").in_session());
    let (used, stale) = (used.await, stale.await);
    assert_eq!(used.status().await, 200);
    for _ in 0..255 {
        assert_eq!(raw_status(&host.base, "host", "localhost").await, 200);
    }
    assert_eq!([stale.status().await, used.status().await, others.status().await], [404, 200, 200]);
}
