//! What conditions read beyond a call's arguments and facts, so that it can be judged again.

use std::borrow::Cow;

use lictor_policy::check_action;
use serde_json::{Map, Value, json};

use super::{Fields, REQUEST_CAP, abridged, at_most, fits, size};
use crate::case::Case;
use crate::description::Need;

/// Adds `args` and `claims`, where there are any. `shown` is what is kept of the arguments.
pub(super) fn add<'a>(case: &'a Case, listed: &'a [Need], shown: &Value, fields: &mut Fields<'a>) {
    let args = Vec::from_iter(listed.iter().map(|need| args_of(need, case, shown)));
    if !args.iter().all(|one| one.is_null()) {
        let (bound, cap) =
            (args.iter().map(|one| at_most(one) + 2).sum::<usize>(), 4 * REQUEST_CAP);
        if bound <= cap || size(&args) <= cap {
            fields.args = args;
        } else {
            fields.set("args", omitted());
        }
    }
    let caller = &case.ticket.caller;
    if caller.mandate().is_some() {
        fields.named.insert("claims", abridged(caller.claims()));
    }
}

/// Null stands for the call's arguments.
fn args_of<'a>(need: &'a Need, case: &Case, shown: &Value) -> Cow<'a, Value> {
    let description = &case.description;
    match &need.args {
        None if description.concealed.is_empty() && description.arguments == *case.arguments() => {
            Cow::Owned(Value::Null)
        }
        // A team's own `args` may hold what its arguments conceal.
        Some(whole @ Value::Object(args)) if check_action(&need.capability.action).is_ok() => {
            let mut all = whole["headers"].as_object().into_iter().flatten();
            if all.all(|(name, value)| is_shown(name, value, shown)) && fits(whole, REQUEST_CAP) {
                return Cow::Borrowed(whole);
            }
            let field = |name: &str, value: &Value| match (name, value) {
                ("headers", Value::Object(all)) => headers(all, shown),
                _ => abridged(value).into_owned(),
            };
            Cow::Owned(args.iter().map(|(name, value)| (name, field(name, value))).collect())
        }
        _ => Cow::Owned(omitted()),
    }
}

/// Conditions see a caller's own password. A value is kept only if the arguments show it anyway.
fn headers(all: &Map<String, Value>, shown: &Value) -> Value {
    let kept = |name, value: &Value| match is_shown(name, value, shown) {
        true => value.clone(),
        false => omitted(),
    };
    all.iter().map(|(name, value)| (name, kept(name, value))).collect()
}

fn is_shown(header: &str, value: &Value, shown: &Value) -> bool {
    let mut shown = shown["headers"].as_object().into_iter().flatten();
    shown.any(|(other, text)| other.eq_ignore_ascii_case(header) && text == value)
}

fn omitted() -> Value {
    json!({"omitted": true})
}
