//! The MCP door: connecting to it, and what only its clients can do or be told.

use cucumber::{given, then, when};
use serde_json::{Value, json};

use super::secrets::assert_nowhere;
use crate::stage::mcp::wire::Wire;
use crate::stage::mcp::{Mcp, STATELESS};
use crate::stage::patience::eventually;
use crate::stage::request::Request;
use crate::world::World;

const OLDER: &str = "2025-11-25";

#[when(regex = "^([a-z]+) connects over ([^,]+)(?:, and (.+))?$")]
async fn connects(world: &mut World, agent: String, door: String, habit: String) {
    let habit = match habit.strip_prefix("its client answers questions with ") {
        Some(text) => {
            Some(json!({"action": "accept", "content": {"answer": text.trim_matches('"')}}))
        }
        None if habit == "its client declines questions" => Some(json!({"action": "decline"})),
        None if habit.is_empty() => None,
        None => panic!("{habit:?} is nothing that a client does"),
    };
    let (wire, revision) = match door.as_str() {
        "REST" => return drop(world.mcp_clients.remove(&agent)),
        "standard streams" => {
            let mut command = world.lictor();
            command.args(["mcp", "--agent", &agent]);
            (Wire::pipes(command, &world.log), OLDER)
        }
        "the connector address" => {
            let path = world.connectors.last().expect("there is no connector address").clone();
            (Wire::Http { client: world.client(0, "nobody").await, path }, STATELESS)
        }
        _ => {
            let wire = Wire::Http { client: world.client(0, &agent).await, path: "/mcp".into() };
            (wire, door.strip_prefix("MCP ").expect("a door"))
        }
    };
    world.mcp_clients.insert(agent, Mcp::connect(wire, revision, habit).await);
}

#[when(regex = "^([a-z]+) disconnects$")]
async fn disconnects(world: &mut World, agent: String) {
    let status = world.mcp(&agent).wire.close().await;
    assert!(status.is_none_or(|status| status.success()), "lictor mcp ended with {status:?}");
    world.mcp_clients.remove(&agent);
}

#[when(
    expr = "{word} opens {int} connections over {string}, calls {string} on each, and closes it"
)]
async fn comes_and_goes(
    world: &mut World,
    agent: String,
    times: usize,
    door: String,
    tool: String,
) {
    let request = Request::parse(&agent, &format!("calls '{tool}' with '{{}}'"));
    for _ in 0..times {
        connects(world, agent.clone(), door.clone(), String::new()).await;
        let answer = world.mcp(&agent).call(request.clone()).await;
        assert!(answer.json["status"] == "completed", "a call got {answer}");
        disconnects(world, agent.clone()).await;
    }
}

#[given(regex = "^([a-z]+)'s client presents (?:the token of ([a-z]+)|no token)$")]
fn presents(world: &mut World, agent: String, holder: String) {
    let bearer =
        if holder.is_empty() { holder } else { format!("Bearer {}", world.token(&holder)) };
    world.mcp_clients.get_mut(&agent).unwrap().wire.set_header("authorization", Some(bearer));
}

/// The name is only said to the host. Nothing looks it up or connects to it.
#[given(regex = r#"^([a-z]+)'s client gives its (Host|Origin) as "(.+)"$"#)]
fn gives_header(world: &mut World, agent: String, header: String, value: String) {
    let name = if header == "Host" { "host" } else { "origin" };
    world.mcp_clients.get_mut(&agent).unwrap().wire.set_header(name, Some(value));
}

#[when(regex = "^([a-z]+) sends the message '(.+)'$")]
async fn sends_message(world: &mut World, agent: String, text: String) {
    let answer = world.mcp(&agent).exchange(text, None).await;
    world.answers.push(answer);
}

#[when(regex = r#"^([a-z]+) (gets the prompt|reads the resource) "(.+)"$"#)]
async fn gets(world: &mut World, agent: String, deed: String, name: String) {
    let (method, params) = match deed.as_str() {
        "gets the prompt" => ("prompts/get", json!({"name": name})),
        _ => ("resources/read", json!({"uri": name})),
    };
    let answer = world.mcp(&agent).request(method, params).await;
    world.hear_and_identify(&agent, answer).await;
}

#[when(regex = "^([a-z]+) cancels the request$")]
async fn cancels(world: &mut World, agent: String) {
    world.mcp(&agent).cancel_last_request().await;
}

#[then(regex = "^the result (is|is not) flagged as an error$")]
fn is_flagged(world: &mut World, claim: String) {
    let (answer, result) = (world.answer(), &world.answer().rpc["result"]);
    assert!(result.is_object(), "it is no MCP result: {answer}");
    assert!((result["isError"] == true) == (claim == "is"), "it is {answer}");
}

#[given(regex = r#"^([a-z]+)'s client has been (told of the progress|asked) "(.+)"$"#)]
#[then(regex = r#"^([a-z]+)'s client has been (told of the progress|asked) "(.+)"$"#)]
async fn has_heard(world: &mut World, agent: String, how: String, text: String) {
    let method = if how == "asked" { "elicitation/create" } else { "notifications/progress" };
    let is_it = |one: &Value| one["method"] == method && one["params"]["message"] == text;
    let mcp = world.mcp(&agent);
    eventually(async || {
        let heard = mcp.heard();
        heard.iter().any(is_it).then_some(()).ok_or(format!("it has heard {heard:?}"))
    })
    .await;
}

#[then("over REST the same call is told the same, word for word")]
async fn same_over_rest(world: &mut World) {
    let wording = |world: &World| {
        let answer = world.answer();
        answer.json.to_string().replace(answer.call_id().expect("a reply"), "ID")
    };
    let (over_mcp, request) = (wording(world), world.last_request.clone().unwrap());
    world.mcp_clients.remove(&request.agent).expect("the call was not made over MCP");
    world.send(request).await;
    assert_eq!(wording(world), over_mcp);
}

/// What the command prints is not kept as an answer, since it is the one place for the secret.
#[when(expr = "{word} creates a connector address for {word}")]
async fn creates_connector(world: &mut World, person: String, agent: String) {
    let (url, mut command) = (world.host().await.url(), world.lictor());
    command.args(["connectors", "create", "--agent", &agent, "--as", &person, "--url", &url]);
    let printed = World::output_of(&mut command).await;
    let path = printed.text.trim().strip_prefix(&url).unwrap_or_else(|| panic!("got {printed}"));
    world.connectors.push(path.to_owned());
}

#[then("the connector address is in no answer, log, trace or stored byte")]
async fn connector_is_nowhere(world: &mut World) {
    let secret = world.connectors.last().and_then(|path| path.strip_prefix("/mcp/"));
    let secret = secret.expect("there is no connector address").to_owned();
    assert_nowhere(world, &[secret]).await;
}
