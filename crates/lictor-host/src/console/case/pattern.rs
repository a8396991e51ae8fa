//! The pattern that is offered for remembering an approval.

use lictor_core::Capability;
use lictor_policy::Pattern;
use serde::Deserialize;

use super::Case;
use crate::text::is_hidden;

/// For files, the folder that holds them, unless that is the whole workspace. For anything else,
/// the very same resource. Empty if neither covers the call.
pub(super) fn suggested(case: &Case) -> String {
    let asked =
        case.mine.iter().map(|ask| Vec::<Capability>::deserialize(&case.part("asked")[&ask.rule]));
    let asked = Vec::from_iter(asked.flatten().flatten());
    let Some(Capability { action, resource, .. }) = asked.first() else { return String::new() };
    // The agent chose this name, and must not thereby choose how far the pattern reaches.
    if resource.contains(['*', '?', '[', '{']) || resource.contains(is_hidden) {
        return String::new();
    }
    let folders = resource.rmatch_indices('/').filter(|_| action.as_str().starts_with("fs:"));
    let folders = folders.map(|(end, _)| format!("{}/**", &resource[..end]));
    let covers = |text: &String| {
        Pattern::parse(action, text)
            .is_ok_and(|pattern| asked.iter().all(|one| pattern.matches(&one.resource)))
    };
    folders.take(32).chain([resource.clone()]).find(covers).unwrap_or_default()
}
