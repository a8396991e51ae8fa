//! Plays the server inside a `CONNECT`, so that each request on it can be a call.

use std::convert::Infallible;
use std::sync::Arc;
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};
use std::time::Duration;

use http::Request;
use http::uri::Scheme;
use hyper::body::Incoming;
use hyper::server::conn::http2;
use hyper::service::service_fn;
use hyper::upgrade::OnUpgrade;
use hyper_util::rt::{TokioExecutor, TokioIo, TokioTimer};
use lictor_core::BoxError;
use lictor_http::Target;
use tokio::io::{AsyncBufReadExt, AsyncRead, AsyncWrite, BufReader};
use tokio::time::{sleep, timeout};
use tokio_rustls::TlsAcceptor;

use super::Egress;
use super::authority::ALPN_HTTP2;
use super::exchange::Visit;
use super::listener::{HEAD_BYTES, serve_http1};
use super::replies::Response;
use super::sign_in::Pass;

/// The first byte of a TLS handshake, with which no HTTP method starts.
const TLS_HANDSHAKE: u8 = 0x16;
const MOST_STREAMS: u32 = 128;
const STREAM_WINDOW: u32 = 1 << 20;
const CONNECTION_WINDOW: u32 = 4 << 20;

struct Inside {
    visit: Visit,
    pass: Pass,
    target: Target,
    scheme: Scheme,
    server_name: Option<String>,
    requests: AtomicU64,
}

impl Inside {
    async fn answer(self: Arc<Self>, request: Request<Incoming>) -> Response {
        self.requests.fetch_add(1, Relaxed);
        let url = self.target.url_of(&request, &self.scheme, self.server_name.as_deref());
        self.visit.forward(&self.pass, url, request).await
    }
}

pub(super) async fn serve(
    visit: Visit,
    egress: Arc<Egress>,
    pass: Pass,
    target: Target,
    upgrade: OnUpgrade,
    is_git: bool,
) {
    let requests = AtomicU64::new(0);
    let inside = Inside { visit, pass, target, scheme: Scheme::HTTP, server_name: None, requests };
    if let Err(error) = converse(inside, &egress, upgrade, is_git).await {
        tracing::debug!(%error, "a connection through the proxy ended before its first request");
    }
}

async fn converse(
    mut inside: Inside,
    egress: &Egress,
    upgrade: OnUpgrade,
    is_git: bool,
) -> Result<(), BoxError> {
    let (stop, idle) = (inside.visit.stop.clone(), egress.idle_timeout);
    let patience = inside.visit.host.current().limits.slow_client;
    let mut io = BufReader::with_capacity(1, TokioIo::new(upgrade.await?));
    let first = stop.run_until_cancelled(timeout(patience, io.fill_buf())).await;
    if first.ok_or("the host is stopping")???.first() != Some(&TLS_HANDSHAKE) {
        let inside = Arc::new(inside);
        serve_http1(io, idle, &stop, move |request| Arc::clone(&inside).answer(request)).await;
        return Ok(());
    }

    let host = inside.target.host();
    let leaf = egress.authority.answering_as(host).await;
    let mut leaf =
        leaf.inspect_err(|error| tracing::error!("the proxy cannot answer TLS: {error}"))?;
    // Over HTTP/2, libcurl 7.88 can stall for good in an upload of unknown size, such as a push.
    if is_git {
        Arc::make_mut(&mut leaf).alpn_protocols.retain(|protocol| protocol != ALPN_HTTP2);
    }
    let tls =
        timeout(patience, TlsAcceptor::from(leaf).accept(io)).await?.inspect_err(|error| {
            tracing::info!(
                "TLS with a client of the proxy failed for {host} ({error}); it must trust the \
             certificate that `lictor proxy ca` prints"
            );
        })?;
    let session = tls.get_ref().1;
    (inside.scheme, inside.server_name) = (Scheme::HTTPS, session.server_name().map(Into::into));
    let inside = Arc::new(inside);
    if session.alpn_protocol() == Some(ALPN_HTTP2) {
        serve_http2(tls, inside, idle).await;
    } else {
        serve_http1(tls, idle, &stop, move |request| Arc::clone(&inside).answer(request)).await;
    }
    Ok(())
}

async fn serve_http2(
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    inside: Arc<Inside>,
    idle: Duration,
) {
    let answering = Arc::clone(&inside);
    let service = service_fn(move |request| {
        let answer = Arc::clone(&answering).answer(request);
        async { Ok::<_, Infallible>(answer.await) }
    });
    let connection = http2::Builder::new(TokioExecutor::new())
        .timer(TokioTimer::new())
        .keep_alive_interval(idle)
        .keep_alive_timeout(idle)
        .max_concurrent_streams(MOST_STREAMS)
        .max_header_list_size(HEAD_BYTES as u32)
        .initial_stream_window_size(STREAM_WINDOW)
        .initial_connection_window_size(CONNECTION_WINDOW)
        .serve_connection(TokioIo::new(io), service);
    let mut connection = std::pin::pin!(connection);
    let unused = async {
        let mut seen = None;
        while let now = Some(inside.requests.load(Relaxed))
            && std::mem::replace(&mut seen, now) != now
        {
            sleep(idle).await;
        }
    };
    tokio::select! {
        _ = &mut connection => return,
        _ = inside.visit.stop.run_until_cancelled(unused) => {}
    }
    // Streams that are open carry on. Without a first request, there may be nobody to tell.
    if inside.requests.load(Relaxed) > 0 {
        connection.as_mut().graceful_shutdown();
        drop(connection.await);
    }
}
