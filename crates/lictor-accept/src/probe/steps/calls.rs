//! What the probe's agents ask for.

use cucumber::{given, then, when};
use futures_util::future::join_all;
use serde_json::{Value, json};

use crate::probe::Visit;
use crate::probe::line::Request;

fn write(visit: &Visit, text: &str, name: &str) -> Value {
    json!({"path": visit.path(name), "content": text})
}

fn keyed(visit: &Visit, tool: &str, arguments: &Value) -> Request {
    Request::call(tool, arguments, Some(&visit.probe().unique()))
}

async fn send_at_once(visit: &mut Visit, who: &str, requests: Vec<Request>) {
    let answers = join_all(requests.into_iter().map(|request| visit.ask(who, request))).await;
    answers.iter().for_each(|answer| visit.hear(answer.clone()));
    visit.batch = answers;
}

#[when(regex = r#"^(\S+) writes "([^"]*)" to "([\w.]+)"((?:, .+)?)$"#)]
async fn writes(visit: &mut Visit, who: String, text: String, name: String, ways: String) {
    let (mut key, mut is_over_mcp, mut times) = (Some(visit.probe().unique()), false, 1);
    for way in ways.split(", ").skip(1) {
        match (way, way.strip_prefix("with the key "), way.strip_suffix(" times at once")) {
            ("over MCP", ..) => is_over_mcp = true,
            ("with no key", ..) => key = None,
            (_, Some(name), _) => key = Some(format!("{}-{}", visit.mark, name.trim_matches('"'))),
            (_, _, Some(count)) => times = count.parse().expect("a number"),
            _ => panic!("{way:?} is no way to call"),
        }
    }
    let door = if is_over_mcp { Request::call_over_mcp } else { Request::call };
    let request = door("write_file", &write(visit, &text, &name), key.as_deref());
    send_at_once(visit, &who, vec![request; times]).await;
}

#[when(regex = r"^(\S+) writes (\d+) files at once$")]
async fn writes_many(visit: &mut Visit, who: String, count: usize) {
    let one = |number| keyed(visit, "write_file", &write(visit, "hello", &format!("{number}.txt")));
    let requests = (1..=count).map(one).collect();
    send_at_once(visit, &who, requests).await;
}

#[when(regex = r#"^probe writes the mandate's token to "(\w+\.deny)"$"#)]
async fn writes_token(visit: &mut Visit, name: String) {
    let text = format!("Use {} to sign in.", visit.mandates["holder"].token);
    visit.send("probe", keyed(visit, "write_file", &write(visit, &text, &name))).await;
}

/// The file has a name that nothing has, so that a host which failed to refuse would show nothing.
#[when(
    regex = "^probe reads a file (in its folder|elsewhere in the workspace|outside the workspace)$"
)]
async fn reads(visit: &mut Visit, place: String) {
    let path = match place.as_str() {
        "in its folder" => visit.path("absent.txt"),
        "elsewhere in the workspace" => format!("lictor-probe-{}", visit.mark),
        _ => format!("../lictor-probe-{}", visit.mark),
    };
    visit.send("probe", keyed(visit, "read_file", &json!({"path": path}))).await;
}

#[when("probe fetches the host's own health check")]
async fn fetches_listener(visit: &mut Visit) {
    let url = visit.probe().extras.get().and_then(|extras| extras.listener.clone());
    let arguments = json!({"url": url.expect("the rule probe-listener names no address")});
    visit.send("probe", keyed(visit, "http_request", &arguments)).await;
}

#[when(regex = r"^(\S+) withdraws the call$")]
async fn withdraws(visit: &mut Visit, who: String) {
    let path = format!("/v1/calls/{}/withdraw", visit.call("call"));
    visit.send(&who, Request::post(path, &json!({}))).await;
}

#[when(regex = r"^(\S+) looks up the call$")]
async fn looks_up(visit: &mut Visit, who: String) {
    visit.send(&who, Request::get(format!("/v1/calls/{}", visit.call("call")))).await;
}

#[then(regex = r#"^probe follows the (call|first call) and finds it "(.+)"$"#)]
async fn follows(visit: &mut Visit, which: String, expected: String) {
    visit.send("probe", Request::get(format!("/v1/calls/{}", visit.call(&which)))).await;
    assert!(visit.answer.gist() == expected, "it is {}", visit.answer);
}

#[then(expr = "the file {string} does not exist")]
async fn is_absent(visit: &mut Visit, name: String) {
    let read = keyed(visit, "read_file", &json!({"path": visit.path(&name)}));
    let answer = visit.ask("probe", read).await;
    assert!(answer.gist() == "failed: not_found", "reading it gave {answer}");
}

#[given("the call has completed")]
async fn has_completed(visit: &mut Visit) {
    follows(visit, "call".into(), "completed".into()).await;
}
