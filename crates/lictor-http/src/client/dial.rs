//! Opens a connection to one of a route's addresses, and to no other.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the socket adapter")]

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::StreamExt;
use futures_util::stream::FuturesUnordered;
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use lictor_core::Failure;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;

use super::pool::{Connection, Sender};
use super::tls::ALPN_HTTP2;
use super::{Client, Route};

/// How long one address has to itself before the next is tried beside it (RFC 8305).
const HEAD_START: Duration = Duration::from_millis(250);
const MOST_ADDRESSES_A_FAMILY: usize = 4;
/// The connection's window is many streams' worth, so that one unread body does not stall the rest.
const STREAM_WINDOW: u32 = 1 << 20;
const CONNECTION_WINDOW: u32 = 64 << 20;
const LARGEST_HTTP2_HEAD: u32 = 256 << 10;

impl Client {
    pub(super) async fn dial(
        &self,
        route: &Route,
        addresses: &[SocketAddr],
    ) -> Result<Connection, Failure> {
        let (origin, url) = (route.origin(), route.url.url());
        let (tcp, peer) = self
            .in_time(first_to_answer(addresses))
            .await
            .map_err(|why| unreachable(route, why))?;
        let started = if url.scheme() == "https" {
            let handshake = self.0.tls.handshake(url.host_str().unwrap_or_default(), tcp);
            let tls = self.in_time(handshake).await.map_err(|why| untrusted(origin, &why))?;
            let is_http2 = tls.get_ref().1.alpn_protocol() == Some(ALPN_HTTP2);
            self.in_time(start(tls, is_http2)).await
        } else {
            self.in_time(start(tcp, false)).await
        };
        let (sender, task) = started.map_err(|why| unreachable(route, why))?;
        Ok(Connection { origin: origin.into(), peer, sender, task })
    }

    async fn in_time<T>(&self, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        let late = |_| io::Error::other(format!("no answer within {:?}", self.0.timeout));
        timeout(self.0.timeout, step).await.map_err(late)?
    }
}

pub(super) fn unreachable(route: &Route, why: impl std::fmt::Display) -> Failure {
    let message = format!("{} could not be reached ({why}), so nothing happened.", route.origin());
    Failure::new("connect_failed", message)
}

fn untrusted(origin: &str, why: &io::Error) -> Failure {
    use rustls::CertificateError::UnknownIssuer;
    let fix = match why.get_ref().and_then(|cause| cause.downcast_ref()) {
        Some(rustls::Error::InvalidCertificate(UnknownIssuer)) => {
            " If its certificate authority is to be trusted, add that to extra_ca."
        }
        _ => "",
    };
    Failure::new(
        "tls_failed",
        format!("TLS with {origin} failed ({why}), so nothing was sent.{fix}"),
    )
}

async fn first_to_answer(addresses: &[SocketAddr]) -> io::Result<(TcpStream, SocketAddr)> {
    let connect = |peer| async move {
        let tcp = TcpStream::connect(peer).await?;
        tcp.set_nodelay(true)?;
        Ok((tcp, peer))
    };
    let (mut attempts, mut first_error) = (FuturesUnordered::new(), None);
    let mut untried = alternating(addresses).into_iter();
    loop {
        attempts.extend(untried.next().map(connect));
        let wait = if untried.len() == 0 { Duration::MAX } else { HEAD_START };
        match timeout(wait, attempts.next()).await {
            Ok(Some(Ok(connected))) => return Ok(connected),
            Ok(Some(Err(error))) => drop(first_error.get_or_insert(error)),
            Ok(None) => return Err(first_error.unwrap_or_else(|| io::Error::other("no address"))),
            Err(_) => {}
        }
    }
}

/// The best few of each family in turn, so that a family with no route costs one head start.
fn alternating(addresses: &[SocketAddr]) -> Vec<SocketAddr> {
    let prefers_v4 = addresses.first().is_some_and(SocketAddr::is_ipv4);
    let (preferred, other): (Vec<_>, Vec<_>) =
        addresses.iter().partition(|address| address.is_ipv4() == prefers_v4);
    let pairs = (0..MOST_ADDRESSES_A_FAMILY).map(|place| [preferred.get(place), other.get(place)]);
    pairs.flatten().flatten().copied().collect()
}

async fn start<Io>(io: Io, is_http2: bool) -> io::Result<(Sender, tokio::task::AbortHandle)>
where
    Io: AsyncRead + AsyncWrite + Unpin + Send + 'static,
{
    let io = TokioIo::new(io);
    let (sender, task) = if is_http2 {
        let mut builder = http2::Builder::new(TokioExecutor::new());
        builder
            .initial_stream_window_size(STREAM_WINDOW)
            .initial_connection_window_size(CONNECTION_WINDOW)
            .max_header_list_size(LARGEST_HTTP2_HEAD);
        let (sender, connection) = builder.handshake(io).await.map_err(io::Error::other)?;
        (Sender::Http2(sender), tokio::spawn(connection))
    } else {
        let (mut sender, connection) = http1::handshake(io).await.map_err(io::Error::other)?;
        let task = tokio::spawn(connection);
        sender.ready().await.map_err(io::Error::other)?;
        (Sender::Http1(sender), task)
    };
    Ok((sender, task.abort_handle()))
}
