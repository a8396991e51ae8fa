//! Bodies that stream, and the closing of their calls.

use lictor_core::{Digest, RefusalCode};
use lictor_http::{Body, Client};
use serde_json::json;

use crate::host::*;
use crate::mock::{Mock, fed, in_pieces, once, reply};

#[tokio::test]
async fn a_writes_reply_ends_only_once_it_is_on_disk() {
    let host = Host::open().await;
    let post = |mock: &Mock| host.send(request("POST", &mock.url("/"), &[], ()));

    let _unread = post(&Mock::new(|_| reply(204, &[], ())).await).await.unwrap();
    assert_eq!(host.records("closed").await.len(), 1);

    // This reader stops at the declared length, as an HTTP server passing it on does.
    let mut body =
        post(&Mock::new(|_| reply(200, &[], vec![7; 2 << 20])).await).await.unwrap().into_body();
    let mut left = 2 << 20;
    while left > 0 {
        left -= chunk(&mut body).await.len();
    }
    let closed = &host.records("closed").await[1];
    let hashed = json!({"sha256": Digest::of(vec![7; 2 << 20]), "size": 2 << 20});
    assert_eq!(
        (&closed["outcome"], &closed["payload"]["summary"]["body"]),
        (&json!("completed"), &hashed)
    );
}

#[tokio::test]
async fn a_dropped_stream_is_closed_once_as_abandoned() {
    let (host, (feed, body)) = (Host::open().await, fed());
    let mock = Mock::new(once(reply(200, &[], body))).await;
    feed.send(Ok("first".into())).unwrap();

    let mut body = host.send(request("POST", &mock.url("/"), &[], ())).await.unwrap().into_body();
    assert_eq!(chunk(&mut body).await, "first");
    assert_eq!(host.records("closed").await.len(), 0);
    drop(body);

    let [closed] = &host.closed(1).await[..] else { panic!("closed more than once") };
    assert!(closed.to_string().contains("abandoned"), "{closed}");
    assert_eq!(closed["payload"]["summary"]["body"]["size"], 5);
    feed.closed().await;
}

#[tokio::test]
async fn a_request_and_its_response_can_take_turns() {
    let echo =
        |request: http::Request<_>| async { Ok(reply(200, &[], Body::new(request.into_body()))) };
    let (mock, host, (feed, body)) = (Mock::streaming(None, echo).await, Host::open().await, fed());

    let mut body = host.send(request("POST", &mock.url("/"), &[], body)).await.unwrap().into_body();
    for word in ["one", "two"] {
        feed.send(Ok(word.into())).unwrap();
        assert_eq!(chunk(&mut body).await, word);
    }
    drop(feed);
    assert_eq!(read(http::Response::new(body)).await.unwrap(), "");
    assert_eq!(host.records("closed").await[0]["payload"]["summary"]["request_body"]["size"], 6);
}

#[tokio::test]
async fn a_large_body_streams_only_when_nobody_must_read_it() {
    let (mock, large) = (Mock::ok().await, vec![b'x'; 17 << 20]);
    let put = |bytes: &[u8]| request("PUT", &mock.url("/"), &[], in_pieces(bytes, 1 << 16, None));

    let open = Host::open().await;
    open.send(put(&large)).await.unwrap();
    assert!(mock.seen()[0].body() == &large);
    assert_eq!(open.records("opened").await[0]["payload"]["arguments"]["body"]["streamed"], true);
    let closed = &open.records("closed").await[0]["payload"]["summary"];
    assert_eq!(closed["request_body"], json!({"sha256": Digest::of(&large), "size": large.len()}));
    assert_eq!(refusal(open.send(keyed("k", put(&large))).await), RefusalCode::TooLarge);

    let picky = Host::new([allow_loopback().when("args.json.n == 1")], Client::builder()).await;
    assert_eq!(refusal(picky.send(put(&large)).await), RefusalCode::TooLarge);
    let spooled = json!({"a": "x".repeat(2 << 20), "n": 1}).to_string();
    picky.send(put(spooled.as_bytes())).await.unwrap();
    let shown = &picky.records("opened").await[0]["payload"]["arguments"]["body"];
    assert_eq!(shown["sha256"], json!(Digest::of(&spooled)));
    assert_eq!(mock.seen().len(), 2);
}

#[tokio::test]
async fn a_token_deep_in_a_stream_stops_the_upload() {
    let (mock, host) = (Mock::ok().await, Host::open().await);
    host.kernel.secrets().hide_token("coder", b"agent-token-0123456789");
    let bytes = [&vec![b'x'; (2 << 20) - 5][..], b"agent-token-0123456789"].concat();

    let sent =
        host.send(request("PUT", &mock.url("/"), &[], in_pieces(&bytes, 1 << 16, None))).await;
    assert!(sent.unwrap_err().to_string().contains("holds a token"));
    assert_eq!(mock.seen().len(), 0, "the server must not get a whole request");
}

#[tokio::test]
async fn a_body_that_breaks_before_it_is_sent_is_refused() {
    let (mock, host, (feed, body)) = (Mock::ok().await, Host::open().await, fed());
    feed.send(Ok("half".into())).unwrap();
    feed.send(Err("disk error".into())).unwrap();
    let sent = host.send(keyed("k", request("POST", &mock.url("/"), &[], body))).await;
    assert_eq!((refusal(sent), mock.connections()), (RefusalCode::InvalidArguments, 0));
}
