//! No secret comes back, however the reply is cut up or compressed.

use compression_codecs::core::Level;
use compression_codecs::core::util::PartialBuffer;
use compression_codecs::{
    BrotliEncoder, DeflateEncoder, Encode, GzipEncoder, ZlibEncoder, ZstdEncoder, brotli,
};
use http::HeaderMap;
use http_body_util::BodyExt;
use lictor_http::Client;

use crate::host::*;
use crate::mock::{Mock, certificate, fed, in_pieces, once, reply};

fn compress(mut encoder: impl Encode, bytes: &[u8]) -> Vec<u8> {
    let (mut input, mut output) = (PartialBuffer::new(bytes), PartialBuffer::new(vec![0; 1 << 20]));
    while !input.unwritten().is_empty() {
        encoder.encode(&mut input, &mut output).unwrap();
    }
    while !encoder.finish(&mut output).unwrap() {}
    output.written().to_vec()
}

pub(crate) fn gzip(bytes: &[u8]) -> Vec<u8> {
    compress(GzipEncoder::new(Level::Fastest.into()), bytes)
}

fn in_every_coding(plain: &[u8]) -> Vec<(&'static str, Vec<u8>)> {
    let fast = brotli::params::EncoderParams::default().quality(Level::Precise(2));
    let (front, back) = plain.split_at(plain.len() - 10);
    vec![
        ("gzip", gzip(plain)),
        ("GZIP", [gzip(front), gzip(back)].concat()),
        ("deflate", compress(ZlibEncoder::new(Level::Fastest.into()), plain)),
        ("deflate", compress(DeflateEncoder::new(Level::Fastest.into()), plain)),
        ("br", compress(BrotliEncoder::new(fast), plain)),
        ("zstd", compress(ZstdEncoder::new(1), plain)),
        ("gzip, zstd", compress(ZstdEncoder::new(1), &gzip(plain))),
    ]
}

async fn knowing_the_secret() -> Host {
    let host = Host::open().await;
    host.kernel.secrets().hide("test", SECRET.as_bytes());
    host
}

#[tokio::test]
async fn the_reason_the_headers_and_the_body_are_scrubbed() {
    let length = SECRET.len() + 2;
    let answer = format!(
        "HTTP/1.1 404 {SECRET}\r\nx-echo: {SECRET}\r\ncontent-length: {length}\r\n\r\n<{SECRET}>"
    );
    let mock = Mock::verbatim(answer).await;
    let host = Host::with_secret_for(&mock).await;

    let response = host.send(keyed("k", request("GET", &mock.url("/"), &[], ()))).await.unwrap();
    assert!(response.extensions().get::<hyper::ext::ReasonPhrase>().is_none());
    assert_eq!(response.headers()["x-echo"], "[redacted]");
    assert!(response.headers().get("content-length").is_none_or(|length| length == "12"));
    assert_eq!(text(response).await, "<[redacted]>");
    assert!(!host.journal_text().await.contains(SECRET));
}

#[tokio::test]
async fn chunk_borders_and_trailers_hide_nothing() {
    let (tls, pem) = certificate("h2");
    let mock = Mock::with_tls(Some(tls), |seen| {
        let echoed = seen.headers()["authorization"].clone();
        let trailers = HeaderMap::from_iter([("x-echo".parse().unwrap(), echoed.clone())]);
        reply(200, &[], in_pieces(&[echoed.as_bytes(), b" made-up"].concat(), 1, Some(trailers)))
    })
    .await;
    let client = Client::builder().extra_ca(pem.as_bytes()).credential(credential(&mock));
    let host = Host::new([allow_loopback()], client).await;

    let body = host.get(&mock.url("/")).await.unwrap().into_body().collect().await.unwrap();
    assert_eq!(body.trailers().unwrap()["x-echo"], "Bearer [redacted]");
    assert_eq!(body.to_bytes(), "Bearer [redacted] made-up");
}

