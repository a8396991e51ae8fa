//! A load balancer at its worst: HTTPS with an authority of its own, each request to the next
//! replica, an apology for one that is down, and some answers lost after the replica has acted.

use std::net::SocketAddr;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http_body_util::{BodyExt, Full};
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use lictor::BoxError;
use rcgen::{BasicConstraints, CertificateParams, CertifiedIssuer, DnType, IsCa, KeyPair};
use rustls::ServerConfig;
use rustls::pki_types::PrivatePkcs8KeyDer;
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;
use tokio_rustls::TlsAcceptor;

use crate::stage::market::cryptography;
use crate::stage::task::Task;

const LOSES_ONE_IN: usize = 7;

pub(super) struct Balancer {
    pub(super) url: String,
    /// As PEM.
    pub(super) authority: String,
    state: Arc<State>,
    _serving: Task,
}

struct State {
    replicas: Mutex<Vec<Option<SocketAddr>>>,
    requests: AtomicUsize,
    /// Later requests than this wait.
    gate: watch::Sender<usize>,
}

impl Balancer {
    pub(super) async fn before(replicas: impl Iterator<Item = SocketAddr>) -> Self {
        let mut params = CertificateParams::default();
        params.distinguished_name.push(DnType::CommonName, "The balancer's authority");
        params.is_ca = IsCa::Ca(BasicConstraints::Unconstrained);
        let issuer = CertifiedIssuer::self_signed(params, KeyPair::generate().unwrap()).unwrap();
        let (names, key) =
            (CertificateParams::new(["127.0.0.1".into()]), KeyPair::generate().unwrap());
        let chain = vec![names.unwrap().signed_by(&key, &issuer).unwrap().into()];
        let tls = ServerConfig::builder_with_provider(cryptography());
        let tls = tls.with_safe_default_protocol_versions().unwrap().with_no_client_auth();
        let tls = tls.with_single_cert(chain, PrivatePkcs8KeyDer::from(key.serialize_der()).into());
        let tls = TlsAcceptor::from(Arc::new(tls.unwrap()));

        let listener = TcpListener::bind("127.0.0.1:0").await.expect("a free loopback port");
        let url = format!("https://{}", listener.local_addr().unwrap());
        let replicas = Mutex::new(replicas.map(Some).collect());
        let state =
            Arc::new(State { replicas, requests: 0.into(), gate: watch::Sender::new(usize::MAX) });
        let shared = Arc::clone(&state);
        let serving = Task::spawn(async move {
            let mut connections = Vec::new();
            while let Ok((stream, _)) = listener.accept().await {
                connections.push(Task::spawn(converse(stream, tls.clone(), Arc::clone(&shared))));
            }
        });
        Self { url, authority: issuer.pem(), state, _serving: serving }
    }

    pub(super) fn requests(&self) -> usize {
        self.state.requests.load(Ordering::Relaxed)
    }

    pub(super) fn hold_after(&self, request: usize) {
        self.state.gate.send_replace(request);
    }

    pub(super) fn set(&self, replica: usize, address: Option<SocketAddr>) {
        self.state.replicas.lock().unwrap()[replica] = address;
    }
}

async fn converse(stream: TcpStream, tls: TlsAcceptor, state: Arc<State>) -> Result<(), BoxError> {
    stream.set_nodelay(true)?;
    let io = TokioIo::new(tls.accept(stream).await?);
    let service = service_fn(move |request| forward(Arc::clone(&state), request));
    Ok(hyper::server::conn::http1::Builder::new().serve_connection(io, service).await?)
}

/// An error closes the client's connection.
async fn forward(
    state: Arc<State>,
    request: http::Request<Incoming>,
) -> Result<http::Response<Full<Bytes>>, BoxError> {
    let number = state.requests.fetch_add(1, Ordering::Relaxed) + 1;
    state.gate.subscribe().wait_for(|gate| number <= *gate).await.map(drop)?;
    let replicas = state.replicas.lock().unwrap().clone();
    let Some(address) = replicas[number % replicas.len()] else {
        return Ok(http::Response::builder().status(502).body("Bad Gateway".into())?);
    };
    let io = TokioIo::new(TcpStream::connect(address).await?);
    let (mut sender, connection) = hyper::client::conn::http1::handshake(io).await?;
    let _connection = Task::spawn(connection);
    let (head, body) = sender.send_request(request).await?.into_parts();
    let body = body.collect().await?.to_bytes();
    if number.is_multiple_of(LOSES_ONE_IN) {
        return Err("the answer is lost".into());
    }
    Ok(http::Response::from_parts(head, body.into()))
}
