//! JSON over plain HTTP, to the host and the gate that the packet started.
#![allow(clippy::disallowed_types, reason = "the packet stands outside the host that it starts")]

use std::net::SocketAddr;
use std::time::Duration;

use bytes::Bytes;
use http::{Method, Request, StatusCode};
use http_body_util::{BodyExt, Full, Limited};
use hyper_util::rt::TokioIo;
use lictor_core::BoxError;
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_util::task::AbortOnDropHandle;

use crate::error::{Doing, PacketError, Result};

/// Longer than any wait that a request asks for.
const LONGEST_WAIT: Duration = Duration::from_secs(330);
const LARGEST_ANSWER: usize = 32 << 20;

/// One party at one server.
#[derive(Clone)]
pub(crate) struct Client {
    address: SocketAddr,
    token: String,
}

impl Client {
    pub(crate) fn new(url: &str, token: &str) -> Result<Self> {
        let address = url.strip_prefix("http://").and_then(|rest| rest.parse::<SocketAddr>().ok());
        let address = address.filter(|address| address.ip().is_loopback());
        let address = address.ok_or("it is not on loopback").doing(format_args!("use {url:?}"))?;
        Ok(Self { address, token: token.to_owned() })
    }

    pub(crate) async fn get(&self, path: &str) -> Result<Value> {
        succeeded(path, self.send(Method::GET, path, String::new()).await?)
    }

    pub(crate) async fn post(&self, path: &str, body: &Value) -> Result<Value> {
        succeeded(path, self.offer(path, body).await?)
    }

    /// A POST that may well be turned down.
    pub(crate) async fn offer(&self, path: &str, body: &Value) -> Result<(StatusCode, Value)> {
        self.send(Method::POST, path, body.to_string()).await
    }

    /// The items of a list's first page.
    pub(crate) async fn list(&self, path: &str, field: &str) -> Result<Vec<Value>> {
        serde_json::from_value(self.get(path).await?[field].clone())
            .doing(format_args!("read {path}"))
    }

    async fn send(&self, method: Method, path: &str, body: String) -> Result<(StatusCode, Value)> {
        let exchange = tokio::time::timeout(LONGEST_WAIT, self.exchange(method, path, body));
        let answer = exchange.await.unwrap_or_else(|elapsed| Err(elapsed.into()));
        answer.doing(format_args!("reach http://{}{path}", self.address))
    }

    async fn exchange(
        &self,
        method: Method,
        path: &str,
        body: String,
    ) -> std::result::Result<(StatusCode, Value), BoxError> {
        let request = (Request::builder().method(method).uri(path))
            .header("host", self.address.to_string())
            .header("authorization", format!("Bearer {}", self.token))
            .header("content-type", "application/json")
            .body(Full::new(Bytes::from(body)))?;
        let stream = TokioIo::new(TcpStream::connect(self.address).await?);
        let (mut sender, connection) = hyper::client::conn::http1::handshake(stream).await?;
        let _connection = AbortOnDropHandle::new(tokio::spawn(connection));
        let (head, body) = sender.send_request(request).await?.into_parts();
        let body = Limited::new(body, LARGEST_ANSWER).collect().await?.to_bytes();
        Ok((head.status, serde_json::from_slice(&body).unwrap_or_default()))
    }
}

fn succeeded(path: &str, (status, body): (StatusCode, Value)) -> Result<Value> {
    match status.is_success() {
        true => Ok(body),
        false => Err(PacketError::Broken(format!("{path} was answered with {status}: {body}"))),
    }
}

/// A JSON string's text, or none for any other value.
pub(crate) fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}
