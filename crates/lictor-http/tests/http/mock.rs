//! Servers on loopback that remember what they were sent.

use std::convert::Infallible;
use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::stream;
use http::{HeaderMap, Request, Response};
use http_body::Frame;
use http_body_util::{BodyExt, StreamBody};
use hyper::body::Incoming;
use hyper::server::conn::{http1, http2};
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use lictor_core::BoxError;
use lictor_http::Body;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;

pub(crate) type Seen = Request<Bytes>;

pub(crate) struct Mock {
    pub(crate) address: SocketAddr,
    scheme: &'static str,
    seen: Arc<Mutex<Vec<Seen>>>,
    connections: Arc<AtomicUsize>,
}

impl Mock {
    /// Answers each request once it has read the whole of it.
    pub(crate) async fn new(
        answer: impl Fn(&Seen) -> Response<Body> + Send + Sync + 'static,
    ) -> Self {
        Self::with_tls(None, answer).await
    }

    pub(crate) async fn ok() -> Self {
        Self::new(|_| reply(200, &[], "ok")).await
    }

    pub(crate) async fn with_tls(
        tls: Option<TlsAcceptor>,
        answer: impl Fn(&Seen) -> Response<Body> + Send + Sync + 'static,
    ) -> Self {
        let (seen, answer) = (Arc::<Mutex<Vec<Seen>>>::default(), Arc::new(answer));
        let log = Arc::clone(&seen);
        let mock = Self::streaming(tls, move |request| {
            let (log, answer) = (Arc::clone(&log), Arc::clone(&answer));
            async move {
                let (head, body) = request.into_parts();
                let request = Request::from_parts(head, body.collect().await?.to_bytes());
                let response = answer(&request);
                log.lock().unwrap().push(request);
                Ok(response)
            }
        });
        Self { seen, ..mock.await }
    }

    /// Hands each request over as soon as its head has come.
    pub(crate) async fn streaming<F, Answer>(tls: Option<TlsAcceptor>, answer: F) -> Self
    where
        F: Fn(Request<Incoming>) -> Answer + Clone + Send + Sync + 'static,
        Answer: Future<Output = Result<Response<Body>, BoxError>> + Send + 'static,
    {
        let scheme = if tls.is_some() { "https" } else { "http" };
        let mock = Self::raw(move |tcp, _| {
            let (tls, service) = (tls.clone(), service_fn(answer.clone()));
            async move {
                let Some(tls) = tls else {
                    return drop(
                        http1::Builder::new().serve_connection(TokioIo::new(tcp), service).await,
                    );
                };
                let Ok(tls) = tls.accept(tcp).await else { return };
                let _ = if tls.get_ref().1.alpn_protocol() == Some(b"h2") {
                    let server = http2::Builder::new(TokioExecutor::new());
                    server.serve_connection(TokioIo::new(tls), service).await
                } else {
                    http1::Builder::new().serve_connection(TokioIo::new(tls), service).await
                };
            }
        });
        Self { scheme, ..mock.await }
    }

    /// Hands over each connection, with its number from 0.
    pub(crate) async fn raw<Served>(
        serve: impl Fn(TcpStream, usize) -> Served + Send + 'static,
    ) -> Self
    where
        Served: Future<Output = ()> + Send + 'static,
    {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (address, connections) =
            (listener.local_addr().unwrap(), Arc::<AtomicUsize>::default());
        let count = Arc::clone(&connections);
        tokio::spawn(async move {
            while let Ok((tcp, _)) = listener.accept().await {
                tcp.set_nodelay(true).unwrap();
                tokio::spawn(serve(tcp, count.fetch_add(1, Ordering::SeqCst)));
            }
        });
        Self { address, scheme: "http", seen: Arc::default(), connections }
    }

    /// Writes these bytes after a request's head, and hangs up.
    pub(crate) async fn verbatim(bytes: impl Into<Bytes>) -> Self {
        let bytes = bytes.into();
        Self::raw(move |mut tcp, _| {
            let bytes = bytes.clone();
            async move {
                read_head(&mut tcp).await;
                tcp.write_all(&bytes).await.unwrap();
            }
        })
        .await
    }

    /// Reads for ever, and never answers.
    pub(crate) async fn silent() -> Self {
        Self::raw(|mut tcp, _| async move { while read_head(&mut tcp).await {} }).await
    }

    pub(crate) fn url(&self, path: &str) -> String {
        format!("{}://{}{path}", self.scheme, self.address)
    }

    pub(crate) fn seen(&self) -> Vec<Seen> {
        self.seen.lock().unwrap().clone()
    }

    pub(crate) fn connections(&self) -> usize {
        self.connections.load(Ordering::SeqCst)
    }
}

/// False if the client hung up instead.
pub(crate) async fn read_head(tcp: &mut TcpStream) -> bool {
    let mut head = Vec::new();
    while !head.ends_with(b"\r\n\r\n") {
        let Ok(byte) = tcp.read_u8().await else { return false };
        head.push(byte);
    }
    true
}

/// A port that is ours for as long as the socket lives, and at which nothing listens.
pub(crate) fn closed_port() -> (tokio::net::TcpSocket, String) {
    let socket = tokio::net::TcpSocket::new_v4().unwrap();
    socket.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let url = format!("http://{}/", socket.local_addr().unwrap());
    (socket, url)
}

/// A server's TLS for `127.0.0.1` and `shop.test`, and the PEM that makes a client trust it.
pub(crate) fn certificate(protocol: &str) -> (TlsAcceptor, String) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned(), "shop.test".to_owned()])
        .unwrap();
    let key = made.signing_key.serialize_der().try_into().unwrap();
    #[expect(deprecated, reason = "ring is the client's provider too")]
    let provider = Arc::new(rustls::crypto::ring::default_provider());
    let config = rustls::ServerConfig::builder_with_provider(provider);
    let config = config.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
    let mut config = config.with_single_cert(vec![made.cert.der().clone()], key).unwrap();
    config.alpn_protocols = vec![protocol.into()];
    (Arc::new(config).into(), made.cert.pem())
}

pub(crate) fn reply(
    status: u16,
    headers: &[(&str, &str)],
    body: impl Into<Body>,
) -> Response<Body> {
    let head = Response::builder().status(status);
    headers
        .iter()
        .fold(head, |head, &(name, value)| head.header(name, value))
        .body(body.into())
        .unwrap()
}

/// A body that comes a few bytes at a time.
pub(crate) fn in_pieces(bytes: &[u8], size: usize, trailers: Option<HeaderMap>) -> Body {
    let pieces = bytes.chunks(size).map(|piece| Frame::data(Bytes::copy_from_slice(piece)));
    let frames: Vec<_> =
        pieces.chain(trailers.map(Frame::trailers)).map(Ok::<_, Infallible>).collect();
    Body::new(StreamBody::new(stream::iter(frames)))
}

pub(crate) type Feed = mpsc::UnboundedSender<Result<Bytes, BoxError>>;

/// A body that the test feeds. It ends when the feed is dropped.
pub(crate) fn fed() -> (Feed, Body) {
    let (feed, mut chunks) = mpsc::unbounded_channel();
    (feed, Body::from_stream(stream::poll_fn(move |cx| chunks.poll_recv(cx))))
}

/// An answer for a mock that is asked only once.
pub(crate) fn once(response: Response<Body>) -> impl Fn(&Seen) -> Response<Body> + Send + Sync {
    let response = Mutex::new(Some(response));
    move |_| response.lock().unwrap().take().expect("a second request")
}
