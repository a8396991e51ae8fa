//! The depot: an upstream MCP server over HTTP, which notes every tool that it is asked to run.

mod catalog;
mod tools;

use std::sync::atomic::{AtomicBool, Ordering};
use std::sync::{Arc, Mutex};

use bytes::Bytes;
use futures_util::{StreamExt, stream};
use serde_json::{Value, json};
use tokio::sync::{mpsc, watch};

use super::mcp::STATELESS;
use super::mock::{Chunks, Received};
use super::task::Task;

#[derive(Default)]
pub(crate) struct Depot {
    /// Whether it speaks a 2025 revision, and not 2026-07-28.
    pub(crate) is_older: AtomicBool,
    /// The tool whose description is no longer what it first was.
    pub(crate) redescribed: Mutex<String>,
    pub(crate) may_finish: watch::Sender<bool>,
    /// The name of each tool that ran, prompt that was given or resource that was read.
    runs: Mutex<Vec<String>>,
    /// The response to the elicitation that a 2025 call waits for.
    elicited: watch::Sender<Value>,
}

/// One request's stream of events.
struct Outlet {
    id: Value,
    events: mpsc::UnboundedSender<String>,
}

impl Outlet {
    fn say(&self, mut message: Value) {
        message["jsonrpc"] = "2.0".into();
        self.say_raw(&message.to_string());
    }

    fn say_raw(&self, text: &str) {
        drop(self.events.send(format!("data: {text}\n\n")));
    }
}

impl Depot {
    pub(crate) fn runs(&self) -> Vec<String> {
        self.runs.lock().unwrap().clone()
    }

    /// The status, and the events if there are any.
    pub(crate) fn answer(self: Arc<Self>, request: &Received) -> (u16, Chunks) {
        let Ok(message) = serde_json::from_slice::<Value>(&request.body) else {
            return (405, stream::empty().boxed());
        };
        if message["method"].is_null() {
            self.elicited.send_replace(message["result"].clone());
        }
        if message["method"].is_null() || message["id"].is_null() {
            return (202, stream::empty().boxed());
        }
        let credential = request.headers.get("authorization").map(|one| one.to_str().unwrap());
        let credential = credential.unwrap_or("nothing").to_owned();
        let (events, said) = mpsc::unbounded_channel();
        let outlet = Outlet { id: message["id"].clone(), events };
        let work = Task::spawn(async move { self.handle(&message, &credential, &outlet).await });
        let events = stream::unfold((said, work), |(mut said, work)| async {
            Some((Ok(Bytes::from(said.recv().await?)), (said, work)))
        });
        (200, events.boxed())
    }

    async fn handle(&self, message: &Value, credential: &str, outlet: &Outlet) {
        let (params, is_older) = (&message["params"], self.is_older.load(Ordering::Relaxed));
        let capabilities = json!({"tools": {}, "prompts": {}, "resources": {}});
        let mut result = match message["method"].as_str().unwrap() {
            "server/discover" if !is_older => {
                json!({"supportedVersions": [STATELESS], "capabilities": capabilities})
            }
            "initialize" if is_older => json!({
                "protocolVersion": "2025-11-25",
                "capabilities": capabilities,
                "serverInfo": {"name": "depot", "version": "1"},
            }),
            "tools/list" => catalog::page(&params["cursor"], &self.redescribed.lock().unwrap()),
            "tools/call" => match self.run(params, credential, outlet).await {
                Some(result) => result,
                None => return,
            },
            "prompts/list" => json!({"prompts": [{"name": "greeting"}]}),
            "prompts/get" => {
                self.note(&params["name"]);
                let content = json!({"type": "text", "text": "Welcome to the depot"});
                json!({"messages": [{"role": "user", "content": content}]})
            }
            "resources/list" => json!({"resources": [{"uri": "stock://desks", "name": "desks"}]}),
            "resources/templates/list" => json!({"resourceTemplates": []}),
            "resources/read" => {
                self.note(&params["uri"]);
                json!({"contents": [{"uri": params["uri"], "text": "12 desks are left"}]})
            }
            _ => {
                let error = json!({"code": -32601, "message": "no such method"});
                return outlet.say(json!({"id": outlet.id, "error": error}));
            }
        };
        if !is_older && result["resultType"].is_null() {
            result["resultType"] = "complete".into();
            if message["method"] != "tools/call" && message["method"] != "prompts/get" {
                (result["ttlMs"], result["cacheScope"]) = (0.into(), "private".into());
            }
        }
        outlet.say(json!({"id": outlet.id, "result": result}));
    }

    fn note(&self, name: &Value) {
        self.runs.lock().unwrap().push(name.as_str().unwrap().to_owned());
    }
}
