//! A command, as `run_command` would have it judged.

use lictor_core::{Capability, Refusal, RefusalCode};
use lictor_policy::{Caller, Decision, Query};
use lictor_process::{Wish, judge_line};
use serde_json::{Map, Value};

use crate::config::Config;

/// Reads `line` as a shell line, and gives the one of its needs that fares worst.
pub(super) fn deciding_need(
    config: &Config,
    caller: &Caller,
    line: &str,
    args: &Map<String, Value>,
    facts: &Value,
) -> Result<(Capability, Value), Refusal> {
    let cwd = args.get("cwd").and_then(Value::as_str).map(Into::into);
    let policy = config.policy();
    let needs = judge_line(&config.sandbox, &policy, caller, &Wish { cwd, ..Wish::shell(line) })?;
    let rank = |(need, args): &(Capability, Value)| match policy
        .decide(&Query::new(caller, need, args, facts))
    {
        Decision::Refuse(refusal) if refusal.code != RefusalCode::PermissionRequired => 0,
        Decision::Refuse(_) => 1,
        Decision::Ask(_) => 2,
        Decision::Allow { .. } => 3,
    };
    needs.into_iter().min_by_key(rank).ok_or_else(|| Refusal::invalid("It names no command."))
}
