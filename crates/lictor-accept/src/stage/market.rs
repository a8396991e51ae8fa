//! A stand-in that speaks HTTPS with an authority of its own, HTTP/2, WebSocket, and on the same
//! loopback port, plain HTTP. It keeps what it gets.

mod stalls;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::{TokioExecutor, TokioIo};
use hyper_util::server::conn::auto;
use lictor::BoxError;
use lictor::http::Body;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::crypto::CryptoProvider;
use rustls::pki_types::{CertificateDer, PrivatePkcs8KeyDer};
use tokio::io::{AsyncRead, AsyncWrite};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::Notify;
use tokio_rustls::TlsAcceptor;

pub(crate) use self::stalls::archive;
use super::task::Task;

pub(crate) trait Duplex: AsyncRead + AsyncWrite + Unpin + Send {}

impl<T: AsyncRead + AsyncWrite + Unpin + Send> Duplex for T {}

pub(crate) type Io = Box<dyn Duplex>;
pub(crate) type Request = http::Request<Bytes>;
pub(crate) type Response = http::Response<Body>;
type Stall = Arc<dyn Fn(&Request) -> Response + Send + Sync>;

pub(crate) struct Market {
    pub(crate) port: u16,
    /// As PEM. It vouches for `localhost` and `127.0.0.1`.
    pub(crate) authority: String,
    pub(crate) certificate: CertificateDer<'static>,
    state: Arc<State>,
    _serving: Task,
}

#[derive(Default)]
struct State {
    received: Mutex<Vec<Request>>,
    stalls: Mutex<HashMap<String, Stall>>,
    go_on: Arc<Notify>,
}

pub(crate) fn cryptography() -> Arc<CryptoProvider> {
    #[expect(deprecated, reason = "ring has no post-quantum key exchange, but needs no cmake")]
    Arc::new(rustls::crypto::ring::default_provider())
}

impl Market {
    pub(crate) fn open() -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "The market's authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let names = CertificateParams::new(["localhost".into(), "127.0.0.1".into()]).unwrap();
        let key = KeyPair::generate().unwrap();
        let certificate = CertificateDer::from(names.signed_by(&key, &issuer).unwrap());
        let key = PrivatePkcs8KeyDer::from(key.serialize_der()).into();
        let tls = ServerConfig::builder_with_provider(cryptography());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let mut tls = tls.with_single_cert(vec![certificate.clone()], key).unwrap();
        tls.alpn_protocols = vec![b"h2".into(), b"http/1.1".into()];

        let listener = std::net::TcpListener::bind("127.0.0.1:0").expect("a free loopback port");
        listener.set_nonblocking(true).unwrap();
        let (port, state) = (listener.local_addr().unwrap().port(), Arc::<State>::default());
        let listener = TcpListener::from_std(listener).unwrap();
        let serving = Task::spawn(serve(listener, Arc::new(tls).into(), Arc::clone(&state)));
        let market = Self { port, authority: issuer.pem(), certificate, state, _serving: serving };
        stalls::set_up(&market);
        market
    }

    /// Answers requests for `path` in this way. Any other path gets "ok".
    pub(crate) fn stall(
        &self,
        path: &str,
        answer: impl Fn(&Request) -> Response + Send + Sync + 'static,
    ) {
        self.state.stalls.lock().unwrap().insert(path.to_owned(), Arc::new(answer));
    }

    /// Lets an answer that has paused halfway carry on.
    pub(crate) fn go_on(&self) {
        self.state.go_on.notify_one();
    }

    pub(crate) fn received(&self) -> Vec<Request> {
        self.state.received.lock().unwrap().clone()
    }
}

async fn serve(listener: TcpListener, tls: TlsAcceptor, state: Arc<State>) {
    let mut connections = Vec::new();
    while let Ok((stream, _)) = listener.accept().await {
        connections.push(Task::spawn(converse(stream, tls.clone(), Arc::clone(&state))));
    }
}

async fn converse(stream: TcpStream, tls: TlsAcceptor, state: Arc<State>) -> Result<(), BoxError> {
    const TLS_HANDSHAKE: [u8; 1] = [0x16];
    let mut first = [0];
    stream.peek(&mut first).await?;
    let io: Io = match first {
        TLS_HANDSHAKE => Box::new(tls.accept(stream).await?),
        _ => Box::new(stream),
    };
    let service = service_fn(move |request| answer(Arc::clone(&state), request));
    let server = auto::Builder::new(TokioExecutor::new());
    server.serve_connection_with_upgrades(TokioIo::new(io), service).await
}

async fn answer(
    state: Arc<State>,
    request: http::Request<Incoming>,
) -> Result<Response, hyper::Error> {
    let (head, body) = request.into_parts();
    let request = Request::from_parts(head, body.collect().await?.to_bytes());
    state.received.lock().unwrap().push(request.clone());
    let stall = state.stalls.lock().unwrap().get(request.uri().path()).cloned();
    Ok(stall.map_or_else(|| Response::new("ok".into()), |stall| stall(&request)))
}
