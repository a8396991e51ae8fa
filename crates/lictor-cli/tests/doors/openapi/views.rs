//! What each audience is shown.

use serde_json::{Value, json};

use super::document::{Document, all};
use super::host::{AUDIENCES, Host};

#[test]
fn every_view_is_whole() {
    let host = Host::start("");
    let queries = AUDIENCES.iter().chain(&["public"]).map(|name| format!("?audience={name}"));
    for query in queries.chain([String::new()]) {
        let document = Document::fetch(&host, None, &query);
        assert_eq!(document.0["openapi"], "3.1.0");
        assert!(document.ids().windows(2).all(|pair| pair[0] != pair[1]), "an id is used twice");
        for operation in document.operations() {
            for field in ["operationId", "summary", "x-lictor-audience", "responses"] {
                let value = &operation.fields[field];
                let is_empty = [Value::Null, json!(""), json!([]), json!({})].contains(value);
                assert!(!is_empty, "{} {} has no {field}", operation.method, operation.path);
            }
        }
        for reference in all(&document.0, "$ref") {
            let pointer = reference.as_str().unwrap().strip_prefix('#').unwrap();
            assert!(document.0.pointer(pointer).is_some(), "{reference} leads nowhere");
        }
        let named = document.0["components"]["schemas"].as_object().unwrap().values();
        for schema in named.chain(all(&document.0["paths"], "schema")) {
            assert!(jsonschema::draft202012::meta::is_valid(schema), "{schema}");
        }
    }
}

#[test]
fn an_agent_is_shown_one_flat_operation_a_tool() {
    let document = Document::fetch(&Host::start(""), None, "?audience=agent");
    for operation in document.operations() {
        assert_eq!(operation.path, format!("/v1/agent/tools/{}", operation.id()));
        assert_eq!(operation.fields["x-lictor-audience"], json!(["agent"]));
        assert_eq!(operation.fields["summary"], operation.fields["description"]);
        assert_eq!(operation.fields.get("parameters"), None);
        let schema = &operation.request()["schema"];
        assert!(schema["type"] == "object" && schema["properties"].is_object(), "{schema}");
        assert_eq!(schema.get("oneOf"), None);
    }
    assert!(!all(&document.0, "type").into_iter().any(Value::is_array));
    let marked = |id| document.operation(id).fields.get("x-lictor-human-input").cloned();
    assert_eq!((marked("relay_answer"), marked("read_file")), (Some(json!(true)), None));
}

#[test]
fn examples_hold_only_placeholders() {
    let document = Document::fetch(&Host::start(""), None, "");
    let write = document.operation("write_file");
    assert_eq!(write.request()["example"], json!({"path": "<path>", "content": "<content>"}));
    for example in all(&document.0, "example") {
        for (name, value) in example.as_object().unwrap() {
            assert_eq!(*value, format!("<{name}>"));
        }
    }
}

#[test]
fn an_agents_token_narrows_the_tools_to_those_listed_for_it() {
    let host = Host::start("");
    let listed = host.send(Some("agent"), "GET /v1/tools", &Value::Null).body;
    let tools = listed["tools"].as_array().unwrap().iter();
    let mut names: Vec<_> = tools.map(|tool| tool["name"].as_str().unwrap()).collect();
    names.sort_unstable();
    assert_eq!(Document::fetch(&host, Some("agent"), "?audience=agent").ids(), names);
    assert!(!names.contains(&"http_request"));
    Document::fetch(&host, None, "?audience=agent").operation("http_request");
    assert_eq!(host.send(Some("stranger"), "GET /v1/openapi.json", &Value::Null).status, 401);
}

#[test]
fn a_person_is_shown_what_their_role_can_use() {
    let host = Host::start("");
    let has = |audience: &str, id: &str| {
        Document::fetch(&host, None, &format!("?audience={audience}")).ids().contains(&id.into())
    };
    assert!(has("approver", "decideApproval") && !has("approver", "resolveCall"));
    assert!(has("operator", "resolveCall") && !has("operator", "decideApproval"));
    assert!(has("auditor", "listCalls") && !has("auditor", "read_file"));
    assert!(has("public", "checkAlive") && !has("public", "listCalls"));
    for unknown in ["admin", "Agent", ""] {
        let line = format!("GET /v1/openapi.json?audience={unknown}");
        let response = host.send(None, &line, &Value::Null);
        assert_eq!(response.status, 400);
        assert!(response.body["detail"].as_str().unwrap().contains("approver"), "{response:?}");
    }
}

#[test]
fn the_server_is_the_public_address_or_else_the_one_that_was_asked() {
    let servers = |host: &Host| Document::fetch(host, None, "").0["servers"].take();
    let host = Host::start("");
    assert_eq!(servers(&host), json!([{"url": format!("http://{}", host.address)}]));
    let host = Host::start(r#"public_url = "https://gate.example.com/lictor/""#);
    assert_eq!(servers(&host), json!([{"url": "https://gate.example.com/lictor"}]));
}

#[test]
fn each_route_admits_the_audience_that_it_names_and_no_other() {
    let host = Host::start("");
    let document = Document::fetch(&host, None, "");
    let terms = json!({"agent": "agent", "allow": ["fs:read **"], "expires": "1h"});
    let mandate = host.send(Some("operator"), "POST /v1/mandates", &terms).body;
    for operation in document.operations() {
        // Well formed, though it names nothing.
        let id = if operation.path.starts_with("/v1/grants") { "g_1" } else { "c_000000000000" };
        let line = format!("{} {}", operation.method, operation.path.replace("{id}", id));
        let line = line.replace(['{', '}'], "");
        let is_open = operation.fields["security"] == json!([]);
        for member in AUDIENCES.map(Some).into_iter().chain([None]) {
            // These are for an agent that holds one.
            let status = match member == Some("agent") && line.contains("/v1/mandates") {
                true => host.send_with(mandate["token"].as_str(), &line, &json!({})).status,
                false => host.send(member, &line, &json!({})).status,
            };
            let is_named = is_open || member.is_some_and(|member| operation.is_for(member));
            assert_eq!(![401, 403].contains(&status), is_named, "{line} gave {member:?} {status}");
        }
    }
}
