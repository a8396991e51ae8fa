//! MCP over plain HTTP, so that the tests see what is on the wire.

use std::collections::BTreeMap;
use std::sync::atomic::{AtomicU32, Ordering};

use axum::http::{HeaderMap, Request};
use http_body_util::BodyExt;
use lictor_http::Body;
use serde_json::{Value, json};
use tower::ServiceExt;

use super::site::soon;

static NEXT_ID: AtomicU32 = AtomicU32::new(1);

#[derive(Clone)]
pub(crate) struct Client {
    url: String,
    pub(crate) headers: BTreeMap<&'static str, String>,
    capabilities: Value,
}

/// A response, whether it is one JSON object or a stream of them.
pub(crate) struct Messages {
    pub(crate) status: u16,
    pub(crate) headers: HeaderMap,
    body: Body,
    unread: Vec<u8>,
}

pub(crate) fn request(method: &str, params: Value) -> Value {
    let id = NEXT_ID.fetch_add(1, Ordering::Relaxed);
    json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params})
}

pub(crate) fn tool_call(name: &str, arguments: Value) -> Value {
    request("tools/call", json!({"name": name, "arguments": arguments}))
}

pub(crate) fn notification(name: &str, params: Value) -> Value {
    json!({"jsonrpc": "2.0", "method": format!("notifications/{name}"), "params": params})
}

pub(crate) fn initialize(capabilities: &Value) -> Value {
    let client = json!({"name": "test", "version": "1"});
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities, "clientInfo": client});
    request("initialize", params)
}

/// The request as 2026-07-28 has it.
pub(crate) fn stateless(mut request: Value, capabilities: &Value) -> Value {
    let meta = &mut request["params"]["_meta"];
    meta["io.modelcontextprotocol/protocolVersion"] = "2026-07-28".into();
    meta["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
    request
}

impl Client {
    pub(crate) fn new(url: String) -> Self {
        Self { url, headers: BTreeMap::new(), capabilities: json!({}) }
            .with("content-type", "application/json")
            .with("accept", "application/json, text/event-stream")
    }

    pub(crate) fn with(mut self, header: &'static str, value: &str) -> Self {
        self.headers.insert(header, value.to_owned());
        self
    }

    pub(crate) fn eliciting(self) -> Self {
        Self { capabilities: json!({"elicitation": {}}), ..self }
    }

    /// Makes it a client of 2025-11-25.
    pub(crate) async fn in_session(self) -> Self {
        let opened = self.http("POST", initialize(&self.capabilities).to_string()).await;
        let client =
            self.with("mcp-session-id", opened.headers["mcp-session-id"].to_str().unwrap());
        assert_eq!(client.send(notification("initialized", json!({}))).await.status, 202);
        client
    }

    pub(crate) async fn http(&self, method: &str, body: String) -> Messages {
        let request = Request::builder().method(method).uri(&self.url);
        let request =
            self.headers.iter().fold(request, |all, (name, value)| all.header(*name, value));
        let http = lictor_http::Client::builder().build().unwrap();
        let response = soon(http.oneshot(request.body(Body::from(body)).unwrap())).await.unwrap();
        let (head, body) = response.into_parts();
        Messages { status: head.status.as_u16(), headers: head.headers, body, unread: Vec::new() }
    }

    pub(crate) async fn send(&self, message: Value) -> Messages {
        if self.headers.contains_key("mcp-session-id") {
            return self.http("POST", message.to_string()).await;
        }
        let mut client = self.clone().with("mcp-protocol-version", "2026-07-28");
        client = client.with("mcp-method", message["method"].as_str().unwrap());
        if let Some(name) = message["params"]["name"].as_str().or(message["params"]["uri"].as_str())
        {
            client = client.with("mcp-name", name);
        }
        client.http("POST", stateless(message, &self.capabilities).to_string()).await
    }

    /// The first message that answers.
    pub(crate) async fn ask(&self, request: Value) -> Value {
        self.send(request).await.next().await.unwrap()
    }

    pub(crate) async fn call(&self, name: &str, arguments: Value) -> Value {
        self.ask(tool_call(name, arguments)).await["result"].take()
    }

    /// The reply of an earlier call, once it is over.
    pub(crate) async fn follow(&self, reply: &Value) -> Value {
        let arguments = json!({"call_id": reply["call_id"], "wait_seconds": 25});
        self.call("get_call", arguments).await["structuredContent"].take()
    }

    /// The stream on which this generation hears of changes to the tools.
    pub(crate) async fn listen(&self) -> Messages {
        if self.headers.contains_key("mcp-session-id") {
            return self.http("GET", String::new()).await;
        }
        let filter = json!({"notifications": {"toolsListChanged": true}});
        let mut stream = self.send(request("subscriptions/listen", filter)).await;
        assert_eq!(
            stream.next().await.unwrap()["method"],
            "notifications/subscriptions/acknowledged"
        );
        stream
    }

    pub(crate) async fn status(&self) -> u16 {
        self.send(request("tools/list", json!({}))).await.status
    }
}

impl Messages {
    pub(crate) async fn next(&mut self) -> Option<Value> {
        loop {
            while let Some(end) = self.unread.iter().position(|byte| *byte == b'\n') {
                let line: Vec<_> = self.unread.drain(..=end).collect();
                if let Some(data) = line.strip_prefix(b"data:") {
                    return Some(serde_json::from_slice(data).unwrap());
                }
            }
            match soon(self.body.frame()).await {
                Some(frame) => self.unread.extend(frame.unwrap().into_data().unwrap_or_default()),
                None => return serde_json::from_slice(&std::mem::take(&mut self.unread)).ok(),
            }
        }
    }
}
