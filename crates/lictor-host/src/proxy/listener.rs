//! Accepts the proxy's connections, within the limits.
#![allow(clippy::disallowed_types, reason = "the proxy's socket adapter")]

use std::convert::Infallible;
use std::sync::Arc;
use std::time::Duration;

use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::{TokioIo, TokioTimer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::sleep;
use tokio_io_timeout::TimeoutWriter;
use tokio_util::sync::CancellationToken;
use tokio_util::task::TaskTracker;

use super::exchange::Visit;
use super::replies::{self, Response};
use super::socket::{Socket, Unframed};
use super::{Clients, OwnRoutes};
use crate::Host;
use crate::crowd::{Crowd, TURN_AWAY_WAIT};
use crate::identity::Peer;
use crate::tls::{Certificate, secure};

/// The most that a request's line and headers may take.
pub(super) const HEAD_BYTES: usize = 128 << 10;

/// Serves the proxy on `socket`. At `stop` it closes that, and completes once what is under way
/// has ended. Dropping the future cuts every connection.
pub(crate) async fn serve(
    host: Host,
    socket: TcpListener,
    clients: Clients,
    own: Option<OwnRoutes>,
    stop: CancellationToken,
) {
    serve_with(host, socket, None, clients, own, stop).await;
}

/// The same, over TLS if there is a `certificate`.
pub(super) async fn serve_with(
    host: Host,
    socket: TcpListener,
    certificate: Option<Arc<Certificate>>,
    clients: Clients,
    own: Option<OwnRoutes>,
    stop: CancellationToken,
) {
    let (open, crowd, cut) = (TaskTracker::new(), Crowd::default(), CancellationToken::new());
    let _cut_when_dropped = cut.clone().drop_guard();
    let next = || async {
        crowd.room(&host, &open).await;
        socket.accept().await
    };
    while let Some(accepted) = stop.run_until_cancelled(next()).await {
        let (stream, peer) = match accepted {
            Ok((stream, from)) => (stream, Peer::at(from.ip())),
            Err(error) => {
                // Most likely out of descriptors, which trying again at once would not mend.
                tracing::warn!(%error, "the proxy cannot accept a connection");
                sleep(Duration::from_millis(100)).await;
                continue;
            }
        };
        if open.len() < host.current().limits.connections {
            let (host, clients) = (host.clone(), clients.clone());
            // Its own, since each poll of the connection locks both.
            let (stop, cut) = (stop.child_token(), cut.child_token());
            let (own, unframed) = (own.clone(), Unframed::default());
            let visit = Visit { host, clients, own, peer, stop, cut, unframed };
            let socket = Socket::new(stream, visit.unframed.clone(), open.token());
            visit.spawn(converse(socket, certificate.clone(), visit.clone()));
        } else {
            crowd.turn_away(turn_away(stream, certificate.clone()));
        }
    }
    drop(socket);
    open.close();
    open.wait().await;
}

async fn converse(socket: Socket, certificate: Option<Arc<Certificate>>, visit: Visit) {
    let current = visit.host.current();
    let mut socket = TimeoutWriter::new(socket);
    socket.set_timeout(current.egress.as_ref().map(|egress| egress.idle_timeout));
    let (patience, stop) = (current.limits.slow_client, visit.stop.clone());
    drop(current);
    if let Some(io) = secure(Box::pin(socket), certificate.as_deref(), patience, &stop).await {
        let visit = Arc::new(visit);
        serve_http1(io, patience, &stop, move |request| Arc::clone(&visit).answer(request)).await;
    }
}

async fn turn_away(stream: TcpStream, certificate: Option<Arc<Certificate>>) {
    let (busy, never) = (|_| async { replies::busy() }, CancellationToken::new());
    if let Some(io) = secure(stream, certificate.as_deref(), TURN_AWAY_WAIT, &never).await {
        serve_http1(io, TURN_AWAY_WAIT, &never, busy).await;
    }
}

/// Serves one connection, whose client has `patience` to send each request's head.
pub(super) async fn serve_http1<Answer: Future<Output = Response> + Send + 'static>(
    io: impl AsyncRead + AsyncWrite + Unpin + Send + 'static,
    patience: Duration,
    stop: &CancellationToken,
    answer: impl Fn(http::Request<Incoming>) -> Answer + Send,
) {
    let service = service_fn(move |request| {
        let answer = answer(request);
        async { Ok::<_, Infallible>(answer.await) }
    });
    let connection = http1::Builder::new()
        .timer(TokioTimer::new())
        .header_read_timeout(patience)
        .max_buf_size(HEAD_BYTES)
        .serve_connection(TokioIo::new(io), service)
        .with_upgrades();
    let mut connection = std::pin::pin!(connection);
    if stop.run_until_cancelled(connection.as_mut()).await.is_none() {
        connection.as_mut().graceful_shutdown();
        drop(connection.await);
    }
}
