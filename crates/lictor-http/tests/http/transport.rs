//! The raw client.

use std::time::Duration;

use h2::Reason;
use http::{Response, Version};
use http_body_util::BodyExt;
use lictor_core::{BoxError, Failure};
use lictor_http::{Body, Client};
use opentelemetry::trace::{TraceContextExt, TracerProvider};
use tower::ServiceExt;
use tracing::Instrument;
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::layer::SubscriberExt;

use crate::host::*;
use crate::mock::{Mock, certificate, fed, in_pieces, once, reply};

async fn send(client: &Client, method: &str, url: &str) -> Result<Response<Body>, BoxError> {
    client.clone().oneshot(request(method, url, &[], ())).await
}

#[tokio::test]
async fn tls_picks_the_protocol_and_the_connection_is_reused() {
    for (protocol, version) in [("h2", Version::HTTP_2), ("http/1.1", Version::HTTP_11)] {
        let (tls, pem) = certificate(protocol);
        let mock = Mock::with_tls(Some(tls), |_| reply(200, &[], "ok")).await;
        let client = Client::builder().extra_ca(pem.as_bytes()).build().unwrap();
        for (method, body) in [("GET", "ok"), ("HEAD", ""), ("GET", "ok")] {
            let response = send(&client, method, &mock.url("/")).await.unwrap();
            assert_eq!((response.version(), &*text(response).await), (version, body));
            tokio::task::yield_now().await;
        }
        assert_eq!(mock.connections(), 1, "{protocol}");
    }
}

#[tokio::test]
async fn a_certificate_for_another_name_is_rejected() {
    let (tls, pem) = certificate("h2");
    let mock = Mock::with_tls(Some(tls), |_| reply(200, &[], ())).await;
    let client = Client::builder().extra_ca(pem.as_bytes()).build().unwrap();
    let error = send(&client, "GET", &mock.url("/").replace("127.0.0.1", "localhost")).await;
    assert_eq!(error.unwrap_err().downcast::<Failure>().unwrap().code, "tls_failed");
}

#[test]
fn bad_settings_are_named() {
    let error =
        Client::builder().extra_ca(certificate("h2").1.as_bytes()).extra_ca(b"text").build();
    assert_eq!(
        error.map(drop).map_err(|error| (error.field, error.item)),
        Err(("extra_ca", Some(1)))
    );
    assert_eq!(Client::builder().timeout(Duration::ZERO).build().unwrap_err().field, "timeout");
}

#[tokio::test]
async fn a_body_of_unknown_length_is_sent_with_any_method() {
    let (mock, client) =
        (Mock::ok().await, Client::builder().timeout(Duration::MAX).build().unwrap());
    client
        .oneshot(request("GET", &mock.url("/"), &[], in_pieces(b"query", 2, None)))
        .await
        .unwrap();
    assert_eq!(mock.seen()[0].body(), "query");
}

#[tokio::test]
async fn silence_ends_a_stream_in_either_direction_but_a_slow_reader_does_not() {
    let timeout = Duration::from_millis(500);
    let (client, (feed, body)) = (Client::builder().timeout(timeout).build().unwrap(), fed());
    let mock = Mock::new(once(reply(200, &[], body))).await;
    let mut body = send(&client, "GET", &mock.url("/")).await.unwrap().into_body();

    tokio::time::sleep(2 * timeout).await;
    feed.send(Ok("late".into())).unwrap();
    assert_eq!(chunk(&mut body).await, "late");
    assert!(body.frame().await.unwrap().unwrap_err().to_string().contains("Nothing was sent"));

    let (_feed, stalled) = fed();
    let error = client.oneshot(request("PUT", &mock.url("/"), &[], stalled)).await.unwrap_err();
    assert!(!error.is::<Failure>());
}

/// An HTTP/2 server that resets the streams for which `reset` gives a reason, by their number over
/// all connections: before their head, or for the path `/late` after a part of their body.
async fn resetting(reset: fn(usize) -> Option<Reason>) -> (Mock, Client, String) {
    let ((tls, pem), streams) =
        (certificate("h2"), std::sync::Arc::new(std::sync::Mutex::new(0..)));
    let mock = Mock::raw(move |tcp, _| {
        let (tls, streams) = (tls.clone(), streams.clone());
        async move {
            let mut server = h2::server::handshake(tls.accept(tcp).await.unwrap()).await.unwrap();
            while let Some(Ok((request, mut respond))) = server.accept().await {
                match reset(streams.lock().unwrap().next().unwrap()) {
                    None => drop(respond.send_response(Response::new(()), true)),
                    Some(reason) if request.uri().path() == "/late" => {
                        let mut body = respond.send_response(Response::new(()), false).unwrap();
                        body.send_data("half".into(), false).unwrap();
                        tokio::spawn(async move {
                            let _ = request.into_body().data().await;
                            body.send_reset(reason);
                        });
                    }
                    Some(reason) => respond.send_reset(reason),
                }
            }
        }
    })
    .await;
    let url = mock.url("/").replace("http", "https");
    (mock, Client::builder().extra_ca(pem.as_bytes()).build().unwrap(), url)
}

#[tokio::test]
async fn an_http2_write_is_sent_again_only_if_the_server_says_it_did_nothing() {
    let (mock, client, url) = resetting(|n| (n == 1).then_some(Reason::REFUSED_STREAM)).await;
    send(&client, "POST", &url).await.unwrap();
    send(&client, "POST", &url).await.unwrap();
    assert_eq!(mock.connections(), 2);

    let (mock, client, url) = resetting(|n| (n == 1).then_some(Reason::INTERNAL_ERROR)).await;
    send(&client, "POST", &url).await.unwrap();
    assert!(!send(&client, "POST", &url).await.unwrap_err().is::<Failure>());
    assert_eq!(mock.connections(), 1);
}

#[tokio::test]
async fn an_http2_body_that_is_reset_does_not_look_complete() {
    let reasons: [fn(usize) -> _; 2] = [|_| Some(Reason::CANCEL), |_| Some(Reason::NO_ERROR)];
    for reason in reasons {
        let ((_mock, client, url), (feed, upload)) = (resetting(reason).await, fed());
        let sent = client.oneshot(request("POST", &format!("{url}late"), &[], upload));
        let mut body = sent.await.unwrap().into_body();
        assert_eq!(chunk(&mut body).await, "half");
        feed.send(Ok("now".into())).unwrap();
        assert!(body.collect().await.is_err(), "{:?}", reason(0));
    }
}

#[tokio::test]
async fn the_current_trace_goes_along() {
    use opentelemetry_sdk::{propagation::TraceContextPropagator, trace::SdkTracerProvider};
    opentelemetry::global::set_text_map_propagator(TraceContextPropagator::new());
    let (mock, client) = (Mock::ok().await, Client::builder().build().unwrap());
    send(&client, "GET", &mock.url("/")).await.unwrap();

    let traced = tracing_opentelemetry::layer()
        .with_tracer(SdkTracerProvider::builder().build().tracer("test"));
    let _subscribed = tracing::subscriber::set_default(tracing_subscriber::registry().with(traced));
    let span = tracing::info_span!("work");
    let trace = span.context().span().span_context().trace_id();
    send(&client, "GET", &mock.url("/")).instrument(span).await.unwrap();

    let [untraced, traced] = &mock.seen()[..] else { panic!("not two requests") };
    assert!(!untraced.headers().contains_key("traceparent"));
    assert!(traced.headers()["traceparent"].to_str().unwrap().starts_with(&format!("00-{trace}-")));
}
