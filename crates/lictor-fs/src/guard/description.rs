//! A plan, as rules, approvers and the journal see it.

use base64::prelude::{BASE64_STANDARD, Engine};
use lictor_core::{Action, Capability, EffectKind, sabotage};
use lictor_layers::Description;
use lictor_policy::{Caller, Effect, Policy, Query};
use serde_json::{Value, json};

use crate::FileOperation;
use crate::path::Place;
use crate::plan::{Held, Plan};
use crate::request::{Verb, Wish};

/// The journal holds no integer that a double cannot.
const LARGEST_EXACT: u64 = (1 << 53) - 1;

/// What a condition reads as `args`.
pub(crate) fn condition_args(operation: FileOperation, path: &str, size: u64) -> Value {
    json!({"operation": operation.as_str(), "path": path, "size": size.min(LARGEST_EXACT)})
}

pub(super) fn of(plan: &Plan) -> Description {
    let (operation, arguments) = (plan.wish.operation(), arguments(&plan.wish));
    let description = match operation {
        FileOperation::Read | FileOperation::List | FileOperation::Search => {
            Description::new(EffectKind::Read, arguments)
        }
        _ => Description::new(EffectKind::Irreversible, arguments).facts(facts(plan)),
    };
    needs(plan).into_iter().fold(description, |description, (capability, size)| {
        let args = condition_args(operation, &capability.resource, size);
        description.needs_with(capability, args)
    })
}

/// In the caller's spelling, so that a retry is the same request even if its paths now lead
/// elsewhere.
fn arguments(wish: &Wish) -> Value {
    let path = &wish.path;
    let mut arguments = match &wish.verb {
        Verb::Read { offset, limit } => {
            json!({"path": path, "offset": exact(*offset), "limit": limit.map(exact)})
        }
        Verb::Write { content } => match str::from_utf8(content) {
            Ok(text) => json!({"path": path, "content": text}),
            Err(_) => json!({"path": path, "content_base64": BASE64_STANDARD.encode(content)}),
        },
        Verb::Edit { old, new } => json!({"path": path, "old": old, "new": new}),
        Verb::List { after } => json!({"path": path, "after": after}),
        Verb::Search { pattern } => json!({"path": path, "pattern": pattern}),
        Verb::Move { to } => json!({"from": path, "to": to}),
        Verb::Delete => json!({"path": path}),
    };
    arguments["operation"] = wish.operation().as_str().into();
    arguments
}

/// Whether a tree's call is refused whatever the tree holds. Its entries must then stay out of the
/// description, or a rule on one of them would tell a stranger that it exists.
pub(super) fn refuses_top_of_tree(plan: &Plan, policy: &Policy, caller: &Caller) -> bool {
    if plan.tree().is_none_or(|tree| tree.children.is_empty()) {
        return false;
    }
    let facts = facts(plan);
    named_needs(plan).iter().any(|(capability, size)| {
        let args = condition_args(plan.wish.operation(), &capability.resource, *size);
        policy.decide(&Query::new(caller, capability, &args, &facts)).effect() == Effect::Deny
    })
}

/// Each capability and the size that goes with it. The paths that the caller named come first, so
/// that a refusal speaks of those if it can.
fn needs(plan: &Plan) -> Vec<(Capability, u64)> {
    let mut needs = named_needs(plan);
    if let Some(tree) = plan.tree().filter(|_| !sabotage::bypassed("subtree")) {
        for (top, _) in needs.clone() {
            tree.for_each_below(&top.resource, &mut |path, stat| {
                needs.push((Capability::new(top.action.clone(), path), stat.size));
            });
        }
    }
    needs
}

fn named_needs(plan: &Plan) -> Vec<(Capability, u64)> {
    let size = match (&plan.held, plan.tree()) {
        (Held::File(Ok(open)), _) => open.stat.size,
        (_, Some(tree)) => tree.stat.size,
        _ => plan.place.found().map_or(0, |stat| stat.size),
    };
    let read = (Capability::new(Action::FS_READ, &plan.place.resource), size);
    let write = |place: &Place, size| (Capability::new(Action::FS_WRITE, &place.resource), size);
    match &plan.wish.verb {
        Verb::Read { .. } | Verb::List { .. } | Verb::Search { .. } => vec![read],
        Verb::Write { content } => vec![write(&plan.place, content.len() as u64)],
        Verb::Edit { old, new } => {
            let edited = size.saturating_sub(old.len() as u64) + new.len() as u64;
            vec![write(&plan.place, edited), read]
        }
        Verb::Move { .. } => {
            let to = plan.destination().map(|to| write(to, size));
            [write(&plan.place, size), read].into_iter().chain(to).collect()
        }
        Verb::Delete => vec![write(&plan.place, size)],
    }
}

/// Nothing here depends on the directories above, which other calls may make or change.
fn facts(plan: &Plan) -> Value {
    let mut facts = json!({"exists": false});
    if let Some(top) = plan.tree().map(|tree| tree.stat).or(plan.place.found()) {
        let (mut size, mut modified, mut entries) = (top.size, top.modified, 0_u64);
        if let Some(tree) = plan.tree() {
            tree.for_each_below(".", &mut |_, stat| {
                size = size.saturating_add(stat.size);
                modified = modified.max(stat.modified);
                entries += 1;
            });
        }
        facts = json!({
            "exists": true,
            "kind": top.kind,
            "size": exact(size),
            "modified_ns": modified.to_string(),
        });
        if plan.tree().is_some() && plan.place.is_dir() {
            facts["entries"] = entries.into();
        }
    }
    if let Some(to) = plan.destination() {
        facts["destination_exists"] = to.found().is_some().into();
    }
    facts
}

fn exact(number: u64) -> Value {
    if number > LARGEST_EXACT { number.to_string().into() } else { number.into() }
}
