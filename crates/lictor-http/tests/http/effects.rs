//! An effect happens at most once, and its outcome is reported honestly.

use std::sync::Arc;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::time::Duration;

use lictor_core::RefusalCode;
use lictor_http::Client;
use tokio::io::AsyncWriteExt;
use tokio::sync::Notify;

use crate::host::*;
use crate::mock::{Mock, certificate, closed_port, in_pieces, read_head, reply};

const KEEP_ALIVE: &[u8] = b"HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";

#[tokio::test]
async fn a_key_replays_the_response_though_nobody_read_it() {
    let cookies = [("set-cookie", "a=1"), ("set-cookie", "b=2")];
    let mock = Mock::new(move |_| reply(201, &cookies, &b"\xff\x00binary"[..])).await;
    let host = Host::open().await;
    let post =
        |body: &'static str| host.send(keyed("k", request("POST", &mock.url("/"), &[], body)));

    let first = info(&post("one").await.unwrap());
    let again = post("one").await.unwrap();
    assert_eq!((first.replayed, info(&again).replayed), (false, true));
    assert_eq!(info(&again).call_id, first.call_id);
    assert_eq!(again.status(), 201);
    assert_eq!(again.headers().get_all("set-cookie").iter().count(), 2);
    assert_eq!(read(again).await.unwrap(), &b"\xff\x00binary"[..]);

    assert_eq!(refusal(post("two").await), RefusalCode::IdempotencyConflict);
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn a_large_keyed_response_is_not_kept_and_not_repeated() {
    let mock = Mock::new(|_| reply(200, &[], in_pieces(&vec![b'x'; 3 << 20], 1 << 16, None))).await;
    let host = Host::open().await;
    let post = || host.send(keyed("k", request("POST", &mock.url("/"), &[], ())));

    assert_eq!(read(post().await.unwrap()).await.unwrap().len(), 3 << 20);
    assert_eq!(host.records("closed").await[0]["payload"]["summary"]["body"]["size"], 3 << 20);
    assert_eq!(post().await.unwrap_err().kind(), &lictor_core::ErrorKind::Erased);
    assert_eq!(mock.seen().len(), 1);
}

#[tokio::test]
async fn what_precedes_sending_is_a_known_failure() {
    let (host, (_port, closed)) = (Host::open().await, closed_port());
    let untrusted = Mock::with_tls(Some(certificate("h2").0), |_| reply(200, &[], ())).await;

    assert_eq!(ending(host.send(request("POST", &closed, &[], "x")).await), "connect_failed");
    assert_eq!(
        ending(host.send(request("POST", &untrusted.url("/"), &[], "x")).await),
        "tls_failed"
    );
    assert_eq!(untrusted.seen().len(), 0);
}

#[tokio::test]
async fn silence_fails_a_read_and_leaves_a_write_unknown() {
    let (mock, client) =
        (Mock::silent().await, Client::builder().timeout(Duration::from_millis(500)));
    let host = Host::new([allow_loopback()], client).await;
    let post = || host.send(keyed("k", request("POST", &mock.url("/"), &[], ())));

    assert_eq!(ending(post().await), "outcome_unknown");
    assert_eq!(ending(post().await), "outcome_unknown");
    assert_eq!(mock.connections(), 1);
    assert_eq!(ending(host.get(&mock.url("/")).await), "timeout");
}

/// Answers the first request on each connection, and hangs up on reading a second.
async fn cuts_reused_connections() -> (Mock, Arc<AtomicUsize>) {
    let requests = Arc::<AtomicUsize>::default();
    let count = Arc::clone(&requests);
    let mock = Mock::raw(move |mut tcp, _| {
        let count = Arc::clone(&count);
        async move {
            count.fetch_add(read_head(&mut tcp).await.into(), Ordering::SeqCst);
            tcp.write_all(KEEP_ALIVE).await.unwrap();
            count.fetch_add(read_head(&mut tcp).await.into(), Ordering::SeqCst);
        }
    });
    (mock.await, requests)
}

#[tokio::test]
async fn a_cut_connection_repeats_a_read_but_never_a_write() {
    let (host, (mock, requests)) = (Host::open().await, cuts_reused_connections().await);
    host.get(&mock.url("/")).await.unwrap();
    assert_eq!(text(host.get(&mock.url("/")).await.unwrap()).await, "ok");
    assert_eq!(requests.swap(0, Ordering::SeqCst), 3);

    // On a slow machine the pooled connection may be too old for a write, which then succeeds.
    for sent in 1..20 {
        let result = host.send(request("POST", &mock.url("/"), &[], ())).await;
        assert_eq!(requests.load(Ordering::SeqCst), sent);
        if result.is_err() {
            return assert_eq!(ending(result), "outcome_unknown");
        }
    }
    panic!("no write used a pooled connection");
}

#[tokio::test]
async fn a_connection_closed_while_idle_costs_a_write_nothing() {
    let (host, closed) = (Host::open().await, Arc::new(Notify::new()));
    let tell = Arc::clone(&closed);
    let mock = Mock::raw(move |mut tcp, _| {
        let tell = Arc::clone(&tell);
        async move {
            read_head(&mut tcp).await;
            tcp.write_all(KEEP_ALIVE).await.unwrap();
            drop(tcp);
            tell.notify_one();
        }
    })
    .await;
    for _ in 0..5 {
        host.send(request("POST", &mock.url("/"), &[], ())).await.unwrap();
        closed.notified().await;
    }
    assert_eq!(mock.connections(), 5);
}

#[tokio::test]
async fn a_body_that_breaks_never_looks_complete() {
    let host = Host::open().await;
    host.kernel.secrets().hide("any", SECRET.as_bytes());
    for broken in [
        "HTTP/1.1 200 OK\r\ncontent-length: 10\r\n\r\nhalf",
        "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n4\r\nhalf\r\n",
    ] {
        let url = Mock::verbatim(broken).await.url("/");
        assert_eq!(ending(read(host.get(&url).await.unwrap()).await), "interrupted");
        let posted = host.send(request("POST", &url, &[], ())).await.unwrap();
        assert_eq!(ending(read(posted).await), "outcome_unknown");
    }
    assert_eq!(host.records("unknown").await.len(), 2);
}
