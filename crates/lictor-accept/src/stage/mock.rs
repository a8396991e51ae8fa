//! A stand-in web service on a loopback port, which counts what it gets and answers as it is told.

mod replies;

use std::collections::HashMap;
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use http::HeaderMap;
use http_body_util::BodyExt;
use hyper::body::Incoming;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use lictor::BoxError;
use tokio::net::{TcpListener, TcpSocket};
use tokio::sync::watch;

pub(crate) use self::replies::{Chunks, Reply};
use super::task::Task;

pub(crate) struct Mock {
    pub(crate) url: String,
    state: Arc<State>,
    _serving: Task,
}

#[derive(Default)]
struct State {
    received: Mutex<Vec<Received>>,
    replies: Mutex<HashMap<String, Reply>>,
    is_holding: watch::Sender<bool>,
}

#[derive(Clone)]
pub(crate) struct Received {
    pub(crate) target: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: Bytes,
}

impl Received {
    pub(crate) fn text(&self) -> String {
        format!("{} {:?} {}", self.target, self.headers, String::from_utf8_lossy(&self.body))
    }
}

impl Mock {
    pub(crate) fn listening() -> Self {
        let (socket, url) = loopback_port();
        let state = Arc::<State>::default();
        let serving = Task::spawn(serve(socket.listen(128).unwrap(), Arc::clone(&state)));
        Self { url, state, _serving: serving }
    }

    /// Keeps a port, so that nothing else can take it, and refuses every connection to it.
    pub(crate) fn switched_off() -> Self {
        let (socket, url) = loopback_port();
        let keeping = Task::spawn(async move {
            let _kept = socket;
            std::future::pending().await
        });
        Self { url, state: Arc::default(), _serving: keeping }
    }

    pub(crate) fn reply(&self, path: &str, reply: Reply) {
        self.state.replies.lock().unwrap().insert(path.to_owned(), reply);
    }

    pub(crate) fn forget_replies(&self) {
        self.state.replies.lock().unwrap().clear();
    }

    /// While it holds, requests are counted and not answered.
    pub(crate) fn hold(&self, is_holding: bool) {
        self.state.is_holding.send_replace(is_holding);
    }

    pub(crate) fn received(&self) -> Vec<Received> {
        self.state.received.lock().unwrap().clone()
    }
}

fn loopback_port() -> (TcpSocket, String) {
    let socket = TcpSocket::new_v4().unwrap();
    socket.bind(([127, 0, 0, 1], 0).into()).expect("a free loopback port");
    let url = format!("http://{}", socket.local_addr().unwrap());
    (socket, url)
}

async fn serve(listener: TcpListener, state: Arc<State>) {
    let mut connections = Vec::new();
    while let Ok((stream, _)) = listener.accept().await {
        let state = Arc::clone(&state);
        let service = service_fn(move |request| answer(Arc::clone(&state), request));
        let served = hyper::server::conn::http1::Builder::new()
            .serve_connection(TokioIo::new(stream), service);
        connections.push(Task::spawn(served));
    }
}

async fn answer(
    state: Arc<State>,
    request: http::Request<Incoming>,
) -> Result<replies::Response, BoxError> {
    let (head, body) = request.into_parts();
    let body = body.collect().await?.to_bytes();
    let received = Received { target: head.uri.to_string(), headers: head.headers, body };
    state.received.lock().unwrap().push(received.clone());
    state.is_holding.subscribe().wait_for(|is_holding| !is_holding).await?;
    let reply = state.replies.lock().unwrap().get(head.uri.path()).cloned();
    reply.unwrap_or(Reply::Text(200, "ok".into())).to(&received)
}
