//! What an agent may be said to do, and the capability that each deed needs.

use serde_json::{Map, Value, json};

use super::Question;
use super::vocabulary::Sentence;

pub(super) struct Deed {
    pub(super) words: &'static str,
    pub(super) action: &'static str,
    /// The fields of `args` that a step may set, unless they are a tool's own. The others follow
    /// from the resource.
    pub(super) fields: Option<&'static [&'static str]>,
}

const FILE: Option<&[&str]> = Some(&["operation", "size"]);
const HTTP: Option<&[&str]> = Some(&["headers", "json"]);
const MODEL: Option<&[&str]> = Some(&["max_output_tokens", "stream", "tools"]);

pub(super) const DEEDS: [Deed; 11] = [
    Deed { words: r#"read "PATH""#, action: "fs:read", fields: FILE },
    Deed { words: r#"write "PATH""#, action: "fs:write", fields: FILE },
    Deed { words: r#"fetch "URL""#, action: "http:read", fields: HTTP },
    Deed { words: r#"post to "URL""#, action: "http:write", fields: HTTP },
    Deed { words: r#"send METHOD to "URL""#, action: "http:write", fields: HTTP },
    Deed { words: r#"connect to "ENDPOINT""#, action: "net:connect", fields: Some(&[]) },
    Deed { words: r#"run "LINE""#, action: "proc:spawn", fields: Some(&["cwd"]) },
    Deed { words: r#"use the model "SEAT""#, action: "model:call", fields: MODEL },
    Deed { words: r#"call "TOOL""#, action: "tool:call", fields: None },
    Deed { words: r#"get the prompt "PROMPT""#, action: "prompt:get", fields: None },
    Deed { words: r#"read the resource "RESOURCE""#, action: "resource:read", fields: Some(&[]) },
];

/// What a sentence with a deed asks, but for the agent, the facts and the claims.
pub(super) fn question(sentence: &Sentence<'_>) -> Result<Question, String> {
    let Deed { mut action, fields, .. } = DEEDS[sentence.deed.expect("it has a deed")];
    let (resource, mut args) = (sentence.resource.clone(), object(sentence.json.unwrap_or("{}"))?);
    if let Some(fields) = fields
        && let Some(name) = args.keys().find(|name| !fields.contains(&name.as_str()))
    {
        return Err(format!("{name:?} cannot be given for {action}; it takes {fields:?}"));
    }
    // A real call's are in lower case, however they were sent.
    if let (Some(Value::Object(headers)), Some(_)) = (args.get_mut("headers"), fields) {
        *headers = headers.iter().map(|(name, is)| (name.to_lowercase(), is.clone())).collect();
    }
    match sentence.method {
        "" => {}
        method @ ("GET" | "HEAD" | "OPTIONS" | "POST" | "PUT" | "PATCH" | "DELETE") => {
            action =
                if ["GET", "HEAD", "OPTIONS"].contains(&method) { "http:read" } else { action };
            args.insert("method".into(), method.into());
        }
        other => return Err(format!("{other} is not an HTTP method, such as PUT or DELETE")),
    }
    if action == "net:connect" {
        let parts = resource.rsplit_once(':');
        let parts = parts.and_then(|(host, port)| Some((host, port.parse::<u16>().ok()?)));
        let (host, port) =
            parts.ok_or("write the endpoint as a host and a port: db.internal:5432")?;
        args.extend([("host".into(), json!(host.to_lowercase())), ("port".into(), json!(port))]);
    }
    if let ("resource:read", Some((_, uri))) = (action, resource.split_once('/')) {
        args.insert("uri".into(), uri.into());
    }
    let is_a_path_or_url = action.starts_with("fs:") || action.starts_with("http:");
    if resource.contains("**") || (is_a_path_or_url && resource.contains('*')) {
        return Err("this is a pattern, and a step tries one name; give examples of it".into());
    }
    Ok(Question { action, resource, args, ..Question::default() })
}

pub(super) fn object(json: &str) -> Result<Map<String, Value>, String> {
    serde_json::from_str(json).map_err(|why| format!("'{json}' is not a JSON object: {why}"))
}
