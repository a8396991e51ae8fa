//! The crate's behaviour, through its public API.
#![cfg(test)]

mod addresses;
mod approvals;
mod budgets;
mod ceilings;
mod conditions;
mod decisions;
mod loading;
mod patterns;
mod properties;
mod upstreams;
mod urls;

use lictor_core::{Ask, Capability};
use lictor_policy::{Caller, Decision, Policy, PolicyBuilder, Query, Rule};
use serde_json::Value;

fn builder(rules: impl IntoIterator<Item = Rule>) -> PolicyBuilder {
    rules.into_iter().fold(Policy::builder(), PolicyBuilder::rule)
}

fn policy(rules: impl IntoIterator<Item = Rule>) -> Policy {
    builder(rules).build().unwrap()
}

/// Gives a rule one action and one pattern, written `ACTION PATTERN`.
fn on(rule: Rule, entry: &str) -> Rule {
    let (action, pattern) = entry.split_once(' ').unwrap();
    rule.actions([action]).resources([pattern])
}

/// Reads `ACTION RESOURCE`.
fn capability(text: &str) -> Capability {
    let (action, resource) = text.split_once(' ').unwrap();
    Capability::new(action, resource)
}

fn decide(policy: &Policy, wanted: &str, args: &Value) -> Decision {
    policy.decide(&Query::new(&Caller::new("coder"), &capability(wanted), args, &Value::Null))
}

/// The decision for the agent `coder`, with no arguments, in a few words.
fn verdict(policy: &Policy, wanted: &str) -> String {
    summary(&decide(policy, wanted, &Value::Null))
}

fn summary(decision: &Decision) -> String {
    match decision {
        Decision::Allow { rule } => format!("allow {rule}"),
        Decision::Ask(asks) => asks.iter().fold("ask".into(), |text, ask| text + " " + &ask.rule),
        Decision::Refuse(refusal) => match &refusal.rule {
            Some(rule) => format!("{} {rule}", refusal.code),
            None => refusal.code.to_string(),
        },
    }
}

fn only_ask(policy: &Policy, wanted: &str) -> Ask {
    match decide(policy, wanted, &Value::Null) {
        Decision::Ask(mut asks) if asks.len() == 1 => asks.remove(0),
        other => panic!("expected one ask, got {other:?}"),
    }
}
