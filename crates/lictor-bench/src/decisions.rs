//! The cost of one decision.

use std::hint::black_box;
use std::time::Instant;

use lictor::{BoxError, Caller, Capability, Policy, Query};
use lictor_policy::Decision;
use serde_json::json;

use crate::{Effort, median, rules};

pub(crate) fn report(effort: Effort) -> Result<(), BoxError> {
    println!("| Rules | File | URL | Tool, with a condition |\n|---|---|---|---|");
    for (kind, count, policy) in [
        ("mixed", 100, rules::mixed as fn(usize) -> _),
        ("distinct prefixes", 10, rules::distinct),
        ("distinct prefixes", effort.most_rules, rules::distinct),
    ] {
        let policy = policy(count).build()?;
        // Spread over all the rules, so that a large policy pays for its cache misses.
        let asked = |action: &str, resource: fn(usize) -> String| {
            let each = (0..count / 5).map(|n| Capability::new(action, resource(n * 5)));
            micros(&policy, &each.collect::<Vec<_>>(), effort)
        };
        let file = asked("fs:read", |n| format!("area{}/src/net/client.rs", n + 1))?;
        let url = asked("http:write", |n| format!("https://api{}.example.com/v1/orders/7", n + 2))?;
        let tool = asked("tool:call", |n| format!("shop{}/refund", n + 3))?;
        println!("| {count}, {kind} | {file:.2} µs | {url:.2} µs | {tool:.2} µs |");
    }
    Ok(())
}

fn micros(policy: &Policy, asked: &[Capability], effort: Effort) -> Result<f64, BoxError> {
    let (caller, args, facts) = (Caller::new("coder"), json!({"amount": 5}), json!({}));
    let decide = |capability| policy.decide(&Query::new(&caller, capability, &args, &facts));
    if !asked.iter().all(|capability| matches!(decide(capability), Decision::Allow { .. })) {
        return Err("a capability that should be allowed is not".into());
    }
    let round = |_| {
        let started = Instant::now();
        for capability in asked.iter().cycle().take(effort.decisions as usize) {
            black_box(decide(black_box(capability)));
        }
        started.elapsed().as_secs_f64() * 1e6 / f64::from(effort.decisions)
    };
    Ok(median((0..effort.rounds).map(round).collect()))
}
