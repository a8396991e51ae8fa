//! Finds the upstream for a request, and names the capability that it needs.

use std::sync::Arc;
use std::time::Duration;

use lictor_core::{Action, EffectKind, Refusal, RefusalCode, sabotage};
use lictor_layers::{Context, Description};
use serde_json::{Map, Value, json};

use super::Plan;
use crate::roster::{Offer, Roster, capability};
use crate::setback::Setback;
use crate::upstream::Upstream;

const LONGEST_URI: usize = 8 << 10;
/// Within the time that the stack allows for describing a request.
const LISTING_WAIT: Duration = Duration::from_secs(45);

type Described = Result<(Description, Plan), Refusal>;

pub(super) async fn tool(
    roster: &Roster,
    upstream: &str,
    name: &str,
    arguments: &Value,
    context: Context<'_>,
) -> Described {
    let gone = || {
        let code = if context.is_approved() {
            RefusalCode::ResourceChanged
        } else {
            RefusalCode::UnknownTool
        };
        Refusal::new(code, format!("The upstream {upstream} no longer has the tool {name}."))
    };
    let upstream = roster.named(upstream).ok_or_else(gone)?;
    let mut plan = plan(&upstream, json!({"name": name, "arguments": arguments}));
    if context.is_approved() {
        // The person saw the tool as it was, and not every upstream announces a change.
        let listed = async { upstream.list_tools(&*upstream.connection().await?).await };
        let listed = tokio::time::timeout(LISTING_WAIT, listed).await;
        let listed =
            listed.unwrap_or_else(|_| Err(Setback::Unsent("is slow to list its tools".into())));
        listed.map_err(|why| later(&upstream, &why))?;
    }
    // Before the first listing there is only a keyed retry to describe, for the journal to answer.
    let has_listed = upstream.has_listed();
    let definition = upstream.catalog().definition_hash(name);
    if has_listed && definition.is_none() {
        return Err(gone());
    }
    plan.definition = definition.filter(|_| !sabotage::bypassed("tool-definition"));
    plan.effect = upstream.settings.effect_of(name);
    let description = Description::new(plan.effect, arguments.clone())
        .needs(capability(Action::TOOL_CALL, &upstream, name))
        .facts(json!({"definition": plan.definition}));
    Ok((description, plan))
}

/// The refusal that leaves an approved call approved, to be tried again.
pub(super) fn later(upstream: &Upstream, why: &Setback) -> Refusal {
    Refusal::new(RefusalCode::RateLimited, format!("The upstream {} {why}.", upstream.name()))
}

pub(super) fn prompt(roster: &Roster, params: &Value, context: Context<'_>) -> Described {
    let offer = find_prompt(roster, &params["name"], context)?;
    let arguments = texts(&params["arguments"], "arguments")?;
    let sent = json!({"name": offer.name, "arguments": arguments});
    Ok(read(params, Action::PROMPT_GET, &offer, arguments.into(), sent))
}

pub(super) fn resource(roster: &Roster, params: &Value, context: Context<'_>) -> Described {
    let offer = find_resource(roster, &params["uri"], context)?;
    let sent = json!({"uri": offer.name});
    Ok(read(params, Action::RESOURCE_READ, &offer, sent.clone(), sent))
}

pub(super) fn completion(roster: &Roster, params: &Value, context: Context<'_>) -> Described {
    let (reference, argument) = (&params["ref"], &params["argument"]);
    let (name, value) =
        (text(&argument["name"], "argument.name")?, text(&argument["value"], "argument.value")?);
    let mut known = texts(&params["context"]["arguments"], "context.arguments")?;
    let mut sent = json!({"argument": {"name": name, "value": value}});
    if !known.is_empty() {
        sent["context"] = json!({"arguments": known});
    }
    match reference["type"].as_str() {
        Some("ref/prompt") => {
            let offer = find_prompt(roster, &reference["name"], context)?;
            sent["ref"] = json!({"type": "ref/prompt", "name": offer.name});
            known.insert(name.into(), value.into());
            Ok(read(params, Action::PROMPT_GET, &offer, known.into(), sent))
        }
        Some("ref/resource") => {
            let offer = find_resource(roster, &reference["uri"], context)?;
            sent["ref"] = json!({"type": "ref/resource", "uri": offer.name});
            Ok(read(params, Action::RESOURCE_READ, &offer, json!({"uri": offer.name}), sent))
        }
        _ => Err(Refusal::invalid("ref.type must be \"ref/prompt\" or \"ref/resource\".")),
    }
}

/// A read of `offer`. Conditions see `args`, and the upstream gets `sent`.
fn read(
    params: &Value,
    action: Action,
    offer: &Offer,
    args: Value,
    sent: Value,
) -> (Description, Plan) {
    let needed = capability(action, &offer.upstream, &offer.name);
    let description = Description::new(EffectKind::Read, params.clone()).needs_with(needed, args);
    (description, plan(&offer.upstream, sent))
}

fn plan(upstream: &Arc<Upstream>, params: Value) -> Plan {
    Plan {
        upstream: Arc::clone(upstream),
        params,
        effect: EffectKind::Read,
        definition: None,
        _keeps_it_running: upstream.calls.token(),
    }
}

fn find_prompt(roster: &Roster, name: &Value, context: Context<'_>) -> Result<Offer, Refusal> {
    let name = text(name, "name")?;
    let found = roster.prompt(context.caller(), name);
    found.ok_or_else(|| unknown(roster, context, format!("There is no prompt {name:?}.")))
}

fn find_resource(roster: &Roster, uri: &Value, context: Context<'_>) -> Result<Offer, Refusal> {
    let uri = text(uri, "uri")?;
    if uri.len() > LONGEST_URI || uri.contains(char::is_control) {
        return Err(Refusal::invalid("uri is over 8 KiB long, or has a control character."));
    }
    let found = roster.resource(context.caller(), uri);
    found.ok_or_else(|| unknown(roster, context, format!("There is no resource {uri:?}.")))
}

/// What was approved may belong to an upstream that has yet to list it, and then it waits.
fn unknown(roster: &Roster, context: Context<'_>, message: String) -> Refusal {
    if context.is_approved() && !roster.members().iter().all(|upstream| upstream.has_listed()) {
        return Refusal::new(RefusalCode::RateLimited, message);
    }
    Refusal::invalid(message)
}

fn text<'a>(value: &'a Value, field: &str) -> Result<&'a str, Refusal> {
    value.as_str().ok_or_else(|| Refusal::invalid(format!("{field} must be given, as a string.")))
}

fn texts(value: &Value, field: &str) -> Result<Map<String, Value>, Refusal> {
    match value {
        Value::Null => Ok(Map::new()),
        Value::Object(fields) if fields.values().all(Value::is_string) => Ok(fields.clone()),
        _ => Err(Refusal::invalid(format!("{field} must be an object whose values are strings."))),
    }
}
