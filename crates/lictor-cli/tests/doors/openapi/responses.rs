//! Real requests and responses fit the schemas, those written for the libraries' types included.

use serde_json::{Value, json};

use super::document::Document;
use super::host::Host;

/// A client that knows only the document.
struct Client {
    host: Host,
    document: Document,
}

impl Client {
    fn start() -> Self {
        let host = Host::start("");
        Self { document: Document::fetch(&host, None, ""), host }
    }

    /// `target` takes the place of the path's parameter.
    #[track_caller]
    fn send(&self, member: &str, id: &str, target: &Value, body: Value, status: u16) -> Value {
        let operation = self.document.operation(id);
        let target = target.as_str().unwrap_or_default();
        let path = operation.path.replace("{id}", target).replace("{name}", target);
        let response = self.host.send(Some(member), &format!("{} {path}", operation.method), &body);
        assert_eq!(response.status, status, "{response:?}");
        if !body.is_null() {
            self.document.assert_describes(&operation.request()["schema"], &body);
        }
        let responses = &operation.fields["responses"];
        let schema = [&status.to_string(), "default"]
            .into_iter()
            .find_map(|status| responses[status]["content"][&response.media_type].get("schema"));
        self.document.assert_describes(schema.unwrap_or(&Value::Null), &response.body);
        response.body
    }

    #[track_caller]
    fn get(&self, member: &str, id: &str) -> Value {
        self.send(member, id, &Value::Null, Value::Null, 200)
    }

    #[track_caller]
    fn call(&self, tool: &str, arguments: Value, status: u16) -> Value {
        self.send("agent", "callTool", &json!(tool), arguments, status)
    }
}

#[test]
fn replies_fit() {
    let client = Client::start();
    assert_eq!(client.call("list_dir", json!({"path": "."}), 200)["status"], "completed");
    assert_eq!(client.call("read_file", json!({"path": "absent"}), 422)["status"], "failed");
    assert!(client.call("read_file", json!({"path": "more"}), 403)["resets_at"].is_string());
    client.call("read_file", json!({}), 400);
    client.call("no_such_tool", json!({}), 404);
    let parked = client.call("write_file", json!({"path": "a", "content": "b"}), 202);
    client.send("agent", "get_call", &Value::Null, json!({"call_id": parked["call_id"]}), 200);
    client.send("agent", "withdrawCall", &parked["call_id"], Value::Null, 200);
    client.send("auditor", "getCall", &parked["call_id"], Value::Null, 200);
    client.send("agent", "callToolAlwaysOk", &json!("no_such_tool"), json!({}), 200);
    assert_ne!(client.get("agent", "listTools")["tools"], json!([]));
    assert_ne!(client.get("agent", "listCalls")["calls"], json!([]));
    assert_ne!(client.get("agent", "listBudgets")["budgets"], json!([]));
}

#[test]
fn approvals_and_grants_fit() {
    let client = Client::start();
    let call = &client.call("write_file", json!({"path": "a", "content": "b"}), 202)["call_id"];
    assert_ne!(client.get("approver", "listApprovals")["approvals"], json!([]));
    let digest = &client.send("approver", "getApproval", call, Value::Null, 200)["digest"];
    let remember = json!({"pattern": "**", "for": "1h", "uses": 3});
    let yes =
        json!({"decision": "approve", "digest": digest, "reason": "Ok", "remember": remember});
    client.send("approver", "decideApproval", call, yes, 200);
    let grant = &client.get("auditor", "listGrants")["grants"][0]["id"];
    client.send("operator", "revokeGrant", grant, Value::Null, 200);
}

#[test]
fn questions_fit() {
    let client = Client::start();
    let asked = client.call("ask_person", json!({"question": "Which day?"}), 202);
    assert!(asked["answer_url"].is_string());
    assert_eq!(client.get("agent", "listCalls")["calls"][0]["status"], "needs_input");
    assert_ne!(client.get("approver", "listQuestions")["questions"], json!([]));
    client.send("approver", "answerQuestion", &asked["call_id"], json!({"answer": "Any"}), 200);
}

#[test]
fn problems_probes_and_text_fit() {
    let client = Client::start();
    client.send("stranger", "listTools", &Value::Null, Value::Null, 401);
    client.send("auditor", "callTool", &json!("read_file"), json!({}), 403);
    client.send("operator", "resolveCall", &json!("nothing"), json!({"happened": true}), 404);
    for id in ["checkAlive", "checkReady", "getMetrics", "followJournal"] {
        client.get("operator", id);
    }
}
