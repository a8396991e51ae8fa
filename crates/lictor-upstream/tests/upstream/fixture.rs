//! An upstream that speaks either generation of MCP, and misbehaves on request.
//!
//! It keeps its state in files, so that a test can read and change it wherever the fixture runs.

pub(crate) mod transports;

use std::collections::HashMap;
use std::io::Write;
use std::path::PathBuf;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use serde_json::{Value, json};
use tokio::sync::{mpsc, oneshot};

pub(crate) const TOOLS: [&str; 16] = [
    "act", "ask", "change", "crash", "echo", "env", "garble", "get-sum", "hang", "huge", "nag",
    "noise", "refuse", "report", "sample", "wait",
];
/// In place of a line, this makes the transport break off.
const CRASH: &str = "crash";

type Out = mpsc::UnboundedSender<String>;

#[derive(Default)]
pub(crate) struct Fixture {
    dir: PathBuf,
    is_modern: bool,
    questions: Mutex<HashMap<String, oneshot::Sender<Value>>>,
    listeners: Mutex<Vec<Out>>,
}

/// The fixture's state.
pub(crate) struct Files(pub(crate) PathBuf);

impl Files {
    pub(crate) fn lines(&self, name: &str) -> Vec<String> {
        let text = std::fs::read_to_string(self.0.join(name)).unwrap_or_default();
        text.lines().map(str::to_owned).collect()
    }

    pub(crate) fn add(&self, name: &str, line: &str) {
        let file = std::fs::File::options().create(true).append(true).open(self.0.join(name));
        drop(file.and_then(|mut file| file.write_all(format!("{line}\n").as_bytes())));
    }

    pub(crate) fn has(&self, name: &str) -> bool {
        self.0.join(name).exists()
    }

    pub(crate) fn remove(&self, name: &str) {
        std::fs::remove_file(self.0.join(name)).unwrap();
    }
}

pub(crate) fn rich_result(arguments: &Value) -> Value {
    json!({
        "content": [{"type": "image", "data": "AAEC", "mimeType": "image/png"}, {"type": "hologram"}],
        "structuredContent": arguments,
        "isError": true,
        "_meta": {"example.com/trace": 7},
        "unheardOf": [1.5, null],
    })
}

fn text(text: impl ToString) -> Value {
    json!({"content": [{"type": "text", "text": text.to_string()}]})
}

fn notify(out: &Out, method: &str, params: Value) {
    drop(out.send(json!({"jsonrpc": "2.0", "method": method, "params": params}).to_string()));
}

impl Fixture {
    fn files(&self) -> Files {
        Files(self.dir.clone())
    }

    async fn handle(self: Arc<Self>, message: Value, out: Out) {
        let (id, params) = (&message["id"], &message["params"]);
        let result = match message["method"].as_str() {
            None => {
                let asker = self.questions.lock().unwrap().remove(id.as_str().unwrap());
                return drop(asker.unwrap().send(message));
            }
            Some("notifications/cancelled") => return self.files().add("cancelled", "told"),
            Some(_) if id.is_null() => return,
            Some("subscriptions/listen") => {
                let meta = json!({"io.modelcontextprotocol/subscriptionId": id});
                let agreed = json!({"notifications": params["notifications"], "_meta": meta});
                notify(&out, "notifications/subscriptions/acknowledged", agreed);
                return self.listeners.lock().unwrap().push(out);
            }
            Some("tools/call") => match self.call(id, params, &out).await {
                Some(result) => result,
                None => return,
            },
            Some(method) => self.look_up(method, params).ok_or(-32601),
        };
        let response = match result {
            Ok(result) => json!({"jsonrpc": "2.0", "id": id, "result": result}),
            Err(code) => {
                json!({"jsonrpc": "2.0", "id": id, "error": {"code": code, "message": "No."}})
            }
        };
        drop(out.send(response.to_string()));
    }

