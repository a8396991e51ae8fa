//! What the depot's tools do.

use std::sync::atomic::Ordering;

use serde_json::{Value, json};

use super::{Depot, Outlet};

impl Depot {
    /// The result, unless the stream is to end without one.
    pub(super) async fn run(&self, call: &Value, credential: &str, out: &Outlet) -> Option<Value> {
        if call["inputResponses"].is_null() {
            self.note(&call["name"]);
        }
        let arguments = &call["arguments"];
        Some(match call["name"].as_str().unwrap() {
            "stock" => {
                let mut result = said("12 desks");
                result["structuredContent"] = json!({"desks": 12});
                result
            }
            "whoami" => said(&format!("you sent {credential}")),
            "count" => self.count(&call["_meta"]["progressToken"], out).await,
            "wrap" => self.wrap(&call["inputResponses"]["paper"], out).await,
            "misbehave" => misbehave(arguments["by"].as_str().unwrap(), out).await?,
            name => said(&format!("{name} done: {arguments}")),
        })
    }

    async fn count(&self, token: &Value, out: &Outlet) -> Value {
        if !token.is_null() {
            let params = json!({"progressToken": token, "progress": 1, "message": "half counted"});
            out.say(json!({"method": "notifications/progress", "params": params}));
        }
        drop(self.may_finish.subscribe().wait_for(|may| *may).await);
        said("all counted")
    }

    async fn wrap(&self, response: &Value, out: &Outlet) -> Value {
        let schema = json!({"type": "object", "properties": {"answer": {"type": "string"}}});
        let params = json!({"mode": "form", "message": "Which paper?", "requestedSchema": schema});
        let mut request = json!({"method": "elicitation/create", "params": params});
        let response = if self.is_older.load(Ordering::Relaxed) {
            request["id"] = "paper".into();
            out.say(request);
            self.elicited.subscribe().wait_for(Value::is_object).await.unwrap().clone()
        } else if response.is_null() {
            return json!({"resultType": "input_required", "inputRequests": {"paper": request}});
        } else {
            response.clone()
        };
        said(&format!("wrapped in {}", response["content"]["answer"].as_str().unwrap_or("nothing")))
    }
}

async fn misbehave(by: &str, out: &Outlet) -> Option<Value> {
    match by {
        "reporting an error" => {
            return Some(json!({"content": said("out of stock")["content"], "isError": true}));
        }
        "flooding" => return Some(said(&"x".repeat(9 << 20))),
        "hanging" => std::future::pending().await,
        "sending broken JSON" => out.say_raw("{\"jsonrpc\": \"2.0\", \"id\": "),
        "sending no result" => out.say(json!({"id": out.id})),
        "breaking off" => {}
        _ => panic!("{by:?} is no way to misbehave"),
    }
    None
}

fn said(text: &str) -> Value {
    json!({"content": [{"type": "text", "text": text}]})
}
