//! A caller's standing in short sentences, one a line, for a small model.

use lictor_core::Timestamp;
use lictor_policy::{Bearing, Effect};

use super::{Allowance, Standing};

pub(super) fn summary(standing: &Standing<'_>, now: Timestamp) -> String {
    let mut lines = Vec::new();
    if let Some(suspension) = &standing.suspended {
        let person = &suspension.person;
        lines.push(format!(
            "{person} has suspended you. Nothing will run. Stop, and tell a person."
        ));
    }
    lines.push(match (standing.mandate, standing.expires_at) {
        (Some(id), Some(end)) => format!(
            "You are the agent {}, under the mandate {id}. It ends in {}, at {end:.0}.",
            standing.agent,
            span(end.duration_since(now).as_secs())
        ),
        _ => format!("You are the agent {}.", standing.agent),
    });
    for entries in &standing.ceiling {
        lines.push("You can ask only for these, whatever the lines below say:".into());
        lines.extend(entries.iter().map(|entry| {
            let (action, pattern) = entry.split_once(' ').unwrap_or((entry, ""));
            format!("- {}: {}", deed(action), resource(pattern))
        }));
        lines.extend(entries.is_empty().then(|| "- nothing at all".into()));
    }
    for (heading, rules) in [
        ("You may:", &standing.allowed),
        (
            "A person must approve these first, even if they are listed above:",
            &standing.needs_approval,
        ),
        ("You may never, even if it is listed above:", &standing.denied),
    ] {
        lines.extend((!rules.is_empty()).then(|| heading.into()));
        lines.extend(rules.iter().map(rule));
    }
    lines.extend(standing.truncated.then(|| "There are more rules than are listed here.".into()));
    lines.push(match standing.otherwise {
        Effect::Ask => "What no rule covers waits for a person's approval.".into(),
        _ => "What no rule covers is refused.".into(),
    });
    if standing.claims.as_object().is_some_and(|claims| !claims.is_empty()) {
        lines.push(format!("Rules know these claims about you: {}", standing.claims));
    }
    lines.push(match standing.budgets[..] {
        [] => "No budget limits you.".into(),
        _ => "A call must fit in every budget that counts it:".into(),
    });
    lines.extend(standing.budgets.iter().map(|one| budget(one, standing.mandate)));
    lines.join("\n")
}

fn rule(rule: &Bearing) -> String {
    let deeds = Vec::from_iter(rule.actions.iter().map(|action| deed(action))).join(" and ");
    let resources = Vec::from_iter(rule.resources.iter().map(|one| resource(one))).join(", ");
    let mut line = format!("- {deeds}: {resources}");
    line.extend((!rule.except.is_empty()).then(|| format!(", except {}", rule.except.join(", "))));
    line.extend(rule.when.iter().map(|when| format!(", when {when}")));
    line.extend(rule.reason.iter().map(|reason| format!(" ({reason})")));
    line
}

fn deed(action: &str) -> &str {
    match action {
        "fs:read" => "read files",
        "fs:write" => "change files",
        "fs:*" => "read and change files",
        "http:read" => "fetch URLs",
        "http:write" => "send to URLs",
        "http:*" => "fetch and send to URLs",
        "net:connect" | "net:*" => "open connections",
        "proc:spawn" | "proc:*" => "run commands",
        "model:call" | "model:*" => "call models",
        "tool:call" | "tool:*" => "call tools",
        other => other,
    }
}

fn resource(pattern: &str) -> &str {
    if pattern == "**" { "any" } else { pattern }
}

fn budget(Allowance { balance, left }: &Allowance, own_mandate: Option<&str>) -> String {
    let whose = match balance.scope.split_once(':') {
        Some(("mandate", id)) if Some(id) != own_mandate => ", shared with a mandate above yours",
        Some(("agent", _)) if own_mandate.is_some() => ", shared with the whole agent",
        Some(("run", _)) => ", for this run",
        Some(_) => "",
        None => ", shared with all agents",
    };
    let (id, limit, unit) = (&balance.id, balance.limit, &balance.unit);
    let mut line = format!("- {id}: {left} of {limit} {unit} left{whose}.");
    line.extend(balance.resets_at.map(|time| format!(" It starts afresh at {time}.")));
    line
}

fn span(seconds: i64) -> String {
    match seconds {
        ..120 => format!("{} seconds", seconds.max(0)),
        120..7200 => format!("{} minutes", seconds / 60),
        7200..172_800 => format!("{} hours", seconds / 3600),
        _ => format!("{} days", seconds / 86_400),
    }
}
