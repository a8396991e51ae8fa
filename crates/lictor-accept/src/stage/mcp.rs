//! An MCP client driven by hand: plain JSON-RPC, and nothing of Lictor's own or of an SDK's.

mod reading;
pub(crate) mod wire;

use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex};

use serde_json::{Value, json};

use self::wire::Wire;
use super::answer::Answer;
use super::patience::awaiting;
use super::request::{Manner, Request};

/// The first revision with no sessions.
pub(crate) const STATELESS: &str = "2026-07-28";

#[derive(Clone)]
pub(crate) struct Mcp {
    pub(crate) wire: Wire,
    pub(crate) revision: String,
    /// How it answers every elicitation. Without one, it does not offer to elicit.
    habit: Option<Value>,
    /// The notifications and requests for input that it has been sent.
    heard: Arc<Mutex<Vec<Value>>>,
    last_id: Arc<AtomicU64>,
}

impl Mcp {
    pub(crate) async fn connect(wire: Wire, revision: &str, habit: Option<Value>) -> Self {
        let (heard, last_id) = Default::default();
        let mut mcp = Self { wire, revision: revision.into(), habit, heard, last_id };
        if revision == STATELESS {
            let found = mcp.request("server/discover", json!({})).await;
            assert!(found.json["result"].to_string().contains(revision), "it said {found}");
            return mcp;
        }
        let params = json!({
            "protocolVersion": revision,
            "capabilities": mcp.capabilities(),
            "clientInfo": {"name": "specification", "version": "1"},
        });
        let greeting = mcp.request("initialize", params).await;
        assert!(greeting.json["result"]["protocolVersion"] == revision, "it said {greeting}");
        mcp.wire.set_header("mcp-session-id", greeting.session);
        mcp.notify("notifications/initialized", json!({})).await;
        mcp
    }

    pub(crate) fn heard(&self) -> Vec<Value> {
        self.heard.lock().unwrap().clone()
    }

    pub(crate) async fn call(self, request: Request) -> Answer {
        let mut meta = json!({"progressToken": "progress"});
        if let Some(key) = request.key {
            meta["lictor/idempotencyKey"] = key.into();
        }
        if let Some(seconds) = request.manner.wait() {
            meta["lictor/wait"] = seconds.into();
        }
        let arguments: Value = request.arguments.parse().expect("the arguments are JSON");
        let params = json!({"name": request.tool, "arguments": arguments, "_meta": meta});
        let mut answer = self.request("tools/call", params).await;
        while request.manner == Manner::Ordinary && answer.gist() == "running" {
            let arguments = json!({"call_id": answer.call_id(), "wait_seconds": 5});
            let params = json!({"name": "get_call", "arguments": arguments});
            answer = self.request("tools/call", params).await;
        }
        answer
    }

    /// Takes a request to its end, through any rounds of input.
    pub(crate) async fn request(&self, method: &str, mut params: Value) -> Answer {
        if self.revision == STATELESS {
            params["_meta"]["io.modelcontextprotocol/protocolVersion"] = STATELESS.into();
            params["_meta"]["io.modelcontextprotocol/clientCapabilities"] = self.capabilities();
        }
        loop {
            let id = self.last_id.fetch_add(1, Ordering::Relaxed) + 1;
            let message = json!({"jsonrpc": "2.0", "id": id, "method": method, "params": params});
            let answer = self.exchange(message.to_string(), Some(id)).await;
            let result = &answer.rpc["result"];
            let Some(requests) = result["inputRequests"].as_object() else { return answer };
            let responses = requests.iter().map(|(key, one)| (key.clone(), self.respond_to(one)));
            params["inputResponses"] = responses.collect();
            params["requestState"] = result["requestState"].clone();
        }
    }

    /// Sends any text. Without an `id`, the first response is taken for its answer.
    pub(crate) async fn exchange(&self, text: String, id: Option<u64>) -> Answer {
        let mut incoming = self.wire.send(text, &self.revision).await;
        while let Some(message) = awaiting("an MCP message", incoming.next()).await {
            match (message.get("method"), message.get("id")) {
                (Some(_), None) => self.heard.lock().unwrap().push(message),
                (Some(_), Some(theirs)) => {
                    let result = self.respond_to(&message);
                    let response = json!({"jsonrpc": "2.0", "id": theirs, "result": result});
                    self.wire.send(response.to_string(), &self.revision).await;
                }
                _ if id.is_none_or(|id| message["id"] == id) => {
                    return reading::answer(message, incoming.head);
                }
                _ => {}
            }
        }
        incoming.head
    }

    pub(crate) async fn cancel_last_request(&self) {
        let id = self.last_id.load(Ordering::Relaxed);
        self.notify("notifications/cancelled", json!({"requestId": id})).await;
    }

    async fn notify(&self, method: &str, params: Value) {
        let message = json!({"jsonrpc": "2.0", "method": method, "params": params});
        let head = self.wire.send(message.to_string(), &self.revision).await.head;
        assert!(head.http_status.is_none_or(|status| status == 202), "{method} got {head}");
    }

    fn respond_to(&self, request: &Value) -> Value {
        self.heard.lock().unwrap().push(request.clone());
        self.habit.clone().expect("the client was asked, and had not offered to elicit")
    }

    fn capabilities(&self) -> Value {
        if self.habit.is_some() { json!({"elicitation": {"form": {}}}) } else { json!({}) }
    }
}