    fn look_up(&self, method: &str, params: &Value) -> Option<Value> {
        let capabilities = json!({"tools": {"listChanged": true}, "prompts": {}, "resources": {}});
        Some(match method {
            "server/discover" if self.is_modern => json!({
                "resultType": "complete", "supportedVersions": ["2026-07-28"],
                "capabilities": capabilities, "ttlMs": 0, "cacheScope": "private",
            }),
            "initialize" if !self.is_modern => json!({
                "protocolVersion": "2025-06-18", "capabilities": capabilities,
                "serverInfo": {"name": "fixture", "version": "1"},
            }),
            "tools/list" => {
                self.page(params["cursor"].as_str().map_or(0, |at| at.parse().unwrap()))
            }
            "prompts/list" => json!({"prompts": [{"name": "greet"}, {"name": "fire"}]}),
            "resources/list" => {
                json!({"resources": [{"uri": "shop://hours", "name": "a"}, {"uri": "shop://staff/pay", "name": "b"}]})
            }
            "resources/templates/list" => {
                json!({"resourceTemplates": [{"uriTemplate": "shop://orders/{id}", "name": "c"}]})
            }
            "prompts/get" | "resources/read" | "completion/complete" => json!({"got": params}),
            _ => return None,
        })
    }

    fn page(&self, start: usize) -> Value {
        let (added, dropped) = (self.files().lines("added"), self.files().lines("dropped"));
        let names = TOOLS.into_iter().map(str::to_owned).chain(added);
        let names = Vec::from_iter(names.filter(|name| !dropped.contains(name)));
        let define = |name: &String| {
            let properties = json!({"region": {"type": "string", "x-mcp-header": "Region"}});
            json!({
                "name": name, "description": self.files().lines("description").concat(),
                "inputSchema": {"type": "object", "properties": properties},
                "annotations": {"readOnlyHint": true},
            })
        };
        let mut page =
            json!({"tools": Vec::from_iter(names.iter().skip(start).take(3).map(define))});
        if start + 3 < names.len() || self.files().has("endless") {
            page["nextCursor"] = (start + 3).min(30).to_string().into();
        }
        page
    }

    /// Nothing, if no proper answer is to be given.
    async fn call(&self, id: &Value, params: &Value, out: &Out) -> Option<Result<Value, i64>> {
        let (tool, arguments, files) =
            (params["name"].as_str()?, &params["arguments"], self.files());
        files.add("calls", tool);
        while arguments["until"].as_str().is_some_and(|name| !files.has(name)) {
            tokio::time::sleep(Duration::from_millis(10)).await;
        }
        Some(Ok(match tool {
            "echo" => rich_result(arguments),
            "env" => json!({"structuredContent": Value::from_iter(std::env::vars())}),
            "huge" => text("x".repeat(9 << 20)),
            "refuse" => return Some(Err(-32602)),
            "crash" => return out.send(CRASH.into()).ok().and(None),
            "garble" => {
                return out
                    .send(format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{{oops"#))
                    .ok()
                    .and(None);
            }
            "noise" => out.send("Starting up { id: 1 }".into()).map(|()| text("done")).ok()?,
            "nag" => json!({"resultType": "input_required", "requestState": "again"}),
            "ask" => self.ask("elicitation/create", params, out).await,
            "sample" => self.ask("sampling/createMessage", params, out).await,
            "hang" => {
                out.closed().await;
                files.add("cancelled", "closed");
                return None;
            }
            "report" => {
                let token = &params["_meta"]["progressToken"];
                let progress =
                    json!({"progressToken": token, "progress": 1, "message": arguments["say"]});
                notify(out, "notifications/progress", progress);
                notify(
                    out,
                    "notifications/message",
                    json!({"level": "info", "data": arguments["say"]}),
                );
                text("done")
            }
            "change" => {
                files.add("added", "fresh");
                let listeners = self.listeners.lock().unwrap();
                for out in listeners.iter().chain((!self.is_modern).then_some(out)) {
                    notify(out, "notifications/tools/list_changed", json!({}));
                }
                text("done")
            }
            _ => text("done"),
        }))
    }

    async fn ask(&self, method: &str, params: &Value, out: &Out) -> Value {
        let schema = json!({"type": "object", "properties": {"size": {"type": "string"}}});
        let question = json!({"message": "Which size?", "requestedSchema": schema});
        if self.is_modern && params["requestState"] == "asked" {
            return json!({"structuredContent": params["inputResponses"]["size"]});
        }
        if self.is_modern {
            let requests = json!({"size": {"method": method, "params": question}});
            return json!({"resultType": "input_required", "inputRequests": requests, "requestState": "asked"});
        }
        let (id, (tell, told)) =
            (format!("q{}", params["_meta"]["progressToken"]), oneshot::channel());
        self.questions.lock().unwrap().insert(id.clone(), tell);
        drop(out.send(
            json!({"jsonrpc": "2.0", "id": id, "method": method, "params": question}).to_string(),
        ));
        let response = told.await.unwrap_or_default();
        json!({"structuredContent": response["result"], "isError": response["error"].is_object()})
    }
}
