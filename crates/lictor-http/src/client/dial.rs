//! Opens a connection to one of a route's addresses, and to no other.
#![allow(clippy::disallowed_methods, clippy::disallowed_types, reason = "the socket adapter")]

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use futures_util::stream::FuturesUnordered;
use futures_util::{StreamExt, TryFutureExt};
use hyper::client::conn::{http1, http2};
use hyper_util::rt::{TokioExecutor, TokioIo};
use lictor_core::Failure;
use lictor_policy::NormalUrl;
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::TcpStream;
use tokio::time::timeout;
use url::Position;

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

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

/// A connection, through whatever TLS and proxy it takes.
pub(crate) type Io = Box<dyn Duplex>;

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Purpose {
    Requests,
    WebSocket,
    Tunnel,
}

impl Client {
    pub(super) async fn dial(&self, route: &Route) -> Result<Connection, Failure> {
        let (io, peer, is_http2) = self.open(route, Purpose::Requests).await?;
        let started = self.in_time(start(io, is_http2)).await;
        let (sender, task) = started.map_err(|why| unreachable(route, why))?;
        Ok(Connection { origin: route.origin().into(), peer, sender, task })
    }

    pub(crate) async fn open_tunnel(&self, route: &Route) -> Result<Io, Failure> {
        Ok(self.open(route, Purpose::Tunnel).await?.0)
    }

    /// The connection, its peer, and whether it speaks HTTP/2.
    pub(super) async fn open(
        &self,
        route: &Route,
        purpose: Purpose,
    ) -> Result<(Io, SocketAddr, bool), Failure> {
        let addresses = route.addresses.as_ref().map_err(Clone::clone)?;
        let connected = self.in_time(first_to_answer(addresses)).await;
        let (tcp, peer) = connected.map_err(|why| unreachable(route, why))?;
        let mut io: Io = Box::new(tcp);
        if let Some(chain) = self.0.chain.as_ref().filter(|_| route.is_chained) {
            (io, _) = self.secure(io, &chain.proxy.url, false).await?;
            if purpose != Purpose::Requests || !route.is_forwarded() {
                let tunnel = chain.tunnel(io, &route.url).map_err(io::Error::other);
                io = self.in_time(tunnel).await.map_err(|why| unreachable(route, why))?;
            }
        }
        let (io, is_http2) = self.secure(io, &route.url, purpose == Purpose::Requests).await?;
        Ok((io, peer, is_http2))
    }

    /// Adds TLS if the URL's scheme has it, and says whether HTTP/2 was agreed.
    async fn secure(
        &self,
        io: Io,
        url: &NormalUrl,
        offers_http2: bool,
    ) -> Result<(Io, bool), Failure> {
        let url = url.url();
        if url.scheme() != "https" {
            return Ok((io, false));
        }
        let handshake = self.0.tls.handshake(url.host_str().unwrap_or_default(), io, offers_http2);
        let origin = &url[..Position::AfterPort];
        let tls = self.in_time(handshake).await.map_err(|why| untrusted(origin, &why))?;
        let is_http2 = tls.get_ref().1.alpn_protocol() == Some(ALPN_HTTP2);
        Ok((Box::new(tls), is_http2))
    }

    async fn in_time<T>(&self, step: impl Future<Output = io::Result<T>>) -> io::Result<T> {
        let late = |_| io::Error::other(format!("no answer within {:?}", self.0.timeout));
        timeout(self.0.timeout, step).await.map_err(late)?
    }
}

pub(super) fn unreachable(route: &Route, why: impl std::fmt::Display) -> Failure {
    let by = if route.is_chained { " through the company proxy" } else { "" };
    let message =
        format!("{} could not be reached{by} ({why}), so nothing happened.", route.origin());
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

async fn start(io: Io, is_http2: bool) -> io::Result<(Sender, tokio::task::AbortHandle)> {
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
