//! A ceiling as it is told to its caller. Nothing is decided by this.

use std::sync::Arc;

use lictor_core::Action;

use super::{Ceiling, Limit};
use crate::actions;

impl Ceiling {
    /// Lists of `ACTION PATTERN` entries. A capability must be within one entry of every list. A
    /// list that takes in the whole of another is left out.
    #[doc(hidden)]
    pub fn outline(&self) -> Vec<Vec<String>> {
        let alone = |limit: &Limit| Self { limits: Arc::new([limit.clone()]) };
        let takes_in = |wide: &Limit, narrow: &Limit| {
            matches!(narrow, Limit::Patterns(_))
                && alone(wide).first_beyond(&alone(narrow)).is_none()
        };
        let mut kept: Vec<&Limit> = Vec::new();
        for limit in self.limits.iter() {
            if !kept.iter().any(|other| takes_in(limit, other)) {
                kept.retain(|other| !takes_in(other, limit));
                kept.push(limit);
            }
        }
        let entries = |limit: &Limit| match limit {
            Limit::Patterns(entries) => entries.iter().cloned().map(String::from).collect(),
            Limit::Exactly(all) => {
                all.iter().map(|one| format!("{} {}", one.action, one.resource)).collect()
            }
        };
        kept.into_iter().map(entries).collect()
    }

    /// False if the action on this pattern plainly lies outside it.
    pub(crate) fn may_meet(&self, action: &Action, pattern: &str) -> bool {
        let start = fixed_start(pattern);
        let meets = |own: &str| {
            let own = fixed_start(own);
            own.starts_with(&start) || start.starts_with(&own)
        };
        self.limits.iter().all(|limit| match limit {
            Limit::Patterns(entries) => (entries.iter())
                .any(|one| actions::names(&one.actions, action) && meets(one.pattern.as_str())),
            Limit::Exactly(all) => {
                all.iter().any(|one| one.action == *action && meets(&one.resource))
            }
        })
    }
}

/// What every resource that the pattern matches begins with.
fn fixed_start(pattern: &str) -> String {
    let fixed = pattern.split(['*', '?', '[', '{', '\\', '"', '\'']).next().unwrap_or_default();
    fixed.trim_start_matches("./").trim_end_matches(['/', ' ']).to_lowercase()
}
