//! The words for a mandate's id, budgets and claims on the command line.

use lictor_host::MANDATE_PREFIX;
use serde_json::{Value, json};

const FORMS: &str = "write a limit and a unit, such as '100 calls' or '5.00 usd/day', and then any \
    of id=, actions=, resources=, window= and amount=";

/// `LIMIT UNIT[/WINDOW]` and then `KEY=VALUE` words, or the keys alone.
pub(super) fn budget(text: &str) -> Result<Value, String> {
    let (mut budget, mut short) = (json!({}), Vec::new());
    for word in shlex::split(text).ok_or(FORMS)? {
        let (key, items) = match word.split_once('=') {
            None => {
                short.push(word);
                continue;
            }
            Some((key @ ("id" | "unit" | "limit" | "window" | "amount"), value)) => {
                set(&mut budget, key, value)?;
                continue;
            }
            Some(("actions", names)) => ("actions", names.split(',').collect()),
            // A pattern may have a comma in it, so each has a key of its own.
            Some(("resources", pattern)) => ("resources", vec![pattern]),
            Some((key, _)) => return Err(format!("a budget has no {key:?}; {FORMS}")),
        };
        let earlier = budget[key].as_array().into_iter().flatten().cloned();
        budget[key] = earlier.chain(items.into_iter().map(Value::from)).collect();
    }
    if let short = short.join(" ")
        && !short.is_empty()
    {
        let (limit, rest) = short.split_at(short.find(char::is_alphabetic).ok_or(FORMS)?);
        set(&mut budget, "limit", limit)?;
        for (key, value) in ["unit", "window"].into_iter().zip(rest.splitn(2, '/')) {
            set(&mut budget, key, value)?;
        }
    }
    (budget["limit"].is_string() && budget["unit"].is_string())
        .then_some(budget)
        .ok_or(FORMS.into())
}

fn set(budget: &mut Value, key: &str, value: &str) -> Result<(), String> {
    match std::mem::replace(&mut budget[key], value.trim().into()) {
        Value::Null => Ok(()),
        _ => Err(format!("its {key} is given twice")),
    }
}

pub(super) fn claim(text: &str) -> Result<(String, Value), String> {
    let fix = "write NAME=VALUE for text, or NAME:=VALUE for JSON, such as limit:=20";
    let (name, value) = text.split_once('=').ok_or(fix)?;
    let (name, value) = match name.strip_suffix(':') {
        Some(name) => (name, serde_json::from_str(value).map_err(|_| fix)?),
        None => (name, value.into()),
    };
    if name.is_empty() { Err(fix.into()) } else { Ok((name.to_owned(), value)) }
}

/// A token, which is an easy slip here, must not be echoed or put in a URL.
pub(super) fn path(id: &str) -> Result<String, &'static str> {
    if id.starts_with(MANDATE_PREFIX) {
        return Err("that is a mandate's token; give its id, as `lictor mandate list` shows it");
    }
    let is_id =
        id.strip_prefix("m_").is_some_and(|rest| rest.chars().all(|c| c.is_ascii_alphanumeric()));
    let fix = "a mandate's id begins with m_; `lictor mandate list` shows them";
    is_id.then(|| format!("/v1/mandates/{id}")).ok_or(fix)
}
