//! What the market answers, by path. features/proxy/requests.feature lists them for readers.

use std::io::Write;
use std::sync::Arc;

use bytes::Bytes;
use flate2::Compression;
use flate2::write::GzEncoder;
use futures_util::{SinkExt, StreamExt, stream};
use http::HeaderMap;
use http_body_util::StreamBody;
use hyper::body::Frame;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::TokioIo;
use lictor::BoxError;
use lictor::http::Body;
use tokio_tungstenite::WebSocketStream;
use tokio_tungstenite::tungstenite::handshake::derive_accept_key;
use tokio_tungstenite::tungstenite::{Message, protocol::Role};

use super::{Market, Request, Response};

pub(super) fn set_up(market: &Market) {
    market.stall("/echo", |request| Response::new(echo(request).into()));
    market.stall("/moved", |_| with(302, &[("location", "/orders")], Body::empty()));
    for (path, kib) in [("/small.tar.gz", 4), ("/large.tar.gz", 1500)] {
        market.stall(path, move |_| compressed(archive(kib, "")));
        market.stall(&format!("/echo{path}"), move |request| {
            compressed(archive(kib, &echo(request)))
        });
    }
    market.stall("/film", |_| {
        let reel = Bytes::from(vec![0; 64 << 10]);
        Response::new(Body::from_stream(stream::repeat(reel).take(16 * 48).map(Ok::<_, BoxError>)))
    });
    market.stall("/grpc", |_| {
        let status = HeaderMap::from_iter([("grpc-status".parse().unwrap(), 7.into())]);
        let frames = [Frame::data(Bytes::from("reply")), Frame::trailers(status)];
        let body = StreamBody::new(stream::iter(frames).map(Ok::<_, BoxError>));
        with(200, &[("content-type", "application/grpc")], Body::new(body))
    });
    for (path, end) in [("/events", Ok("data: two\n\n")), ("/broken", Err("told to break off"))] {
        let go_on = Arc::clone(&market.state.go_on);
        market.stall(path, move |_| {
            let rest = stream::once(Arc::clone(&go_on).notified_owned()).map(move |()| end);
            let events = stream::iter([Ok("data: one\n\n")]).chain(rest);
            with(200, &[("content-type", "text/event-stream")], Body::from_stream(events))
        });
    }
    market.stall("/socket", |request| {
        tokio::spawn(chat(request.extensions().get().cloned().unwrap(), echo(request)));
        let accept = derive_accept_key(request.headers()["sec-websocket-key"].as_bytes());
        let headers = [
            ("connection", "upgrade"),
            ("upgrade", "websocket"),
            ("sec-websocket-accept", &accept),
        ];
        with(101, &headers, Body::empty())
    });
}

/// This many KiB, which stay that large, and then `end`.
pub(crate) fn archive(kib: usize, end: &str) -> Vec<u8> {
    let mut gzip = GzEncoder::new(Vec::new(), Compression::none());
    gzip.write_all(&[vec![b'.'; kib << 10], end.into()].concat()).unwrap();
    gzip.finish().unwrap()
}

fn compressed(bytes: Vec<u8>) -> Response {
    with(200, &[("content-encoding", "gzip")], bytes.into())
}

fn echo(request: &Request) -> String {
    let credential = request.headers().get("authorization").map(|value| value.to_str().unwrap());
    format!("you sent {}", credential.unwrap_or("nothing"))
}

fn with(status: u16, headers: &[(&str, &str)], body: Body) -> Response {
    let head = http::Response::builder().status(status);
    headers.iter().fold(head, |head, (name, value)| head.header(*name, *value)).body(body).unwrap()
}

/// Repeats each message, with the credential of the handshake. Told to hang up, it does.
async fn chat(upgrade: OnUpgrade, echo: String) -> Result<(), BoxError> {
    let io = TokioIo::new(upgrade.await?);
    let mut socket = WebSocketStream::from_raw_socket(io, Role::Server, None).await;
    while let Some(message) = socket.next().await {
        match message? {
            Message::Text(text) if text == "hang up" => break,
            Message::Text(text) => socket.send(format!("{text}, and {echo}").into()).await?,
            _ => {}
        }
    }
    Ok(())
}
