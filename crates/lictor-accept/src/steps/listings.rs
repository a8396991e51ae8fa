//! What the host says that it offers: its lists, and its OpenAPI document.

use std::collections::BTreeSet;

use cucumber::{then, when};
use serde_json::{Value, json};

use crate::stage::answer::{Answer, field};
use crate::stage::setup::list;
use crate::world::World;

#[when(regex = "^([a-z]+) lists the (tools|prompts|resources)$")]
async fn lists(world: &mut World, agent: String, kind: String) {
    let answer = if world.mcp_clients.contains_key(&agent) {
        world.mcp(&agent).request(&format!("{kind}/list"), json!({})).await
    } else {
        world.client(0, &agent).await.get(&format!("/v1/{kind}")).await
    };
    world.answers.push(answer);
}

/// The entries of a list from either door, or the operations of an OpenAPI document.
fn entries(answer: &Answer) -> Vec<Value> {
    if let Some(paths) = answer.json["paths"].as_object() {
        let mut operations = Vec::new();
        for (path, item) in paths {
            for (method, mut one) in item.as_object().unwrap().clone() {
                (one["path"], one["method"]) = (path.as_str().into(), method.to_uppercase().into());
                one["name"] = one["operationId"].clone();
                operations.push(one);
            }
        }
        assert!(!operations.is_empty(), "the document has no operations");
        return operations;
    }
    let body = answer.json.get("result").unwrap_or(&answer.json);
    let found = ["tools", "prompts", "resources"].iter().find_map(|kind| body[kind].as_array());
    found.unwrap_or_else(|| panic!("this is no list: {answer}")).clone()
}

fn names(entries: impl IntoIterator<Item = Value>) -> BTreeSet<String> {
    entries.into_iter().map(|entry| field(&entry, "name").unwrap()).collect()
}

#[then(regex = r#"^the list (has|does not have) "(.+)"$"#)]
fn list_has(world: &mut World, claim: String, wanted: String) {
    let names = names(entries(world.answer()));
    let is_so = list(&wanted).all(|name| names.contains(name) == (claim == "has"));
    assert!(is_so, "it has {names:?}");
}

#[then(expr = "the listed {string} gives {string} as {string}")]
fn listed_gives(world: &mut World, name: String, key: String, expected: String) {
    let entry = entries(world.answer()).into_iter().find(|entry| entry["name"] == name);
    let entry = entry.expect("it is not listed");
    assert!(field(&entry, &key) == Some(expected), "it is {entry}");
}

#[then(expr = "over REST {word} is shown the same tools, descriptions and arguments")]
async fn same_over_rest(world: &mut World, agent: String) {
    let essence = |answer: &Answer, schema: &str| {
        let essence = |one: &Value| json!([one["name"], one["description"], one[schema]]);
        Vec::from_iter(entries(answer).iter().map(essence))
    };
    let over_rest = world.client(0, &agent).await.get("/v1/tools").await;
    assert_eq!(essence(world.answer(), "inputSchema"), essence(&over_rest, "input_schema"));
}

#[then(expr = "the answer is smaller than {int} KB")]
fn is_smaller(world: &mut World, limit: usize) {
    let size = world.answer().text.len();
    assert!(size < limit * 1000, "it has {size} bytes");
}

#[then(expr = "only {string} are marked as carrying a person's answer")]
fn are_marked(world: &mut World, expected: String) {
    let is_marked = |one: &Value| {
        one["_meta"]["lictor/humanInput"] == true || one["x-lictor-human-input"] == true
    };
    let marked = names(entries(world.answer()).into_iter().filter(is_marked));
    assert_eq!(marked, list(&expected).map(str::to_owned).collect());
}

#[then(
    expr = "the operations are {word}'s tools, on the routes that always give 200, and no others"
)]
async fn only_tools(world: &mut World, agent: String) {
    let operations = entries(world.answer());
    for one in &operations {
        let path = format!("/v1/agent/tools/{}", one["name"].as_str().unwrap());
        assert!(one["path"] == path && one["method"] == "POST", "this is no tool: {one}");
        assert_eq!(one["x-lictor-audience"], json!(["agent"]), "{path}");
    }
    let tools = world.client(0, &agent).await.get("/v1/tools").await;
    assert_eq!(names(operations), names(entries(&tools)));
}

#[then("every operation names its audience")]
fn have_audiences(world: &mut World) {
    for one in entries(world.answer()) {
        let audience = one["x-lictor-audience"].as_array();
        assert!(audience.is_some_and(|all| !all.is_empty()), "{} names none", one["path"]);
    }
}

#[then(expr = "{word} is forbidden every operation whose audience is only people")]
async fn is_forbidden(world: &mut World, agent: String) {
    let is_for_people = |one: &Value| {
        list(&field(one, "x-lictor-audience").unwrap()).all(|to| to != "agent" && to != "public")
    };
    let operations = Vec::from_iter(entries(world.answer()).into_iter().filter(is_for_people));
    assert!(!operations.is_empty(), "no operation is only for people");
    let client = world.client(0, &agent).await;
    for one in operations {
        let path = field(&one, "path").unwrap().replace(['{', '}'], "");
        let answer = client.send(one["method"].as_str().unwrap(), &path, String::new()).await;
        assert!(answer.gist() == "forbidden", "{path} gave {answer}");
    }
}
