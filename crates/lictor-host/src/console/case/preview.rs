//! Exactly what a call will do, in the form that suits its kind.

use maud::{Markup, html};
use serde_json::Value;

use super::{Case, files};
use crate::console::gate::Arrival;
use crate::console::show::{self, Room, plain};

/// The words that follow "wants to", and the detail.
pub(super) type Preview = (Markup, Markup);

/// It goes by the action that was judged, so no upstream's tool can pass for one of the host's.
pub(super) async fn of(arrival: &Arrival, case: &Case, room: &mut Room) -> Preview {
    let (arguments, capabilities) = (case.part("arguments"), case.capabilities());
    let (action, tool) =
        (case.call.action.as_deref().unwrap_or_default(), case.call.tool.as_deref());
    let resource = capabilities.first().map_or("", |first| &first.resource);
    let known = match action {
        _ if !arguments.is_object() => None,
        _ if tool == Some("run_command") && action != "tool:call" => command(arguments, room),
        "fs:write" => files::preview(arrival, case, room).await,
        "http:read" | "http:write" => request(arguments, resource, room),
        "proc:spawn" => command(arguments, room),
        "model:call" => Some(model(arguments, resource, room)),
        _ => None,
    };
    let (deed, detail) = known.unwrap_or_else(|| {
        let deed = match action {
            _ if resource.is_empty() => html! { "call " (show::code(tool.unwrap_or("a tool"))) },
            "tool:call" => html! { "call " (target(resource, room)) },
            "fs:read" => html! { "read " (target(resource, room)) },
            "net:connect" => html! { "open a tunnel to " (target(resource, room)) },
            _ => html! { "use " (show::code(action)) " on " (target(resource, room)) },
        };
        (deed, rest(arguments, room))
    });
    let facts = case.part("facts").as_object().filter(|facts| !facts.is_empty());
    // A file's facts are what its preview already says.
    let has_facts = facts.is_some() && !action.starts_with("fs:");
    (
        deed,
        html! { (detail) @if has_facts { (panel("What the host worked out", room.fields(case.part("facts")))) } },
    )
}

pub(super) fn target(resource: &str, room: &mut Room) -> Markup {
    html! { code { (room.name(resource)) } }
}

pub(super) fn panel(caption: impl maud::Render, body: Markup) -> Markup {
    html! { figure { figcaption { (caption) } (body) } }
}

fn rest(arguments: &Value, room: &mut Room) -> Markup {
    match arguments {
        Value::Null => html! { p.faint { "Its arguments are not kept." } },
        Value::Object(fields) if fields.is_empty() => html! { p.faint { "It has no arguments." } },
        _ => panel("Arguments", room.fields(arguments)),
    }
}

fn request(arguments: &Value, resource: &str, room: &mut Room) -> Option<Preview> {
    let (url, method) = (arguments["url"].as_str()?, arguments["method"].as_str().unwrap_or("GET"));
    let method = method.to_ascii_uppercase();
    // The resource is where it really goes, however the agent spelled that.
    let deed = html! { "send " (room.name(&method)) " to " (target(resource, room)) };
    let has_headers = arguments["headers"].as_object().is_some_and(|headers| !headers.is_empty());
    let detail = html! {
        pre { code { b { (room.name(&method)) } " " (room.name(url)) } }
        @if has_headers { (room.fields(&arguments["headers"])) }
        @match &arguments["body"] {
            Value::Null => {},
            Value::String(body) => (room.block(body)),
            other => { p.omitted { "The body is not kept as text. This is what is known of it:" } (room.fields(other)) },
        }
        (others(arguments, &["method", "url", "headers", "body"], room))
    };
    Some((deed, panel("Request", detail)))
}

fn command(arguments: &Value, room: &mut Room) -> Option<Preview> {
    let (how, line) = match (arguments["shell"].as_str(), arguments["argv"].as_array()) {
        (Some(line), None) => ("Shell line", line.to_owned()),
        (None, Some(words)) => {
            ("Command, with no shell", Vec::from_iter(words.iter().map(quoted)).join(" "))
        }
        _ => return None,
    };
    let caption = html! {
        (how) ", in "
        @match arguments["cwd"].as_str() { Some(cwd) => (target(cwd, room)), None => "the workspace's root" }
    };
    let detail = html! { (room.block(&line)) (others(arguments, &["shell", "argv", "cwd"], room)) };
    Some((html! { "run a command" }, panel(caption, detail)))
}

/// The arguments that a preview has no place of its own for, so that it leaves none out.
fn others(arguments: &Value, shown: &[&str], room: &mut Room) -> Markup {
    let all = arguments.as_object().into_iter().flatten();
    let others = all.filter(|(name, value)| !shown.contains(&name.as_str()) && !value.is_null());
    let others =
        serde_json::Map::from_iter(others.map(|(name, value)| (name.clone(), value.clone())));
    html! { @if !others.is_empty() { (room.fields(&others.into())) } }
}

/// Shows where each argument ends.
fn quoted(word: &Value) -> String {
    let word = plain(word);
    let is_bare = |letter: char| letter.is_ascii_alphanumeric() || "-_./=:,@%+".contains(letter);
    if !word.is_empty() && word.chars().all(is_bare) {
        word
    } else {
        format!("'{}'", word.replace('\'', r"'\''"))
    }
}

fn model(arguments: &Value, seat: &str, room: &mut Room) -> Preview {
    let deed = html! { "call the model " (target(seat, room)) };
    let detail = match arguments.get("request") {
        Some(request) => panel("Request", room.fields(request)),
        None => {
            html! { p.notice.warn { "The request is not kept whole." } (rest(arguments, room)) }
        }
    };
    (deed, detail)
}
