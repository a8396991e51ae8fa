//! Whether a decision hangs on something that the journal cut, concealed or scrubbed.

use lictor_core::{REDACTED, RefusalCode};
use lictor_policy::{Decision, Effect, Policy, Query, Reason};
use serde_json::Value;

pub(super) fn is_scrubbed(text: &str) -> bool {
    text.contains(REDACTED)
}

/// The policy's decision, unless it could be another with the values that are missing.
pub(super) fn decide(policy: &Policy, query: &Query<'_>) -> Option<Decision> {
    if is_scrubbed(&query.capability.resource) {
        return None;
    }
    let inputs = [("args", query.args), ("facts", query.facts), ("claims", query.caller.claims())];
    if !inputs.iter().any(|(_, value)| has_gap(value)) {
        return Some(policy.decide(query));
    }
    let (decision, reasons) = policy.explain(query);
    let (doubtful, sure): (Vec<_>, Vec<_>) = reasons.iter().partition(|reason| {
        let when = reason.when.as_deref().unwrap_or_default();
        inputs.iter().any(|(name, value)| may_read_gap(when, name, value))
    });
    let strongest = |rules: Vec<&Reason>| rules.iter().map(|rule| strength(rule.effect)).max();
    let (doubtful, sure) =
        (strongest(doubtful), strongest(sure.into_iter().filter(|rule| rule.applies).collect()));
    let stands = match &decision {
        Decision::Refuse(refusal) if refusal.code == RefusalCode::OutsideCeiling => true,
        // Any rule in doubt may be the one that opens a private address.
        Decision::Refuse(refusal) if refusal.code == RefusalCode::PermissionRequired => {
            doubtful.is_none()
        }
        _ => doubtful <= sure,
    };
    stands.then_some(decision)
}

pub(super) fn strength(effect: Effect) -> u8 {
    match effect {
        Effect::Allow => 0,
        Effect::Ask => 1,
        Effect::Deny => 2,
    }
}

/// Errs towards yes: any use of the variable but `variable.field` may read all of it.
fn may_read_gap(condition: &str, variable: &str, value: &Value) -> bool {
    let is_in_name = |letter: char| letter.is_ascii_alphanumeric() || letter == '_';
    condition.split(variable).skip(1).any(|after| {
        let field = after.strip_prefix('.').and_then(|rest| {
            let (field, next) = rest.split_at(rest.find(|c| !is_in_name(c)).unwrap_or(rest.len()));
            (!field.is_empty() && !next.trim_start().starts_with('(')).then_some(field)
        });
        is_omitted(value) || has_gap(field.map_or(value, |field| &value[field]))
    })
}

fn has_gap(value: &Value) -> bool {
    match value {
        Value::String(text) => is_scrubbed(text),
        Value::Array(items) => items.iter().any(has_gap),
        Value::Object(fields) => {
            is_omitted(value) || fields.iter().any(|(name, one)| is_scrubbed(name) || has_gap(one))
        }
        _ => false,
    }
}

fn is_omitted(value: &Value) -> bool {
    value["omitted"] == true
}