#[tokio::test]
async fn compressed_bodies_are_decoded_and_scrubbed() {
    let host = knowing_the_secret().await;
    // The second ends exactly at the border of a decoded piece.
    for padding in [10, (96 << 10) - SECRET.len()] {
        let padding = ".".repeat(padding);
        for (coding, bytes) in in_every_coding(format!("{padding}{SECRET}").as_bytes()) {
            for piece in [1, usize::MAX] {
                let body = in_pieces(&bytes, piece, None);
                let mock = Mock::new(once(reply(200, &[("content-encoding", coding)], body))).await;
                let response = host.get(&mock.url("/")).await.unwrap();
                assert!(!response.headers().contains_key("content-encoding"));
                assert!(text(response).await == format!("{padding}[redacted]"), "{coding}");
            }
        }
    }
}

#[tokio::test]
async fn a_compressed_body_that_is_cut_short_or_damaged_fails() {
    let host = knowing_the_secret().await;
    for (coding, bytes) in in_every_coding(b"a body of some length, so that it can be cut") {
        for bad in [bytes[..bytes.len() - 2].to_vec(), vec![0xff; 64]] {
            let mock = Mock::new(once(reply(200, &[("content-encoding", coding)], bad))).await;
            let body = read(host.get(&mock.url("/")).await.unwrap()).await;
            assert_eq!(ending(body), "interrupted", "{coding}");
        }
    }
}

#[tokio::test]
async fn compression_of_the_transfer_is_undone_too() {
    let body = gzip(SECRET.as_bytes());
    let head =
        format!("HTTP/1.1 200 OK\r\ntransfer-encoding: gzip, chunked\r\n\r\n{:x}\r\n", body.len());
    let mock = Mock::verbatim([head.as_bytes(), &body, b"\r\n0\r\n\r\n"].concat()).await;
    let response = knowing_the_secret().await.get(&mock.url("/")).await.unwrap();
    assert_eq!(text(response).await, "[redacted]");
}

#[tokio::test]
async fn what_cannot_be_searched_is_withheld_if_there_is_a_secret() {
    let (careful, carefree) = (knowing_the_secret().await, Host::open().await);
    for (status, coding) in [(200, "compress"), (206, "gzip"), (200, "gzip, gzip, gzip")] {
        let mock =
            Mock::new(move |_| reply(status, &[("content-encoding", coding)], "opaque")).await;
        assert_eq!(ending(careful.get(&mock.url("/")).await), "reply_withheld");
        let posted = careful.send(request("POST", &mock.url("/"), &[], ())).await;
        assert_eq!(ending(posted), "outcome_unknown");
        assert_eq!(text(carefree.get(&mock.url("/")).await.unwrap()).await, "opaque");
    }
}

#[tokio::test]
async fn a_request_cannot_ask_for_a_reply_that_would_slip_through() {
    let (bound, other) = (Mock::ok().await, Mock::ok().await);
    let host = Host::with_secret_for(&bound).await;
    let headers = [("range", "bytes=0-3"), ("accept-encoding", "dcb, gzip;q=0.5, *")];
    for mock in [&bound, &other] {
        host.send(request("GET", &mock.url("/"), &headers, ())).await.unwrap();
    }
    assert!(!bound.seen()[0].headers().contains_key("range"));
    assert_eq!(bound.seen()[0].headers()["accept-encoding"], "gzip;q=0.5");
    assert_eq!(other.seen()[0].headers()["range"], "bytes=0-3");
    assert_eq!(other.seen()[0].headers()["accept-encoding"], "identity");
}

#[tokio::test]
async fn an_event_is_passed_on_before_the_next_is_sent() {
    let host = knowing_the_secret().await;
    for coding in ["identity", "gzip"] {
        let ((feed, body), mut encoder) = (fed(), GzipEncoder::new(Level::Fastest.into()));
        let headers = [("content-type", "text/event-stream"), ("content-encoding", coding)];
        let mock = Mock::new(once(reply(200, &headers, body))).await;
        let mut body = host.get(&mock.url("/")).await.unwrap().into_body();

        for data in ["one", SECRET] {
            let mut event = format!("data: {data}\n\n").into_bytes();
            if coding == "gzip" {
                let mut output = PartialBuffer::new(vec![0; 1024]);
                encoder.encode(&mut PartialBuffer::new(&event), &mut output).unwrap();
                assert!(encoder.flush(&mut output).unwrap());
                event = output.written().to_vec();
            }
            feed.send(Ok(event.into())).unwrap();
            assert_eq!(
                chunk(&mut body).await,
                format!("data: {data}\n\n").replace(SECRET, "[redacted]")
            );
        }
    }
}
